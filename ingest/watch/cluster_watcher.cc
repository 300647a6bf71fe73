#include "ingest/watch/cluster_watcher.h"

#include "base/text.h"

namespace reckon {
namespace {

constexpr std::chrono::seconds kDiscoveryEvery = kAliveEvery;
// An API server that is starting can leave CRDs out for a moment.
constexpr int kRoundsInDoubt = 3;
// At the start, the kinds that only explain get this long to come in with the rest.
constexpr std::chrono::seconds kFirstListsGrace{3};

// Every API server serves the core group, so it needs no discovery.
bool IsListedCoreKind(std::string_view kind) { return KindGroup(kind).empty() && FindListedKind(kind) != nullptr; }

}  // namespace

std::vector<ApiResource> ClusterWatcher::Survey::Resources() const {
  std::vector<ApiResource> resources;
  resources.reserve(wanted.size());
  for (const auto& [source, collection] : wanted) resources.push_back(collection.resource);
  return resources;
}

ClusterWatcher::ClusterWatcher(WatchedLog& log, WatchPlan plan)
    : plan_(std::move(plan)),
      session_(plan_.access),
      context_{log, session_, plan_.cluster, plan_.timeout, plan_.no_other_namespaces},
      discovery_(log, plan_.cluster, {.name = std::string(kDiscoverySource)}),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void ClusterWatcher::Run(const std::stop_token& stop) {
  KubeClient client(session_, std::min<Duration>(context_.quiet_max(), kDiscoveryEvery),
                    [&] { return stop.stop_requested(); });
  discovery_.Announce();
  Survey core;
  WantCore(core);
  Add(core);
  Backoff backoff;
  int failures = 0;
  const Duration interval = std::min<Duration>(kDiscoveryEvery, plan_.timeout);
  for (Duration pause{}; Pause(pause, stop);) {
    Survey survey = core;
    try {
      NoteAlive(context_.log);
      Discovery discovery(client);
      WantEssential(discovery, survey);
      for (const std::string& name : plan_.resources)
        WantExplaining(discovery, name, "--watch " + Printable(name), survey);
      for (const std::string& kind : KindsOfUse(KindUse::kExplains, *context_.log.job_kinds())) {
        if (!IsListedCoreKind(kind)) WantExplaining(discovery, kind, kind, survey);
      }
      Add(survey);
      recorder_.Record(discovery, survey.Resources());
      discovery_.NoteContact({});
      if (RetireOthers(survey) && LogKnowsEverySource()) {
        scope_.Review();
        if (!discovery_.status().has_been_current) AwaitFirstLists(stop);
        discovery_.Regain();
      }
      failures = 0;
      backoff.Reset();
      pause = interval;
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) break;
      Add(survey);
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

void ClusterWatcher::Want(const ApiResource& resource, const ListedKind* listed, Survey& survey) const {
  const auto want = [&](const Collection& collection) { survey.wanted.emplace(collection.Name(), collection); };
  const bool narrowed = resource.namespaced && !plan_.namespaces.empty();
  if (listed != nullptr && !listed->only_name.empty()) {
    if (!narrowed || std::ranges::count(plan_.namespaces, listed->only_scope) > 0)
      want({resource, std::string(listed->only_scope), std::string(listed->only_name)});
    return;
  }
  for (const std::string& scope : narrowed ? plan_.namespaces : std::vector<std::string>{""}) want({resource, scope});
}

void ClusterWatcher::WantCore(Survey& survey) const {
  for (const ListedKind& listed : ListedKinds()) {
    if (listed.use == KindUse::kOnRequest || !IsListedCoreKind(listed.kind)) continue;
    Want({"v1", std::string(listed.kind), std::string(listed.resource), !listed.cluster_wide}, &listed, survey);
  }
}

void ClusterWatcher::WantEssential(Discovery& discovery, Survey& survey) const {
  std::exception_ptr unanswered;
  for (const std::string& kind : KindsOfUse(KindUse::kEssential, *context_.log.job_kinds())) {
    if (IsListedCoreKind(kind)) continue;
    try {
      const auto resource = discovery.Find(kind);
      if (resource) Want(*resource, FindListedKind(kind), survey);
      if (!resource) survey.unserved.insert(kind);
    } catch (const KubeError& error) {
      // One group that fails must not hide the others.
      if (error.http_status() < 500) throw;
      unanswered = std::current_exception();
    }
  }
  if (unanswered) std::rethrow_exception(unanswered);
}

// `label` names it on the board while it has no source.
void ClusterWatcher::WantExplaining(Discovery& discovery, const std::string& name, const std::string& label,
                                    Survey& survey) {
  const auto report = [&](SourceState state, const std::string& message) {
    std::unique_ptr<SourceHealth>& health = undiscovered_[label];
    if (!health) health = std::make_unique<SourceHealth>(context_.log, plan_.cluster, SourceStatus{.name = label});
    health->Lose(state, message);
  };
  try {
    const auto resource = discovery.Find(name);
    if (!resource) survey.unserved.insert(name);
    if (!resource && label != name) {
      return report(SourceState::kNotServed,
                    "the cluster serves no such resource that can be watched; see `kubectl api-resources`");
    }
    if (resource) Want(*resource, label == name ? FindListedKind(name) : nullptr, survey);
    undiscovered_.erase(label);
  } catch (const Error& error) {
    survey.explaining_kinds_known = false;
    const auto watches_it = [&](const auto& source) { return KindOfSource(source.first) == name; };
    if (std::ranges::none_of(sources_, watches_it)) report(SourceState::kRetrying, error.what());
  }
}

void ClusterWatcher::Add(const Survey& survey) {
  for (const auto& [name, collection] : survey.wanted) {
    std::unique_ptr<Source>& source = sources_[name];
    if (source && source->collection() == collection) continue;
    // A CRD has moved to another version. Discovery's gap spans the moment in which neither source is on the board.
    if (source && IsEssential(name, *context_.log.job_kinds())) discovery_.Lose(SourceState::kListing, "");
    source.reset();
    undiscovered_.erase(name);
    source = std::make_unique<Source>(context_, collection);
  }
  for (const auto& [name, source] : sources_) source->Start();
}

bool ClusterWatcher::RetireOthers(const Survey& survey) {
  WatchedLog& log = context_.log;
  std::set<std::string> others;
  const ObjectViewsPtr views = log.Objects();
  const auto is_unserved = [&](const std::string& name) {
    return survey.unserved.contains(std::string(KindOfSource(name)));
  };
  const auto is_essential = [&](const std::string& name) { return IsEssential(name, *log.job_kinds()); };
  for (const auto& [name, watchers] : views->coverage->in_gap) {
    // Under Kafka, this store's earlier runs had other names.
    const bool ours = watchers.contains(log.watcher_name()) || (is_unserved(name) && !log.PositionOf(name).empty());
    if (ours && !name.starts_with(kPipedPrefix) && !log.sources().Find(name)) others.insert(name);
  }
  for (const auto& [name, source] : sources_) others.insert(name);
  std::erase_if(others, [&](const std::string& name) {
    return survey.wanted.contains(name) || (!survey.explaining_kinds_known && !is_essential(name));
  });
  std::erase_if(rounds_unserved_, [&](const auto& entry) { return !others.contains(entry.first); });

  for (const std::string& name : others) {
    // A CRD takes its objects with it, and their deletions may have been missed.
    const bool removed = sources_.contains(name) || is_unserved(name);
    if (removed && ++rounds_unserved_[name] < kRoundsInDoubt) continue;
    sources_.erase(name);
    scope_.Retire(name, removed ? std::string(kEveryWatcher) : log.watcher_name(),
                  removed ? "the cluster no longer serves it" : "it is no longer watched");
    rounds_unserved_.erase(name);
  }
  return std::ranges::none_of(rounds_unserved_, [&](const auto& entry) { return is_essential(entry.first); });
}

void ClusterWatcher::AwaitFirstLists(const std::stop_token& stop) const {
  const auto under_way = [](const SourceStatus& source) {
    return !source.essential && source.state == SourceState::kListing;
  };
  const Time deadline = Now() + kFirstListsGrace;
  while (std::ranges::any_of(context_.log.sources().All(), under_way) && Now() < deadline &&
         Pause(std::chrono::milliseconds(10), stop)) {
  }
}

bool ClusterWatcher::LogKnowsEverySource() const {
  const ObjectViewsPtr views = context_.log.Objects();
  return std::ranges::all_of(sources_,
                             [&](const auto& entry) { return views->coverage->in_gap.contains(entry.first); });
}

}  // namespace reckon
