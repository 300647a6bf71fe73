// GET /v1/explain.
#include "api/api.h"
#include "query/explain/explanation.h"
#include "query/explain/whole_wait.h"
#include "query/subjects.h"

namespace reckon {
namespace {

void WriteWholeWait(const Period& period, const WholeWait& wait, JsonWriter& json) {
  json.Key("wait").BeginObject().Member("from", LogTimeIfAny(period.from)).Member("to", LogTimeIfAny(period.to));
  json.Member("seconds", Seconds(wait.time))
      .Member("resolutionSeconds", Seconds(wait.resolution))
      .Key("shares")
      .BeginArray();
  for (const auto& [cause, time] : wait.shares)
    json.BeginObject()
        .Member("code", cause.code)
        .Member("seconds", Seconds(time))
        .Member("share", Seconds(time) / Seconds(wait.time))
        .EndObject();
  json.EndArray().Member("overtakers", wait.overtakers).Key("overtakenBy").BeginArray();
  for (const auto& [who, started_at, milli_gpus] : wait.largest_overtakers) {
    WriteNamedObject(who, json.BeginObject());
    json.Member("startedAt", started_at).Member("milliGpus", milli_gpus).EndObject();
  }
  json.EndArray().EndObject();
}

void GetExplanation(const Call& call) {
  const Request& request = call.request;
  const std::optional<Point> from = call.ExactPoint("from");
  const std::optional<Point> to = call.ShownPoint("to");
  if ((from || to) && call.ShownPoint("at"))
    throw Error(ErrorCode::kBadInput, "at does not go with from or to; give a point or a period");
  const Moment moment = ChooseMoment(call, to ? to : call.ShownPoint("at"));
  const std::string kind = request.Required("kind", "job");
  const std::string name = request.Required("name", "train");
  Explanation explanation =
      Explain(call.reader(), moment, {kind, request.Text("namespace"), name, request.Text("uid")});
  const std::string_view subject_kind = explanation.subject->kind();
  if ((from || to) && (subject_kind == "Pod" || subject_kind == "Node" || subject_kind == kReservationKind))
    throw Error(ErrorCode::kBadInput, "only a job is explained over a period; give a point instead");
  JsonWriter json = BeginReply(call, moment);
  if (from || to) {
    const Period period = ChoosePeriod(call.reader(), from, to.has_value(), moment);
    const WholeWait wait =
        WholeWaitOf(call.reader(), period, *explanation.subject, [&] { return call.reply.Abandoned(); });
    LeadWith(wait, explanation);
    WriteWholeWait(period, wait, json);
  }
  WriteMembers(*explanation.subject, json);
  json.Member("summary", explanation.summary).Key("causes").BeginArray();
  for (const auto& [code, message, about] : explanation.causes) {
    json.BeginObject().Member("code", code).Member("message", message).Key("about").BeginArray();
    for (const Reference& object : about) {
      WriteNamedObject(object, json.BeginObject());
      json.EndObject();
    }
    json.EndArray().EndObject();
  }
  json.EndArray().Key("sections").BeginArray();
  for (const auto& [title, lines] : explanation.sections) {
    json.BeginObject().Member("title", title).Key("lines").BeginArray();
    for (const Statement& line : lines) json.Value(line.message);
    json.EndArray().EndObject();
  }
  json.EndArray().EndObject();
}

JsonSchema WholeWaitSchema() {
  using namespace schema;
  const JsonSchema overtaker =
      Extended(ObjectReferenceSchema(), {{"startedAt", Timestamp()}, {"milliGpus", Integer()}});
  return ObjectOf({{"from", OrNull(Timestamp())},
                   {"to", OrNull(Timestamp())},
                   {"seconds", Number()},
                   {"resolutionSeconds", Number()},
                   {"shares", ArrayOf(ObjectOf({{"code", String()}, {"seconds", Number()}, {"share", Number()}}))},
                   {"overtakers", Integer()},
                   {"overtakenBy", ArrayOf(overtaker)}});
}

JsonSchema ExplanationSchema() {
  using namespace schema;
  return Extended(
      Extended(MomentSchema(), IdentitySchema().members),
      {Optional("wait", WholeWaitSchema()),
       {"summary", String()},
       {"causes",
        ArrayOf(ObjectOf({{"code", String()}, {"message", String()}, {"about", ArrayOf(ObjectReferenceSchema())}}))},
       {"sections", ArrayOf(ObjectOf({{"title", String()}, {"lines", ArrayOf(String())}}))}});
}

}  // namespace

std::vector<Route> ExplainRoutes() {
  return {{"GET",
           "/v1/explain",
           "cluster at from to minSeq timeout kind namespace name uid",
           GetExplanation,
           Scope::kRead,
           {.summary = "Where a job, task or node stands, and why",
            .reply = ExplanationSchema(),
            .parameters = {{"kind", schema::String(), "job, task or node, or one job kind."},
                           {"uid", schema::String(), "Picks one of a reused name."}}}}};
}

}  // namespace reckon
