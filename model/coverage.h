// When the log was being fed by its watchers, and when it was not.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/facts.h"
#include "model/time.h"

namespace reckon {

struct Coverage {
  // Whether each watcher has a gap open, by source and then by watcher.
  std::map<std::string, std::map<std::string, bool>> in_gap;
  // A crash or a dead connection is logged after the fact. These are the periods from each one to its record.
  std::vector<std::pair<Time, Time>> unnoticed;

  // Whether every source has a watcher with no gap open.
  bool Complete() const;
  bool UnnoticedGapAt(Time time) const;
  Coverage With(const fb::Gap& gap, Time logged_at) const;
};

}  // namespace reckon
