// When the log was being fed by its watchers, and when it was not.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/facts.h"
#include "model/message.h"
#include "model/time.h"

namespace reckon {

// As the watcher of a note that retires a source, it stands for all.
inline constexpr std::string_view kEveryWatcher = "*";

// A GAP message: a watcher lost, regained or gave up a source.
struct GapNote {
  std::string source;
  std::string watcher;  // Empty in a store that has no replicas.
  bool open = false;
  bool retired = false;
  Time since;  // When the gap began, if that was a while before it was noticed.
  std::string reason;

  Message AsMessage(Time now) const;
};

struct Coverage {
  // Whether each watcher has a gap open, by source and then by watcher.
  std::map<std::string, std::map<std::string, bool>> in_gap;
  // A crash or a dead connection is logged after the fact. These are the periods from each one to its record.
  std::vector<std::pair<Time, Time>> unnoticed;

  // The sources whose every watcher has a gap open.
  std::vector<std::string> Uncovered() const;
  bool Complete() const { return Uncovered().empty(); }
  // Whether the watcher has a gap open. Nothing if it does not answer for the source.
  std::optional<bool> InGap(const std::string& source, const std::string& watcher) const;
  bool UnnoticedGapAt(Time time) const;
  Coverage With(const fb::Gap& gap, Time logged_at) const;
};

}  // namespace reckon
