// Keeps a copy of the cluster's state up to date from a server's feed, across failures.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/reckon_api.h"
#include "scheduler/core/state.h"

namespace reckon {

// A thread of its own reads the feed. The state changes only inside CatchUp(), so it is for one thread.
class FeedFollower {
 public:
  // It has `api` to itself. It leaves bound tasks out, until one of this scheduler's has rules that need them.
  FeedFollower(ReckonApi& api, std::string scheduler_name);

  // Applies what has arrived, after waiting up to `patience` for something. Returns whether a row changed.
  bool CatchUp(Duration patience, const std::stop_token& stop);
  // Bound tasks are in the state too, from a later CatchUp() on.
  void FollowAllTasks() { all_tasks_wanted_ = true; }
  const ClusterState& state() const { return state_; }
  // Whether the views were fit to place from a moment ago, and the state is no older.
  bool Current() const;

 private:
  using Clock = std::chrono::steady_clock;

  void Run(const std::stop_token& stop);
  void Follow(const std::stop_token& stop);
  void Enqueue(std::string_view step);

  ReckonApi& api_;
  const std::string scheduler_name_;
  // The reading thread's: where to resume. An empty id asks for a snapshot.
  std::string log_id_;
  std::string seq_;
  bool all_tasks_ = false;
  JsonParser reader_parser_;

  std::atomic<bool> all_tasks_wanted_ = false;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::vector<std::string> steps_;
  Clock::time_point last_arrival_;

  ClusterState state_;
  Clock::time_point state_time_;
  std::jthread reader_;
};

}  // namespace reckon
