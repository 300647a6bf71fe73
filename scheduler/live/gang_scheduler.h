// The loop behind `reckon schedule`. It carries out what Plan() decides: reserve, then bind.
//
// All instances with one scheduler name are one holder, and each binds every reservation of that holder. Binding twice
// is harmless, so a gang that one instance leaves half bound is finished by another, or by its successor.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "client/pod_actions.h"
#include "scheduler/core/plan.h"
#include "scheduler/live/feed_follower.h"

namespace reckon {

class GangScheduler {
 public:
  // `feed` and `api` reach the same log, each over a connection of its own. Of the policy, it takes the name, the
  // packing and the patience.
  GangScheduler(const Policy& policy, ReckonApi& feed, ReckonApi& api, KubeClient& kube);

  // Returns once `stop` is requested. Failures are logged, and tried again.
  void Run(const std::stop_token& stop);

 private:
  struct Notice {
    PodName pod;
    std::shared_ptr<const Reason> reason;
  };

  // The wall clock at the start, plus the time since. Setting the clock must not hasten a release.
  Time SteadyNow() const { return started_at_ + (std::chrono::steady_clock::now() - steady_start_); }

  void Step(const std::stop_token& stop);
  // Returns whether notices may be sent next.
  bool CarryOut(const Actions& actions, const std::stop_token& stop);
  void ReleaseHindered(const std::vector<Actions::Hindered>& hindered);
  // Returns whether it has bound anything.
  bool BindAll(const Actions::Bind& bind, const std::stop_token& stop);
  void ReserveAll(const std::vector<Actions::Place>& gangs);
  BindResult::Outcome TryBindings(const Decision& decision);
  bool Reserve(const Decision& decision);
  void SendNotices();

  const Policy policy_;
  const Time started_at_ = Now();
  const std::chrono::steady_clock::time_point steady_start_ = std::chrono::steady_clock::now();
  FeedFollower follower_;
  const ClusterState& state_ = follower_.state();
  ReckonApi& api_;
  KubeClient& kube_;

  Attempts attempts_;
  bool plan_is_due_ = true;
  std::optional<Time> plan_changes_at_;
  std::optional<bool> was_current_;
  Seq awaited_seq_;  // The state lacks what this instance has reserved until it gets here.
  std::string awaited_log_;
  std::deque<Notice> notices_;
};

}  // namespace reckon
