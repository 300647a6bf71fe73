// Bounds how many past points are worked out at once, since each takes the memory of a whole fold.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "model/error.h"
#include "model/time.h"

namespace reckon {

// Safe to use from any thread.
class ReplayLimit {
 public:
  // Held for the length of one replay.
  using Turn = std::unique_ptr<ReplayLimit, void (*)(ReplayLimit*)>;

  explicit ReplayLimit(std::size_t count_max = 4, Duration patience = std::chrono::seconds(10))
      : count_max_(count_max), patience_(patience) {}

  // Throws kUnavailable if no turn comes free in time.
  Turn Enter() {
    std::unique_lock lock(mutex_);
    if (!freed_.wait_for(lock, patience_, [&] { return count_ < count_max_; })) {
      throw Error(ErrorCode::kUnavailable,
                  "the server is at its limit of {} replays at once; ask again, or raise --max-replays", count_max_);
    }
    ++count_;
    return {this, [](ReplayLimit* self) {
              const std::lock_guard leaving(self->mutex_);
              --self->count_;
              self->freed_.notify_one();
            }};
  }

 private:
  const std::size_t count_max_;
  const Duration patience_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t count_ = 0;
};

}  // namespace reckon
