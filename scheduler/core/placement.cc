#include "scheduler/core/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "base/text.h"

namespace reckon {
namespace {

std::string AboutGang(const Gang& gang, const std::string& trouble) {
  return gang.job == nullptr ? "it " + trouble
                             : fmt::format("its gang, {}, {}", gang.job->reference.ToString(), trouble);
}

std::string DescribeConfinement(const Seating& seating) {
  if (seating.confinement.empty()) return {};
  return fmt::format("; the pods must share {}, and the best has room for {}", seating.confinement,
                     seating.most_together);
}

// `message` has the counts.
Reason WithCulprits(ReasonCode code, std::string message, const Gang& gang, Fit::Shape& shape, Fit& fit) {
  Reason reason{code, std::move(message)};
  if (code == ReasonCode::kUnknown) reason.message += kAntiAffinityInDoubt;
  if (code != ReasonCode::kConstrained) return reason;
  // Where some nodes would do, it is the gang's own rule that its members break among themselves.
  if (gang.job != nullptr && fit.Count(shape).with_room > 0) reason.about.push_back(gang.job->reference);
  std::ranges::move(fit.WhatRulesOut(shape), std::back_inserter(reason.about));
  return reason;
}

Reason WhyNotSeated(const Gang& gang, const std::vector<Candidate>& candidates, const Seating& seating, Fit& fit) {
  const Candidate& left = *std::ranges::find_if(candidates, [](const Candidate& candidate) { return !candidate.node; });
  const std::int64_t alike = std::ranges::count(candidates, left.shape, &Candidate::shape);
  const bool mixed = alike < std::ssize(candidates);
  const std::int64_t count = mixed ? alike : std::max<std::int64_t>(gang.open_seats, 1);
  const Neighbourhood::Checks& checks = Fit::ChecksOf(*left.shape);
  const bool has_rules = seating.doubt || !seating.confinement.empty() || !checks.key.empty();
  const bool ruled_out = has_rules && HasRoomFor(gang, candidates, fit);
  if (ruled_out && seating.doubt) return {ReasonCode::kUnknown, AboutGang(gang, seating.doubt->message)};

  const NodeCounts& counts = fit.Count(*left.shape);
  std::string message = AboutGang(gang, fmt::format("needs {}{}; {}", DescribeNeed(count, *left.task),
                                                    mixed ? " beside its other pods" : "", counts.ToString()));
  if (!ruled_out) return WithCulprits(fit.WhyNoRoom(*left.shape, count), std::move(message), gang, *left.shape, fit);
  message += DescribeConfinement(seating);
  if (seating.confinement.empty() && counts.seats >= count)
    message +=
        fmt::format("; with {} placed, its pods' affinity, spread or ports rule out the rest",
                    std::ranges::count_if(candidates, [](const Candidate& each) { return each.node.has_value(); }));
  return WithCulprits(checks.avoids_in_doubt ? ReasonCode::kUnknown : ReasonCode::kConstrained, std::move(message),
                      gang, *left.shape, fit);
}

// For a member beyond the gang's minimum.
Reason WhyLeftOver(const Gang& gang, const Candidate& left, const Seating& seating, Fit& fit) {
  const NodeCounts& counts = fit.Count(*left.shape);
  const bool confined = counts.seats > 0;
  return WithCulprits(
      confined ? ReasonCode::kConstrained : fit.WhyNot(*left.shape, 1),
      fmt::format("it needs {}; {}{}", DescribeNeed(1, *left.task), counts.ToString(), DescribeConfinement(seating)),
      gang, *left.shape, fit);
}

// Seats the candidates, or says why none of them is placed. `blocked` are the members that are no candidates.
std::optional<Reason> SeatOrExplain(const Gang& gang, std::vector<Candidate>& candidates,
                                    const std::vector<Decision::Wait>& blocked, WithReasons reasons, Seating& seating,
                                    Fit& fit) {
  if (const std::string shortfall = Shortfall(gang, TasksAmong(candidates)); !shortfall.empty()) {
    Reason reason{ReasonCode::kIncompleteGang, AboutGang(gang, shortfall)};
    if (!blocked.empty()) {
      reason.message +=
          fmt::format("; {} cannot, as {}", blocked.front().task->pod.name, blocked.front().reason->message);
      reason.about = {blocked.front().task->reference()};
    }
    return reason;
  }
  seating = SeatGang(gang, candidates, fit);
  if (seating.whole) return std::nullopt;
  return reasons == WithReasons::kYes ? WhyNotSeated(gang, candidates, seating, fit) : Reason();
}

}  // namespace

std::string Shortfall(const Gang& gang, const std::vector<const TaskInfo*>& members) {
  if (std::ssize(members) < gang.open_seats)
    return fmt::format("needs {} at once, and has {} that can be placed", Counted(gang.open_seats, "pod"),
                       members.size());
  ViewMap<std::int64_t> by_role;
  for (const TaskInfo* task : members) ++by_role[task->role];
  for (const auto& [role, seats] : gang.open_seats_by_role) {
    if (const std::int64_t count = by_role[role]; count < seats)
      return fmt::format("needs {} of the role {}, and has {} that can be placed", Counted(seats, "pod"), role, count);
  }
  return {};
}

std::string DescribeNeed(std::int64_t count, const TaskInfo& sample) {
  Resources requests = sample.requests;
  requests.Add("pods", -1);
  return count == 1 ? requests.ToString() : fmt::format("{} x ({})", count, requests.ToString());
}

std::vector<const TaskInfo*> TasksAmong(const std::vector<Candidate>& candidates) {
  std::vector<const TaskInfo*> tasks(candidates.size());
  std::ranges::transform(candidates, tasks.begin(), &Candidate::task);
  return tasks;
}

std::vector<Candidate> CandidatesOf(const ClusterState& state, const Gang& gang, Fit& fit,
                                    std::vector<Decision::Wait>& blocked) {
  fit.Consider(gang.members);
  std::vector<Candidate> candidates;
  for (const TaskInfo* task : gang.members) {
    std::optional<Reason> obstacle = JobObstacle(state, *task);
    if (!obstacle) obstacle = fit.Obstacle(*task);
    if (obstacle) {
      blocked.push_back({task, std::make_shared<const Reason>(std::move(*obstacle))});
      continue;
    }
    Fit::Shape* shape = &fit.ShapeOf(*task);
    const bool as_before = !candidates.empty() && candidates.back().shape == shape;
    candidates.push_back({task, shape, as_before ? candidates.back().size : SizeOf(task->requests)});
  }
  return candidates;
}

Decision PlaceGang(const ClusterState& state, const Gang& gang, Fit& fit, WithReasons reasons) {
  Decision decision{gang.job};
  std::vector<Candidate> candidates = CandidatesOf(state, gang, fit, decision.waiting);
  if (candidates.empty()) return decision;

  Seating seating;
  if (std::optional<Reason> reason = SeatOrExplain(gang, candidates, decision.waiting, reasons, seating, fit)) {
    const auto shared = std::make_shared<const Reason>(std::move(*reason));
    for (const Candidate& candidate : candidates) decision.waiting.push_back({candidate.task, shared});
    return decision;
  }
  // Of the members beyond the gang's minimum.
  std::map<const Fit::Shape*, std::shared_ptr<const Reason>> by_shape;
  for (const Candidate& candidate : candidates) {
    if (candidate.node) {
      decision.placed.push_back({candidate.task, fit.nodes()[*candidate.node]->name});
      continue;
    }
    std::shared_ptr<const Reason>& reason = by_shape[candidate.shape];
    if (!reason && reasons == WithReasons::kYes)
      reason = std::make_shared<const Reason>(WhyLeftOver(gang, candidate, seating, fit));
    decision.waiting.push_back({candidate.task, reason});
  }
  return decision;
}

}  // namespace reckon
