// Bounds how many past points are worked out at once, since each takes the memory of a whole fold.
#pragma once

#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "base/error.h"
#include "base/time.h"

namespace reckon {

// Each has a limit of its own, so that a scheduler never waits behind people's queries, and no query behind a
// simulation.
enum class ReplayLane : std::uint8_t { kQueries, kFeed, kSimulations };

// Safe to use from any thread.
class ReplayLimit {
  struct Lane {
    std::mutex mutex;
    std::condition_variable freed;
    std::size_t count = 0;
  };

 public:
  // Held for the length of one replay.
  using Turn = std::unique_ptr<Lane, void (*)(Lane*)>;

  explicit ReplayLimit(std::size_t count_max = 4, Duration patience = std::chrono::seconds(10))
      : count_max_(count_max), patience_(patience) {}

  // Throws kUnavailable if no turn comes free in time.
  Turn Enter(ReplayLane which = ReplayLane::kQueries) {
    Lane& lane = lanes_.at(static_cast<std::size_t>(which));
    // A simulation keeps a core busy for long.
    const bool simulates = which == ReplayLane::kSimulations;
    const std::size_t limit = simulates ? (count_max_ + 3) / 4 : count_max_;
    std::unique_lock lock(lane.mutex);
    if (!lane.freed.wait_for(lock, patience_, [&] { return lane.count < limit; })) {
      throw Error(ErrorCode::kUnavailable,
                  "the server is at its limit of {} {} at once; ask again, or raise --max-replays", limit,
                  simulates ? "simulations" : "replays");
    }
    ++lane.count;
    return {&lane, [](Lane* left) {
              const std::lock_guard leaving(left->mutex);
              --left->count;
              left->freed.notify_one();
            }};
  }

 private:
  const std::size_t count_max_;
  const Duration patience_;
  std::array<Lane, 3> lanes_;
};

}  // namespace reckon
