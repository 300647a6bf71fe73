#include "scheduler/core/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "base/text.h"
#include "scheduler/core/placer.h"

namespace reckon {
namespace {

// Else an old job that keeps adding pods would stay ahead of a gang however long that waited.
void QueueFurtherMembersByTheirAge(std::vector<Gang>& gangs) {
  for (Gang& gang : gangs) {
    if (gang.job != nullptr && gang.job->seated > 0 && gang.open_seats <= 0)
      gang.created_at = std::max(gang.created_at, gang.members.front()->created_at);
  }
  if (!std::ranges::is_sorted(gangs, GoesBefore)) std::ranges::sort(gangs, GoesBefore);
}

class Planner {
 public:
  Planner(const ClusterState& state, const Policy& policy, Time now, const Attempts& attempts)
      : state_(state),
        policy_(policy),
        now_(now),
        attempts_(attempts),
        doubt_(state.Doubt()),
        fit_(state, policy.packing),
        placer_(state, policy, now, fit_, WithReasons::kYes) {}

  Actions Run() {
    for (const auto& [id, reservation] : state_.reservations) {
      if (doubt_.empty() && !policy_.holder.empty() && reservation.holder == policy_.holder) Finish(id, reservation);
    }
    // New bindings go first, and alone. Retries do not, or pods that keep failing would hold up the queue.
    actions_.more = std::ranges::any_of(
        actions_.binds, [&](const Actions::Bind& bind) { return !attempts_.HasFailed(bind.reservation); });
    if (!actions_.more) PlaceGangs();
    return std::move(actions_);
  }

 private:
  void Finish(const std::string& id, const ReservationInfo& reservation) {
    std::vector<Decision::Seat> seats;
    for (const auto& [uid, node] : reservation.placements) {
      if (const TaskInfo* task = FindRow(state_.tasks, uid); task != nullptr && task->waits())
        seats.push_back({task, node});
    }
    if (std::string hindrance = Hindrance(seats); !hindrance.empty()) {
      actions_.hindered.push_back({id, std::move(hindrance), attempts_.MayRelease(id, now_)});
      for (const auto& [uid, node] : reservation.placements) {
        if (const TaskInfo* task = FindRow(state_.tasks, uid)) hindered_jobs_.insert(GangJobOf(state_, *task));
      }
      return;
    }
    std::erase_if(seats, [&](const Decision::Seat& seat) { return attempts_.IsBeingBound(seat.task->pod.uid, now_); });
    if (!seats.empty() && attempts_.MayBind(id, now_)) actions_.binds.push_back({id, std::move(seats)});
  }

  // The cluster may have changed since the reservation was made, which can be long ago. Empty if it can be finished.
  std::string Hindrance(const std::vector<Decision::Seat>& seats) {
    std::map<const JobInfo*, std::int64_t> joining;
    for (const auto& [task, node] : seats) {
      if (const std::string trouble = TroubleWithNode(*task, node); !trouble.empty())
        return fmt::format("{} is {}", node, trouble);
      std::optional<Reason> obstacle = JobObstacle(state_, *task);
      if (!obstacle) obstacle = fit_.Obstacle(*task);
      if (!obstacle) obstacle = RefusalOf(*task);
      if (obstacle) return fmt::format("{} cannot be placed, as {}", task->pod.name, obstacle->message);
      ++joining[GangJobOf(state_, *task)];
    }
    for (const auto& [job, count] : joining) {
      // Once some are bound, the rest follow, and a lost member's successor joins them later.
      if (job != nullptr && job->placed == 0 && job->seated + count < job->min_member)
        return "its gang has lost a member";
    }
    return {};
  }

  // For a task whose room on the node is reserved already. Empty if it still fits there.
  std::string TroubleWithNode(const TaskInfo& task, const std::string& node) {
    const auto index = fit_.IndexOf(node);
    if (!index) return "gone";
    Fit::Shape& shape = fit_.ShapeOf(task);
    fit_.Release(shape, *index, &task);
    const auto [objection, shortage] = fit_.Judge(shape, *index);
    fit_.Undo();
    return shortage ? fmt::format("short of {}", shortage->need->resource) : std::string(objection);
  }

  std::optional<Reason> RefusalOf(const TaskInfo& task) const {
    const std::string* refusal = attempts_.RefusalOf(task.pod.uid, now_);
    if (refusal == nullptr) return std::nullopt;
    return Reason{ReasonCode::kBindingRefused, *refusal, {task.reference()}};
  }

  void PlaceGangs() {
    std::size_t placements = 0;
    std::vector<Gang> gangs =
        WaitingGangs(state_, [&](const TaskInfo& task) { return task.scheduler_name == policy_.scheduler_name; });
    if (policy_.patience) QueueFurtherMembersByTheirAge(gangs);
    for (const Gang& gang : gangs) {
      // Such a gang is planned again as a whole, once its reservation has been released.
      if (gang.job != nullptr && hindered_jobs_.contains(gang.job)) continue;
      actions_.more = placements >= policy_.placements_max;
      if (actions_.more) break;
      placements += actions_.gangs.emplace_back(Actions::Place{Decide(gang)}).decision.placed.size();
    }
    for (const auto& [position, nodes] : placer_.held()) NoteHeld(nodes, actions_.gangs[given_to_placer_[position]]);
    actions_.changes_at = placer_.changes_at();
    for (Actions::Place& place : actions_.gangs) {
      std::ranges::copy_if(place.decision.waiting, std::back_inserter(place.notices), [&](const Decision::Wait& wait) {
        // The API server has told a gated pod already.
        return wait.task->message != wait.reason->message && wait.task->gates.empty() &&
               !attempts_.WasJustTold(wait.task->pod.uid, now_);
      });
    }
  }

  void NoteHeld(const NodeSet& nodes, Actions::Place& place) const {
    for (const std::size_t node : nodes) place.held.push_back(fit_.nodes()[node]->name);
    const std::string words = fmt::format("; room is held for it on {}{}", place.held.front(),
                                          nodes.size() == 1 ? "" : " and " + Counted(nodes.size() - 1, "other node"));
    std::map<std::shared_ptr<const Reason>, std::shared_ptr<const Reason>> longer;
    for (auto& [task, reason] : place.decision.waiting) {
      if (reason->code != ReasonCode::kNoRoom && reason->code != ReasonCode::kConstrained) continue;
      std::shared_ptr<const Reason>& made = longer[reason];
      if (!made) made = std::make_shared<const Reason>(Reason{reason->code, reason->message + words, reason->about});
      reason = made;
    }
  }

  Decision Decide(const Gang& gang) {
    std::optional<Reason> reason;
    if (!doubt_.empty()) reason = {ReasonCode::kUnknown, doubt_};
    for (const TaskInfo* task : gang.members) {
      if (!reason) reason = RefusalOf(*task);
    }
    if (!reason) {
      given_to_placer_.push_back(actions_.gangs.size());
      return placer_.Place(gang);
    }
    const auto shared = std::make_shared<const Reason>(std::move(*reason));
    Decision decision{gang.job};
    for (const TaskInfo* task : gang.members) decision.waiting.push_back({task, shared});
    return decision;
  }

  const ClusterState& state_;
  const Policy& policy_;
  const Time now_;
  const Attempts& attempts_;
  const std::string doubt_;
  Fit fit_;
  Placer placer_;
  std::vector<std::size_t> given_to_placer_;  // Indexes of the gangs in `actions_`.
  std::set<const JobInfo*> hindered_jobs_;
  Actions actions_;
};

}  // namespace

Actions Plan(const ClusterState& state, const Policy& policy, Time now, const Attempts& attempts) {
  return Planner(state, policy, now, attempts).Run();
}

}  // namespace reckon
