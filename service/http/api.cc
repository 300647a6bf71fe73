#include "service/http/api.h"

#include <algorithm>

#include "model/text.h"

namespace reckon {
namespace {

constexpr std::chrono::seconds kMinSeqPatience{10};

const std::vector<Route>& AllRoutes() {
  static const std::vector<Route> kRoutes = [] {
    std::vector<Route> all;
    for (const auto& some : {ViewRoutes(), EventRoutes(), StatusRoutes()})
      all.insert(all.end(), some.begin(), some.end());
    return all;
  }();
  return kRoutes;
}

const Route& FindRoute(const Request& request) {
  const std::string_view method = request.method == "HEAD" ? "GET" : std::string_view(request.method);
  std::vector<std::string> other_methods;
  for (const Route& route : AllRoutes()) {
    if (route.path != request.path) continue;
    if (route.method == method) return route;
    other_methods.emplace_back(route.method);
  }
  if (!other_methods.empty()) {
    throw Error(ErrorCode::kMethodNotAllowed, "{} does not take {}; use {}", request.path, Quoted(method),
                Joined(other_methods, " or "));
  }
  std::vector<std::string> paths;
  for (const Route& route : AllRoutes()) {
    if (paths.empty() || paths.back() != route.path) paths.emplace_back(route.path);
  }
  throw Error(ErrorCode::kNotFound, "there is no route {}; the routes are {}", Quoted(request.path),
              Joined(paths, ", "));
}

void CheckParameters(const Route& route, const Request& request) {
  if (request.parameters.empty()) return;
  const std::vector<std::string_view> known = Split(route.parameters, ' ');
  for (const auto& [name, value] : request.parameters) {
    if (std::ranges::find(known, name) == known.end()) {
      throw Error(ErrorCode::kBadInput, "{} has no parameter {}; it takes {}", route.path, Quoted(name),
                  known.empty() ? "none" : Joined({known.begin(), known.end()}, ", "));
    }
    if (std::ranges::count(request.parameters, name, &Parameters::value_type::first) > 1) {
      throw Error(ErrorCode::kBadInput, "the parameter {} is given twice; give it once", name);
    }
  }
}

void AwaitMinSeq(const Call& call, const Cluster& cluster) {
  const auto min_seq = call.request.Number("minSeq");
  if (!min_seq) return;
  const auto deadline = std::chrono::steady_clock::now() + call.request.Period("timeout").value_or(kMinSeqPatience);
  while (cluster.Await(*min_seq, kAbandonCheck)->seq < *min_seq) {
    if (std::chrono::steady_clock::now() < deadline && !call.reply.Abandoned()) continue;
    throw Error(ErrorCode::kBeyondEnd,
                "the log is at seq {} and did not reach minSeq {} in time; ask again, or raise timeout",
                cluster.Live()->seq, *min_seq);
  }
}

}  // namespace

std::string Call::cluster_name() const {
  std::string name = request.Text("cluster");
  return name.empty() ? std::string(kDefaultCluster) : name;
}

void Dispatch(Clusters& clusters, const Request& request, Reply& reply) {
  const Route& route = FindRoute(request);
  CheckParameters(route, request);
  route.handle({clusters, request, reply});
}

Moment ChooseMoment(const Call& call, const std::optional<Point>& at) {
  Cluster& cluster = call.cluster();
  AwaitMinSeq(call, cluster);
  if (!at) {
    // Asked first: a source is current only once its events are in the views.
    const bool synced = cluster.Synced();
    ViewsPtr live = cluster.Live();
    const Time now = std::max(Now(), live->time);
    return {std::move(live), now, synced};
  }
  const ViewsPtr views = cluster.At(cluster.Resolve(*at));
  const Time time = std::holds_alternative<Time>(*at) ? std::get<Time>(*at) : views->time;
  return {views, time, views->coverage->Complete() && !cluster.Live()->coverage->UnnoticedGapAt(time)};
}

JsonWriter BeginReply(const Call& call, const Moment& moment) {
  JsonWriter json(call.reply.body);
  json.BeginObject().Member("logId", call.cluster().log_id()).Member("seq", moment.views->seq);
  json.Member("time", moment.views->time).Member("synced", moment.synced);
  return json;
}

}  // namespace reckon
