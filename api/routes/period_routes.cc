// GET /v1/runs, /v1/usage and /v1/timeline.
#include <limits>

#include "api/api.h"
#include "api/page_token.h"
#include "api/period_schemas.h"
#include "base/text.h"
#include "query/runs/timeline.h"
#include "query/runs/usage.h"

namespace reckon {
namespace {

constexpr std::uint64_t kTimelineRecords = 200'000;
// Each scan begins by unpacking a block again.
constexpr std::size_t kRunBytesPerScan = std::size_t{2} << 20;

// A page of an answer about a period. Its token holds the period's start too, which "-1h" would move.
struct PeriodPage {
  Period period;
  std::string position;  // Empty on the first page.
  std::size_t limit = 0;
};

// With `records`, a period that has no `from` is at most that long.
PeriodPage ChoosePeriodPage(const Call& call, const std::optional<Point>& to,
                            std::optional<std::uint64_t> records = std::nullopt) {
  const Request& request = call.request;
  Page page = ChoosePage(call, to, Extent::kRows);
  std::optional<Point> from = call.ExactPoint("from");
  const Seq last = page.moment.views->seq;
  if (!from && records && last > call.reader().log().base() + *records) from = last - *records;
  const std::size_t space = page.from.find(' ');
  if (space != std::string::npos && from && std::holds_alternative<Time>(*from))
    from = ParsePoint(page.from.substr(0, space), Now());
  const std::uint64_t limit = request.Number("limit").value_or(0);
  return {ChoosePeriod(call.reader(), from, to.has_value(), std::move(page.moment), request.Flag("clamp")),
          space == std::string::npos ? "" : page.from.substr(space + 1),
          limit == 0 ? std::numeric_limits<std::size_t>::max() : limit};
}

void WriteContinue(const Call& call, const Period& period, std::string_view position, JsonWriter& json) {
  json.Member("continue", NextPage(call, period.end, fmt::format("{} {}", FormatTime(period.from), position)));
}

RunFilter ReadRunFilter(const Request& request, std::vector<std::string_view> statuses = {}) {
  RowFilter rows = ReadFilter(request, std::move(statuses));
  return {.name = rows.name,
          .search = request.Text("search"),
          .scope = rows.scope,
          .node = rows.node,
          .job = rows.job,
          .queue = rows.queue,
          .phase = rows.phase,
          .cause = request.OneOf("cause", {kCauseNames.begin() + 1, kCauseNames.end()}),
          .labels = std::move(rows.labels)};
}

RunPosition ReadRunPosition(const PeriodPage& page) {
  if (page.position.starts_with('+')) return {page.period.to_seq(), page.position.substr(1)};
  return {std::max(page.period.from_seq, Seq(ParseNumber<std::uint64_t>(page.position).value_or(0)))};
}

bool PodExists(const Views& views, const Run& run) {
  const Object* pod = views.OfKind("Pod").Find(run.scope, run.name);
  return pod != nullptr && pod->id->uid() == run.uid;
}

void ListRuns(const Call& call) {
  RunFilter filter = ReadRunFilter(call.request, {"Deleted"});
  const bool only_deleted = filter.phase == "Deleted";
  if (only_deleted) filter.phase.clear();
  const PeriodPage page = ChoosePeriodPage(call, call.ExactPoint("to"));
  const Period& period = page.period;
  ClusterReader& cluster = call.reader();
  std::optional<RunPosition> next = ReadRunPosition(page);
  const RunNotes notes(cluster, next->after, period.to_seq(), WithCauses::kYes);
  JsonWriter json = BeginReply(call, period.end);
  json.Member("fromSeq", period.from_seq);
  WriteBlindness(BlindnessOf(cluster, period), period, json);
  json.Key("items").BeginArray();
  // The reply is sent between scans, so that a slow client holds up no rebuild.
  for (std::size_t count = 0; next && count < page.limit; call.reply.FlushIfLong()) {
    const std::size_t enough = call.reply.body.size() + kRunBytesPerScan;
    next = ScanRuns(cluster, *period.end.views, notes, *next, [&](const Run& run) {
      if (!ActiveIn(period, run) || !filter.Allows(run, notes)) return true;
      if (only_deleted && PodExists(*period.end.views, run)) return true;
      WriteMembers(run, notes.BlameOf(run), period.to, json.BeginObject());
      json.EndObject();
      return ++count < page.limit && call.reply.body.size() < enough;
    });
  }
  json.EndArray();
  if (next) WriteContinue(call, period, next->open_from ? '+' + *next->open_from : std::to_string(next->after), json);
  json.EndObject();
}

void GetUsage(const Call& call) {
  const Request& request = call.request;
  const std::optional<Point> to = call.ExactPoint("to");
  const UsageQuestion question{ReadRunFilter(request), request.Text("by"), request.Period("step"),
                               !to || std::holds_alternative<Seq>(*to)};
  const PeriodPage page = ChoosePeriodPage(call, to);
  Usage usage(call.reader(), page.period, question);
  JsonWriter json = BeginReply(call, page.period.end);
  usage.WriteSteps(json.Member("fromSeq", page.period.from_seq));
  json.Key("items").BeginArray();
  const auto next = usage.WriteItems(
      ParseNumber<std::size_t>(page.position).value_or(0), page.limit, [&] { call.reply.FlushIfLong(); }, json);
  json.EndArray();
  if (next) WriteContinue(call, page.period, std::to_string(*next), json);
  json.EndObject();
}

TimelineQuestion ReadTimelineQuestion(const Request& request) {
  const RowFilter rows = ReadFilter(request, {"Deleted"});
  const std::string only = request.OneOf("only", {"jobs", "findings", "resources"});
  const auto wants = [&](std::string_view part) { return only.empty() || only == part; };
  return {{rows.kind, ReadRunFilter(request, {"Deleted"})},
          rows.type,
          request.Period("minAge").value_or(kFindingYoungFor),
          std::nullopt,
          request.Number("samples").value_or(200),
          request.Text("resource"),
          wants("jobs"),
          wants("findings"),
          wants("resources")};
}

void WriteSamples(const ClusterReader& cluster, const Period& period, const Timeline& timeline, JsonWriter& json) {
  const auto series = [&](std::string_view key, const auto& read) {
    json.Key(key).BeginArray();
    for (const Stretch& step : timeline.steps) json.Value(read(step));
    json.EndArray();
  };
  const Blindness blindness = BlindnessOf(cluster, period);
  json.Key("samples").BeginObject();
  series("time", [](const Stretch& step) { return LogTimeIfAny(step.from); });
  series("seq",
         [&](const Stretch& step) { return std::clamp(cluster.Resolve(step.from), period.from_seq, period.to_seq()); });
  series("synced", [&](const Stretch& step) { return !Covers(blindness.unsynced, step.from); });
  series("partial", [&](const Stretch& step) { return Covers(blindness.partial, step.from); });
  series("unsyncedSeconds", [&](const Stretch& step) { return SecondsWithin(blindness.unsynced, step); });
  json.EndObject().Key("resources").BeginObject();
  for (const auto& [name, amounts] : timeline.resources) {
    json.Key(name)
        .BeginObject()
        .MemberArray("allocatable", amounts.allocatable)
        .MemberArray("requested", amounts.requested);
    json.MemberArray("waiting", amounts.waiting).MemberArray("wanted", amounts.wanted).EndObject();
  }
  json.EndObject();
}

void GetTimeline(const Call& call) {
  const TimelineQuestion question = ReadTimelineQuestion(call.request);
  const PeriodPage page = ChoosePeriodPage(call, call.ShownPoint("to"), kTimelineRecords);
  const Period& period = page.period;
  const Timeline timeline = TimelineOf(call.reader(), period, question);
  JsonWriter json(call.reply.body);
  json.BeginObject()
      .Member("logId", call.reader().log_id())
      .Member("fromSeq", period.from_seq)
      .Member("from", LogTimeIfAny(period.from));
  json.Member("seq", period.to_seq()).Member("to", LogTimeIfAny(period.to));
  WriteSamples(call.reader(), period, timeline, json);
  const std::size_t longest = std::max(timeline.jobs.size(), timeline.findings.size());
  const std::size_t first = std::min(ParseNumber<std::size_t>(page.position).value_or(0), longest);
  const std::size_t last = first + std::min(page.limit, longest - first);
  json.Key("jobs").BeginArray();
  for (std::size_t index = first; index < std::min(last, timeline.jobs.size()); ++index) {
    WriteJson(timeline.jobs[index], period.to, json);
    call.reply.FlushIfLong();
  }
  json.EndArray().Key("findings").BeginArray();
  for (std::size_t index = first; index < std::min(last, timeline.findings.size()); ++index) {
    WriteMembers(timeline.findings[index].last, json.BeginObject());
    json.Member("until", timeline.findings[index].until).EndObject();
    call.reply.FlushIfLong();
  }
  json.EndArray();
  if (last < longest) WriteContinue(call, period, std::to_string(last), json);
  json.EndObject();
}

}  // namespace

std::vector<Route> PeriodRoutes() {
  const QueryParameter search{"search", schema::String(), "Part of the name of the pod, or of a job."};
  const QueryParameter job{"job", schema::String(), "A job's UID or name."};
  const QueryParameter cause{"cause", CauseSchema(), "Only pods that ended so."};
  const QueryParameter clamp{"clamp", schema::Boolean(), "A `from` before the log's start means that start."};
  return {
      {"GET",
       "/v1/runs",
       "cluster from to minSeq timeout limit continue name search namespace node job queue phase cause labelSelector",
       ListRuns,
       Scope::kRead,
       {.summary = "Every pod that was active in a period, and why it ended",
        .reply = RunsSchema(),
        .parameters = {search, job, cause}}},
      {"GET",
       "/v1/usage",
       "cluster from to minSeq timeout limit continue clamp by step name search namespace node job queue phase cause "
       "labelSelector",
       GetUsage,
       Scope::kRead,
       {.summary = "Who used what in a period",
        .reply = UsageSchema(),
        .parameters = {search,
                       job,
                       cause,
                       clamp,
                       {"by", schema::String(),
                        "Any of namespace, queue, node, job, gpus and label:KEY, with commas between."},
                       {"step", schema::String(), "Cuts the period into parts this long, such as 1d."}}}},
      {"GET",
       "/v1/timeline",
       "cluster from to minSeq timeout limit continue clamp only samples resource minAge name search namespace node "
       "kind job queue phase type labelSelector",
       GetTimeline,
       Scope::kRead,
       {.summary = "Jobs, findings and totals over a period",
        .reply = TimelineSchema(),
        .parameters = {search,
                       job,
                       clamp,
                       {"only", schema::OneOf({"jobs", "findings", "resources"}), "Leaves the other two empty."},
                       {"samples", schema::Integer(), "How many steps the series have."},
                       {"resource", schema::String(), "Only this resource."}}}},
  };
}

}  // namespace reckon
