// GET /v1/VIEW for each listed view, and /v1/cluster.

#include <algorithm>

#include "api/api.h"
#include "api/page_token.h"
#include "base/text.h"

namespace reckon {
namespace {

void ListRows(const Call& call) {
  const Request& request = call.request;
  const View& view = *FindView(Split(request.path, '/').back());
  RowFilter filter = ReadFilter(request, {"Terminating", "Interrupted", "Deleted"});
  for (const ViewFilter& known : view.filters) {
    if (std::string value = request.OneOf(known.name, known.choices); !value.empty())
      filter.given[known.name] = std::move(value);
  }
  if (filter.phase == "Deleted" && filter.job.empty())
    throw Error(ErrorCode::kBadInput, "only a job's tasks are listed after their deletion; name one, or ask /v1/runs");
  const std::uint64_t limit = request.Number("limit").value_or(0);
  const std::optional<Duration> min_age = request.Period("minAge");
  const Page page = ChoosePage(call, call.ShownPoint("at"), view.extent);
  const Moment& moment = page.moment;
  filter.from = page.from;
  if (min_age) filter.since_at_most = moment.now - *min_age;

  JsonWriter json = BeginReply(call, moment);
  json.Key("items").BeginArray();
  std::uint64_t count = 0;
  std::optional<std::string> next_key;
  SelectRows(view, *moment.views, filter, call.reader(), [&](const AnyRow& row) {
    if (limit != 0 && count++ == limit) {
      next_key = row.key();
      return false;
    }
    row.Write(json);
    call.reply.FlushIfLong();
    return true;
  });
  json.EndArray();
  if (next_key) json.Member("continue", NextPage(call, moment, *next_key));
  json.EndObject();
}

void GetTotals(const Call& call) {
  const Moment moment = ChooseMoment(call, call.ShownPoint("at"), Extent::kSums);
  JsonWriter json = BeginReply(call, moment);
  WriteMembers(moment.views->totals, json);
  for (const View& view : AllViews()) {
    if (view.counted_in_totals) json.Member(view.name, view.rows->Count(*moment.views));
  }
  json.EndObject();
}

RouteDescription DescribeTotals() {
  JsonSchema reply = schema::Extended(MomentSchema(), TotalsSchema().members);
  for (const View& view : AllViews()) {
    if (view.counted_in_totals) reply.members.push_back({view.name, schema::Integer()});
  }
  return {"Totals", std::move(reply)};
}

Route RouteOf(const View& view) {
  using namespace schema;
  std::string parameters = "cluster at minSeq timeout limit continue";
  RouteDescription description{std::string(view.summary),
                               Extended(PageSchema(), {{"items", ArrayOf(view.RowSchema())}})};
  for (const ViewFilter& filter : view.filters) {
    (parameters += ' ').append(filter.name);
    description.parameters.push_back({filter.name, OneOf(filter.choices), filter.purpose});
  }
  return {"GET", "/v1/" + std::string(view.name), parameters, ListRows, Scope::kRead, std::move(description)};
}

}  // namespace

RowFilter ReadFilter(const Request& request, std::vector<std::string_view> statuses) {
  const std::vector<std::string_view> phases = filters::Phase().choices;
  statuses.insert(statuses.begin(), phases.begin(), phases.end());
  return {.name = request.Text("name"),
          .scope = request.Text("namespace"),
          .kind = request.Text("kind"),
          .node = request.Text("node"),
          .job = request.Text("job"),
          .queue = request.Text("queue"),
          .phase = request.OneOf("phase", statuses),
          .type = request.OneOf("type", FindingTypeFilter().choices),
          .labels = Selector::Parse(request.Text("labelSelector"))};
}

std::vector<Route> ViewRoutes() {
  std::vector<Route> routes;
  for (const View& view : AllViews()) {
    if (view.listed) routes.push_back(RouteOf(view));
  }
  routes.push_back({"GET", "/v1/cluster", "cluster at minSeq timeout", GetTotals, Scope::kRead, DescribeTotals()});
  return routes;
}

}  // namespace reckon
