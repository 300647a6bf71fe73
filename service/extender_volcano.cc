#include "service/extender_volcano.h"

#include <algorithm>
#include <set>
#include <vector>

#include "base/string_map.h"
#include "ingest/facts/footprint.h"
#include "service/drift/drift_log.h"
#include "service/extender.h"
#include "service/reservations.h"

namespace reckon {
namespace {

// Of one of Volcano's Resources, in reckon's units.
Int128 VolcanoAmount(const Json& amounts, std::string_view resource) {
  if (resource == "cpu") return amounts["MilliCPU"].Int().value_or(0);
  if (resource == "memory") return amounts["Memory"].Int().value_or(0);
  return amounts["ScalarResources"][resource].Int().value_or(0) / (resource == "pods" ? 1 : 1000);
}

// Volcano leaves out of a task's request what its device plugins serve, such as shares of a GPU.
TaskInfo VolcanoAskingTask(const Json& task, const Json& pod) {
  TaskInfo asking = AskingTask(pod);
  const Json counted = task["InitResreq"];
  for (const auto& [resource, amount] : Resources(asking.requests)) {
    if (counted && IsExtendedResource(resource) && !counted["ScalarResources"].Has(resource))
      asking.requests.Set(resource, 0);
  }
  return asking;
}

// What the session adds to the free room that the views show on a node.
struct SessionRoom {
  Resources now;
  Resources later;          // Once the releasing tasks are gone, and the pipelined ones are there.
  bool lacks_pods = false;  // The views have pods there that the session has not, and may be the ones to be behind.
};

bool IsNewerThanViews(const Views& views, const Json& pod) {
  const auto version = ResourceVersion::Parse(pod["metadata"]["resourceVersion"].String());
  return !version || *version > views.OfKind("Pod").highest.resource_version;
}

SessionRoom SessionRoomOn(const Views& views, const NodeRow& row, const Json& node, std::string_view asking_uid) {
  ViewMap<const TaskRow*> bound;
  views.TasksOnNode(row.name).ForEach([&](const TaskRow& task) {
    if (task.bound()) bound[task.id->uid()] = &task;
  });
  SessionRoom room;
  for (const char* resource : {"cpu", "memory"})
    room.now.Add(resource, VolcanoAmount(node["OversubscriptionResource"], resource));
  room.later = room.now;
  for (const Json& task : node["Tasks"].Members()) {
    const std::string_view uid = task["UID"].String();
    const std::int64_t status = task["Status"].Int().value_or(0);
    if (const auto counted = bound.extract(uid)) {
      if (status == kVolcanoReleasing) room.later.Add(RoomTakenBy(*counted.mapped()));
      continue;
    }
    if (uid == asking_uid || ReservedNodeOf(views, uid) == row.name) continue;
    // Any other is one that the views have seen end.
    if ((status & kVolcanoAssumed) == 0 && views.waiting.Find(uid) == nullptr && !IsNewerThanViews(views, task["Pod"]))
      continue;
    const Resources requests = WithPodSlot(PodFootprint(task["Pod"]));
    if (status != kVolcanoPipelined) room.now.Add(requests, -1);
    if (status != kVolcanoReleasing) room.later.Add(requests, -1);
  }
  for (const auto& [uid, task] : bound) {
    if (views.OfKind(kDriftKind).Find(task->id->scope(), task->id->name()) != nullptr) continue;
    if (!StoredTime(task->task().deletion_at())) {
      room.lacks_pods = true;
      continue;
    }
    // Volcano has heard first that it is gone. A refusal would send its preemptor to evict on another node.
    room.now.Add(RoomTakenBy(*task));
    room.later.Add(RoomTakenBy(*task));
  }
  return room;
}

// Volcano stops evicting once it has freed what it sees to be short. Whether some victims, or none, come to that and
// not to what is really `lacking`.
bool MayStopShort(const Json& node, std::string_view resource, Int128 seen_short, Int128 lacking) {
  constexpr std::size_t kSumsMax = 1024;
  if (seen_short >= lacking) return false;
  std::set<Int128> sums{0};
  for (const Json& task : node["Tasks"].Members()) {
    const std::int64_t status = task["Status"].Int().value_or(0);
    if (!task["Preemptable"].Bool() || task["Job"].String().empty() ||
        (status & (kVolcanoAssumed | kVolcanoReleasing)) != 0)
      continue;
    const Int128 amount = VolcanoAmount(task["Resreq"], resource);
    for (const Int128 sum : std::vector(sums.begin(), sums.end())) {
      if (sum + amount < lacking) sums.insert(sum + amount);
    }
    if (sums.size() > kSumsMax) return true;
  }
  return *sums.rbegin() >= seen_short;
}

VolcanoVerdict JudgeInSession(NodeFilter& filter, const NodeRow& row, const Json& node, const SessionRoom& room) {
  const TaskInfo& task = filter.task();
  const auto [message, resolvable] = filter.Judge(&row, room.later);
  if (message.empty()) {
    // Volcano binds at once what fits its idle room, and pipelines the rest.
    const bool binds = std::ranges::all_of(task.requests, [&](const Resources::Entry& need) {
      return need.amount <= VolcanoAmount(node["Idle"], need.name);
    });
    return {std::string(binds ? filter.Judge(&row, room.now).message : "")};
  }
  if (!resolvable) return {std::string(message), false};
  for (const auto& [resource, lacking] : filter.Lacking(row, room.later)) {
    const Int128 future_idle = VolcanoAmount(node["Idle"], resource) + VolcanoAmount(node["Releasing"], resource) -
                               VolcanoAmount(node["Pipelined"], resource);
    if (MayStopShort(node, resource, task.requests[resource] - future_idle, lacking))
      return {std::string(message), false};
  }
  // Volcano sees this shortage itself. It lets a nominated task preempt again only if a predicate objects.
  return {std::string(task.nominated_node == row.name ? "" : message)};
}

}  // namespace

VolcanoVerdict JudgeForVolcano(Cluster& cluster, const Json& task, const Json& pod, const Json& node,
                               std::string_view node_name) {
  for (ViewsPtr views = SyncedViews(cluster);;) {
    NodeFilter filter(*views, VolcanoAskingTask(task, pod), node_name);
    const NodeRow* row = views->nodes.Find(node_name);
    if (row == nullptr || !row->exists() || !node.Has("Tasks")) {
      const auto [message, resolvable] = filter.Judge(row);
      return {std::string(message), resolvable};
    }
    const SessionRoom room = SessionRoomOn(*views, *row, node, filter.task().pod.uid);
    VolcanoVerdict verdict = JudgeInSession(filter, *row, node, room);
    if (verdict.message.empty() || !room.lacks_pods) return verdict;
    const Duration patience = cluster.caches.CatchUpDeadline(Now()) - Now();
    if (patience <= Duration()) return verdict;
    views = cluster.reader().Await(views->seq + 1, patience);
  }
}

}  // namespace reckon
