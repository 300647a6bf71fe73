// Fills the planner's state straight from the views.
#pragma once

#include <functional>

#include "projections/views/views.h"
#include "scheduler/core/state.h"

namespace reckon {

// Has the waiting tasks that are `wanted`, their jobs, and all that bears on placing them. The views do not know
// `log_id`, `synced` or `partial`, so those are left to the caller.
ClusterState StateOf(const Views& views, const std::function<bool(const TaskRow&)>& wanted);

ClusterState::Rows<PlacementObject> PlacementObjectsOf(const Views& views);

// Has only what Holds reads: the nominated tasks and Koordinator's Reservations, on the nodes that are `wanted`.
ClusterState HoldersOfRoom(const Views& views, const std::function<bool(std::string_view node)>& wanted);

// All but its UID and its amounts. REQUIRES: the facts are those of a node.
NodeInfo NodeInfoOf(std::string name, const fb::Facts& facts, JsonParser& parser);
TaskInfo TaskInfoOf(const TaskRow& row, JsonParser& parser);
// All but the creation time, the owner and what the fold adds: its jobs and its reservation.
TaskInfo TaskInfoOf(PodName pod, const fb::Task& task, LabelMap labels, JsonParser& parser);
JobInfo JobInfoOf(const JobRow& row, JsonParser& parser);

Reference ReferenceTo(const Identity& id);

}  // namespace reckon
