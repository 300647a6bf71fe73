#include "scheduler/live/gang_scheduler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "base/json_writer.h"
#include "base/pause.h"
#include "base/text.h"

namespace reckon {
namespace {

static_assert(kReleaseAfter >= 2 * kBindTimeout + std::chrono::seconds(2),
              "another instance must have the time to hear of a hindrance, and its last binding to land and be seen");
constexpr std::chrono::seconds kCallQuietMax{30};
constexpr std::chrono::milliseconds kIdlePause{250};
// These bound how long bindings wait behind other work.
constexpr std::size_t kNoticesPerStep = 32;
constexpr std::size_t kPlacementsPerStep = 256;

BindResult::Outcome OutcomeOf(const KubeError& error) {
  const long status = error.http_status();
  if (status == 404 || status == 409) return BindResult::Outcome::kOvertaken;
  return status == 400 || status == 403 || status == 422 ? BindResult::Outcome::kRefused : BindResult::Outcome::kFailed;
}

BindResult AskToBind(KubeClient& kube, const Decision::Seat& seat, bool trial) {
  try {
    BindPod(kube, seat.task->pod, seat.node, trial);
    return {};
  } catch (const KubeError& error) {
    return {OutcomeOf(error), error.what()};
  }
}

// Whether its seats may be right only beside those of the gangs before it.
bool CountsOnOtherPods(const Decision& decision) {
  return std::ranges::any_of(decision.placed, [](const Decision::Seat& seat) {
    return !seat.task->rules.affinity.empty() || !seat.task->rules.spread.empty();
  });
}

}  // namespace

GangScheduler::GangScheduler(const Policy& policy, ReckonApi& feed, ReckonApi& api, KubeClient& kube)
    : policy_{policy.scheduler_name, "schedule:" + policy.scheduler_name, kPlacementsPerStep, policy.packing,
              policy.patience},
      follower_(feed, policy.scheduler_name),
      api_(api),
      kube_(kube) {}

void GangScheduler::Run(const std::stop_token& stop) {
  Backoff backoff;
  for (Duration pause{}; Pause(pause, stop);) {
    try {
      Step(stop);
      backoff.Reset();
      pause = {};
    } catch (const Error& error) {
      if (!stop.stop_requested()) spdlog::warn("{}", error.what());
      plan_is_due_ = true;
      pause = backoff.Next();
    }
  }
}

void GangScheduler::Step(const std::stop_token& stop) {
  plan_is_due_ |= follower_.CatchUp(notices_.empty() ? Duration(kIdlePause) : Duration(), stop);
  const bool current = follower_.Current();
  if (!state_.log_id.empty() && std::exchange(was_current_, current) != current) {
    if (current) spdlog::info("scheduling pods of {} from seq {}", Quoted(policy_.scheduler_name), state_.seq);
    if (!current)
      spdlog::warn("nothing is placed, as {}", state_.Doubt().empty() ? "the feed is silent" : state_.Doubt());
  }
  if (!current || (state_.log_id == awaited_log_ && state_.seq < awaited_seq_)) return notices_.clear();
  const Time now = SteadyNow();
  plan_is_due_ |= attempts_.Expire(state_, now) || (plan_changes_at_ && *plan_changes_at_ <= now);
  if (std::exchange(plan_is_due_, false) && !CarryOut(Plan(state_, policy_, now, attempts_), stop)) return;
  SendNotices();
}

bool GangScheduler::CarryOut(const Actions& actions, const std::stop_token& stop) {
  plan_is_due_ = actions.more || !actions.binds.empty();
  plan_changes_at_ = actions.changes_at;
  if (actions.HoldRoom()) follower_.FollowAllTasks();
  ReleaseHindered(actions.hindered);
  bool bound = false;
  const Time began = SteadyNow();
  for (const Actions::Bind& bind : actions.binds) {
    if (bound && SteadyNow() - began > kIdlePause) break;
    bound |= BindAll(bind, stop);
  }
  if (bound || !follower_.Current()) {
    plan_is_due_ = true;
    return false;
  }
  ReserveAll(actions.gangs);
  return true;
}

void GangScheduler::ReleaseHindered(const std::vector<Actions::Hindered>& hindered) {
  std::vector<std::string> ids(hindered.size());
  std::ranges::transform(hindered, ids.begin(), &Actions::Hindered::reservation);
  attempts_.NoteHindered(ids, SteadyNow());
  for (const auto& [id, reason, release] : hindered) {
    if (!release) continue;
    try {
      api_.Call({.method = "DELETE", .path = "/v1/reservations/" + UrlEscaped(id), .quiet_max = kCallQuietMax});
      spdlog::warn("released the reservation {}: {}", Printable(id), Printable(reason));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
    }
    attempts_.NoteReleased(id, SteadyNow());
  }
}

// It stops when the state grows old, so that it never binds into a reservation that has been released.
bool GangScheduler::BindAll(const Actions::Bind& bind, const std::stop_token& stop) {
  bool bound = false;
  for (const Decision::Seat& seat : bind.seats) {
    if (!follower_.Current() || (stop.stop_requested() && !bound)) break;
    const PodName& pod = seat.task->pod;
    const BindResult result = AskToBind(kube_, seat, false);
    attempts_.NoteBinding(bind.reservation, pod.uid, result, SteadyNow());
    if (result.outcome == BindResult::Outcome::kAccepted) {
      spdlog::info("bound {} to {}", pod.ToString(), Printable(seat.node));
    } else if (result.outcome != BindResult::Outcome::kOvertaken) {
      spdlog::warn("{} was not bound: {}", pod.ToString(), result.message);
      break;
    }
    bound = true;
  }
  return bound;
}

void GangScheduler::ReserveAll(const std::vector<Actions::Place>& gangs) {
  notices_.clear();
  bool all_got_room = true;
  for (const auto& [decision, notices, held] : gangs) {
    for (const auto& [task, reason] : notices) notices_.push_back({task->pod, reason});
    if (decision.placed.empty() || (!all_got_room && CountsOnOtherPods(decision))) continue;
    const BindResult::Outcome trial = TryBindings(decision);
    if (trial == BindResult::Outcome::kAccepted && Reserve(decision)) continue;
    plan_is_due_ = true;
    all_got_room = false;
    // A gang that the API server refuses gives up its room at once. Any other keeps it until the feed shows what
    // happened, so the rest of the plan still holds.
    if (trial == BindResult::Outcome::kRefused || trial == BindResult::Outcome::kFailed) return;
  }
}

// An admission policy that refuses one member would leave the others bound without it.
BindResult::Outcome GangScheduler::TryBindings(const Decision& decision) {
  if (decision.placed.size() == 1) return BindResult::Outcome::kAccepted;
  for (const Decision::Seat& seat : decision.placed) {
    const BindResult result = AskToBind(kube_, seat, true);
    attempts_.NoteTrial(seat.task->pod.uid, result, SteadyNow());
    if (result.outcome != BindResult::Outcome::kAccepted) return result.outcome;
  }
  return BindResult::Outcome::kAccepted;
}

bool GangScheduler::Reserve(const Decision& decision) {
  std::string body;
  JsonWriter json(body);
  json.BeginObject().Member("holder", policy_.holder).Key("placements").BeginArray();
  for (const auto& [task, node] : decision.placed)
    json.BeginObject().Member("task", task->pod.uid).Member("node", node).EndObject();
  json.EndArray().EndObject();
  try {
    const std::string reply = api_.Call({.method = "POST",
                                         .path = "/v1/reservations",
                                         .parameters = {{"minSeq", std::to_string(state_.seq)}},
                                         .body = body,
                                         .quiet_max = kCallQuietMax});
    awaited_seq_ = SeqIn(JsonParser().Parse(reply)["seq"]);
    awaited_log_ = state_.log_id;
    const Reference gang =
        decision.job == nullptr ? decision.placed.front().task->reference() : decision.job->reference;
    spdlog::info("reserved room for {} of {} {}", Counted(decision.placed.size(), "pod"), Printable(gang.kind),
                 Printable(gang.scope + '/' + gang.name));
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kConflict) throw;
    spdlog::debug("{}", error.what());
    attempts_.NoteConflict(decision.placed.front().task->pod.uid,
                           std::string("reckon refused its reservation: ") + error.what(), SteadyNow());
    return false;
  }
}

void GangScheduler::SendNotices() {
  for (std::size_t sent = 0; sent < kNoticesPerStep && !notices_.empty(); ++sent) {
    const Notice notice = std::move(notices_.front());
    notices_.pop_front();
    attempts_.NoteTold(notice.pod.uid, SteadyNow());
    try {
      MarkUnschedulable(kube_, notice.pod, notice.reason->message);
    } catch (const KubeError& error) {
      if (OutcomeOf(error) != BindResult::Outcome::kOvertaken)
        spdlog::warn("{} was not told why it waits: {}", notice.pod.ToString(), error.what());
    }
  }
}

}  // namespace reckon
