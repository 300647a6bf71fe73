// Status, health and upkeep.
#include <spdlog/spdlog.h>

#include "api/api.h"
#include "api/metrics.h"
#include "api/openapi.h"
#include "base/text.h"
#include "ingest/facts/describe.h"
#include "service/backup.h"
#include "service/drift/drift_log.h"
#include "service/readiness.h"
#include "service/verify.h"

namespace reckon {
namespace {

void WriteSource(const SourceStatus& source, JsonWriter& json) {
  const bool current = source.current();
  json.BeginObject()
      .Member("name", source.name)
      .MemberOrNull("kind", source.kind)
      .MemberOrNull("namespace", source.scope);
  json.MemberOrNull("onlyName", source.only_name).Member("essential", source.essential);
  json.Member("state", StateName(source.state)).Member("since", source.since);
  json.Member("lagSeconds", current ? 0 : std::chrono::floor<std::chrono::seconds>(Now() - source.since).count());
  json.Member("lastContact", source.last_contact).Member("epoch", source.version.epoch);
  if (source.offset) json.Member("offset", *source.offset);
  if (source.set_aside) json.Member("setAside", *source.set_aside).MemberOrNull("lastSetAside", source.last_set_aside);
  json.Member("resourceVersion", source.version.resource_version.ToString())
      .MemberOrNull("message", source.message)
      .EndObject();
}

void ReplyWithStatus(const Call& call, const Moment& moment) {
  JsonWriter json = BeginReply(call, moment);
  json.Member("firstSeq", call.reader().Live()->seq == 0 ? 0 : call.cluster().log().base() + 1);
  if (!call.request.Flag("brief")) json.Member("digest", Digest(*moment.views));
  json.Key("sources").BeginArray();
  for (const SourceStatus& source : call.cluster().writer().sources().All()) WriteSource(source, json);
  json.EndArray().Key("drifts").BeginArray();
  for (const Drift& drift : OpenDrifts(call.reader().log(), *moment.views, moment.now)) WriteJson(drift, json);
  json.EndArray();
  json.Member("cluster", call.cluster_name()).MemberArray("clusters", call.clusters.Names()).EndObject();
}

void GetStatus(const Call& call) { ReplyWithStatus(call, ChooseMoment(call, call.ShownPoint("at"), Extent::kRows)); }

void PostRebuild(const Call& call) {
  call.cluster().writer().Rebuild();
  ReplyWithStatus(call, ChooseMoment(call, std::nullopt));
}

void GetVerify(const Call& call) {
  const Verification result = Verify(call.reader(), [&] { return call.reply.Abandoned(); });
  if (!result.problems.empty()) {
    CountDamage();
    spdlog::error("the log of {} did not pass: {}", call.cluster_name(), result.problems.front());
  }
  JsonWriter json(call.reply.body);
  json.BeginObject()
      .Member("ok", result.problems.empty())
      .Member("seq", result.seq)
      .MemberOrNull("digest", result.digest);
  json.Member("records", result.records)
      .Member("checkpoints", result.checkpoints)
      .MemberArray("problems", result.problems)
      .EndObject();
}

void GetHealth(const Call& call) { JsonWriter(call.reply.body).BeginObject().Member("ok", true).EndObject(); }

void GetReadiness(const Call& call) {
  RequireReady(call.clusters, call.request.Text("cluster"));
  GetHealth(call);
}

// What `reckon verify --kubeconfig` compares a fresh list with.
void GetObjects(const Call& call) {
  if (call.request.Text("kind").empty())
    throw Error(ErrorCode::kBadInput, "kind is missing; add one such as kind=Job.batch");
  JsonWriter json(call.reply.body);
  json.BeginObject().Member("factsStamp", Describer(call.reader().job_kinds()).Stamp()).Key("items").BeginArray();
  for (const ObjectPtr& object :
       call.reader().Live()->OfKind(call.request.Text("kind")).In(call.request.Text("namespace"))) {
    const Identity& id = *object->id;
    json.BeginObject().MemberOrNull("namespace", id.scope()).Member("name", id.name()).Member("uid", id.uid());
    json.Member("resourceVersion", object->rank.version.resource_version.ToString());
    json.Member("factsHash", std::to_string(StableHash(object->facts.bytes()))).EndObject();
    call.reply.FlushIfLong();
  }
  json.EndArray().EndObject();
}

void GetMetrics(const Call& call) {
  call.reply.content_type = "text/plain; version=0.0.4; charset=utf-8";
  call.reply.body = MetricsOf(call.clusters);
}

void GetDescription(const Call& call) {
  static const std::string kDocument = OpenApiDocument(AllRoutes());
  call.reply.body = kDocument;
}

void GetBackup(const Call& call) {
  call.reply.content_type = "application/octet-stream";
  SendBackup(call.clusters, call.cluster_name(), [&](std::string_view bytes) {
    call.reply.body += bytes;
    call.reply.FlushIfLong();
  });
}

void GetClusters(const Call& call) {
  JsonWriter(call.reply.body).BeginObject().MemberArray("items", call.clusters.Names()).EndObject();
}

void GetJobKinds(const Call& call) {
  const JobKindsPtr kinds = call.reader().job_kinds();
  call.reply.body = kinds->user_table().empty() ? "{}" : kinds->user_table();
}

JsonSchema SourceSchema() {
  using namespace schema;
  return ObjectOf({{"name", String()},
                   {"kind", OrNull(String())},
                   {"namespace", OrNull(String())},
                   {"onlyName", OrNull(String())},
                   {"essential", Boolean()},
                   {"state", String()},
                   {"since", OrNull(Timestamp())},
                   {"lagSeconds", Integer()},
                   {"lastContact", OrNull(Timestamp())},
                   {"epoch", Integer()},
                   Optional("offset", Integer()),
                   Optional("setAside", Integer()),
                   Optional("lastSetAside", OrNull(String())),
                   {"resourceVersion", String()},
                   {"message", OrNull(String())}});
}

JsonSchema DriftSchema() {
  using namespace schema;
  return ObjectOf({{"scheduler", String()},
                   {"type", String()},
                   {"namespace", String()},
                   {"name", String()},
                   {"uid", String()},
                   {"node", String()},
                   {"since", Timestamp()},
                   {"confirmedAt", Timestamp()},
                   {"message", String()}});
}

JsonSchema StatusSchema() {
  using namespace schema;
  return Extended(MomentSchema(), {{"firstSeq", Integer()},
                                   Optional("digest", String()),
                                   {"sources", ArrayOf(SourceSchema())},
                                   {"drifts", ArrayOf(DriftSchema())},
                                   {"cluster", String()},
                                   {"clusters", ArrayOf(String())}});
}

JsonSchema VerificationSchema() {
  using namespace schema;
  return ObjectOf({{"ok", Boolean()},
                   {"seq", Integer()},
                   {"digest", OrNull(String())},
                   {"records", Integer()},
                   {"checkpoints", Integer()},
                   {"problems", ArrayOf(String())}});
}

JsonSchema HealthSchema() {
  using namespace schema;
  return ObjectOf({{"ok", Boolean()}});
}

JsonSchema JobKindsSchema() {
  using namespace schema;
  return ObjectOf({Optional("kinds", ArrayOf(AnyObject())), Optional("bases", MapOf(AnyObject()))});
}

JsonSchema ObjectsSchema() {
  using namespace schema;
  return ObjectOf({{"factsStamp", String()},
                   {"items", ArrayOf(ObjectOf({{"namespace", OrNull(String())},
                                               {"name", String()},
                                               {"uid", String()},
                                               {"resourceVersion", String()},
                                               {"factsHash", String()}}))}});
}

}  // namespace

std::vector<Route> StatusRoutes() {
  return {
      {"GET",
       "/v1/status",
       "cluster at minSeq timeout brief",
       GetStatus,
       Scope::kRead,
       {.summary = "Where the log and its sources stand",
        .reply = StatusSchema(),
        .parameters = {{"brief", schema::Boolean(), "Leaves out the digest, which takes a pass over every row."}}}},
      {"GET",
       "/v1/clusters",
       "cluster",
       GetClusters,
       Scope::kRead,
       {.summary = "The clusters' names", .reply = schema::ObjectOf({{"items", schema::ArrayOf(schema::String())}})}},
      {"GET",
       "/v1/verify",
       "cluster",
       GetVerify,
       Scope::kRead,
       {.summary = "Check the log against itself", .reply = VerificationSchema()}},
      {"POST",
       "/v1/rebuild",
       "cluster",
       PostRebuild,
       Scope::kIngest,
       {.summary = "Derive all from the bodies again", .reply = StatusSchema()}},
      {"GET", "/healthz", "", GetHealth, Scope::kOpen, {.summary = "Liveness", .reply = HealthSchema()}},
      {"GET", "/readyz", "cluster", GetReadiness, Scope::kOpen, {.summary = "Readiness", .reply = HealthSchema()}},
      {"GET",
       "/metrics",
       "",
       GetMetrics,
       Scope::kMetrics,
       {.summary = "Prometheus metrics", .content_type = "text/plain"}},
      {"GET",
       "/openapi.json",
       "",
       GetDescription,
       Scope::kOpen,
       {.summary = "This description", .reply = schema::AnyObject()}},
      {"GET",
       "/v1/backup",
       "cluster",
       GetBackup,
       Scope::kRead,
       {.summary = "What `reckon backup` reads", .content_type = "application/octet-stream"}},
      {"GET",
       "/v1/objects",
       "cluster kind namespace",
       GetObjects,
       Scope::kRead,
       {.summary = "The version of each object of a kind", .reply = ObjectsSchema()}},
      {"GET",
       "/v1/job-kinds",
       "cluster",
       GetJobKinds,
       Scope::kRead,
       {.summary = "Your rows of the job-kind table", .reply = JobKindsSchema()}},
  };
}

}  // namespace reckon
