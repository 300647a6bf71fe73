#include "cli/empty_answers.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "cli/session.h"
#include "cli/spelling.h"
#include "cli/time_zone.h"
#include "model/point.h"

namespace reckon {
namespace {

std::string ToTheSecond(std::optional<Time> time) {
  return InChosenZone(FormatTime(std::chrono::floor<std::chrono::seconds>(time.value_or(kLogBegins))));
}

std::string WhyLogIsEmpty(const Json& status) {
  std::vector<std::string> others;
  for (const Json& name : status["clusters"].Items()) {
    if (name.String() != status["cluster"].String() && name.String() != kDefaultCluster)
      others.push_back(name.Scalar());
  }
  const std::string lack = fmt::format(" The cluster {} has no events yet.", Quoted(status["cluster"].String()));
  if (!others.empty()) {
    return fmt::format("{} Other clusters here are {}: choose one with --cluster or RECKON_CLUSTER.", lack,
                       Printable(Joined(others, ", ")));
  }
  return lack + (status["sources"].Items().empty() ? " Add some with `reckon ingest` or `reckon serve --kubeconfig`."
                                                   : " `reckon status` shows how its watches are doing.");
}

// `names` is the call that lists what `filter` could name.
std::string WhyUnknown(ReckonApi& api, const std::string& filter, const std::string& name, std::string_view when,
                       ApiCall names) {
  JsonParser parser;
  std::vector<std::string> known;
  for (const Json& row : parser.Parse(api.Call(std::move(names)))["items"].Items())
    known.push_back((row["metadata"] ? row["metadata"] : row)["name"].Scalar());
  if (std::ranges::count(known, name) > 0) return "";
  return fmt::format(" There is no {} {} {}.{}", filter, Quoted(name), when, DidYouMean(name, known));
}

std::string DiagnoseEmpty(ReckonApi& api, const std::string& at, const std::map<std::string, std::string>& filters) {
  const auto time_at = [&](const std::string& point) {
    return JsonParser().Parse(api.Call({.path = "/v1/cluster", .parameters = {{"at", point}}}))["time"].Timestamp();
  };
  JsonParser parser;
  const Json status = parser.Parse(api.Call({.path = "/v1/status"}));
  if (!status["time"]) return WhyLogIsEmpty(status);
  if (!at.empty() && !time_at(at)) {
    const auto first = time_at(status["firstSeq"].Scalar());
    return fmt::format(" That is before the log's first event{}.", first ? ", at " + ToTheSecond(first) : "");
  }
  const std::string_view when = at.empty() ? "now" : "at that time";
  std::string why;
  for (const auto& [filter, name] : filters) {
    if (name.empty()) continue;
    if (filter == "node" || filter == "queue")
      why += WhyUnknown(api, filter, name, when, {.path = "/v1/" + filter + 's', .parameters = {{"at", at}}});
    if (filter == "namespace") {
      const std::string point = at.empty() ? "now" : UrlEscaped(at);
      why += WhyUnknown(api, filter, name, when,
                        {.path = fmt::format("/kube/{}/{}/api/v1/namespaces", status["cluster"].String(), point)});
    }
  }
  return why;
}

}  // namespace

std::string WhenShown(const std::string& at, const Json& reply) {
  if (at.empty() || at == "now") return "now";
  const Point point = ParsePoint(WithTimeZone(at), Now(), {SeqIn(reply["seq"])});
  if (const Time* time = std::get_if<Time>(&point)) return "at " + ToTheSecond(*time);
  return reply["time"] ? "at " + ToTheSecond(reply["time"].Timestamp()) : "at the start";
}

std::string PeriodShown(const Json& reply) {
  if (!reply["to"]) return "in that period";
  return fmt::format("from {} to {}", reply["from"] ? ToTheSecond(reply["from"].Timestamp()) : "the start",
                     ToTheSecond(reply["to"].Timestamp()));
}

std::string WhyEmpty(ReckonApi& api, const std::string& at, const std::map<std::string, std::string>& filters) {
  try {
    return DiagnoseEmpty(api, AbsolutePoint(at), filters);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace reckon
