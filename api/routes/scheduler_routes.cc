// The feed, and making and releasing reservations. docs/schedulers.md describes them.
#include "api/api.h"
#include "base/settings.h"
#include "base/string_map.h"
#include "base/text.h"
#include "query/feed.h"
#include "query/feed_stream.h"
#include "service/reservations.h"

namespace reckon {
namespace {

constexpr std::size_t kPlacementsMax = 100'000;
constexpr std::size_t kIdLengthMax = 253;
constexpr std::int64_t kTtlSecondsMax = std::int64_t{365} * 86'400;

FeedOptions ReadFeedOptions(const Call& call) {
  const std::string tasks = call.request.Text("tasks");
  if (!tasks.empty() && tasks != "all" && tasks != "waiting")
    throw Error(ErrorCode::kBadInput, "tasks is {}, but must be all or waiting", Quoted(tasks));
  return {tasks == "waiting", [&call] { call.reply.FlushIfLong(); }};
}

void GetSnapshot(const Call& call) {
  const FeedOptions options = ReadFeedOptions(call);
  const Moment moment = ChooseMoment(call, call.ShownPoint("at"), Extent::kRows);
  // The client will ask for the changes from this seq next, which should not cost a replay.
  call.reader().Keep(moment.views);
  JsonWriter json = BeginReply(call, moment);
  WriteSnapshot(*moment.views, options, json);
  json.EndObject();
}

void GetChanges(const Call& call) {
  ClusterReader& cluster = call.reader();
  const bool only_waiting = ReadFeedOptions(call).only_waiting;
  const auto from = call.request.Number("from");
  if (!from) throw Error(ErrorCode::kBadInput, "from is missing; give the seq of a snapshot, or of the last line read");
  const FeedPosition position{ConfirmLogId(cluster, call.request.Text("logId")), Seq(*from)};
  // Another replica may have been ahead of this one.
  AwaitSeq(call, position.seq);
  call.reply.content_type = "application/x-ndjson";
  StreamChanges(cluster, position, only_waiting, call.reply);
}

std::string ReadPlainText(Settings& settings, std::string_view key, bool required) {
  std::string text = required ? settings.RequiredString(key) : settings.String(key);
  if (text.size() > kIdLengthMax || text != Printable(text) || (key == "id" && text.find('/') != std::string::npos))
    throw Error(ErrorCode::kBadInput,
                "the {} {} is not plain text of at most {} bytes, and an id has no slash; correct it", key,
                Quoted(text), kIdLengthMax);
  return text;
}

ReservationRequest ReadReservation(const Json& body) {
  Settings settings(body);
  ReservationRequest request{ReadPlainText(settings, "id", false), ReadPlainText(settings, "holder", true)};
  if (const Json ttl = settings.Get("ttlSeconds")) {
    if (ttl.Int() < 1 || ttl.Int() > kTtlSecondsMax)
      throw Error(ErrorCode::kBadInput, "ttlSeconds is {}, but must be a whole number from 1 to {}",
                  Quoted(ttl.Serialized()), kTtlSecondsMax);
    request.ttl = std::chrono::seconds(*ttl.Int());
  }
  const std::vector<Json> placements = settings.List("placements");
  settings.RefuseOtherKeys();
  if (placements.empty() || placements.size() > kPlacementsMax)
    throw Error(placements.empty() ? ErrorCode::kBadInput : ErrorCode::kTooLarge,
                R"(placements must list from 1 to {} of {{"task": UID, "node": NAME}})", kPlacementsMax);
  StringSet tasks;
  for (const Json& placement : placements) {
    Settings fields(placement);
    request.placements.push_back({ReadPlainText(fields, "task", true), ReadPlainText(fields, "node", true)});
    fields.RefuseOtherKeys();
    if (const std::string& task = request.placements.back().task; !tasks.insert(task).second)
      throw Error(ErrorCode::kBadInput, "the task {} is placed twice; place it once", Quoted(task));
  }
  return request;
}

void PostReservation(const Call& call) {
  const ReservationRequest request = ReadReservation(JsonBody(call.request, call.clusters.scheduler_budget()).root());
  ChooseMoment(call, std::nullopt);
  const auto [id, seq, refusals] = Reserve(call.cluster(), request);
  if (refusals.empty()) {
    call.reply.status = 201;
    JsonWriter(call.reply.body).BeginObject().Member("id", id).Member("seq", seq).EndObject();
    return;
  }
  JsonWriter json = call.reply.BeginError(
      Error(ErrorCode::kConflict, "{}{}; nothing was reserved, so plan again from seq {}", refusals.front().message,
            refusals.size() == 1 ? "" : ", and " + Counted(refusals.size() - 1, "more reason"), seq));
  json.Member("seq", seq).Key("reasons").BeginArray();
  for (const Refusal& refusal : refusals) {
    json.BeginObject()
        .Member("code", refusal.code)
        .MemberOrNull("task", refusal.task)
        .MemberOrNull("node", refusal.node);
    json.MemberOrNull("resource", refusal.resource).Member("short", Saturated(refusal.lacking));
    json.Member("message", refusal.message).EndObject();
  }
  json.EndArray().EndObject();
}

void DeleteReservation(const Call& call) {
  const ViewsPtr views = ChooseMoment(call, std::nullopt).views;
  const std::string_view id = call.captures.at("id");
  const ReservationRow* reservation = views->reservations.Find(id);
  if (reservation == nullptr)
    throw Error(ErrorCode::kNotFound,
                "no open reservation has the id {}, so it may have ended already; GET /v1/reservations lists them",
                Quoted(id));
  const Seq seq = Release(call.cluster(), *reservation);
  JsonWriter(call.reply.body).BeginObject().Member("id", id).Member("seq", seq).EndObject();
}

QueryParameter TasksParameter() { return {"tasks", schema::OneOf({"all", "waiting"}), "Which tasks the feed has."}; }

SchemaMembers FeedViews(bool optional) {
  SchemaMembers members;
  for (const View& view : AllViews()) {
    if (view.in_feed) members.push_back({view.name, schema::ArrayOf(view.RowSchema()), optional});
  }
  return members;
}

JsonSchema SnapshotSchema() { return schema::Extended(MomentSchema(), FeedViews(/*optional=*/false)); }

JsonSchema FeedStepSchema() {
  using namespace schema;
  return Extended(Extended(ObjectOf({{"seq", Integer()}, {"time", OrNull(Timestamp())}}), SyncSchema().members),
                  {{"upserts", ObjectOf(FeedViews(/*optional=*/true))}, {"removed", MapOf(ArrayOf(String()))}});
}

JsonSchema ReservationRequestSchema() {
  using namespace schema;
  return ObjectOf({Optional("id", String()),
                   {"holder", String()},
                   Optional("ttlSeconds", Integer()),
                   {"placements", ArrayOf(ObjectOf({{"task", String()}, {"node", String()}}))}});
}

JsonSchema ReservationReceiptSchema() {
  using namespace schema;
  return ObjectOf({{"id", String()}, {"seq", Integer()}});
}

JsonSchema RefusalSchema() {
  using namespace schema;
  return Extended(ErrorSchema(),
                  {Optional("seq", Integer()), Optional("reasons", ArrayOf(ObjectOf({{"code", String()},
                                                                                     {"task", OrNull(String())},
                                                                                     {"node", OrNull(String())},
                                                                                     {"resource", OrNull(String())},
                                                                                     {"short", Integer()},
                                                                                     {"message", String()}})))});
}

}  // namespace

std::vector<Route> SchedulerRoutes() {
  return {
      {"GET",
       "/v1/snapshot",
       "cluster at minSeq timeout tasks",
       GetSnapshot,
       Scope::kRead,
       {.summary = "The rows of the feed at one seq", .reply = SnapshotSchema(), .parameters = {TasksParameter()}}},
      {"GET",
       "/v1/changes",
       "cluster from logId timeout tasks",
       GetChanges,
       Scope::kRead,
       {.summary = "What changes in those rows, a step a line",
        .reply = FeedStepSchema(),
        .content_type = "application/x-ndjson",
        .parameters = {TasksParameter(),
                       {"from", schema::Integer(), "The seq of a snapshot, or of the last line read."},
                       {"logId", schema::String(), "That of the snapshot."}}}},
      {"POST",
       "/v1/reservations",
       "cluster minSeq timeout",
       PostReservation,
       Scope::kReserve,
       {.summary = "Reserve room, all or none",
        .reply = ReservationReceiptSchema(),
        .status = 201,
        .request_body = ReservationRequestSchema(),
        .error = RefusalSchema()}},
      {"DELETE",
       "/v1/reservations/{id}",
       "cluster minSeq timeout",
       DeleteReservation,
       Scope::kReserve,
       {.summary = "Release a reservation", .reply = ReservationReceiptSchema()}},
  };
}

}  // namespace reckon
