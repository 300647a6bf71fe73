#include "service/extender_kube.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "base/string_map.h"
#include "scheduler/core/from_views.h"
#include "service/extender.h"
#include "service/reservations.h"

namespace reckon {
namespace {

// Preemption follows the filter at once, so an older refusal is of an earlier attempt.
constexpr std::chrono::seconds kSameAttempt{2};
// By then kube-scheduler has tried again by itself.
constexpr std::chrono::minutes kRefusalKeptFor{6};
// kube-scheduler can hear of a pod before the log does.
constexpr std::chrono::seconds kUnseenPodKeptFor{10};

// One node, as a preemptor would find it.
class PreemptedNode {
 public:
  PreemptedNode(const Views& views, NodeFilter& filter, const std::string& name, const Victims& victims)
      : filter_(filter), row_(views.nodes.Find(name)) {
    const ViewSet named(victims.uids.begin(), victims.uids.end());
    views.TasksOnNode(name).ForEach([&](const TaskRow& task) {
      if (!task.bound()) return;
      priorities_[task.id->uid()] = task.task().priority();
      if (named.contains(task.id->uid()) || StoredTime(task.task().deletion_at())) {
        freed_.Add(RoomTakenBy(task));
      } else if (task.task().priority() < filter.task().priority) {
        lower_.push_back(&task);
      }
    });
    // A victim may be one whose binding the log has yet to show.
    for (const std::string_view uid : named) {
      if (name.empty() || ReservedNodeOf(views, uid) != name) continue;
      const TaskRow& task = *views.waiting.Find(uid)->task;
      priorities_[task.id->uid()] = task.task().priority();
      freed_.Add(RoomTakenBy(task));
    }
  }

  // Once the victims and the pods that are terminating have gone.
  bool HasRoom() { return filter_.Judge(row_, freed_).message.empty(); }

  // As kube-scheduler chooses: all of a lower priority go, and then the highest and oldest are spared if they can be.
  // Empty if all of them are not enough.
  std::vector<std::string> MoreVictims() {
    for (const TaskRow* task : lower_) freed_.Add(RoomTakenBy(*task));
    if (!HasRoom()) return {};
    std::ranges::stable_sort(lower_, [](const TaskRow* a, const TaskRow* b) {
      return std::pair(b->task().priority(), a->facts->created_at()) <
             std::pair(a->task().priority(), b->facts->created_at());
    });
    std::vector<std::string> uids;
    for (const TaskRow* task : lower_) {
      freed_.Add(RoomTakenBy(*task), -1);
      if (HasRoom()) continue;
      freed_.Add(RoomTakenBy(*task));
      uids.emplace_back(task->id->uid());
    }
    return uids;
  }

  // kube-scheduler picks among nodes by their first victim, which it takes to have the highest priority.
  void PutHighestFirst(std::vector<std::string>& uids) const {
    std::ranges::stable_sort(uids, std::greater(), [&](const std::string& uid) {
      const auto found = priorities_.find(uid);
      return found == priorities_.end() ? std::numeric_limits<std::int64_t>::min() : found->second;
    });
  }

 private:
  NodeFilter& filter_;
  const NodeRow* row_;
  Resources freed_;
  std::vector<const TaskRow*> lower_;
  ViewMap<std::int64_t> priorities_;  // By UID.
};

// The proposed victims that make room. Failing those, and with `may_add_victims`, more of them or on other nodes.
VictimsByNode VictimsThatMakeRoom(const Views& views, NodeFilter& filter, const RefusedPods::Entry& attempt) {
  VictimsByNode enough;
  for (const auto& [node, victims] : attempt.victims) {
    if (!victims.uids.empty() && PreemptedNode(views, filter, node, victims).HasRoom()) enough[node] = victims;
  }
  if (!enough.empty() || !attempt.may_add_victims) return enough;
  VictimsByNode candidates = attempt.victims;
  for (const std::string& node : attempt.nodes) candidates[node];
  for (auto& [node, victims] : candidates) {
    PreemptedNode preempted(views, filter, node, victims);
    const std::vector<std::string> more = preempted.MoreVictims();
    if (more.empty()) continue;
    victims.uids.insert(victims.uids.end(), more.begin(), more.end());
    preempted.PutHighestFirst(victims.uids);
    enough[node] = std::move(victims);
  }
  return enough;
}

bool IsWorthRetrying(const Views& views, NodeFilter& filter, const RefusedPods::Entry& refusal) {
  if (refusal.nodes.empty() && refusal.victims.empty()) return true;
  const auto has_room = [&](const std::string& node) { return filter.Judge(views.nodes.Find(node)).message.empty(); };
  return std::ranges::any_of(refusal.nodes, has_room) ||
         (!refusal.victims.empty() && !VictimsThatMakeRoom(views, filter, refusal).empty());
}

void WakeRefusedPod(Binder& binder, const RefusedPods::Entry& refusal) {
  const PodName& pod = refusal.pod;
  try {
    binder.Touch(pod);
    // Unless the filter refused it, the scheduler waits for room of its own to come free.
    if (refusal.nodes.empty()) binder.NominateAndWithdraw(pod);
  } catch (const KubeError& error) {
    if (error.http_status() == 403)
      throw Error(ErrorCode::kUnavailable,
                  "the pod {} has room now, and its scheduler cannot be told; let reckon patch pods/status",
                  pod.ToString());
    // These mean that it is gone, that another has its name, or that its scheduler has nominated it.
    if (error.http_status() != 404 && error.http_status() != 409 && error.http_status() != 422) throw;
  }
}

}  // namespace

VictimsByNode AmendVictims(Cluster& cluster, const Json& pod, VictimsByNode proposed) {
  const ViewsPtr views = SyncedViews(cluster);
  NodeFilter filter(*views, pod);
  const RefusedPods::EntryPtr refusal = cluster.refused.Find(filter.task().pod.uid);
  RefusedPods::Entry attempt{.pod = filter.task().pod, .at = Now(), .victims = std::move(proposed)};
  if (refusal && refusal->victims.empty() && attempt.at - refusal->at < kSameAttempt) attempt.nodes = refusal->nodes;
  for (const std::string& node : attempt.nodes) {
    // The filter was a moment behind the scheduler, or the pod's earlier victims have yet to go.
    if (node == filter.task().nominated_node ? PreemptedNode(*views, filter, node, {}).HasRoom()
                                             : filter.Judge(views->nodes.Find(node)).message.empty())
      return {};
  }

  // A further victim might be the very pod that the preemptor must be near.
  attempt.may_add_victims =
      pod["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"].Items().empty();
  VictimsByNode amended = VictimsThatMakeRoom(*views, filter, attempt);
  if (amended.empty() && !attempt.victims.empty()) {
    cluster.refused.Note(std::move(attempt));
  } else if (refusal && !refusal->victims.empty()) {
    cluster.refused.Forget(attempt.pod.uid);
  }
  return amended;
}

// Their condition still has the filter's words, or those for victims that an extender refused. Volcano's has "nodes are
// unavailable" before the same words.
void RecoverRefusedPods(const Views& views, RefusedPods& refused, Time now) {
  if (!refused.HasEverRefused()) return;
  views.waiting.ForEach([&](const WaitingRow& row) {
    const Identity& id = *row.task->id;
    const std::string_view message = Text(row.task->task().message());
    const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
    if (says(" nodes are available") && (says(" reckon: ") || says("no candidate node for preemption")) &&
        !refused.Find(id.uid()))
      refused.Note({{std::string(id.scope()), std::string(id.name()), std::string(id.uid())}, {}, now});
  });
}

void WakeRefusedPods(Cluster& cluster, Time now) {
  const Moment present = cluster.reader().Present();
  if (!present.sync.synced || present.sync.partial) return;
  const Views& views = *present.views;
  if (cluster.binder && !cluster.refused.recovered.exchange(true)) RecoverRefusedPods(views, cluster.refused, now);
  JsonParser parser;
  for (const RefusedPods::EntryPtr& entry : cluster.refused.All()) {
    const WaitingRow* waiting = views.waiting.Find(entry->pod.uid);
    if (now - entry->at < (waiting == nullptr ? Duration(kUnseenPodKeptFor) : Duration(kRefusalKeptFor))) {
      if (waiting == nullptr || !cluster.binder) continue;
      NodeFilter filter(views, TaskInfoOf(*waiting->task, parser));
      if (!IsWorthRetrying(views, filter, *entry)) continue;
      WakeRefusedPod(*cluster.binder, *entry);
    }
    cluster.refused.Forget(entry->pod.uid, entry.get());
  }
}

}  // namespace reckon
