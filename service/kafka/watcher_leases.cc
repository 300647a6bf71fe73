#include "service/kafka/watcher_leases.h"

#include <algorithm>

#include "store/kafka/topic_cursor.h"

namespace reckon {

std::vector<GapNote> WatcherLeases::Review(const Coverage& coverage, Clock::time_point now) {
  std::map<std::string, bool> has_gap;
  for (const auto& [source, watchers] : coverage.in_gap) {
    for (const auto& [watcher, in_gap] : watchers) has_gap[watcher] |= in_gap;
  }
  std::erase_if(heard_, [&](const auto& entry) { return !has_gap.contains(entry.first); });
  const auto dead = [&](const std::string& watcher) {
    return now - heard_.try_emplace(watcher, Lease{now}).first->second.renewed > kWatcherLease;
  };
  // Until someone has taken over, the dead one's open gaps are what keeps the views from saying synced.
  const bool succeeded =
      std::ranges::any_of(has_gap, [&](const auto& entry) { return !entry.second && !dead(entry.first); });

  std::vector<GapNote> notes;
  for (const auto& [source, watchers] : coverage.in_gap) {
    for (const auto& [watcher, in_gap] : watchers) {
      if (!dead(watcher) || (in_gap && !succeeded)) continue;
      notes.push_back(
          {source, watcher, true, succeeded, in_gap ? Time{} : heard_[watcher].sent_at, "its watcher fell silent"});
    }
  }
  return notes;
}

}  // namespace reckon
