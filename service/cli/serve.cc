#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <list>

#include "service/cli/commands.h"
#include "service/http/api.h"
#include "service/http/server.h"
#include "service/kafka/topic_source.h"
#include "service/upkeep.h"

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

void RunServe(Target target, const ServeOptions& options) {
  const StopSignal stop;
  RaiseOpenFileLimit();
  std::vector<WatchPlan> plans = PlanWatches(options.watch, target.cluster);
  KafkaSettings kafka{options.kafka_brokers};
  if (!options.kafka_config_file.empty()) kafka.properties = LoadKafkaProperties(options.kafka_config_file);
  if (!kafka.brokers.empty()) target.store.kafka = kafka;
  target.store.replays = std::make_shared<ReplayLimit>(options.replays_max);
  const Access access(options.token_file, options.allowed_hosts);
  target.only_clusters = {options.only_clusters.begin(), options.only_clusters.end()};
  Session session(target, StoreDirectory::IfMissing::kCreate);
  Clusters& clusters = *session.clusters();
  for (const std::string& name : clusters.Names())
    spdlog::info("cluster {} is at seq {}", name, clusters.Get(name).Live()->seq);
  HttpServer server(options.listen, options.ForServer());
  if (!options.token_file.empty() && options.http.tls.certificate.empty() && !IsLoopback(server.url()))
    spdlog::warn("tokens will cross the network in the clear; add --tls-cert and --tls-key");
  if (!options.source_brokers.empty()) kafka.brokers = options.source_brokers;
  std::list<TopicSource> topics;
  for (const std::string& topic : options.source_topics)
    topics.emplace_back(clusters.GetOrCreate(target.cluster), target.cluster, kafka, topic);
  std::list<ClusterWatcher> watchers;
  for (WatchPlan& plan : plans) {
    Cluster& cluster = clusters.GetOrCreate(plan.cluster);
    cluster.binder = std::make_unique<Binder>(plan.access);
    watchers.emplace_back(cluster, std::move(plan));
  }
  const Upkeep upkeep(clusters, options.retention);
  server.Start([&](const Request& request, Reply& reply) { Dispatch(clusters, &access, request, reply); });
  spdlog::info("serving on {}", server.url());
  stop.Wait();
  spdlog::info("stopping");
  for (ClusterWatcher& watcher : watchers) watcher.BeginToStop();
}

}  // namespace reckon
