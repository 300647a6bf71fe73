// The read-only Kubernetes API under /kube/CLUSTER/POINT/. docs/kubectl.md describes it.
#include "api/api.h"
#include "api/kube/discovery.h"
#include "api/kube/objects.h"
#include "api/page_token.h"
#include "base/text.h"

namespace reckon {
namespace {

KubeTarget ReadTarget(const std::vector<KubeResource>& resources, std::string_view path) {
  std::vector<std::string_view> parts = Split(path, '/');
  const std::size_t prefix = path.starts_with("apis/") ? 3 : 2;
  const auto unknown = [&](ErrorCode code) {
    return Error(code, "the log has nothing at {}; it has {}", Quoted('/' + std::string(path)),
                 ListResources(resources));
  };
  if (parts.size() <= prefix || (parts[0] != "api" && parts[0] != "apis")) throw unknown(ErrorCode::kNotFound);
  const std::string api_version = Joined({parts.begin() + 1, parts.begin() + prefix}, "/");
  parts.erase(parts.begin(), parts.begin() + prefix);
  KubeTarget target;
  if (parts.size() > 2 && parts[0] == "namespaces") {
    target.scope = parts[1];
    parts.erase(parts.begin(), parts.begin() + 2);
  }
  const auto found = std::ranges::find_if(resources, [&](const KubeResource& resource) {
    return resource.api_version == api_version && resource.plural == parts[0];
  });
  // After a 404, kubectl asks for the namespace. Another 404 would make it blame that.
  if (found == resources.end())
    throw unknown(parts[0] == "namespaces" ? ErrorCode::kMethodNotAllowed : ErrorCode::kNotFound);
  if (parts.size() > 3 || (parts.size() == 3 && parts[2] != "status"))
    throw Error(ErrorCode::kNotFound, "reckon keeps objects, but not their {}; ask the cluster", Quoted(parts[2]));
  target.resource = *found;
  if (parts.size() > 1) target.name = parts[1];
  return target;
}

void AnswerAsKubernetes(const Call& call) {
  const Request& request = call.request;
  if (request.method != "GET" && request.method != "HEAD")
    throw Error(ErrorCode::kMethodNotAllowed,
                "this is reckon's read-only copy of the cluster; send changes to the cluster itself");
  const std::string_view point = call.captures.at("point");
  const std::optional<Point> at = point == "now" ? std::nullopt : call.ShownPointIn(point);
  std::string_view path = call.captures.at("rest");
  while (path.ends_with('/')) path.remove_suffix(1);
  if (at) call.reader().Resolve(*at);

  // kubectl keeps discovery for hours, so every point has all the kinds of the log.
  const std::vector<KubeResource> resources = ResourcesOf(*call.reader().Live());
  if (JsonWriter json(call.reply.body); !path.empty() && WriteDiscovery(resources, path, json)) return;
  KubeTarget target = ReadTarget(resources, path);
  auto [moment, from] = ChoosePage(call, at);
  if (moment.sync.partial)
    call.reply.headers.emplace_back("Warning",
                                    R"(299 - "reckon watches only some namespaces, so this may be partial")");
  if (!moment.sync.synced || moment.sync.LacksKind(target.resource.kind))
    call.reply.headers.emplace_back(
        "Warning", R"(299 - "reckon was not watching the cluster at this point, so this may be out of date")");
  ReplyWithObjects(call, std::move(target), {std::move(moment), std::move(from)}, !at);
}

JsonSchema KubernetesStatusSchema() {
  using namespace schema;
  return ObjectOf({{"kind", String()},
                   {"apiVersion", String()},
                   {"metadata", AnyObject()},
                   {"status", String()},
                   {"message", String()},
                   {"reason", String()},
                   {"code", Integer()}});
}

}  // namespace

std::vector<Route> KubeRoutes() {
  return {{"*",
           "/kube/{cluster}/{point}/{rest}",
           "*",
           AnswerAsKubernetes,
           Scope::kRead,
           {.summary = "The read-only Kubernetes API; `rest` is any of its paths",
            .reply = schema::AnyObject(),
            .error = schema::AnyOf({KubernetesStatusSchema(), ErrorSchema()})}}};
}

}  // namespace reckon
