// GET /v1/history and /v1/diff.
#include "api/api.h"
#include "base/text.h"
#include "model/audit_mark.h"
#include "query/subjects.h"
#include "query/view_query.h"
#include "replay/diff.h"
#include "replay/history.h"

namespace reckon {
namespace {

// Only an audit log says who made a version.
void WriteAuthor(const Revision& revision, BodyReader& bodies, JsonWriter& json) {
  JsonParser parser;
  const Json mark = revision.inferred_from.empty() ? parser.Parse(bodies.Read(revision.seq))[kAuditMark] : Json();
  json.MemberOrNull("user", mark[kAuditUser].String()).MemberOrNull("verb", mark[kAuditVerb].String());
  json.Member("rebuilt", mark[kAuditRebuilt].Bool());
}

void GetHistory(const Call& call) {
  const Request& request = call.request;
  ClusterReader& cluster = call.reader();
  const Moment moment = ChooseMoment(call, call.ShownPoint("at"));
  const std::uint64_t limit = request.Number("limit").value_or(0);
  const bool managed_fields = request.Flag("managedFields");
  std::vector<Incarnation> incarnations;
  for (const Identity& id : FindNames(cluster, request.Required("kind", "pod"), request.Text("namespace"),
                                      request.Required("name", "train-0"))) {
    std::ranges::move(cluster.ReadDerived([&](const Log& log) {
      return HistoryOf(log, *moment.views, id.kind(), id.scope(), id.name(), limit);
    }),
                      std::back_inserter(incarnations));
  }
  BodyReader bodies = cluster.log().Bodies();
  JsonWriter json = BeginReply(call, moment);
  json.Key("items").BeginArray();
  for (const Incarnation& incarnation : incarnations) {
    const std::size_t count = incarnation.revisions.size();
    const std::size_t omitted = limit == 0 ? 0 : count - std::min<std::size_t>(count, limit);
    WriteMembers(*incarnation.id, json.BeginObject());
    json.Member("exists", incarnation.exists)
        .Member("omitted", omitted + incarnation.skipped)
        .Key("versions")
        .BeginArray();
    for (std::size_t index = omitted; index < count; ++index) {
      const Revision& revision = incarnation.revisions[index];
      json.BeginObject().Member("seq", revision.seq).Member("time", revision.time);
      json.Member("type",
                  TypeName(index > 0 && revision.type == MessageType::Added ? MessageType::Modified : revision.type));
      json.Member("resourceVersion", revision.version.resource_version.ToString())
          .Member("epoch", revision.version.epoch);
      json.Member("late", revision.late).MemberOrNull("inferredFrom", revision.inferred_from);
      WriteAuthor(revision, bodies, json);
      WriteChanges(ChangesOf(incarnation, index, managed_fields, bodies), json);
      json.EndObject();
      call.reply.FlushIfLong();
    }
    json.EndArray().EndObject();
  }
  json.EndArray().EndObject();
}

void GetDiff(const Call& call) {
  call.request.Required("from", "-10m");
  const Moment before = ChooseMoment(call, call.ExactPoint("from"), Extent::kRows);
  Moment after = ChooseMoment(call, call.ShownPoint("to"), Extent::kRows);
  after.sync.synced &= before.sync.synced;
  after.sync.partial |= before.sync.partial;
  after.sync.gaps.insert(before.sync.gaps.begin(), before.sync.gaps.end());
  JsonWriter json = BeginReply(call, after);
  json.Member("fromSeq", before.views->seq).Member("fromTime", LogTimeIfAny(before.views->time));
  WriteDiff(
      *before.views, *after.views, call.request.Text("namespace"), [&] { call.reply.FlushIfLong(); }, json);
  json.EndObject();
}

JsonSchema RevisionSchema() {
  using namespace schema;
  return ObjectOf({{"seq", Integer()},
                   {"time", Timestamp()},
                   {"type", String()},
                   {"resourceVersion", String()},
                   {"epoch", Integer()},
                   {"late", Boolean()},
                   {"inferredFrom", OrNull(String())},
                   {"user", OrNull(String())},
                   {"verb", OrNull(String())},
                   {"rebuilt", Boolean()},
                   {"changes", ArrayOf(FieldChangeSchema())}});
}

JsonSchema IncarnationSchema() {
  using namespace schema;
  return Extended(IdentitySchema(),
                  {{"exists", Boolean()}, {"omitted", Integer()}, {"versions", ArrayOf(RevisionSchema())}});
}

JsonSchema HistorySchema() {
  using namespace schema;
  return Extended(MomentSchema(), {{"items", ArrayOf(IncarnationSchema())}});
}

JsonSchema DifferenceSchema() {
  using namespace schema;
  std::vector<JsonSchema> rows;
  for (const View& view : AllViews()) {
    if (view.listed) rows.push_back(view.RowSchema());
  }
  return ObjectOf({{"view", String()},
                   {"kind", String()},
                   {"apiGroup", String()},
                   {"namespace", OrNull(String())},
                   {"name", String()},
                   {"uid", OrNull(String())},
                   {"change", OneOf({"Appeared", "Went", "Changed"})},
                   {"row", AnyOf(std::move(rows))},
                   {"changes", ArrayOf(FieldChangeSchema())}});
}

JsonSchema DiffSchema() {
  using namespace schema;
  return Extended(MomentSchema(),
                  {{"fromSeq", Integer()}, {"fromTime", OrNull(Timestamp())}, {"items", ArrayOf(DifferenceSchema())}});
}

}  // namespace

std::vector<Route> PastRoutes() {
  return {
      {"GET",
       "/v1/history",
       "cluster at minSeq timeout kind namespace name limit managedFields",
       GetHistory,
       Scope::kRead,
       {.summary = "Every version of one name",
        .reply = HistorySchema(),
        .parameters = {{"managedFields", schema::Boolean(), "Show their changes too."}}}},
      {"GET",
       "/v1/diff",
       "cluster from to minSeq timeout namespace",
       GetDiff,
       Scope::kRead,
       {.summary = "What changed between two points", .reply = DiffSchema()}},
  };
}

}  // namespace reckon
