#include "query/kube_resources.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "ingest/facts/kinds.h"
#include "model/definition_kinds.h"
#include "model/message.h"

namespace reckon {
namespace {

struct WellKnown {
  std::string_view kind;
  std::string_view short_names;
  bool in_all = false;
  bool cluster_wide = false;
};

// What kubectl calls common kinds that are not in the list of kinds.
constexpr auto kWellKnown = std::to_array<WellKnown>({
    {"Service", "svc", true},
    {"ServiceAccount", "sa"},
    {"DaemonSet.apps", "ds", true},
    {"Deployment.apps", "deploy", true},
    {"ReplicaSet.apps", "rs", true},
    {"StatefulSet.apps", "sts", true},
    {"CronJob.batch", "cj", true},
    {"Job.batch", "", true},
    {"Job.batch.volcano.sh", "vcjob vj"},
    {"PodGroup.scheduling.volcano.sh", "pg"},
});

WellKnown WellKnownAs(std::string_view kind) {
  if (const ListedKind* listed = FindListedKind(kind))
    return {kind, listed->short_name, kind == "Pod", listed->cluster_wide};
  const auto* found = std::ranges::find(kWellKnown, kind, &WellKnown::kind);
  return found == kWellKnown.end() ? WellKnown() : *found;
}

std::vector<std::string> WordsIn(const Json& list) {
  std::vector<std::string> words;
  for (const Json& word : list.Items()) words.emplace_back(word.String());
  return words;
}

// Discovery and a CRD differ only in the keys of the plural and the singular.
void TakeNames(const Json& names, std::string_view plural, std::string_view singular, KubeResource& resource) {
  if (!names[plural].String().empty()) resource.plural = names[plural].String();
  if (!names[singular].String().empty()) resource.singular = names[singular].String();
  resource.short_names = WordsIn(names["shortNames"]);
  resource.categories = WordsIn(names["categories"]);
}

std::vector<PrinterColumn> PrinterColumnsOf(const Json& spec, std::string_view api_version) {
  // Before apiextensions.k8s.io/v1, the versions could share their columns, and the path's key was spelt otherwise.
  Json listed = spec["additionalPrinterColumns"];
  for (const Json& version : spec["versions"].Items()) {
    if (api_version.ends_with('/' + version["name"].Scalar()) && version["additionalPrinterColumns"])
      listed = version["additionalPrinterColumns"];
  }
  std::vector<PrinterColumn> columns;
  for (const Json& column : listed.Items()) {
    columns.push_back({column["name"].Scalar(), column["type"].Scalar(),
                       column[column["jsonPath"] ? "jsonPath" : "JSONPath"].Scalar(), column["priority"].Int() > 0});
  }
  return columns;
}

using ResourcesByKind = std::map<std::string, KubeResource, std::less<>>;

void TakeDiscovered(const Views& views, BodyReader& bodies, ResourcesByKind& resources) {
  JsonParser parser;
  views.OfKind(kDiscoveredKind).objects.ForEach([&](const Object& object) {
    const auto resource = resources.find(object.id->name());
    if (resource == resources.end()) return;
    const Json entry = parser.Parse(bodies.Read(object.seq))["spec"];
    TakeNames(entry, "name", "singularName", resource->second);
    resource->second.namespaced = entry["namespaced"].Bool();
  });
}

void TakeCrds(const Views& views, BodyReader& bodies, ResourcesByKind& resources) {
  std::set<std::string_view> groups;
  for (const auto& [kind, resource] : resources) groups.insert(KindGroup(kind));
  JsonParser parser;
  views.OfKind(kCrdKind).objects.ForEach([&](const Object& object) {
    // A CRD is named PLURAL.GROUP.
    if (!groups.contains(KindGroup(object.id->name()))) return;
    const Json spec = parser.Parse(bodies.Read(object.seq))["spec"];
    const auto found = resources.find(spec["names"]["kind"].Scalar() + '.' + spec["group"].Scalar());
    if (found == resources.end()) return;
    KubeResource& resource = found->second;
    TakeNames(spec["names"], "plural", "singular", resource);
    resource.namespaced = spec["scope"].String() != "Cluster";
    resource.columns = PrinterColumnsOf(spec, resource.api_version);
  });
}

}  // namespace

bool KubeResource::IsCalled(std::string_view word) const {
  const std::string wanted = Lowered(word);
  const std::string_view name = KindName(wanted);
  if (name.empty() || (!KindGroup(wanted).empty() && KindGroup(wanted) != KindGroup(kind))) return false;
  return name == plural || name == singular || name == Lowered(KindName(kind)) ||
         std::ranges::count(short_names, name) > 0 || (kind == "Pod" && (name == "task" || name == "tasks"));
}

KubeResource PresumedResource(std::string_view kind, const KindSummary& summary) {
  const WellKnown known = WellKnownAs(kind);
  const std::vector<std::string_view> short_names = Split(known.short_names, ' ');
  return {.kind = std::string(kind),
          .api_version = summary.api_version.empty() ? "v1" : summary.api_version,
          .plural = ResourceName(kind),
          .singular = Lowered(KindName(kind)),
          .namespaced = summary.namespaced && !known.cluster_wide,
          .short_names = {short_names.begin(), short_names.end()},
          .categories = std::vector<std::string>(known.in_all ? 1 : 0, "all")};
}

std::vector<KubeResource> ResourcesOf(const Log& log, const Views& live, const Views* past) {
  ResourcesByKind by_kind;
  for (const char* kind : {"Event", "Namespace", "Node", "Pod"}) by_kind[kind] = PresumedResource(kind);
  for (const auto& [kind, rows] : live.kinds) {
    if (kind != kDiscoveredKind) by_kind[kind] = PresumedResource(kind, rows);
  }
  BodyReader bodies = log.Bodies();
  for (const Views* views : {&live, past}) {
    if (views == nullptr) continue;
    TakeDiscovered(*views, bodies, by_kind);
    TakeCrds(*views, bodies, by_kind);
  }
  std::vector<KubeResource> resources;
  resources.reserve(by_kind.size());
  for (auto& [kind, resource] : by_kind) resources.push_back(std::move(resource));
  return resources;
}

std::string ListResources(const std::vector<KubeResource>& resources) {
  std::vector<std::string> names;
  names.reserve(resources.size());
  for (const KubeResource& resource : resources)
    names.push_back(Printable(resource.plural + resource.kind.substr(KindName(resource.kind).size())));
  return Joined(names, ", ");
}

}  // namespace reckon
