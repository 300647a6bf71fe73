// The extender protocols of kube-scheduler and Volcano. docs/extenders.md describes them.
#include <algorithm>
#include <iterator>

#include "api/api.h"
#include "base/text.h"
#include "service/extender.h"
#include "service/extender_kube.h"
#include "service/extender_volcano.h"
#include "service/reservations.h"

namespace reckon {
namespace {

enum VolcanoCode : std::uint8_t { kSuccess = 0, kError = 1, kUnschedulable = 2, kUnresolvable = 3 };
enum VolcanoVote : std::int8_t { kReject = -1, kPermit = 1 };

// Go reads keys in any case.
Json Member(const Json& object, std::string_view key) {
  for (const Json& member : object.Members()) {
    if (Lowered(member.key()) == key) return member;
  }
  return {};
}

Json RequiredMember(const Json& object, std::string_view key) {
  if (const Json member = Member(object, key)) return member;
  throw Error(ErrorCode::kBadInput, "the request has no {}; check that the verb is the one for this hook", key);
}

void RefuseKubeScheduler(const Error& error, JsonWriter json) {
  json.BeginObject().Member("Error", error.what()).EndObject();
}

void Filter(const Call& call, const Json& request, JsonWriter json) {
  const ViewsPtr views = SyncedViews(call.cluster());
  NodeFilter filter(*views, RequiredMember(request, "pod"));
  // Names come in any order, and one pass over the tree is much cheaper than a search for each.
  ViewMap<const NodeRow*> rows(views->nodes.size());
  views->nodes.ForEach([&](const NodeRow& row) { rows.emplace(row.name, &row); });
  const Json names = Member(request, "nodenames");
  // By whether preemption could help.
  std::array<std::vector<std::pair<std::string_view, std::string_view>>, 2> failed;
  bool any_passed = false;
  json.BeginObject();
  (names ? json.Key("NodeNames") : json.Key("Nodes").BeginObject().Key("items")).BeginArray();
  for (const Json& node : (names ? names : RequiredMember(request, "nodes")["items"]).Items()) {
    const std::string_view name = (names ? node : node["metadata"]["name"]).String();
    if (const auto [message, resolvable] = filter.Judge(rows[name]); !message.empty()) {
      failed.at(resolvable ? 1 : 0).emplace_back(name, message);
    } else {
      names ? json.Value(name) : json.Raw(node.Serialized());
      any_passed = true;
    }
  }
  RefusedPods::Entry refusal{.pod = filter.task().pod, .at = Now()};
  for (const auto& nodes : failed) {
    if (!any_passed)
      std::ranges::transform(nodes, std::back_inserter(refusal.nodes),
                             [](const auto& node) { return std::string(node.first); });
  }
  if (refusal.nodes.empty()) {
    call.cluster().refused.Forget(refusal.pod.uid);
  } else {
    call.cluster().refused.Note(std::move(refusal));
  }
  json.EndArray();
  if (!names) json.EndObject();
  for (const auto& [key, nodes] :
       {std::pair("FailedNodes", &failed[1]), std::pair("FailedAndUnresolvableNodes", failed.data())}) {
    json.Key(key).BeginObject();
    for (const auto& [name, message] : *nodes) json.Member(name, message);
    json.EndObject();
  }
  json.Member("Error", "").EndObject();
}

void Bind(const Call& call, const Json& request, JsonWriter json) {
  const PodName pod{RequiredMember(request, "podnamespace").Scalar(), RequiredMember(request, "podname").Scalar(),
                    RequiredMember(request, "poduid").Scalar()};
  ReserveAndBind(call.cluster(), pod, RequiredMember(request, "node").Scalar());
  json.BeginObject().Member("Error", "").EndObject();
}

// Its reply has no place for an error, so that goes by the status.
void Preempt(const Call& call) {
  const JsonBody body(call.request, call.clusters.scheduler_budget());
  const Json pod = RequiredMember(body.root(), "pod");
  const Json by_uid = Member(body.root(), "nodenametometavictims");
  VictimsByNode proposed;
  for (const Json& node : (by_uid ? by_uid : RequiredMember(body.root(), "nodenametovictims")).Members()) {
    Victims& victims = proposed[std::string(node.key())];
    victims.budget_violations = Member(node, "numpdbviolations").Int().value_or(0);
    for (const Json& victim : Member(node, "pods").Items())
      victims.uids.push_back(RequiredMember(by_uid ? victim : victim["metadata"], "uid").Scalar());
  }
  const VictimsByNode amended = AmendVictims(call.cluster(), pod, std::move(proposed));
  JsonWriter json(call.reply.body);
  json.BeginObject().Key("NodeNameToMetaVictims").BeginObject();
  for (const auto& [node, victims] : amended) {
    json.Key(node).BeginObject().Key("Pods").BeginArray();
    for (const std::string& uid : victims.uids) json.BeginObject().Member("UID", uid).EndObject();
    json.EndArray().Member("NumPDBViolations", victims.budget_violations).EndObject();
  }
  json.EndObject().EndObject();
}

void OpenSession(const Call& call) {
  constexpr std::size_t kSchedulerNameMax = 63;
  const std::string given = call.request.Text("scheduler");
  if (given.size() > kSchedulerNameMax ||
      !std::ranges::all_of(given, [](char byte) { return byte > ' ' && byte <= '~'; }))
    throw Error(ErrorCode::kBadInput, "scheduler is {}; give a short name in plain ASCII", Quoted(given));
  const std::string scheduler = given.empty() ? "volcano" : given;
  CacheInbox& inbox = call.cluster().caches;
  if (const Time began = Now(); inbox.Wants(scheduler, began)) {
    SchedulerCache cache{began, ReadVolcanoCache(call.request.body)};
    inbox.Deliver(scheduler, std::move(cache), Now());
  } else {
    // Volcano logs a warning if it cannot send it all.
    for (std::array<char, 65'536> ignored; call.request.body(ignored) > 0;) {
    }
  }
  call.reply.body = "{}";
}

void Predicate(const Call& call, const Json& request, JsonWriter json) {
  const bool permits = call.request.OneOf("unsynced", {"permit", "refuse"}) == "permit";
  const Json task = RequiredMember(request, "task");
  const Json node = RequiredMember(request, "node");
  VolcanoVerdict verdict;
  try {
    verdict =
        JudgeForVolcano(call.cluster(), task, RequiredMember(task, "pod"), node, RequiredMember(node, "name").String());
  } catch (const Error& error) {
    if (!permits || error.code() != ErrorCode::kUnavailable) throw;
  }
  const VolcanoCode code = verdict.message.empty() ? kSuccess : verdict.resolvable ? kUnschedulable : kUnresolvable;
  json.BeginObject().Member("status", verdict.message).Member("code", int{code}).EndObject();
}

// Volcano may evict the very objects that come back, so each is returned whole.
void ChooseVictims(const Call& call, const Json& request, JsonWriter json) {
  RequiredMember(request, "evictor");
  const ViewsPtr views = SyncedViews(call.cluster());
  json.BeginObject().Member("status", int{kPermit}).Key("victims").BeginArray();
  for (const Json& task : Member(request, "evictees").Items()) {
    const PodName pod{Member(task, "namespace").Scalar(), Member(task, "name").Scalar(), Member(task, "uid").Scalar()};
    if (MayBeEvicted(*views, pod)) json.Raw(task.Serialized());
  }
  json.EndArray().EndObject();
}

void RefusePredicate(const Error& error, JsonWriter json) {
  json.BeginObject().Member("status", error.what()).Member("code", int{kError}).EndObject();
}

void RefuseVictims(const Error& error, JsonWriter json) {
  json.BeginObject()
      .Member("status", int{kReject})
      .Key("victims")
      .Raw("[]")
      .Member("message", error.what())
      .EndObject();
}

// Both schedulers show a reason that comes in a reply with status 200, and of any other reply only the status.
template <auto Answer, auto Refuse>
void Verb(const Call& call) {
  const JsonBody body(call.request, call.clusters.scheduler_budget());
  call.cluster();
  try {
    Answer(call, body.root(), JsonWriter(call.reply.body));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kBadInput) throw;
    call.reply.body.clear();
    Refuse(error, JsonWriter(call.reply.body));
  }
}

JsonSchema FilterSchema() {
  using namespace schema;
  return ObjectOf({Optional("NodeNames", ArrayOf(String())),
                   Optional("Nodes", ObjectOf({{"items", ArrayOf(AnyObject())}})),
                   Optional("FailedNodes", MapOf(String())),
                   Optional("FailedAndUnresolvableNodes", MapOf(String())),
                   {"Error", String()}});
}

JsonSchema PreemptionSchema() {
  using namespace schema;
  const JsonSchema victims =
      ObjectOf({{"Pods", ArrayOf(ObjectOf({{"UID", String()}}))}, {"NumPDBViolations", Integer()}});
  return ObjectOf({{"NodeNameToMetaVictims", MapOf(victims)}});
}

JsonSchema VictimsSchema() {
  using namespace schema;
  return ObjectOf({{"status", Integer()}, {"victims", ArrayOf(AnyObject())}, Optional("message", String())});
}

}  // namespace

std::vector<Route> ExtenderRoutes() {
  return {
      {"POST",
       "/extender/{cluster}/kube-scheduler/filter",
       "",
       Verb<Filter, RefuseKubeScheduler>,
       Scope::kRead,
       {.summary = "kube-scheduler's filter", .reply = FilterSchema(), .request_body = schema::AnyObject()}},
      {"POST",
       "/extender/{cluster}/kube-scheduler/bind",
       "",
       Verb<Bind, RefuseKubeScheduler>,
       Scope::kReserve,
       {.summary = "kube-scheduler's bind",
        .reply = schema::ObjectOf({{"Error", schema::String()}}),
        .request_body = schema::AnyObject()}},
      {"POST",
       "/extender/{cluster}/kube-scheduler/preempt",
       "",
       Preempt,
       Scope::kRead,
       {.summary = "kube-scheduler's preempt", .reply = PreemptionSchema(), .request_body = schema::AnyObject()}},
      {"POST",
       "/extender/{cluster}/volcano/onSessionOpen",
       "scheduler",
       OpenSession,
       Scope::kReserve,
       {.summary = "Volcano's cache, to be compared with the views",
        .reply = schema::AnyObject(),
        .request_body = schema::AnyObject(),
        .parameters = {{"scheduler", schema::String(), "Tells several Volcanos apart. The default is volcano."}}}},
      {"POST",
       "/extender/{cluster}/volcano/predicate",
       "unsynced",
       Verb<Predicate, RefusePredicate>,
       Scope::kRead,
       {.summary = "Volcano's predicate",
        .reply = schema::ObjectOf({{"status", schema::String()}, {"code", schema::Integer()}}),
        .request_body = schema::AnyObject(),
        .parameters = {{"unsynced", schema::String(),
                        "The answer while the views are not synced: permit, or by default refuse."}}}},
      {"POST",
       "/extender/{cluster}/volcano/preemptable",
       "",
       Verb<ChooseVictims, RefuseVictims>,
       Scope::kRead,
       {.summary = "Volcano's preemptable", .reply = VictimsSchema(), .request_body = schema::AnyObject()}},
      {"POST",
       "/extender/{cluster}/volcano/reclaimable",
       "",
       Verb<ChooseVictims, RefuseVictims>,
       Scope::kRead,
       {.summary = "Volcano's reclaimable", .reply = VictimsSchema(), .request_body = schema::AnyObject()}},
  };
}

}  // namespace reckon
