#include "service/extender.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "ingest/facts/footprint.h"
#include "scheduler/core/from_feed.h"
#include "scheduler/core/from_views.h"
#include "scheduler/core/state.h"
#include "service/reservations.h"

namespace reckon {
namespace {

constexpr std::string_view kHolder = "kube-scheduler";
// Far longer than a binding can take.
constexpr std::chrono::seconds kBindingTtl{60};
// kube-scheduler can hear of a pod before the log does.
constexpr std::chrono::seconds kPodPatience{2};

ClusterState HoldersOnNode(const Views& views, const TaskInfo& task, std::string_view only_node) {
  ClusterState holders = HoldersOfRoom(views, [&](std::string_view node) { return node == only_node; });
  DropNomineesOf(task.scheduler_name, holders);
  return holders;
}

// kube-scheduler knows its own nominees better than the views do. But beside a reservation it takes the reserved room
// to be theirs, and would give away what their victims have left.
ClusterState HoldersOnAllNodes(const Views& views, const TaskInfo& task) {
  ClusterState holders = HoldersOfRoom(views, [](std::string_view /*node*/) { return true; });
  std::erase_if(holders.tasks, [&](const auto& entry) {
    const TaskInfo& nominee = entry.second;
    const NodeRow* node = views.nodes.Find(nominee.nominated_node);
    const bool beside_reservation = node != nullptr && node->reserved != Resources();
    return nominee.pod.uid == task.pod.uid || (nominee.scheduler_name == task.scheduler_name && !beside_reservation);
  });
  return holders;
}

}  // namespace

std::string_view ReservedNodeOf(const Views& views, std::string_view uid) {
  const WaitingRow* waiting = views.waiting.Find(uid);
  const ReservationRow* held = waiting == nullptr ? nullptr : views.reservations.Find(waiting->task->reservation);
  for (const fb::Placement* placement : Each(held == nullptr ? nullptr : held->reservation().placements())) {
    if (Text(placement->task()) == uid) return Text(placement->node());
  }
  return {};
}

TaskInfo AskingTask(const Json& pod) {
  const Json metadata = pod["metadata"];
  TaskInfo task{
      .pod = {metadata["namespace"].Scalar(), metadata["name"].Scalar(), metadata["uid"].Scalar()},
      .scheduler_name = pod["spec"]["schedulerName"] ? pod["spec"]["schedulerName"].Scalar() : "default-scheduler",
      .priority = pod["spec"]["priority"].Int().value_or(0),
      .labels = ReadLabels(metadata["labels"]),
      .requests = WithPodSlot(PodFootprint(pod))};
  task.nominated_node = pod["status"]["nominatedNodeName"].Scalar();
  for (const Json& owner : metadata["ownerReferences"].Items()) {
    if (owner["controller"].Bool()) task.owner = ReadReference(owner, task.pod.scope);
  }
  return task;
}

NodeFilter::NodeFilter(const Views& views, TaskInfo task, std::string_view only_node)
    : task_(std::move(task)),
      holders_(only_node.empty() ? HoldersOnAllNodes(views, task_) : HoldersOnNode(views, task_, only_node)),
      needs_(ids_.NeedsOf(task_.requests)),
      holds_(holders_, ids_),
      reserved_node_(ReservedNodeOf(views, task_.pod.uid)) {}

NodeRoom NodeFilter::RoomOn(const NodeRow& node, const Resources& freed) const {
  NodeRoom room = NodeRoom::Of(node);
  if (!reserved_node_.empty()) room.Release(needs_);
  if (freed.begin() == freed.end()) return room;
  std::vector<Need> changes = needs_;
  for (Need& change : changes) change.amount = freed[change.resource];
  room.Release(changes);
  return room;
}

std::optional<Shortage> NodeFilter::JudgeBesideHolds(const NodeRow& node, const NodeRoom& room,
                                                     std::span<const Need> needs) {
  const Holds::OnNode* held = reserved_node_.empty() ? holds_.On(node.name) : nullptr;
  return held == nullptr ? room.Judge(needs) : Holds::Judge(room, *held, task_, needs);
}

Resources NodeFilter::Lacking(const NodeRow& node, const Resources& freed) {
  const NodeRoom room = RoomOn(node, freed);
  Resources lacking;
  for (const Need& need : needs_) {
    const std::optional<Shortage> shortage = JudgeBesideHolds(node, room, {&need, 1});
    if (shortage && AccountsFor(node, need.resource)) lacking.Add(need.resource, shortage->lacking());
  }
  return lacking;
}

NodeFilter::Verdict NodeFilter::Judge(const NodeRow* node, const Resources& freed) {
  if (node == nullptr || !node->exists()) return {"reckon: the node does not exist", false};
  if (!reserved_node_.empty() && node->name != reserved_node_)
    return {"reckon: the pod is reserved on another node", false};
  const NodeRoom room = RoomOn(*node, freed);
  std::optional<Shortage> shortage = JudgeBesideHolds(*node, room, needs_);
  std::vector<Need> listed;
  if (shortage && !AccountsFor(*node, shortage->need->resource)) {
    std::ranges::copy_if(needs_, std::back_inserter(listed),
                         [&](const Need& need) { return AccountsFor(*node, need.resource); });
    shortage = JudgeBesideHolds(*node, room, listed);
  }
  if (!shortage) return {};
  const std::optional<Shortage> without_holds = room.Judge({shortage->need, 1});
  const bool reserved = !without_holds || room.IsDueToReservations(*without_holds);
  std::string& message = messages_[{shortage->need->id, reserved}];
  if (message.empty()) {
    const std::string_view resource = shortage->need->resource;
    message =
        reserved ? fmt::format("reckon: {} is reserved", resource) : fmt::format("reckon: insufficient {}", resource);
  }
  return {message, !room.IsTooSmall(*shortage)};
}

void ReserveAndBind(Cluster& cluster, const PodName& pod, const std::string& node) {
  if (!cluster.binder)
    throw Error(
        ErrorCode::kUnavailable,
        "this reckon has no access to the cluster, so it cannot bind; start it with --kubeconfig or --in-cluster");
  const Time deadline = Now() + kPodPatience;
  ViewsPtr views = SyncedViews(cluster);
  while (views->waiting.Find(pod.uid) == nullptr && Now() < deadline)
    views = cluster.reader().Await(views->seq + 1, deadline - Now());
  const auto [id, seq, refusals] = ReservedNodeOf(*views, pod.uid) == node
                                       ? ReservationVerdict()
                                       : Reserve(cluster, {.holder = std::string(kHolder),
                                                           .placements = {{pod.uid, node}},
                                                           .ttl = kBindingTtl,
                                                           .by_extender = true});
  if (!refusals.empty()) throw Error(ErrorCode::kConflict, "reckon: {}", refusals.front().message);
  try {
    cluster.binder->Bind(pod, node);
  } catch (const KubeError& error) {
    // After any other failure the pod may be bound all the same. Then its watch event ends the reservation.
    const bool refused = error.http_status() < 500 && error.http_status() != 409;
    views = cluster.reader().Live();
    if (const ReservationRow* held = views->reservations.Find(id); held != nullptr && refused) Release(cluster, *held);
    throw;
  }
}

bool MayBeEvicted(const Views& views, const PodName& pod) {
  const TaskRow* row = views.tasks.Find(Identity("Pod", pod.scope, pod.name, pod.uid).key());
  return row != nullptr && row->exists && !IsTerminal(row->phase);
}

}  // namespace reckon
