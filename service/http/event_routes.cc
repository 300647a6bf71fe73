// POST and GET /v1/events.
#include <limits>

#include "ingest/event_reader.h"
#include "service/http/api.h"

namespace reckon {
namespace {

constexpr std::size_t kWarningsMax = 20;
// A cursor pins the memory of the moment that it was made in, so a slow reader gets a new one now and then.
constexpr Seq kRecordsPerScan = 4096;

void PostEvents(const Call& call) {
  const Request& request = call.request;
  const bool authoritative = request.Flag("authoritative");
  if (!authoritative && !request.Text("namespace").empty()) {
    throw Error(ErrorCode::kBadInput, "namespace says what a list covers, so it needs authoritative=true; add that");
  }
  const auto [kinds, sink] = call.clusters.OpenIntake(call.cluster_name());
  std::vector<std::string> warnings;
  const auto warn = [&](std::size_t line, const std::string& message) {
    if (warnings.size() < kWarningsMax) warnings.push_back(fmt::format("line {}: {}", line, message));
  };
  EventReader reader(request.body,
                     {kinds, authoritative ? std::optional(request.Text("namespace")) : std::nullopt, warn});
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

// What stands in for the records that a trim has dropped.
void SendLiveObjects(const Call& call, Seq base, BodyReader& bodies) {
  Cluster& cluster = call.cluster();
  const ViewsPtr views = cluster.At(base);
  if (const std::string table = cluster.log().job_kinds(); !table.empty())
    AppendEventLine({.type = MessageType::JobKinds, .time = views->time, .body = table}, base, call.reply.body);
  std::map<Seq, Epoch> live;
  for (const auto& [kind, rows] : views->kinds)
    rows.objects.ForEach([&](const Object& object) { live[object.seq] = object.rank.version.epoch; });
  for (const auto& [seq, epoch] : live) {
    AppendEventLine({.time = views->time, .epoch = epoch, .body = bodies.Read(seq)}, base, call.reply.body);
    call.reply.FlushIfLong();
  }
}

void GetEvents(const Call& call) {
  Cluster& cluster = call.cluster();
  const bool follow = call.request.Flag("follow");
  const Point to = call.request.PointAt("to").value_or(Time::max());
  const Time last_time = std::holds_alternative<Time>(to) ? std::get<Time>(to) : Time::max();
  const Point from = call.request.PointAt("from").value_or(Seq{0});
  const bool whole = from == Point(Seq{0});
  Seq sent = whole ? cluster.log().base() : cluster.Resolve(from);
  Seq last = std::holds_alternative<Seq>(to) ? std::get<Seq>(to) : std::numeric_limits<Seq>::max();
  if (!follow) last = cluster.Resolve(to);
  if (const Seq limit = call.request.Number("limit").value_or(0); limit != 0 && last > sent)
    last = sent + std::min(limit, last - sent);

  call.reply.content_type = "application/x-ndjson";
  BodyReader bodies = cluster.log().Bodies();
  if (whole && sent > 0) SendLiveObjects(call, sent, bodies);
  while (sent < last) {
    if (cluster.Live()->seq == sent) {
      call.reply.Flush();
      if (Now() > last_time || call.reply.Abandoned()) return;
    }
    const Seq available = std::min({cluster.Await(sent + 1, kAbandonCheck)->seq, last, sent + kRecordsPerScan});
    cluster.log().Scan(sent, available, [&](const Record& record) {
      if (record.time > last_time) {
        last = sent;
        return false;
      }
      AppendEventLine(MessageOf(record, bodies), sent = record.seq, call.reply.body);
      call.reply.FlushIfLong();
      return true;
    });
  }
}

}  // namespace

std::vector<Route> EventRoutes() {
  return {
      {"POST", "/v1/events", "cluster authoritative namespace", PostEvents, Scope::kIngest},
      {"GET", "/v1/events", "cluster from to follow limit", GetEvents},
  };
}

}  // namespace reckon
