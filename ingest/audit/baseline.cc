#include "ingest/audit/baseline.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "model/coverage.h"

namespace reckon {

BaselineReader BaselineIn(ReckonApi& api, std::string cluster) {
  return [&api, cluster = std::move(cluster)](const BaselineQuery& query,
                                              const std::function<void(const Json&)>& visit) {
    const std::string at = FormatTime(query.at);
    const std::string path = fmt::format("/kube/{}/{}/{}/{}/{}", cluster, at,
                                         query.api_version == "v1" ? "api" : "apis", query.api_version, query.resource);
    KindBaseline baseline;
    JsonParser parser;
    try {
      const Json moment = parser.Parse(api.Call({.path = "/v1/cluster", .parameters = {{"at", at}}}));
      if (SeqIn(moment["seq"]) == 0) return baseline;
      baseline.in_gap = std::ranges::any_of(moment["gaps"].Items(),
                                            [&](const Json& gap) { return KindOfSource(gap.String()) == query.kind; });
      std::string next;
      do {
        const Json page = parser.Parse(api.Call({.path = path, .parameters = {{"limit", "500"}, {"continue", next}}}));
        for (const Json& item : page["items"].Items()) visit(item);
        baseline.highest_version = ParseNumber<std::uint64_t>(page["metadata"]["resourceVersion"].String()).value_or(0);
        next = page["metadata"]["continue"].String();
      } while (!next.empty());
    } catch (const Error& error) {
      const ErrorCode code = error.code();
      if (code != ErrorCode::kNotFound && code != ErrorCode::kMethodNotAllowed && code != ErrorCode::kForbidden &&
          code != ErrorCode::kGone) {
        throw;
      }
    }
    return baseline;
  };
}

}  // namespace reckon
