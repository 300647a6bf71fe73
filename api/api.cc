#include "api/api.h"

#include <algorithm>

#include "api/kube/presenter.h"
#include "api/metrics.h"
#include "base/text.h"

namespace reckon {
namespace {

constexpr std::chrono::seconds kMinSeqPatience{10};

std::string_view TakeSegment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('/', 1));
  path.remove_prefix(segment.size());
  return segment;
}

bool Matches(std::string_view pattern, Call& call) {
  std::string_view path = call.request.path;
  const std::size_t fixed = pattern.find('{');
  if (fixed == std::string_view::npos || !path.starts_with(pattern.substr(0, fixed))) return pattern == path;
  call.captures.clear();
  while (!pattern.empty()) {
    const std::string_view wanted = TakeSegment(pattern);
    const std::string_view given = wanted == "/{rest}" ? std::exchange(path, "") : TakeSegment(path);
    if (wanted.ends_with('}') && (given.size() > 1 || wanted == "/{rest}")) {
      call.captures[wanted.substr(2, wanted.size() - 3)] = given.substr(given.empty() ? 0 : 1);
    } else if (wanted != given) {
      return false;
    }
  }
  return path.empty();
}

const Route& FindRoute(Call& call) {
  const Request& request = call.request;
  const std::string_view method = request.method == "HEAD" ? "GET" : std::string_view(request.method);
  std::vector<std::string> other_methods;
  for (const Route& route : AllRoutes()) {
    if (!Matches(route.path, call)) continue;
    if (route.method == method || route.method == "*") return route;
    other_methods.emplace_back(route.method);
  }
  if (!other_methods.empty()) {
    throw Error(ErrorCode::kMethodNotAllowed, "{} does not take {}; use {}", Quoted(request.path), Quoted(method),
                Joined(other_methods, " or "));
  }
  std::vector<std::string> paths;
  for (const Route& route : AllRoutes()) {
    if (std::ranges::count(paths, route.path) == 0 && !route.path.starts_with("/console/"))
      paths.emplace_back(route.path);
  }
  throw Error(ErrorCode::kNotFound, "there is no route {}; the routes are {}", Quoted(request.path),
              Joined(paths, ", "));
}

bool MayRepeat(const Route& route, std::string_view name) {
  return std::ranges::any_of(route.description.parameters, [&](const QueryParameter& parameter) {
    return parameter.name == name && parameter.schema.type == JsonSchema::Type::kArray;
  });
}

void CheckParameters(const Route& route, const Request& request) {
  if (request.parameters.empty() || route.parameters == "*") return;
  const std::vector<std::string_view> known = Split(route.parameters, ' ');
  for (const auto& [name, value] : request.parameters) {
    if (std::ranges::find(known, name) == known.end()) {
      throw Error(ErrorCode::kBadInput, "{} has no parameter {}; it takes {}", route.path, Quoted(name),
                  known.empty() ? "none" : Joined({known.begin(), known.end()}, ", "));
    }
    if (std::ranges::count(request.parameters, name, &Parameters::value_type::first) > 1 && !MayRepeat(route, name)) {
      throw Error(ErrorCode::kBadInput, "the parameter {} is given twice; give it once", name);
    }
  }
}

std::optional<Point> PointInLog(std::string_view text, const Call& call) {
  if (text.empty()) return std::nullopt;
  const ViewsPtr live = call.reader().Live();
  return ParsePoint(text, Now(), {live->seq, LogTimeIfAny(live->time)});
}

}  // namespace

std::optional<Point> Call::ExactPoint(std::string_view parameter) const {
  return PointInLog(request.Text(parameter), *this);
}

std::optional<Point> Call::ShownPointIn(std::string_view text) const {
  const std::optional<Point> point = PointInLog(text, *this);
  if (!point || !std::holds_alternative<Time>(*point) || !NamesWholeSecond(text)) return point;
  const Time start = std::get<Time>(*point);
  return std::max(start, reader().log().TimeOf(reader().Resolve(start + std::chrono::seconds(1) - Duration(1))));
}

std::string Call::cluster_name() const {
  if (const auto named = captures.find("cluster"); named != captures.end()) return std::string(named->second);
  std::string name = request.Text("cluster");
  return name.empty() ? std::string(kDefaultCluster) : name;
}

void Dispatch(Clusters& clusters, const Access* access, const Request& request, Reply& reply) {
  if (request.path.starts_with("/kube/")) reply.write_error = WriteStatus;
  Call call{clusters, request, reply, {}, access};
  const Route& route = FindRoute(call);
  const auto began = std::chrono::steady_clock::now();
  try {
    if (access != nullptr) access->Check(route.scope, request);
    CheckParameters(route, request);
    route.handle(call);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kDamaged) CountDamage();
    CountRequest(route.path, HttpStatus(error.code()), std::chrono::steady_clock::now() - began);
    throw;
  }
  CountRequest(route.path, reply.status, std::chrono::steady_clock::now() - began);
}

void AwaitSeq(const Call& call, Seq seq) {
  const ClusterReader& cluster = call.reader();
  const auto deadline = std::chrono::steady_clock::now() + call.request.Period("timeout").value_or(kMinSeqPatience);
  while (cluster.Await(seq, kAbandonCheck)->seq < seq) {
    if (std::chrono::steady_clock::now() < deadline && !call.reply.Abandoned()) continue;
    throw Error(ErrorCode::kBeyondEnd, "the log is at seq {} and did not reach {} in time; ask again, or raise timeout",
                cluster.Live()->seq, seq);
  }
}

Moment ChooseMoment(const Call& call, const std::optional<Point>& at, Extent extent) {
  ClusterReader& cluster = call.reader();
  if (const auto min_seq = call.request.Number("minSeq")) AwaitSeq(call, Seq(*min_seq));
  if (!at) return cluster.Present();
  const ViewsPtr views = cluster.At(cluster.Resolve(*at), extent);
  return cluster.Past(views, std::holds_alternative<Time>(*at) ? std::get<Time>(*at) : views->time);
}

JsonWriter BeginReply(const Call& call, const Moment& moment) {
  JsonWriter json(call.reply.body);
  json.BeginObject().Member("logId", call.reader().log_id()).Member("seq", moment.views->seq);
  WriteMembers(moment.sync, json.Member("time", LogTimeIfAny(moment.views->time)));
  return json;
}

}  // namespace reckon
