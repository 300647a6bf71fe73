// The routes. docs/http.md describes them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/http/access.h"
#include "api/http/exchange.h"
#include "api/reply_schemas.h"
#include "model/point.h"
#include "projections/views/views.h"
#include "query/view_query.h"
#include "service/clusters.h"

namespace reckon {

// What a handler is given.
struct Call {
  Clusters& clusters;
  const Request& request;
  Reply& reply;
  // What the route's {placeholders} stand for, by their names.
  std::map<std::string_view, std::string_view> captures;
  // Null for a caller inside this process.
  const Access* access = nullptr;

  std::string cluster_name() const;
  // Throws kNotFound.
  Cluster& cluster() const { return clusters.Get(cluster_name()); }
  ClusterReader& reader() const { return cluster().reader(); }

  // The point in a parameter, for a bound of a period that is summed. Throws kBadInput.
  std::optional<Point> ExactPoint(std::string_view parameter) const;
  // The same for a state that is to be shown: a time without decimals takes in the events of that whole second, since
  // that is how they are printed.
  std::optional<Point> ShownPoint(std::string_view parameter) const { return ShownPointIn(request.Text(parameter)); }
  std::optional<Point> ShownPointIn(std::string_view text) const;
};

struct QueryParameter {
  std::string_view name;
  JsonSchema schema;  // An array, if it may be given more than once.
  std::string_view purpose;
};

// What /openapi.json says of a route.
struct RouteDescription {
  std::string summary;              // Empty to leave the route out, as for the console's files.
  std::optional<JsonSchema> reply;  // Of a JSON reply, or of each of its JSON lines.
  std::string_view content_type = "application/json";
  int status = 200;
  std::optional<JsonSchema> request_body;
  JsonSchema error = ErrorSchema();
  // Those that SharedParameters() in api/openapi.cc lacks, or that mean something else here.
  std::vector<QueryParameter> parameters;
};

struct Route {
  std::string_view method;  // Or "*" for any.
  // "{name}" stands for one segment, and a last "{rest}" for any number.
  std::string path;
  std::string parameters;  // With spaces between, or "*" for any.
  void (*handle)(const Call& call);
  Scope scope = Scope::kRead;
  RouteDescription description;
};

// The list is in api/routes.cc.
const std::vector<Route>& AllRoutes();

// Answers `request`, or throws Error. `access` is null for a caller inside this process. Safe to call from any thread.
void Dispatch(Clusters& clusters, const Access* access, const Request& request, Reply& reply);

// The filters that the request's parameters name. `phase` may also be one of `statuses`.
RowFilter ReadFilter(const Request& request, std::vector<std::string_view> statuses = {});

// Waits for as long as `timeout` says. Throws kBeyondEnd.
void AwaitSeq(const Call& call, Seq seq);

// The views that a request asks for with `at` and `minSeq`.
Moment ChooseMoment(const Call& call, const std::optional<Point>& at, Extent extent = Extent::kWhole);

// Opens the reply's object with logId, seq, time, and how far the views can be trusted.
JsonWriter BeginReply(const Call& call, const Moment& moment);

}  // namespace reckon
