// Tells the board, the log and the operator when a source loses or regains its hold.
#pragma once

#include <optional>
#include <string>

#include "client/kube_client.h"
#include "ingest/watch/watched_log.h"

namespace reckon {

// What the sources of one cluster share.
struct WatchContext {
  WatchedLog& log;
  KubeSession& session;
  std::string cluster;
  Duration timeout;  // Of one watch request.

  // How long any request may be silent.
  Duration quiet_max() const { return timeout + std::max<Duration>(timeout / 3, std::chrono::seconds(2)); }
};

// On the board for as long as it lives. A gap that cannot be written is written with the next change. One thread only.
class SourceHealth {
 public:
  // It starts in a gap. `began` is as for Lose().
  SourceHealth(const WatchContext& context, SourceStatus status, Time began = {});
  ~SourceHealth();

  // `began` is when the gap did, if that was a while before it was noticed.
  void Lose(SourceState state, const std::string& message, Time began = {});
  // REQUIRES: the source's events so far are visible.
  void Regain();
  void NoteContact(const Version& version);
  SourceStatus status() const;

 private:
  enum class Logged : std::uint8_t { kNothing, kOpen, kClosed, kRetired };

  void Log(const SourceStatus& status);

  const WatchContext& context_;
  std::string name_;
  Logged logged_ = Logged::kNothing;
  Time unlogged_began_;
};

// Logs that this watcher no longer answers for `source`. Throws.
void RetireSource(WatchedLog& log, const std::string& source, const std::string& reason);

}  // namespace reckon
