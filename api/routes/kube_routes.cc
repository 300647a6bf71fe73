// The read-only Kubernetes API under /kube/CLUSTER/POINT/. docs/kubectl.md describes it.
#include "api/api.h"
#include "api/kube/access_review.h"
#include "api/kube/discovery.h"
#include "api/kube/objects.h"
#include "api/page_token.h"
#include "base/text.h"
#include "model/definition_kinds.h"

namespace reckon {
namespace {

KubeTarget ReadTarget(const std::vector<KubeResource>& resources, std::string_view path) {
  std::vector<std::string_view> parts = Split(path, '/');
  const std::size_t prefix = path.starts_with("apis/") ? 3 : 2;
  const auto unknown = [&] {
    return Error(ErrorCode::kNotFound, "the log has nothing at {}; it has {}", Quoted('/' + std::string(path)),
                 ListResources(resources));
  };
  if (parts.size() <= prefix || (parts[0] != "api" && parts[0] != "apis")) throw unknown();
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
  if (found == resources.end()) throw unknown();
  if (parts.size() > 3 || (parts.size() == 3 && parts[2] != "status"))
    throw Error(ErrorCode::kNotFound, "reckon keeps objects, but not their {}; ask the cluster", Quoted(parts[2]));
  target.resource = *found;
  if (parts.size() > 1) target.name = parts[1];
  return target;
}

std::optional<Point> PointInPath(const Call& call) {
  const std::string_view point = call.captures.at("point");
  return point == "now" ? std::nullopt : call.ShownPointIn(point);
}

// kubectl keeps discovery for hours, so every point has all the kinds of the log.
std::vector<KubeResource> ResourcesAt(ClusterReader& cluster, const std::optional<Point>& at) {
  const ViewsPtr live = cluster.Live();
  const Seq seq = at ? cluster.Resolve(*at) : live->seq;
  const bool renamed_since = std::max(live->OfKind(kCrdKind).last_seq, live->OfKind(kDiscoveredKind).last_seq) > seq;
  return ResourcesOf(cluster.log(), *live, renamed_since ? cluster.At(seq).get() : nullptr);
}

// Any known caller may ask, so that one without the scope is told no.
void AnswerAccessReview(const Call& call) {
  const bool may_read = call.access == nullptr || call.access->Grants(Scope::kRead, call.request);
  ReviewAccess(call.captures.at("review"), call.request,
               may_read ? ResourcesAt(call.reader(), PointInPath(call)) : std::vector<KubeResource>(), call.reply);
}

void AnswerAsKubernetes(const Call& call) {
  const Request& request = call.request;
  if (request.method != "GET" && request.method != "HEAD")
    throw Error(ErrorCode::kMethodNotAllowed,
                "this is reckon's read-only copy of the cluster; send changes to the cluster itself");
  const std::optional<Point> at = PointInPath(call);
  std::string_view path = call.captures.at("rest");
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::vector<KubeResource> resources = ResourcesAt(call.reader(), at);
  if (JsonWriter json(call.reply.body); !path.empty() && WriteDiscovery(resources, path, json)) return;
  KubeTarget target = ReadTarget(resources, path);
  auto [moment, from] = ChoosePage(call, at, Extent::kWhole);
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
  const JsonSchema error = schema::AnyOf({KubernetesStatusSchema(), ErrorSchema()});
  return {{"POST",
           "/kube/{cluster}/{point}/apis/authorization.k8s.io/v1/{review}",
           "*",
           AnswerAccessReview,
           Scope::kOpen,
           {.summary = "What any known caller may do there: `selfsubjectaccessreviews` or `selfsubjectrulesreviews`",
            .reply = schema::AnyObject(),
            .status = 201,
            .request_body = schema::AnyObject(),
            .error = error}},
          {"*",
           "/kube/{cluster}/{point}/{rest}",
           "*",
           AnswerAsKubernetes,
           Scope::kRead,
           {.summary = "The read-only Kubernetes API; `rest` is any of its paths",
            .reply = schema::AnyObject(),
            .error = error}}};
}

}  // namespace reckon
