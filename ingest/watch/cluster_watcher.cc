#include "ingest/watch/cluster_watcher.h"

#include "model/text.h"
#include "model/waggle.h"

namespace reckon {
namespace {

constexpr std::string_view kDiscovery = "discovery";
constexpr std::chrono::seconds kDiscoveryEvery{5};
// An API server that is starting can leave CRDs out for a moment.
constexpr int kRoundsInDoubt = 3;

// These explain a wait, and no view needs them.
constexpr auto kExplainingKinds = std::to_array<const char*>(
    {"PriorityClass.scheduling.k8s.io", "Queue.scheduling.volcano.sh", "Workload.kueue.x-k8s.io"});

// When the last run ended, if it had no chance to log that.
Time CrashTime(const WatchedLog& log) {
  const ViewsPtr views = log.Live();
  const auto alive = ParseTime(log.PositionOf(kDiscovery));
  if (!alive || !views->coverage->Complete()) return {};
  return std::clamp<Time>(views->time, *alive, *alive + 2 * kDiscoveryEvery);
}

}  // namespace

ClusterWatcher::ClusterWatcher(WatchedLog& log, WatchPlan plan)
    : plan_(std::move(plan)),
      session_(plan_.access),
      context_{log, session_, plan_.cluster, plan_.timeout},
      discovery_(log, plan_.cluster, {.name = std::string(kDiscovery)}, CrashTime(log)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void ClusterWatcher::Run(const std::stop_token& stop) {
  KubeClient client(session_, context_.quiet_max(), [&] { return stop.stop_requested(); });
  discovery_.Announce();
  WantedByName core;
  WantCore(core);
  Add(core);
  Backoff backoff;
  int failures = 0;
  const Duration interval = std::min<Duration>(kDiscoveryEvery, plan_.timeout);
  for (Duration pause{}; Pause(pause, stop);) {
    WantedByName wanted = core;
    try {
      NoteAlive();
      const std::set<std::string> unserved = WantDiscovered(client, wanted);
      Add(wanted);
      discovery_.NoteContact({});
      if (RetireOthers(wanted, unserved) && LogKnowsEverySource()) discovery_.Regain();
      failures = 0;
      backoff.Reset();
      pause = interval;
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) break;
      Add(wanted);
      // Once the kinds are known, one failure hides nothing yet.
      if (++failures >= kRoundsInDoubt || !discovery_.status().has_been_current)
        discovery_.Lose(SourceState::kRetrying, failure.what());
      const auto* refusal = dynamic_cast<const KubeError*>(&failure);
      pause =
          std::min(backoff.Next(), interval) + (refusal == nullptr ? std::chrono::seconds(0) : refusal->retry_after());
    }
  }
  discovery_.Lose(SourceState::kRetrying, "");
  for (const auto& [name, source] : sources_) source->BeginToStop();
}

void ClusterWatcher::Want(const ApiResource& resource, bool essential, WantedByName& wanted) const {
  const bool narrowed = resource.namespaced && !plan_.namespaces.empty();
  for (const std::string& scope : narrowed ? plan_.namespaces : std::vector<std::string>{""}) {
    const Collection collection{resource, scope};
    wanted.insert({collection.Name(), {collection, essential}});
  }
}

void ClusterWatcher::WantCore(WantedByName& wanted) const {
  Want(PodResource(), true, wanted);
  Want(NodeResource(), true, wanted);
  Want({"v1", "Event", "events"}, false, wanted);
  Want({"v1", std::string(kClaimKind), "persistentvolumeclaims"}, false, wanted);
  Want({"v1", std::string(kVolumeKind), "persistentvolumes", false}, false, wanted);
  if (plan_.namespaces.empty() || std::ranges::count(plan_.namespaces, waggle::kNamespace) > 0) {
    const Collection goals{
        {"v1", "ConfigMap", "configmaps"}, std::string(waggle::kNamespace), std::string(waggle::kGoalsConfigMap)};
    wanted.insert({goals.Name(), {goals, false}});
  }
}

std::set<std::string> ClusterWatcher::WantDiscovered(KubeClient& client, WantedByName& wanted) {
  Discovery discovery(client);
  std::set<std::string> unserved;
  std::exception_ptr unanswered;
  const auto look_for = [&](const std::string& name, bool essential) {
    try {
      const auto resource = discovery.Find(name);
      if (resource) Want(*resource, essential, wanted);
      if (!resource) unserved.insert(name);
    } catch (const KubeError& error) {
      // One group that fails must not hide the others.
      if (error.http_status() < 500) throw;
      unanswered = std::current_exception();
    }
  };
  for (const std::string& kind : context_.log.job_kinds()->KindsToWatch()) look_for(kind, true);
  for (const std::string& name : plan_.resources) {
    look_for(name, true);
    if (!unserved.contains(name)) {
      unserved_resources_.erase(name);
    } else if (!unserved_resources_.contains(name)) {
      auto& health = unserved_resources_[name] = std::make_unique<SourceHealth>(
          context_.log, plan_.cluster,
          SourceStatus{.name = "--watch " + Printable(name), .state = SourceState::kNotServed});
      health->Lose(SourceState::kNotServed,
                   "the cluster serves no such resource that can be watched; see `kubectl api-resources`");
    }
  }
  for (const char* kind : kExplainingKinds) look_for(kind, false);
  if (unanswered) std::rethrow_exception(unanswered);
  return unserved;
}

void ClusterWatcher::Add(const WantedByName& wanted) {
  for (const auto& [name, want] : wanted) {
    std::unique_ptr<Source>& source = sources_[name];
    if (source && source->collection() == want.collection) continue;
    // A CRD has moved to another version. Discovery's gap spans the moment in which neither source is on the board.
    if (source) discovery_.Lose(SourceState::kListing, "");
    source.reset();
    source = std::make_unique<Source>(context_, want.collection, want.essential);
  }
  for (const auto& [name, source] : sources_) source->Start();
}

bool ClusterWatcher::RetireOthers(const WantedByName& wanted, const std::set<std::string>& unserved) {
  std::set<std::string> others;
  const ViewsPtr views = context_.log.Live();
  const auto is_unserved = [&](const std::string& name) { return unserved.contains(name.substr(0, name.find('/'))); };
  for (const auto& [name, watchers] : views->coverage->in_gap) {
    // Under Kafka, this store's earlier runs had other names.
    const bool ours =
        watchers.contains(context_.log.watcher_name()) || (is_unserved(name) && !context_.log.PositionOf(name).empty());
    if (ours && !context_.log.sources().Find(name)) others.insert(name);
  }
  for (const auto& [name, source] : sources_) others.insert(name);
  std::erase_if(others, [&](const std::string& name) { return wanted.contains(name); });
  std::erase_if(rounds_unserved_, [&](const auto& entry) { return !others.contains(entry.first); });
  for (const std::string& name : others) {
    const bool removed = sources_.contains(name) || is_unserved(name);
    if (removed && ++rounds_unserved_[name] < kRoundsInDoubt) continue;
    sources_.erase(name);
    if (removed) LogDisappearance(name);
    LogGap(context_.log, {.source = name,
                          .watcher = removed ? std::string(kEveryWatcher) : context_.log.watcher_name(),
                          .retired = true,
                          .reason = removed ? "the cluster no longer serves it" : "it is no longer watched"});
    rounds_unserved_.erase(name);
  }
  return rounds_unserved_.empty();
}

// A CRD takes its objects with it, and their deletions may have been missed. If they do come back, the
// position makes the source list, find them contradicting this, and start an epoch.
void ClusterWatcher::LogDisappearance(const std::string& source) {
  const auto resume = ResumePoint::Parse(context_.log.PositionOf(source));
  if (!resume) return;
  std::vector<std::string_view> parts = Split(source, '/');
  parts.resize(2);
  ListEnd empty{resume->api_version, std::string(KindName(parts[0])), std::string(parts[1]),
                resume->version.resource_version};
  for (const ObjectPtr& object : context_.log.Live()->OfKind(parts[0]).In(parts[1])) {
    empty.version = std::max(empty.version, object->rank.version.resource_version);
  }
  const JobKindsPtr kinds = context_.log.job_kinds();
  const auto sink = context_.log.OpenSink(kinds);
  sink->Advance(EventMaker(kinds).FromListEnd({.type = MessageType::List}, empty),
                {source, ResumePoint{{resume->version.epoch, empty.version}, resume->api_version}.ToString()});
  sink->Wait();
}

bool ClusterWatcher::LogKnowsEverySource() const {
  const ViewsPtr views = context_.log.Live();
  return std::ranges::all_of(sources_, [&](const auto& entry) {
    return views->coverage->in_gap.contains(entry.first) || context_.log.sources().Find(entry.first)->excused();
  });
}

void ClusterWatcher::NoteAlive() {
  const auto sink = context_.log.OpenSink(context_.log.job_kinds());
  sink->Advance(std::nullopt, {std::string(kDiscovery), FormatTime(Now())});
}

}  // namespace reckon
