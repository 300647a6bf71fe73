#include "scheduler/core/from_views.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "base/string_map.h"
#include "model/message.h"
#include "projections/views/placement_view.h"

namespace reckon {
namespace {

Json ParseStored(const flatbuffers::String* stored, JsonParser& parser) {
  return parser.TryParse(Text(stored)).value_or(Json());
}

std::vector<std::string> Copied(const Strings* strings) {
  std::vector<std::string> copies;
  for (const flatbuffers::String* text : Each(strings)) copies.emplace_back(Text(text));
  return copies;
}

NodeInfo InfoOf(const NodeRow& row, JsonParser& parser) {
  const bool exists = row.exists() && row.facts->detail_as_Node() != nullptr;
  NodeInfo node = exists ? NodeInfoOf(row.name, *row.facts.operator->(), parser) : NodeInfo{row.name, false, false};
  node.allocatable = row.allocatable;
  node.requested = row.requested;
  node.reserved = row.reserved;
  if (exists) node.uid = row.id->uid();
  return node;
}

Reference GangNamedBy(const TaskRow& row) {
  if (row.membership.gang) return ReferenceTo(*row.membership.gang);
  for (const fb::Link* link : Each(row.task().links())) {
    if (link->role() == fb::LinkRole::Gang)
      return ReferenceTo({Text(link->kind()), row.id->scope(), Text(link->name()), ""});
  }
  return {};
}

ReservationInfo InfoOf(const ReservationRow& row) {
  ReservationInfo reservation{std::string(Text(row.reservation().holder()))};
  for (std::size_t index = 0; index < row.open.size(); ++index) {
    if (row.open[index])
      reservation.placements.emplace_back(Text(row.placement(index).task()), Text(row.placement(index).node()));
  }
  return reservation;
}

void AddStorage(const Views& views, JsonParser& parser, ClusterState& state) {
  views.OfKind(kClaimKind).objects.ForEach([&](const Object& object) {
    const fb::Claim& claim = *object.facts->detail_as_Claim();
    state.claims.emplace(object.id->uid(), ClaimInfo{ReferenceTo(*object.id), std::string(Text(claim.volume())),
                                                     claim.exclusive(), claim.terminating()});
  });
  views.OfKind(kVolumeKind).objects.ForEach([&](const Object& object) {
    const Json required = ParseStored(object.facts->detail_as_Volume()->node_affinity(), parser)["required"];
    VolumeInfo volume{std::string(object.id->name()), NodeTerms(required)};
    for (const fb::Label* label : Each(object.facts->labels()))
      volume.zoned_by_labels |= !required && IsZoneLabel(Text(label->key()));
    state.volumes.emplace(object.id->uid(), std::move(volume));
  });
}

void AddPlacementObject(const PlacementRow& row, JsonParser& parser, ClusterState::Rows<PlacementObject>& objects) {
  objects.emplace(row.object->id->uid(), ReadPlacementObject(parser.Parse(JsonText(row))));
}

class BoundTasksInViews final : public BoundTasks {
 public:
  explicit BoundTasksInViews(Views views) : views_(std::move(views)) {}

  const std::vector<Neighbour>& WithAntiAffinity() override {
    if (with_anti_affinity_) return *with_anti_affinity_;
    std::vector<Neighbour>& pods = with_anti_affinity_.emplace();
    views_.BoundWithAntiAffinity().ForEach([&](const TaskRow& row) {
      pods.push_back(NeighbourOf(row));
      pods.back().rules = RulesOf(pods.back(), row.task().anti_affinity(), &PlacementRules::ReadPodAntiAffinity);
    });
    return pods;
  }

  const std::vector<Neighbour>& All() override {
    if (all_) return *all_;
    std::vector<Neighbour>& pods = all_.emplace();
    pods.reserve(static_cast<std::size_t>(views_.totals.tasks.bound));
    views_.tasks.ForEach([&](const TaskRow& row) {
      if (!row.bound()) return;
      pods.push_back(NeighbourOf(row));
      // Its keys are sorted, so any ports come first.
      if (const flatbuffers::String* rules = row.task().placement_rules(); Text(rules).starts_with(R"({"hostPorts")"))
        pods.back().rules = RulesOf(pods.back(), rules, &PlacementRules::ReadPlacementRules);
    });
    return pods;
  }

  std::vector<std::string_view> NodesOfJob(std::string_view uid) override {
    std::vector<std::string_view> nodes;
    views_.TasksOfJob(uid).ForEach([&](const TaskRow& row) {
      if (row.bound() && row.task().deletion_at() == 0) nodes.push_back(Text(row.task().node()));
    });
    return nodes;
  }

 private:
  using Reader = void (PlacementRules::*)(const Json&, std::string_view, AnyLabels);

  static Neighbour NeighbourOf(const TaskRow& row) {
    const Identity& id = *row.id;
    return {
        id.scope(), id.name(), id.uid(), Text(row.task().node()), row.facts->labels(), row.task().deletion_at() != 0};
  }

  // Pods that are alike share one reading.
  const PlacementRules* RulesOf(const Neighbour& pod, const flatbuffers::String* stored, Reader read) {
    const PlacementRules*& shared = shared_[pod.scope][Text(stored)];
    if (shared != nullptr) return shared;
    PlacementRules& rules = rules_.emplace_back();
    (rules.*read)(ParseStored(stored, parser_), pod.scope, pod.labels);
    if (std::ranges::all_of(rules.anti_affinity,
                            [](const AffinityTerm& term) { return term.own_label_keys().empty(); }))
      shared = &rules;
    return &rules;
  }

  const Views views_;
  JsonParser parser_;
  std::deque<PlacementRules> rules_;
  ViewMap<ViewMap<const PlacementRules*>> shared_;  // By namespace, then text.
  std::optional<std::vector<Neighbour>> with_anti_affinity_;
  std::optional<std::vector<Neighbour>> all_;
};

}  // namespace

ClusterState StateOf(const Views& views, const std::function<bool(const TaskRow&)>& wanted) {
  ClusterState state{.seq = views.seq, .bound = std::make_shared<BoundTasksInViews>(views)};
  JsonParser parser;
  const auto add_job = [&](const IdentityPtr& id) {
    const JobRow* row = id && !state.jobs.contains(id->uid()) ? views.jobs.Find(id->key()) : nullptr;
    if (row != nullptr) state.jobs.emplace(id->uid(), JobInfoOf(*row, parser));
  };
  views.nodes.ForEach(
      [&](const NodeRow& row) { state.nodes.emplace_hint(state.nodes.end(), row.name, InfoOf(row, parser)); });
  views.waiting.ForEach([&](const WaitingRow& waiting) {
    const TaskRow& row = *waiting.task;
    if (!wanted(row) && row.reservation.empty() && row.task().nominated_node() == nullptr) return;
    state.tasks.emplace(row.id->uid(), TaskInfoOf(row, parser));
    std::ranges::for_each(row.membership.jobs, add_job);
    add_job(row.membership.gang);
  });
  views.reservations.ForEach([&](const ReservationRow& row) { state.reservations.emplace(row.key(), InfoOf(row)); });
  AddStorage(views, parser, state);
  state.placement_objects = PlacementObjectsOf(views);
  return state;
}

ClusterState::Rows<PlacementObject> PlacementObjectsOf(const Views& views) {
  ClusterState::Rows<PlacementObject> objects;
  JsonParser parser;
  views.Rows<PlacementRow>().ForEach([&](const PlacementRow& row) { AddPlacementObject(row, parser, objects); });
  return objects;
}

ClusterState HoldersOfRoom(const Views& views, const std::function<bool(std::string_view node)>& wanted) {
  ClusterState state;
  JsonParser parser;
  views.Nominated().ForEach([&](const WaitingRow& row) {
    if (wanted(Text(row.task->task().nominated_node()))) state.tasks.emplace(row.key(), TaskInfoOf(*row.task, parser));
  });
  views.Rows<PlacementRow>().Scan(kKoordinatorReservationKind, [&](const auto& row) {
    if (!row->key().starts_with(kKoordinatorReservationKind)) return false;
    if (row->facts().node() != nullptr && wanted(Text(row->facts().node())))
      AddPlacementObject(*row, parser, state.placement_objects);
    return true;
  });
  return state;
}

NodeInfo NodeInfoOf(std::string name, const fb::Facts& facts, JsonParser& parser) {
  const fb::Node& node = *facts.detail_as_Node();
  return {.name = std::move(name),
          .ready = node.ready(),
          .cordoned = node.unschedulable(),
          .labels = LabelMapOf(facts.labels()),
          .taints = ReadTaints(ParseStored(node.taints(), parser))};
}

TaskInfo TaskInfoOf(const TaskRow& row, JsonParser& parser) {
  const Identity& id = *row.id;
  TaskInfo task = TaskInfoOf({std::string(id.scope()), std::string(id.name()), std::string(id.uid())}, row.task(),
                             LabelMapOf(row.facts->labels()), parser);
  task.created_at = StoredTime(row.facts->created_at());
  task.active = !IsTerminal(row.phase);
  if (const fb::Owner* owner = row.facts->owner())
    task.owner = ReferenceTo({Text(owner->kind()), id.scope(), Text(owner->name()), Text(owner->uid())});
  for (const IdentityPtr& job : row.membership.jobs) task.job_uids.emplace_back(job->uid());
  task.gang = GangNamedBy(row);
  if (row.membership.missing_job) task.missing_job = ReferenceTo(*row.membership.missing_job);
  task.reservation = row.reservation;
  return task;
}

JobInfo JobInfoOf(const JobRow& row, JsonParser& parser) {
  JobInfo job{.reference = ReferenceTo(*row.id),
              .phase = row.phase,
              .terminating = row.job().terminating(),
              .priority = row.priority,
              .created_at = StoredTime(row.facts->created_at()),
              .members_succeeded_at = row.members_succeeded_at,
              .min_member = row.job().min_member(),
              .seated = row.seated,
              .placed = row.seated - row.tasks.succeeded,
              .network_topology = ReadNetworkTopology(ParseStored(row.job().network_topology(), parser))};
  std::size_t index = 0;
  for (const fb::RoleMinimum* minimum : Each(row.job().role_minimums())) {
    const std::int64_t seated = index < row.seated_by_role.size() ? row.seated_by_role[index++] : 0;
    job.open_seats_by_role.emplace(Text(minimum->role()), minimum->count() - seated);
  }
  return job;
}

TaskInfo TaskInfoOf(PodName pod, const fb::Task& task, LabelMap labels, JsonParser& parser) {
  TaskInfo info{.pod = std::move(pod),
                .scheduler_name = std::string(Text(task.scheduler_name())),
                .node = std::string(Text(task.node())),
                .active = !IsTerminal(task.phase()),
                .terminating = task.deletion_at() != 0,
                .priority = task.priority(),
                .labels = std::move(labels),
                .requests = WithPodSlot(Resources(task.requests())),
                .role = std::string(Text(task.role())),
                .nominated_node = std::string(Text(task.nominated_node())),
                .message = std::string(Text(task.message())),
                .volume_claims = Copied(task.volume_claims()),
                .other_constraints = Copied(task.other_constraints())};
  NodeConstraints& constraints = info.constraints;
  // An empty selector and an absent one must give one key, as they do in the feed.
  const auto parse_part = [&](const flatbuffers::String* stored, std::string_view none) {
    constraints.key += stored == nullptr ? none : Text(stored);
    return ParseStored(stored, parser);
  };
  constraints.selector = ReadLabels(parse_part(task.node_selector(), "{}"));
  constraints.affinity = ReadRequiredNodeAffinity(parse_part(task.node_affinity(), "null"));
  constraints.tolerations = Tolerations(parse_part(task.tolerations(), "[]"));
  info.gates = ReadSchedulingGates(ParseStored(task.scheduling_gates(), parser));
  info.rules.ReadPodAntiAffinity(ParseStored(task.anti_affinity(), parser), info.pod.scope, info.labels);
  info.rules.ReadPlacementRules(ParseStored(task.placement_rules(), parser), info.pod.scope, info.labels);
  return info;
}

Reference ReferenceTo(const Identity& id) {
  return {std::string(KindName(id.kind())), std::string(id.scope()), std::string(id.name()), std::string(id.uid())};
}

}  // namespace reckon
