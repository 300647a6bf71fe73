// Where schedulers' caches wait to be compared, so that no scheduler waits for a comparison or for the log.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "base/string_map.h"
#include "service/drift/scheduler_cache.h"

namespace reckon {

// Safe to use from any thread.
class CacheInbox {
 public:
  // When each difference of the last comparison was first seen, by Drift::Key().
  using Suspects = StringMap<Time>;
  struct Delivery {
    std::string scheduler;
    SchedulerCache cache;
    Suspects suspects;
  };

  // Whether to read the cache that a scheduler is sending. If so, Deliver it. Throws kConflict if there are too many
  // schedulers.
  bool Wants(const std::string& scheduler, Time now);
  // Takes the place of one that still waits. A large one earns its scheduler a pause, in which none is wanted.
  void Deliver(const std::string& scheduler, SchedulerCache cache, Time now);
  bool HasDeliveries() const;
  std::vector<Delivery> Collect();
  // For its next delivery. Without this call, that one starts afresh.
  void NoteCompared(const std::string& scheduler, Suspects suspects);
  std::uint64_t compared() const { return compared_; }

  // Until when a request may wait for the views to catch up with its scheduler. All requests share one short wait a
  // second, so that a whole cycle is held up only a little.
  Time CatchUpDeadline(Time now);

 private:
  struct Sender {
    Time wanted_at;
    std::optional<SchedulerCache> cache;
    Suspects suspects;
  };

  mutable Mutex mutex_;
  std::map<std::string, Sender> senders_ ABSL_GUARDED_BY(mutex_);
  Time catch_up_deadline_ ABSL_GUARDED_BY(mutex_);
  std::atomic<std::uint64_t> compared_ = 0;
};

}  // namespace reckon
