// Groups waiting tasks into gangs, and puts those in order.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/core/state.h"

namespace reckon {

struct Gang {
  const JobInfo* job = nullptr;  // Null for a task that stands alone.
  std::vector<const TaskInfo*> members;
  // How many of the members must be placed together, in all and by role.
  std::int64_t open_seats = 1;
  std::map<std::string, std::int64_t> open_seats_by_role;
  std::int64_t priority = 0;
  std::optional<Time> created_at;
};

// The group that the task names, else its nearest job that has a minimum. Null if there is neither.
const JobInfo* GangJobOf(const ClusterState& state, const TaskInfo& task);

// Why the state of its jobs forbids placing the task.
std::optional<Reason> JobObstacle(const ClusterState& state, const TaskInfo& task);

// The order of the queue: gangs that have placed members but are not whole, then the rest by priority and age.
// REQUIRES: both have members.
bool GoesBefore(const Gang& a, const Gang& b);

// Of the tasks that wait, have no reservation and are `wanted`, in that order. Members go by age.
std::vector<Gang> WaitingGangs(const ClusterState& state, const std::function<bool(const TaskInfo&)>& wanted);

}  // namespace reckon
