// What reckon answers and does as the extender of another scheduler, whatever the protocol.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/pod_name.h"
#include "scheduler/core/holds.h"
#include "scheduler/core/room.h"
#include "service/cluster.h"

namespace reckon {

// The pod of a request, as far as room and holds look at it.
TaskInfo AskingTask(const Json& pod);

// Where room is held for a pod already, or empty.
std::string_view ReservedNodeOf(const Views& views, std::string_view uid);

// What a task takes from its node.
inline Resources RoomTakenBy(const TaskRow& row) { return WithPodSlot(Resources(row.task().requests())); }

// Whether one pod has room on one node after another. Constraints are the asking scheduler's business, and so
// is an extended resource that a node does not list.
class NodeFilter {
 public:
  struct Verdict {
    // Empty if it fits. Equal for equal causes, since schedulers count nodes by their message. It lasts as long as the
    // filter.
    std::string_view message;
    bool resolvable = true;  // By preemption.
  };

  // It points into `views`. With `only_node`, as for Volcano, it is quicker to make, may judge no other, and leaves the
  // asking scheduler's own nominees to the caller.
  NodeFilter(const Views& views, TaskInfo task, std::string_view only_node = {});
  NodeFilter(const Views& views, const Json& pod) : NodeFilter(views, AskingTask(pod)) {}
  NodeFilter(const NodeFilter&) = delete;
  NodeFilter& operator=(const NodeFilter&) = delete;

  // `node` is null if the views lack it. `freed` is added to its free room, and may be negative.
  Verdict Judge(const NodeRow* node, const Resources& freed = {});
  // How much more of each resource would have to be freed. REQUIRES: Judge found the node resolvable.
  Resources Lacking(const NodeRow& node, const Resources& freed);

  const TaskInfo& task() const { return task_; }

 private:
  NodeRoom RoomOn(const NodeRow& node, const Resources& freed) const;
  std::optional<Shortage> JudgeBesideHolds(const NodeRow& node, const NodeRoom& room, std::span<const Need> needs);

  const TaskInfo task_;
  const ClusterState holders_;
  ResourceIds ids_;
  const std::vector<Need> needs_;
  Holds holds_;
  const std::string_view reserved_node_;
  std::map<std::pair<std::size_t, bool>, std::string>
      messages_;  // By resource, and by whether reservations are to blame.
};

// Reserves the pod's room on the node, unless it is reserved there already, and then binds it. Throws kConflict if
// there is no room, kUnavailable if the views are not synced or the server cannot bind, and what the API server
// answers.
void ReserveAndBind(Cluster& cluster, const PodName& pod, const std::string& node);

// Whether the pod exists and has not ended.
bool MayBeEvicted(const Views& views, const PodName& pod);

}  // namespace reckon
