#include "scheduler/core/gangs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace reckon {

const JobInfo* GangJobOf(const ClusterState& state, const TaskInfo& task) {
  if (task.gang) return FindRow(state.jobs, task.gang.uid);
  for (const std::string& uid : task.job_uids) {
    if (const JobInfo* job = FindRow(state.jobs, uid); job != nullptr && job->min_member > 0) return job;
  }
  return nullptr;
}

std::optional<Reason> JobObstacle(const ClusterState& state, const TaskInfo& task) {
  if (task.missing_job)
    return Reason{ReasonCode::kMissingGroup,
                  fmt::format("its {} does not exist", task.missing_job.ToString()),
                  {task.missing_job}};
  if (task.gang && task.gang.uid.empty())
    return Reason{ReasonCode::kMissingGroup,
                  fmt::format("it waits for the {}, which does not exist yet", task.gang.ToString()),
                  {task.gang}};
  std::optional<Time> started = task.created_at;
  for (const std::string& uid : task.job_uids) {
    const JobInfo* job = FindRow(state.jobs, uid);
    if (job == nullptr) continue;
    const auto about = [&](ReasonCode code, std::string_view words) {
      return Reason{code, fmt::format("its {} {}", job->reference.ToString(), words), {job->reference}};
    };
    if (job->terminating) return about(ReasonCode::kJobEnded, "is being deleted");
    if (IsTerminal(job->phase)) return about(ReasonCode::kJobEnded, "has " + Lowered(fb::EnumNamePhase(job->phase)));
    if (job->phase == Phase::Suspended) return about(ReasonCode::kSuspended, "is suspended");
    // A new pod makes a finished AppWrapper look unfinished. What gives it away is that it began after the old ones
    // ended.
    if (job->members_succeeded_at && job->members_succeeded_at <= started && job->placed == 0)
      return about(ReasonCode::kJobEnded, "has already run to its end");
    started = std::min(started, job->created_at);
  }
  return std::nullopt;
}

bool GoesBefore(const Gang& a, const Gang& b) {
  const auto place = [](const Gang& gang) {
    const bool broken = gang.job != nullptr && gang.job->placed > 0 && gang.open_seats > 0;
    const PodName& first = gang.members.front()->pod;
    return std::tuple(!broken, -Int128{gang.priority}, gang.created_at, std::tie(first.scope, first.name));
  };
  return place(a) < place(b);
}

std::vector<Gang> WaitingGangs(const ClusterState& state, const std::function<bool(const TaskInfo&)>& wanted) {
  std::map<std::string_view, Gang> by_uid;
  for (const auto& [uid, task] : state.tasks) {
    if (!task.waits() || !wanted(task)) continue;
    const JobInfo* job = GangJobOf(state, task);
    const auto [entry, added] = by_uid.try_emplace(job == nullptr ? uid : job->reference.uid);
    Gang& gang = entry->second;
    if (added) {
      gang = job == nullptr ? Gang{.priority = task.priority, .created_at = task.created_at}
                            : Gang{job,
                                   {},
                                   job->min_member - job->seated,
                                   job->open_seats_by_role,
                                   job->priority != 0 ? job->priority : task.priority,
                                   job->created_at};
    }
    if (job == nullptr || job->priority == 0) gang.priority = std::max(gang.priority, task.priority);
    if (task.reservation.empty()) {
      gang.members.push_back(&task);
    } else {
      --gang.open_seats;
      --gang.open_seats_by_role[task.role];
    }
  }
  std::vector<Gang> gangs;
  for (auto& [uid, gang] : by_uid) {
    std::ranges::sort(gang.members, {},
                      [](const TaskInfo* task) { return std::tie(task->created_at, task->pod.name); });
    if (!gang.members.empty()) gangs.push_back(std::move(gang));
  }
  std::ranges::sort(gangs, GoesBefore);
  return gangs;
}

}  // namespace reckon
