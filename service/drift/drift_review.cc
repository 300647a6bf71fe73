#include "service/drift/drift_review.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/string_map.h"
#include "base/text.h"
#include "service/drift/drift_log.h"

namespace reckon {
namespace {

struct CacheDifference {
  Drift drift;
  bool may_be_binding = false;
};

// For a pod that is not bound to the node.
CacheDifference KeptOnNode(const Views& views, const std::string& scheduler, const SchedulerCache::Task& task,
                           const std::string& node) {
  const auto but = [&](std::string_view why) {
    return Drift{scheduler, task.pod, node, false,
                 fmt::format("{}'s cache keeps the pod {}/{} on {}, but it {}", scheduler, task.pod.scope,
                             task.pod.name, node, why)};
  };
  const TaskRow* row = views.tasks.Find(Identity("Pod", task.pod.scope, task.pod.name, task.pod.uid).key());
  if (row == nullptr || !row->exists) return {but("does not exist")};
  if (IsTerminal(row->phase)) return {but("has ended")};
  if (row->bound()) return {but(fmt::format("is bound to {}", Text(row->task().node())))};
  return {but("is not bound"), task.assumed};
}

// Only on the nodes that the cache has, since a scheduler may be given just some.
std::vector<CacheDifference> CacheDifferences(const Views& views, const std::string& scheduler,
                                              const SchedulerCache& cache) {
  std::vector<CacheDifference> found;
  ViewMap<const SchedulerCache::Task*> cached;
  for (const SchedulerCache::Node& node : cache.nodes) {
    cached.clear();
    for (const SchedulerCache::Task& task : node.tasks) cached[task.pod.uid] = &task;
    views.TasksOnNode(node.name).ForEach([&](const TaskRow& row) {
      const Identity& id = *row.id;
      if (!row.bound() || cached.erase(id.uid()) > 0) return;
      found.push_back({{scheduler,
                        {std::string(id.scope()), std::string(id.name()), std::string(id.uid())},
                        node.name,
                        true,
                        fmt::format("{}'s cache lacks the pod {}/{}, which is bound to {}", scheduler, id.scope(),
                                    id.name(), node.name)}});
    });
    for (const SchedulerCache::Task& task : node.tasks) {
      if (cached.erase(task.pod.uid) > 0) found.push_back(KeptOnNode(views, scheduler, task, node.name));
    }
  }
  return found;
}

void ReviewDelivery(Cluster& cluster, const CacheInbox::Delivery& delivery, Time now) {
  const Moment present = cluster.reader().Present();
  if (!present.sync.synced || present.sync.partial) return;
  const Views& views = *present.views;
  // A watch that hangs leaves the views synced for some seconds, and then the fault would be reckon's own.
  const Time sure_up_to = views.coverage->in_gap.empty() ? now : present.sync.as_of;

  std::vector<Drift> drifts;
  StringMap<Drift> open;
  for (Drift& drift : OpenDrifts(cluster.log(), views, now)) {
    if (drift.scheduler == delivery.scheduler) {
      const std::string key = drift.Key();
      open[key] = std::move(drift);
    } else {
      drifts.push_back(std::move(drift));
    }
  }
  const std::size_t others = drifts.size();
  CacheInbox::Suspects suspects;
  std::vector<Drift> begun;
  for (auto& [difference, may_be_binding] : CacheDifferences(views, delivery.scheduler, delivery.cache)) {
    const std::string key = difference.Key();
    // The time that a binding took does not count towards another difference.
    const std::string suspect = may_be_binding ? key + "binding" : key;
    const Duration lasts = may_be_binding ? Duration(kBindingLasts) : Duration(kDriftLasts);
    const auto earlier = delivery.suspects.find(suspect);
    difference.since = suspects[suspect] = earlier == delivery.suspects.end() ? now : earlier->second;
    difference.confirmed_at = now;
    if (auto logged = open.extract(key)) {
      if (now - logged.mapped().confirmed_at > kDriftLapsesAfter / 2) logged.mapped().confirmed_at = now;
      drifts.push_back(std::move(logged.mapped()));
    } else if (difference.since + lasts <= delivery.cache.received_at && difference.since <= sure_up_to) {
      begun.push_back(std::move(difference));
    }
  }
  begun.resize(std::min(begun.size(), kDriftsMax - std::min(kDriftsMax, drifts.size() - others)));
  drifts.insert(drifts.end(), begun.begin(), begun.end());
  LogDrifts(cluster.writer(), cluster.log(), views, drifts);
  cluster.caches.NoteCompared(delivery.scheduler, std::move(suspects));
  for (const Drift& drift : begun) spdlog::warn("drift: {}", Printable(drift.message));
  for (const auto& [key, drift] : open) spdlog::info("no longer so: {}", Printable(drift.message));
}

}  // namespace

void ReviewDrift(Cluster& cluster, Time now) {
  for (const CacheInbox::Delivery& delivery : cluster.caches.Collect()) ReviewDelivery(cluster, delivery, now);
}

}  // namespace reckon
