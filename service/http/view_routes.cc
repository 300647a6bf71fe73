// GET /v1/nodes, /v1/tasks, /v1/jobs, /v1/queues, /v1/findings, /v1/reservations and /v1/cluster.
#include <absl/strings/escaping.h>

#include <algorithm>
#include <limits>

#include "model/text.h"
#include "service/http/api.h"
#include "service/view_query.h"

namespace reckon {
namespace {

// Where the next page starts. It names its seq, so every page is of the same state.
struct Bookmark {
  Seq seq = 0;
  Time now;
  bool synced = true;
  std::string key;
};

std::string Encode(const Bookmark& bookmark, const std::string& log_id) {
  return absl::WebSafeBase64Escape(
      fmt::format("{} {} {} {:d}\n{}", log_id, bookmark.seq, ToNanos(bookmark.now), bookmark.synced, bookmark.key));
}

Bookmark Decode(const std::string& token, const std::string& log_id) {
  std::string text;
  const std::size_t newline = absl::WebSafeBase64Unescape(token, &text) ? text.find('\n') : std::string::npos;
  std::vector<std::string_view> fields = Split(std::string_view(text).substr(0, newline), ' ');
  fields.resize(4);
  const auto seq = ParseNumber<Seq>(fields[1]);
  const auto now = ParseNumber<std::int64_t>(fields[2]);
  if (newline == std::string::npos || !seq || !now || *now < 0) {
    throw Error(ErrorCode::kBadInput,
                "the continue token is malformed; pass on the last page's \"continue\" unchanged");
  }
  if (fields[0] != log_id)
    throw Error(ErrorCode::kGone, "the continue token is of another log; start from the first page");
  return {*seq, FromNanos(*now), fields[3] == "1", text.substr(newline + 1)};
}

// The spelling in `choices` that the parameter stands for.
std::string OneOf(const Request& request, std::string_view name, const std::vector<std::string>& choices) {
  const std::string value = request.Text(name);
  if (value.empty()) return {};
  const auto found = std::ranges::find(choices, Lowered(value), Lowered);
  if (found != choices.end()) return *found;
  throw Error(ErrorCode::kBadInput, "there is no {} {}; use {}", name, Quoted(value), Joined(choices, ", "));
}

RowFilter ReadFilter(const Request& request) {
  static const std::vector<std::string> kPhases{"Pending", "Running", "Succeeded", "Failed", "Suspended", "Unknown"};
  static const std::vector<std::string> kTypes(kFindingNames.begin(), kFindingNames.end());
  return {.name = request.Text("name"),
          .scope = request.Text("namespace"),
          .kind = request.Text("kind"),
          .node = request.Text("node"),
          .job = request.Text("job"),
          .queue = request.Text("queue"),
          .phase = OneOf(request, "phase", kPhases),
          .type = OneOf(request, "type", kTypes),
          .holder = request.Text("holder"),
          .labels = Selector::Parse(request.Text("labelSelector"))};
}

template <typename Row, typename SelectRows>
void ListRows(const Call& call, const SelectRows& select) {
  const Request& request = call.request;
  Cluster& cluster = call.cluster();
  RowFilter filter = ReadFilter(request);
  const std::uint64_t limit = request.Number("limit").value_or(0);
  const std::optional<Duration> min_age = request.Period("minAge");
  Moment moment;
  if (const std::string token = request.Text("continue"); token.empty()) {
    moment = ChooseMoment(call, request.PointAt("at"));
  } else {
    Bookmark bookmark = Decode(token, cluster.log_id());
    moment = {cluster.At(cluster.Resolve(bookmark.seq)), bookmark.now, bookmark.synced};
    filter.from = std::move(bookmark.key);
  }
  if (min_age) filter.since_at_most = moment.now - *min_age;

  JsonWriter json = BeginReply(call, moment);
  json.Key("items").BeginArray();
  std::uint64_t count = 0;
  std::optional<std::string> next_key;
  select(*moment.views, filter, RowVisitor<Row>([&](const Row& row) {
    if (limit != 0 && count++ == limit) {
      next_key = row.key();
      return false;
    }
    WriteJson(row, json);
    call.reply.FlushIfLong();
    return true;
  }));
  json.EndArray();
  if (next_key) {
    cluster.Keep(moment.views);
    json.Member("continue", Encode({moment.views->seq, moment.now, moment.synced, *next_key}, cluster.log_id()));
  }
  json.EndObject();
}

void ListTasks(const Call& call) {
  ListRows<TaskRow>(call, [&](const Views& views, const RowFilter& filter, const RowVisitor<TaskRow>& visit) {
    SelectTasks(views, filter, call.cluster(), visit);
  });
}

void GetTotals(const Call& call) {
  const Moment moment = ChooseMoment(call, call.request.PointAt("at"));
  JsonWriter json = BeginReply(call, moment);
  WriteMembers(moment.views->totals, json);
  json.Member("queues", moment.views->queues.size()).Member("findings", moment.views->findings.size()).EndObject();
}

}  // namespace

std::vector<Route> ViewRoutes() {
  return {
      {"GET", "/v1/nodes", "cluster at minSeq timeout limit continue name node labelSelector",
       [](const Call& call) { ListRows<NodeRow>(call, SelectNodes); }},
      {"GET", "/v1/tasks", "cluster at minSeq timeout limit continue name namespace node job queue phase labelSelector",
       ListTasks},
      {"GET", "/v1/jobs", "cluster at minSeq timeout limit continue name namespace kind job queue phase labelSelector",
       [](const Call& call) { ListRows<JobRow>(call, SelectJobs); }},
      {"GET", "/v1/queues", "cluster at minSeq timeout limit continue name queue",
       [](const Call& call) { ListRows<QueueRow>(call, SelectQueues); }},
      {"GET", "/v1/findings", "cluster at minSeq timeout limit continue name namespace kind node job type minAge",
       [](const Call& call) { ListRows<FindingRow>(call, SelectFindings); }},
      {"GET", "/v1/reservations", "cluster at minSeq timeout limit continue name node holder",
       [](const Call& call) { ListRows<ReservationRow>(call, SelectReservations); }},
      {"GET", "/v1/cluster", "cluster at minSeq timeout", GetTotals},
  };
}

}  // namespace reckon
