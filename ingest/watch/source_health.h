// Tells the board, the log and the operator when a source loses or regains its hold.
#pragma once

#include <optional>
#include <string>

#include "ingest/watch/watched_log.h"

namespace reckon {

// On the board for as long as it lives. A gap that cannot be written is written with the next change. One thread only.
class SourceHealth {
 public:
  // It starts in a gap. `began` is as for Lose().
  SourceHealth(WatchedLog& log, std::string cluster, SourceStatus status, Time began = {});
  ~SourceHealth();

  // `began` is when the gap did, if that was a while before it was noticed.
  void Lose(SourceState state, const std::string& message, Time began = {});
  // REQUIRES: the source's events so far are visible.
  void Regain();
  void NoteContact(const Version& version);
  SourceStatus status() const;

 private:
  void Log(const SourceStatus& status);

  WatchedLog& log_;
  std::string cluster_;
  std::string name_;
  Time unlogged_began_;
};

// Logs that this watcher no longer answers for `source`. Throws.
void RetireSource(WatchedLog& log, const std::string& source, const std::string& reason);

}  // namespace reckon
