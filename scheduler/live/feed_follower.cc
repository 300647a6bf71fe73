#include "scheduler/live/feed_follower.h"

#include <spdlog/spdlog.h>

#include "base/pause.h"
#include "scheduler/core/from_feed.h"

namespace reckon {
namespace {

// The feed has a heartbeat every second.
constexpr std::chrono::seconds kCurrentFor{4};
// The first line may have to wait for a replay.
constexpr std::chrono::seconds kQuietMax{30};
constexpr std::chrono::milliseconds kRetryPause{500};

}  // namespace

FeedFollower::FeedFollower(ReckonApi& api, std::string scheduler_name)
    : api_(api),
      scheduler_name_(std::move(scheduler_name)),
      reader_([this](const std::stop_token& stop) { Run(stop); }) {}

void FeedFollower::Run(const std::stop_token& stop) {
  std::string last_failure;
  for (Duration pause{}; Pause(pause, stop); pause = kRetryPause) {
    try {
      Follow(stop);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kGone || error.code() == ErrorCode::kBeyondEnd) log_id_.clear();
      if (!stop.stop_requested() && std::exchange(last_failure, error.what()) != error.what())
        spdlog::warn("the feed broke off: {}", error.what());
    }
  }
}

void FeedFollower::Follow(const std::stop_token& stop) {
  const auto cancelled = [&] { return stop.stop_requested(); };
  if (log_id_.empty())
    Enqueue(api_.Call({.path = "/v1/snapshot",
                       .parameters = {{"tasks", all_tasks_ ? "all" : "waiting"}},
                       .quiet_max = kQuietMax,
                       .cancelled = cancelled}));
  api_.Call({.path = "/v1/changes",
             .parameters = {{"from", seq_}, {"logId", log_id_}, {"tasks", all_tasks_ ? "all" : "waiting"}},
             .stream = ByLine([this](std::string_view line) { Enqueue(line); }),
             .quiet_max = kQuietMax,
             .cancelled = cancelled});
}

void FeedFollower::Enqueue(std::string_view step) {
  const Json parsed = reader_parser_.Parse(step);
  if (!all_tasks_ && NeedsBoundTasks(parsed, scheduler_name_)) {
    all_tasks_ = true;
    throw Error(ErrorCode::kGone, "a pod has rules about other pods, so bound tasks are followed too from here on");
  }
  if (!all_tasks_ && all_tasks_wanted_) {
    all_tasks_ = true;
    throw Error(ErrorCode::kGone, "room is held for a gang, so bound tasks are followed too from here on");
  }
  if (parsed["logId"]) log_id_ = parsed["logId"].String();
  seq_ = parsed["seq"].Scalar();
  const std::lock_guard lock(mutex_);
  steps_.emplace_back(step);
  last_arrival_ = Clock::now();
  arrived_.notify_one();
}

bool FeedFollower::CatchUp(Duration patience, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!arrived_.wait_for(lock, stop, patience, [&] { return !steps_.empty(); })) return false;
  const std::vector<std::string> steps = std::exchange(steps_, {});
  state_time_ = last_arrival_;
  lock.unlock();
  JsonParser parser;
  bool changed = false;
  for (const std::string& step : steps) changed |= ApplyFeedStep(parser.Parse(step), state_);
  return changed;
}

bool FeedFollower::Current() const { return state_.Doubt().empty() && Clock::now() - state_time_ < kCurrentFor; }

}  // namespace reckon
