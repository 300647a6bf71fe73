#include "ingest/facts/job_facts.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "base/text.h"
#include "ingest/facts/constraint_facts.h"
#include "ingest/facts/footprint.h"
#include "ingest/facts/pod_sets.h"
#include "ingest/facts/quota_facts.h"

namespace reckon {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;

struct Leader {
  std::string role;
  std::int64_t index = -1;
  std::int64_t needed = 1;
};

using CountsByRole = std::map<std::string, std::int64_t>;

// The fewest pods that a job can start with.
struct GangMinimum {
  std::int64_t members = 0;
  CountsByRole by_role;
};

// Minimums by role that add up to more than the job's own are ignored, as Volcano does. They are then taken out of
// `sets`.
GangMinimum ReadMinimum(const Json& job, const JobKind& kind, std::vector<PodSet>& sets) {
  GangMinimum minimum;
  for (const Json& role : ReadFirst(kind.min_task_member, job).EachMember())
    minimum.by_role[Lowered(role.key())] = ReadCount(role).value_or(0);
  const std::optional<std::int64_t> min_workers = ReadCount(ReadFirst(kind.min_workers, job));
  std::int64_t all = 0;
  for (PodSet& set : sets) {
    if (min_workers && set.role == "worker") set.minimum = std::min(*min_workers, set.replicas);
    if (set.minimum) minimum.by_role[set.role] = *set.minimum;
    all += set.minimum.value_or(set.replicas);
  }
  minimum.members = ReadCount(ReadFirst(kind.min_member, job)).value_or(kind.min_member_is_all ? all : 0);
  std::int64_t of_roles = 0;
  for (const auto& [role, count] : minimum.by_role) of_roles += count;
  if (of_roles > minimum.members && (minimum.members > 0 || !kind.min_member.empty())) {
    minimum.by_role.clear();
    for (PodSet& set : sets) set.minimum.reset();
  }
  return minimum;
}

// A gang smaller than its job takes each role's own minimum first, and then replicas in the order of the spec.
std::vector<GangPart> GangParts(const std::vector<PodSet>& sets, std::int64_t min_member) {
  std::int64_t open_seats = min_member == 0 ? std::numeric_limits<std::int64_t>::max() : min_member;
  for (const PodSet& set : sets) open_seats -= std::min({set.minimum.value_or(0), set.replicas, open_seats});
  std::vector<GangPart> parts;
  for (const PodSet& set : sets) {
    const std::int64_t own = std::min(set.minimum.value_or(0), set.replicas);
    const std::int64_t more = std::min(set.replicas - own, open_seats);
    open_seats -= more;
    parts.push_back({own + more, set.footprint, set.pod_template});
  }
  return parts;
}

Resources Demand(const std::vector<PodSet>& sets, std::int64_t min_member) {
  std::vector<Resources::Entry> shares;
  for (const GangPart& part : GangParts(sets, min_member)) {
    for (const auto& [name, amount] : part.footprint) shares.push_back({name, TimesReplicas(amount, part.count)});
  }
  return Resources(std::move(shares));
}

// The first rule whose role the job has.
Leader ReadLeader(const Json& job, const JobKind& kind, const std::vector<PodSet>& sets) {
  for (const LeaderRule& rule : kind.leaders) {
    if (!rule.when.empty() && !FirstEvidence(rule.when, job)) continue;
    const std::string role = rule.role_at.empty() ? rule.role : Lowered(ReadFirst(rule.role_at, job).String());
    const auto set = std::ranges::find(sets, role, &PodSet::role);
    if (role.empty() || (!sets.empty() && (set == sets.end() || set->replicas == 0))) continue;
    return {role, ReadCount(ReadFirst(rule.index_at, job)).value_or(rule.index),
            rule.all && !sets.empty() ? set->replicas : 1};
  }
  return {};
}

bool CompletesOnTaskCompleted(const Json& policies) {
  return std::ranges::any_of(policies.Items(), [](const Json& policy) {
    return policy["action"].String() == "CompleteJob" &&
           (policy["event"].String() == "TaskCompleted" ||
            std::ranges::count(policy["events"].Items(), "TaskCompleted", &Json::String) > 0);
  });
}

// The tasks of a Volcano Job whose success completes it, by their own policy or the job's.
CountsByRole VolcanoDeciders(const Json& job, const std::vector<PodSet>& sets) {
  const bool any_task = CompletesOnTaskCompleted(job["spec"]["policies"]);
  CountsByRole deciders;
  for (const PodSet& set : sets) {
    if (set.replicas > 0 && (any_task || CompletesOnTaskCompleted(set.entry["policies"])))
      deciders[set.role] = set.replicas;
  }
  return deciders;
}

// How many tasks the kind's proof counts to.
std::int64_t ReadNeeded(const Json& job, const JobKind& kind, const std::vector<PodSet>& sets, const Leader& leader) {
  if (kind.proof == fb::Proof::Leader || kind.proof == fb::Proof::IdleLeader) return leader.needed;
  if (kind.proof != fb::Proof::Volcano) return ReadCount(ReadFirst(kind.completions, job)).value_or(1);
  return std::accumulate(sets.begin(), sets.end(), std::int64_t{0},
                         [](std::int64_t sum, const PodSet& set) { return sum + set.replicas; });
}

std::string_view Disagreement(const Json& job, const JobKind& kind) {
  for (const FieldTest& test : kind.disagrees) {
    if (test.Evidence(job)) return test.text();
  }
  return {};
}

auto PutCountsByRole(Builder& builder, const CountsByRole& by_role) {
  std::vector<flatbuffers::Offset<fb::RoleMinimum>> minimums;
  minimums.reserve(by_role.size());
  for (const auto& [role, count] : by_role)
    minimums.push_back(fb::CreateRoleMinimum(builder, PutText(builder, role), count));
  return PutVector(builder, minimums);
}

std::pair<Phase, Json> ReadReport(const Json& job, const JobKind& kind) {
  if (const Json evidence = FirstEvidence(kind.succeeded, job)) return {Phase::Succeeded, evidence};
  if (const Json evidence = FirstEvidence(kind.failed, job)) return {Phase::Failed, evidence};
  if (const Json evidence = FirstEvidence(kind.suspended, job)) return {Phase::Suspended, evidence};
  return {Phase::Unknown, {}};
}

// The condition behind the job's word; without one, the latest that is True.
Json TellingCondition(const Json& job, const Json& evidence) {
  if (evidence.type() == Json::Type::kObject) return evidence;
  Json latest;
  for (const Json& condition : job["status"]["conditions"].EachItem()) {
    if (condition["status"].String() == "True") latest = condition;
  }
  return latest;
}

std::string_view FirstText(std::initializer_list<std::string_view> texts) {
  const auto* found = std::ranges::find_if_not(texts, &std::string_view::empty);
  return found == texts.end() ? "" : *found;
}

}  // namespace

flatbuffers::Offset<fb::Job> PutJob(Builder& builder, const Json& job, const JobKind& kind) {
  std::vector<PodSet> sets = ReadPodSets(job, kind);
  const auto [min_member, min_by_role] = ReadMinimum(job, kind, sets);
  const bool by_volcano = kind.proof == fb::Proof::Volcano;
  const Json min_resources = ReadFirst(kind.min_resources, job);
  const Leader leader = ReadLeader(job, kind, sets);
  const auto [reported, evidence] = ReadReport(job, kind);
  const Json condition = TellingCondition(job, evidence);
  std::vector<flatbuffers::Offset<flatbuffers::String>> names;
  names.reserve(kind.named_by.size());
  for (const Field& field : kind.named_by)
    names.push_back(PutText(builder, NameAlias(field, job["metadata"]["name"].String())));

  const auto aliases = PutVector(builder, names);
  const auto queue =
      PutText(builder, FirstText({ReadFirst(kind.queue, job).String(), KueueQueue(job), kind.default_queue}));
  const auto priority_class = PutText(builder, ReadFirst(kind.priority_class, job).String());
  const auto role_minimums = PutCountsByRole(builder, min_by_role);
  const auto deciders = PutCountsByRole(builder, by_volcano ? VolcanoDeciders(job, sets) : CountsByRole());
  const auto disagreement = PutText(builder, Disagreement(job, kind));
  const auto demand =
      PutAmounts(builder, min_resources ? ReadPlainQuantities(min_resources) : Demand(sets, min_member));
  const auto leader_role = PutText(builder, leader.role);
  const auto reason = PutText(builder, FirstText({ReadFirst(kind.reason, job).String(), condition["reason"].String()}));
  const auto message =
      PutText(builder, FirstText({ReadFirst(kind.message, job).String(), condition["message"].String()}));

  const auto network_topology = PutNetworkTopology(builder, job);
  fb::JobBuilder facts(builder);
  facts.add_network_topology(network_topology);
  if (const auto priority = ReadFirst(kind.priority, job).Int()) facts.add_priority(*priority);
  facts.add_min_member(min_member);
  facts.add_needed(ReadNeeded(job, kind, sets, leader));
  if (by_volcano) facts.add_min_success(ReadCount(job["spec"]["minSuccess"]).value_or(0));
  facts.add_leader_index(leader.index);
  facts.add_reported_succeeded(ReadCount(ReadFirst(kind.succeeded_count, job)).value_or(0));
  facts.add_aliases(aliases);
  facts.add_queue(queue);
  facts.add_priority_class(priority_class);
  facts.add_role_minimums(role_minimums);
  facts.add_deciders(deciders);
  facts.add_disagreement(disagreement);
  facts.add_demand(demand);
  facts.add_leader_role(leader_role);
  facts.add_reason(reason);
  facts.add_message(message);
  facts.add_pod_group(kind.pod_group);
  facts.add_local_queue(ReadFirst(kind.queue, job).String().empty() && !KueueQueue(job).empty());
  facts.add_group_state(ReadGroupState(job));
  facts.add_reported(reported);
  facts.add_suspending(static_cast<bool>(FirstEvidence(kind.suspending, job)));
  facts.add_stopping(static_cast<bool>(FirstEvidence(kind.stopping, job)));
  facts.add_drained(static_cast<bool>(FirstEvidence(kind.drained, job)));
  facts.add_terminating(static_cast<bool>(job["metadata"]["deletionTimestamp"]));
  facts.add_proof(kind.proof == fb::Proof::Completions && FirstEvidence(kind.indexed, job)
                      ? fb::Proof::IndexedCompletions
                      : kind.proof);
  return facts.Finish();
}

std::vector<GangPart> GangOf(const Json& job, const JobKind& kind) {
  std::vector<PodSet> sets = ReadPodSets(job, kind);
  const GangMinimum minimum = ReadMinimum(job, kind, sets);
  return GangParts(sets, minimum.members);
}

flatbuffers::Offset<fb::PriorityClass> PutPriorityClass(Builder& builder, const Json& priority_class) {
  return fb::CreatePriorityClass(builder, priority_class["value"].Int().value_or(0));
}

std::string NameAlias(const Field& field, std::string_view name) { return (field.text() + '=').append(name); }

std::string_view KueueQueue(const Json& object) {
  return object["metadata"]["labels"]["kueue.x-k8s.io/queue-name"].String();
}

}  // namespace reckon
