#include "query/simulate/log_details.h"

#include <algorithm>

#include "base/text.h"
#include "model/gpus.h"
#include "scheduler/core/from_views.h"

namespace reckon {
namespace {

// A rebuild waits for one scan.
constexpr std::uint64_t kRecordsPerScan = 8192;

template <typename Visit>
void ForEachTermOf(const PlacementRules& rules, const Visit& visit) {
  for (const AffinityTerm& term : rules.affinity) visit(term);
  for (const AffinityTerm& term : rules.anti_affinity) visit(term);
  for (const SpreadRule& rule : rules.spread) visit(rule.term);
}

}  // namespace

LogDetails::LogDetails(ClusterReader& cluster, const Period& period, Seq after, const StepProgress& progress)
    : period_(period) {
  const ViewsPtr start = cluster.At(after, Extent::kRows);
  start->nodes.ForEach([&](const NodeRow& node) {
    if (node.exists()) NoteNode(node.name, node.id->uid(), node.facts.bytes(), period.from);
  });
  start->jobs.ForEach([&](const JobRow& job) { NoteJob(job.id->uid(), *job.facts.operator->()); });
  start->tasks.ForEach([&](const TaskRow& task) {
    if (!IsTerminal(task.phase)) NotePod(task.id->scope(), task.id->uid(), *task.facts.operator->());
  });
  for (Seq done = after; done < period.to_seq();) {
    progress(done - after, period.to_seq() - after);
    const Seq last = done + std::min<std::uint64_t>(kRecordsPerScan, period.to_seq() - done);
    cluster.ReadDerived([&](const Log& log) {
      log.RequireRetained(done);
      log.Scan(done, last, [&](const Record& record) {
        NoteRecord(record);
        return true;
      });
    });
    done = last;
  }
  FinishNodes(cluster, *start, after);
  bound_pods_ = {};
}

void LogDetails::NoteRecord(const Record& record) {
  if (!IsObject(record.type) || record.facts.empty()) return;
  CheckFacts(record);
  const fb::Facts& facts = *fb::GetFacts(record.facts.data());
  if (facts.detail_as_Task() != nullptr) NotePod(record.scope, record.uid, facts);
  if (record.outdated) return;
  if (facts.detail_as_Job() != nullptr) NoteJob(record.uid, facts);
  if (facts.detail_as_Node() == nullptr) return;
  if (record.type == MessageType::Deleted) return NoteNodeGone(record.name, record.uid, record.time);
  // A list may name a node after the pods that were on it.
  const std::optional<Time> created_at = nodes_.contains(record.name) ? std::nullopt : StoredTime(facts.created_at());
  NoteNode(record.name, record.uid, record.facts, std::min(record.time, created_at.value_or(record.time)));
}

void LogDetails::NotePod(std::string_view scope, std::string_view uid, const fb::Facts& facts) {
  const std::uint64_t pod = StableHash(uid);
  const fb::Task& task = *facts.detail_as_Task();
  const bool bound = task.node() != nullptr;
  if (bound ? !bound_pods_.insert(pod).second : bound_pods_.contains(pod)) return;

  std::int64_t minimum = 0;
  for (const fb::Link* link : Each(task.links()))
    minimum = std::max(minimum, link->terms() == nullptr ? 0 : link->terms()->min_member());
  std::string key =
      fmt::format("{} {} {} {} ", bound, minimum, task.volume_claims() != nullptr, task.devices() != nullptr);
  for (const flatbuffers::String* part :
       {task.node_selector(), task.node_affinity(), task.tolerations(), task.scheduling_gates(), task.role(),
        task.anti_affinity(), task.placement_rules(), facts.owner() == nullptr ? nullptr : facts.owner()->kind()})
    Pack(Text(part), key);
  for (const flatbuffers::String* name : Each(task.other_constraints())) Pack(Text(name), key);
  // A term's meaning can depend on the pod's namespace and labels.
  if (task.anti_affinity() != nullptr || task.placement_rules() != nullptr) {
    ForEachTermOf(TaskInfoOf({std::string(scope)}, task, LabelMapOf(facts.labels()), parser_).rules,
                  [&](const AffinityTerm& term) { Pack(term.key(), key); });
  }
  const auto [known, added] = kind_by_key_.try_emplace(key, kinds_.size());
  if (added) AddKind(scope, facts, minimum);
  kind_by_pod_[pod] = known->second;
}

void LogDetails::AddKind(std::string_view scope, const fb::Facts& facts, std::int64_t label_gang_minimum) {
  TaskInfo whole = TaskInfoOf({std::string(scope)}, *facts.detail_as_Task(), LabelMapOf(facts.labels()), parser_);
  PodKind& kind = kinds_.emplace_back(
      PodKind{{.role = whole.role, .constraints = whole.constraints, .gates = whole.gates, .rules = whole.rules},
              label_gang_minimum});
  if (facts.owner() != nullptr) kind.task.owner.kind = KindName(Text(facts.owner()->kind()));
  std::erase_if(whole.other_constraints, [&](const std::string& name) { return whole.rules.Cover(name); });
  // A pod that was bound has met whatever the planner cannot judge. One that was not is held back by it here too.
  if (whole.node.empty()) {
    kind.task.other_constraints = std::move(whole.other_constraints);
    kind.task.volume_claims = std::move(whole.volume_claims);
  } else {
    kind.task.gates.clear();
    kind.simplified = !whole.other_constraints.empty() || !whole.volume_claims.empty() ||
                      facts.detail_as_Task()->devices() != nullptr;
  }
  ForEachTermOf(whole.rules, [&](const AffinityTerm& term) {
    has_label_rules_ = true;
    for (const std::string_view label : term.pods().Keys()) selected_labels_.emplace(label);
  });
}

void LogDetails::NoteJob(std::string_view uid, const fb::Facts& facts) {
  const fb::Job& job = *facts.detail_as_Job();
  if (job.min_member() <= 0) return;
  GangRules rules{{.priority = job.priority().value_or(0), .min_member = job.min_member()}, job.pod_group()};
  std::string key =
      fmt::format("{} {} {} {}", rules.job.priority, job.min_member(), job.pod_group(), Text(job.network_topology()));
  for (const fb::RoleMinimum* minimum : Each(job.role_minimums())) {
    rules.job.open_seats_by_role.emplace(Text(minimum->role()), minimum->count());
    Pack(fmt::format("{} {}", minimum->count(), Text(minimum->role())), key);
  }
  const auto [known, added] = gang_by_key_.try_emplace(key, gangs_.size());
  if (added) {
    rules.job.network_topology = ReadNetworkTopology(parser_.TryParse(Text(job.network_topology())).value_or(Json()));
    gangs_.push_back(std::move(rules));
  }
  gang_by_job_[StableHash(uid)] = known->second;
}

void LogDetails::NoteNode(std::string_view name, std::string_view uid, std::string_view facts, Time at) {
  SeenNode& seen = nodes_[name];
  // Most of a node's records are heartbeats.
  if (seen.uid == uid && seen.facts_hash == StableHash(facts)) return;
  seen = {std::string(uid), StableHash(facts), std::max(at, period_.from)};
  const fb::Facts& read = *fb::GetFacts(facts.data());
  NodeChange& change = node_changes_.emplace_back(NodeChange{seen.at, NodeInfoOf(std::string(name), read, parser_)});
  change.node.allocatable = Resources(read.detail_as_Node()->allocatable());
  change.milli_gpus = InMilliGpus(PartsIn(read.detail_as_Node()->allocatable(), read.detail_as_Node()->gpus()));
  for (const auto& [resource, amount] : change.node.allocatable) listed_resources_.insert(resource);
  for (const flatbuffers::String* resource : Each(read.detail_as_Node()->exhausted()))
    listed_resources_.emplace(Text(resource));
}

void LogDetails::NoteNodeGone(std::string_view name, std::string_view uid, Time at) {
  const auto seen = nodes_.find(name);
  if (seen == nodes_.end() || seen->second.uid != uid) return;
  seen->second = {"", 0, std::max(at, seen->second.at)};
  node_changes_.push_back({seen->second.at, {std::string(name), false}});
}

void LogDetails::FinishNodes(const ClusterReader& cluster, const Views& start, Seq after) {
  const Views& end = *period_.end.views;
  // A node that only a later list shows to be gone has no record of that.
  StringMap<Time> last_resized;
  cluster.ReadJournal([&](const Journal& journal) {
    journal.ScanNotes(after, end.seq, [&]<typename Entry>(const EntryStamp& stamp, const Entry& entry) {
      if constexpr (std::is_same_v<Entry, CapacityChange>) last_resized[entry.node] = stamp.time;
      return true;
    });
  });
  for (const auto& [name, time] : last_resized) {
    const NodeRow* row = end.nodes.Find(name);
    const auto seen = nodes_.find(name);
    if ((row == nullptr || !row->exists()) && seen != nodes_.end() && !seen->second.uid.empty())
      NoteNodeGone(name, seen->second.uid, time);
  }
  // GPUs that DRA serves are in no node's own facts.
  for (NodeChange& change : node_changes_) {
    for (const Views* views : {&start, &end}) {
      const NodeRow* row = change.node.exists && change.milli_gpus == 0 ? views->nodes.Find(change.node.name) : nullptr;
      if (row != nullptr && MilliGpus(row->allocatable) == 0) change.milli_gpus = InMilliGpus(row->gpus.total);
    }
  }
  std::ranges::stable_sort(node_changes_, {}, &NodeChange::at);
}

std::uint32_t LogDetails::KindOfPod(std::string_view uid) const {
  const auto found = kind_by_pod_.find(StableHash(uid));
  return found == kind_by_pod_.end() ? 0 : found->second;
}

const LogDetails::GangRules* LogDetails::GangOf(std::string_view job_uid) const {
  const auto found = gang_by_job_.find(StableHash(job_uid));
  return found == gang_by_job_.end() ? nullptr : &gangs_[found->second];
}

}  // namespace reckon
