// POST and GET /v1/events.
#include "api/api.h"
#include "base/text.h"
#include "ingest/read/event_reader.h"
#include "query/log_export.h"

namespace reckon {
namespace {

constexpr std::size_t kWarningsMax = 20;

void PostEvents(const Call& call) {
  const Request& request = call.request;
  const bool authoritative = request.Flag("authoritative");
  if (!authoritative && !request.Text("namespace").empty()) {
    throw Error(ErrorCode::kBadInput, "namespace says what a list covers, so it needs authoritative=true; add that");
  }
  std::vector<std::string> warnings;
  const LateHandler warn_of_late = [&](const std::string& cause) {
    warnings.push_back(cause + "; load history into a log of its own with cluster=NAME");
  };
  const auto [kinds, sink] =
      call.clusters.OpenIntake(call.cluster_name(), request.Flag("refuseLate") ? RefuseLate : warn_of_late);
  const auto warn = [&](std::size_t line, const std::string& message) {
    if (warnings.size() < kWarningsMax) warnings.push_back(fmt::format("line {}: {}", line, message));
  };
  EventReader reader(request.body, {kinds, authoritative ? std::optional(request.Text("namespace")) : std::nullopt,
                                    warn, &call.clusters.input_budget()});
  const auto finish = [&, &sink = sink](JsonWriter json) {
    const Receipt receipt = sink->receipt();
    json.Member("accepted", receipt.accepted).Member("duplicates", receipt.duplicates).Member("late", receipt.late);
    json.Member("seq", receipt.seq);
    if (!warnings.empty()) json.MemberArray("warnings", warnings);
    json.EndObject();
  };
  try {
    Drain([&] { return reader.Next(); }, *sink);
    finish(JsonWriter(call.reply.body).BeginObject());
  } catch (const Error& error) {
    finish(call.reply.BeginError(error));
  }
}

void GetEvents(const Call& call) {
  ClusterReader& cluster = call.reader();
  const Request& request = call.request;
  const LogRange range{.from = call.ExactPoint("from").value_or(Seq()),
                       .to = call.ShownPoint("to").value_or(Time::max()),
                       .limit = request.Number("limit").value_or(0),
                       .follow = request.Flag("follow")};
  call.reply.content_type = "application/x-ndjson";
  ExportLog(cluster, range, call.reply);
}

JsonSchema ReceiptSchema() {
  using namespace schema;
  return ObjectOf({{"accepted", Integer()},
                   {"duplicates", Integer()},
                   {"late", Integer()},
                   {"seq", Integer()},
                   Optional("warnings", ArrayOf(String()))});
}

JsonSchema RecordSchema() {
  using namespace schema;
  return ObjectOf({{"seq", Integer()},
                   {"time", Timestamp()},
                   {"type", String()},
                   Optional("epoch", Integer()),
                   {"object", AnyObject()}});
}

JsonSchema IngestErrorSchema() {
  using namespace schema;
  return Extended(ErrorSchema(),
                  {Optional("accepted", Integer()), Optional("duplicates", Integer()), Optional("late", Integer()),
                   Optional("seq", Integer()), Optional("warnings", ArrayOf(String()))});
}

}  // namespace

std::vector<Route> EventRoutes() {
  return {
      {"POST",
       "/v1/events",
       "cluster authoritative namespace refuseLate",
       PostEvents,
       Scope::kIngest,
       {.summary = "Add watch events, objects or lists, as JSON or YAML",
        .reply = ReceiptSchema(),
        .request_body = schema::AnyObject(),
        .error = IngestErrorSchema(),
        .parameters = {{"authoritative", schema::Boolean(), "Bare lists are complete."},
                       {"namespace", schema::String(), "The namespace that those lists cover."},
                       {"refuseLate", schema::Boolean(), "Stop at a new event that is over an hour late."}}}},
      {"GET",
       "/v1/events",
       "cluster from to follow limit",
       GetEvents,
       Scope::kRead,
       {.summary = "The log, a record a line",
        .reply = RecordSchema(),
        .content_type = "application/x-ndjson",
        .parameters = {{"follow", schema::Boolean(), "Go on with new events."}}}},
  };
}

}  // namespace reckon
