// Tells the board, the log and the operator when a source loses or regains its hold.
#pragma once

#include <optional>
#include <string>

#include "ingest/watch/watched_log.h"

namespace reckon {

// On the board for as long as it lives. A gap that cannot be written is written with the next change. One thread only.
class SourceHealth {
 public:
  // It starts in a gap, which Announce() logs. `began` is as for Lose().
  SourceHealth(WatchedLog& log, std::string cluster, SourceStatus status, Time began = {});
  ~SourceHealth();

  // Brings the log up to date with the board. Returns false if it cannot be written.
  bool Announce() { return Log(status()); }
  // `began` is when the gap did, if that was a while before it was noticed.
  void Lose(SourceState state, const std::string& message, Time began = {});
  // REQUIRES: the source's events so far are visible.
  void Regain();
  void NoteContact(const Version& version);
  SourceStatus status() const;

 private:
  bool Log(const SourceStatus& status);

  WatchedLog& log_;
  std::string cluster_;
  std::string name_;
  Time unlogged_began_;
};

// Throws if it cannot be written.
void LogGap(WatchedLog& log, const GapNote& note);

}  // namespace reckon
