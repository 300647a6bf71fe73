// GET /v1/search/ROWS and /v1/waits.
#include <span>

#include "api/api.h"
#include "api/period_schemas.h"
#include "base/text.h"
#include "query/explain/explanation.h"
#include "query/explain/wait_census.h"
#include "query/search/search.h"

namespace reckon {
namespace {

constexpr std::uint64_t kSearchRowsByDefault = 50;
constexpr std::uint64_t kSearchRowsMax = 5000;
constexpr std::chrono::milliseconds kWaitsBudget{500};
constexpr std::chrono::seconds kWaitsBudgetMax{30};

using SortNames = std::span<const std::string_view>;

std::vector<std::string_view> OutcomeNames() {
  std::vector<std::string_view> names = PhaseSchema().choices;
  names.emplace_back("Deleted");
  return names;
}

PageWish ReadPageWish(const Request& request, SortNames sorts) {
  const std::string sort = request.Text("sort");
  const bool descending = sort.starts_with('-');
  PageWish wish{sort.empty() ? std::string(sorts.front()) : sort.substr(descending ? 1 : 0), descending,
                std::min<std::uint64_t>(request.Number("offset").value_or(0), UINT32_MAX),
                request.Number("limit").value_or(kSearchRowsByDefault)};
  if (std::ranges::count(sorts, wish.sort) == 0)
    throw Error(ErrorCode::kBadInput, "there is no sort {}; give one of {}, with - before it for the largest first",
                Quoted(sort), Joined({sorts.begin(), sorts.end()}, ", "));
  if (wish.limit > kSearchRowsMax)
    throw Error(ErrorCode::kBadInput, "limit is {}, but may be at most {}; go on with offset", wish.limit,
                kSearchRowsMax);
  return wish;
}

SearchTerms ReadSearchTerms(const Request& request) {
  const auto text = [&](std::string_view name) { return std::string(Trimmed(request.Text(name))); };
  std::string search = text("search");
  // So that "namespace/name" finds it.
  std::ranges::replace(search, '/', ' ');
  const std::vector<std::string_view> words = Split(search, ' ');
  return {.words = {words.begin(), words.end()},
          .scope = text("namespace"),
          .kind = text("kind"),
          .queue = text("queue"),
          .node = text("node"),
          .job = text("job"),
          .uid = text("uid"),
          .phase = request.OneOf("phase", PhaseSchema().choices),
          .outcome = request.OneOf("outcome", OutcomeNames()),
          .cause = request.OneOf("cause", CauseSchema().choices),
          .labels = Selector::Parse(text("labelSelector"))};
}

void SearchPeriod(const Call& call, SortNames sorts,
                  const std::function<void(const PeriodSearch&, JsonWriter&)>& search) {
  const Request& request = call.request;
  const PageWish page = ReadPageWish(request, sorts);
  const SearchTerms terms = ReadSearchTerms(request);
  const std::optional<Point> to = call.ShownPoint("to");
  const std::optional<Point> at = call.ShownPoint("at");
  const Period period = ChoosePeriod(call.reader(), call.ExactPoint("from"), to.has_value(),
                                     ChooseMoment(call, to, Extent::kRows), request.Flag("clamp"));
  const ViewsPtr point = at ? ChooseMoment(call, at, Extent::kRows).views : period.end.views;
  JsonWriter json = BeginReply(call, period.end);
  json.Member("fromSeq", period.from_seq).Member("pointSeq", point->seq);
  WriteBlindness(BlindnessOf(call.reader(), period), period, json);
  search({call.reader(), period, *point, terms, page}, json);
  json.EndObject();
}

void FindJobs(const Call& call) { SearchPeriod(call, kJobSorts, SearchJobs); }
void FindPods(const Call& call) { SearchPeriod(call, kPodSorts, SearchPods); }

void FindFindings(const Call& call) {
  const FindingTerms terms{ReadFilter(call.request).type, call.request.Period("minAge").value_or(kFindingYoungFor),
                           call.request.Flag("open")};
  SearchPeriod(call, kFindingSorts,
               [&](const PeriodSearch& search, JsonWriter& json) { SearchFindings(search, terms, json); });
}

void FindNodes(const Call& call) {
  const Request& request = call.request;
  const PageWish page = ReadPageWish(request, kNodeSorts);
  const SearchTerms terms = ReadSearchTerms(request);
  const NodeSearchTerms node_terms{request.OneOf("state", {kNodeStates.begin(), kNodeStates.end()}),
                                   request.Text("resource"), request.Number("minLoad"), request.Number("maxLoad")};
  const Moment moment = ChooseMoment(call, call.ShownPoint("at"), Extent::kSums);
  JsonWriter json = BeginReply(call, moment);
  SearchNodes(*moment.views, terms, node_terms, page, json);
  json.EndObject();
}

void WriteWaitingMember(const WaitGroup::Member& member, JsonWriter& json) {
  WriteMembers(*member.id, json.BeginObject());
  json.Member("createdAt", member.created_at).MemberOrNull("message", member.message).Key("named").BeginArray();
  for (const Reference& object : member.about) {
    if (member.message.find(object.name) == std::string::npos) continue;
    WriteNamedObject(object, json.BeginObject());
    json.EndObject();
  }
  json.EndArray().EndObject();
}

void GetWaits(const Call& call) {
  const Duration budget = call.request.Period("budget").value_or(kWaitsBudget);
  if (budget > kWaitsBudgetMax)
    throw Error(ErrorCode::kBadInput, "budget may be at most {}s; give less", kWaitsBudgetMax.count());
  const std::uint64_t limit = call.request.Number("limit").value_or(kSearchRowsByDefault);
  const Moment moment = ChooseMoment(call, call.ShownPoint("at"));
  JsonWriter json = BeginReply(call, moment);
  json.Key("items").BeginArray();
  for (const auto& [cause, members] : GroupWaits(call.reader(), moment, budget)) {
    json.BeginObject().MemberOrNull("cause", cause).Member("count", members.size()).Key("oldest").BeginArray();
    for (const WaitGroup::Member& member : std::span(members).first(std::min(members.size(), limit)))
      WriteWaitingMember(member, json);
    json.EndArray().EndObject();
  }
  json.EndArray().EndObject();
}

JsonSchema FoundInPeriodSchema(JsonSchema row, const SchemaMembers& more) {
  using namespace schema;
  row.name.clear();
  return PeriodPageSchema(
      {{"pointSeq", Integer()}, {"total", Integer()}, {"items", ArrayOf(Extended(std::move(row), more))}});
}

JsonSchema FoundNodesSchema() {
  using namespace schema;
  const JsonSchema row = ObjectOf({{"node", FindView("nodes")->RowSchema()},
                                   {"states", ArrayOf(OneOf({kNodeStates.begin(), kNodeStates.end()}))},
                                   {"overcommitted", ArrayOf(String())},
                                   {"scarcest", String()}});
  return Extended(MomentSchema(), {{"states", MapOf(Integer())}, {"total", Integer()}, {"items", ArrayOf(row)}});
}

JsonSchema WaitGroupsSchema() {
  using namespace schema;
  const JsonSchema member = Extended(
      IdentitySchema(),
      {{"createdAt", OrNull(Timestamp())}, {"message", OrNull(String())}, {"named", ArrayOf(ObjectReferenceSchema())}});
  return Extended(
      MomentSchema(),
      {{"items", ArrayOf(ObjectOf({{"cause", OrNull(String())}, {"count", Integer()}, {"oldest", ArrayOf(member)}}))}});
}

std::vector<QueryParameter> SearchParameters() {
  using namespace schema;
  return {{"search", String(), "Words that are each part of a name, in any case."},
          {"sort", String(), "A field, with - before it for the largest first."},
          {"offset", Integer(), "Skips so many rows."},
          {"clamp", Boolean(), "A `from` before the log's start means that start."},
          {"uid", String(), "Only the one with this UID."},
          {"job", String(), "A job's UID or name."},
          {"phase", PhaseSchema(), "Its phase at the point."},
          {"outcome", OneOf(OutcomeNames()), "Its phase at the period's end, or Deleted."},
          {"cause", CauseSchema(), "It, or a pod of it, ended so."},
          {"open", Boolean(), "Only findings that are open at the point."},
          {"state", OneOf({kNodeStates.begin(), kNodeStates.end()}), "Only nodes in this state."},
          {"resource", String(), "The resource of `load` and `free`; each node's scarcest unless given."},
          {"minLoad", Integer(), "At least this percentage is requested."},
          {"maxLoad", Integer(), "At most this percentage is requested."}};
}

Route SearchRoute(std::string_view rows, std::string_view terms, void (*handle)(const Call&), std::string summary,
                  JsonSchema reply) {
  return {"GET",
          fmt::format("/v1/search/{}", rows),
          fmt::format("cluster at minSeq timeout sort offset limit search node {}", terms),
          handle,
          Scope::kRead,
          {.summary = std::move(summary), .reply = std::move(reply), .parameters = SearchParameters()}};
}

}  // namespace

std::vector<Route> SearchRoutes() {
  using namespace schema;
  const SchemaMember phase{"phaseAtPoint", OrNull(PhaseSchema())};
  return {
      SearchRoute("jobs", "from to clamp namespace kind uid queue phase outcome cause labelSelector", FindJobs,
                  "A sorted page of a period's jobs",
                  FoundInPeriodSchema(
                      JobSpanSchema(),
                      {phase, {"pods", Integer()}, {"milliGpus", Integer()}, {"causes", ArrayOf(CauseSchema())}})),
      SearchRoute("pods", "from to clamp namespace job uid queue phase outcome cause labelSelector", FindPods,
                  "A sorted page of a period's pods",
                  FoundInPeriodSchema(RunSchema(), {phase, {"outcome", OneOf(OutcomeNames())}})),
      SearchRoute("findings", "from to clamp namespace kind job type minAge open", FindFindings,
                  "A sorted page of a period's findings",
                  FoundInPeriodSchema(FindingSchema(), {{"until", OrNull(Timestamp())},
                                                        {"openAtPoint", Boolean()},
                                                        {"node", OrNull(String())},
                                                        {"jobs", ArrayOf(ObjectReferenceSchema())}})),
      SearchRoute("nodes", "state resource minLoad maxLoad labelSelector", FindNodes, "A sorted page of the nodes",
                  FoundNodesSchema()),
      {"GET",
       "/v1/waits",
       "cluster at minSeq timeout limit budget",
       GetWaits,
       Scope::kRead,
       {.summary = "The jobs and bare pods that wait, grouped by cause",
        .reply = WaitGroupsSchema(),
        .parameters = {{"limit", Integer(), "Names at most so many of each group."},
                       {"budget", String(), "How long to look for causes; 500ms unless given."}}}},
  };
}

}  // namespace reckon
