#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <list>

#include "service/cli/commands.h"
#include "service/http/api.h"
#include "service/http/server.h"

namespace reckon {
namespace {

// The usual soft limit of 1,024 is less than the connections alone may take.
void RaiseOpenFileLimit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void RunServe(const Target& target, const ServeOptions& options) {
  const StopSignal stop;
  RaiseOpenFileLimit();
  std::vector<WatchPlan> plans = PlanWatches(options.watch, target.cluster);
  Session session(target, StoreDirectory::IfMissing::kCreate);
  Clusters& clusters = *session.clusters();
  for (const std::string& name : clusters.Names())
    spdlog::info("cluster {} is at seq {}", name, clusters.Get(name).Live()->seq);
  HttpServer server(options.listen);
  std::list<ClusterWatcher> watchers;
  for (WatchPlan& plan : plans) watchers.emplace_back(clusters.GetOrCreate(plan.cluster), std::move(plan));
  server.Start([&](const Request& request, Reply& reply) { Dispatch(clusters, request, reply); });
  spdlog::info("serving on {}", server.url());
  stop.Wait();
  spdlog::info("stopping");
  for (ClusterWatcher& watcher : watchers) watcher.BeginToStop();
}

}  // namespace reckon
