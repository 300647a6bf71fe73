#include "service/kube/resources.h"

#include <algorithm>
#include <set>

#include "model/message.h"
#include "model/text.h"

namespace reckon {
namespace {

struct WellKnown {
  std::string_view kind;
  std::string_view short_name;
  bool in_all = false;
  bool cluster_wide = false;
};

constexpr auto kWellKnown = std::to_array<WellKnown>({
    {"Pod", "po", true},
    {"Node", "no", false, true},
    {"Event", "ev"},
    {"ConfigMap", "cm"},
    {"Namespace", "ns", false, true},
    {"PersistentVolume", "pv", false, true},
    {"PersistentVolumeClaim", "pvc"},
    {"ResourceQuota", "quota"},
    {"Service", "svc", true},
    {"ServiceAccount", "sa"},
    {"DaemonSet.apps", "ds", true},
    {"Deployment.apps", "deploy", true},
    {"ReplicaSet.apps", "rs", true},
    {"StatefulSet.apps", "sts", true},
    {"CronJob.batch", "cj", true},
    {"Job.batch", "", true},
    {"Job.batch.volcano.sh", "vcjob"},
    {"PodGroup.scheduling.volcano.sh", "pg"},
    {"PriorityClass.scheduling.k8s.io", "pc", false, true},
    {"Queue.scheduling.volcano.sh", "q", false, true},
});

std::string Plural(std::string_view kind) {
  std::string word = Lowered(kind);
  if (word == "endpoints") return word;
  if (word.ends_with('s') || word.ends_with('x') || word.ends_with("ch") || word.ends_with("sh")) return word + "es";
  const bool ies = word.size() > 1 && word.ends_with('y') &&
                   std::string_view("aeiou").find(word[word.size() - 2]) == std::string_view::npos;
  return ies ? word.substr(0, word.size() - 1) + "ies" : word + 's';
}

KubeResource Describe(std::string_view kind, const KindRows& rows) {
  const auto* found = std::ranges::find(kWellKnown, kind, &WellKnown::kind);
  const WellKnown known = found == kWellKnown.end() ? WellKnown() : *found;
  return {std::string(kind),      rows.api_version.empty() ? "v1" : rows.api_version,
          Plural(KindName(kind)), rows.namespaced && !known.cluster_wide,
          known.short_name,       known.in_all};
}

void WriteGroup(const std::string& group, const std::set<std::string>& api_versions, JsonWriter& json) {
  const auto write_version = [&](const std::string& api_version) {
    json.BeginObject()
        .Member("groupVersion", api_version)
        .Member("version", api_version.substr(group.size() + 1))
        .EndObject();
  };
  json.BeginObject()
      .Member("kind", "APIGroup")
      .Member("apiVersion", "v1")
      .Member("name", group)
      .Key("versions")
      .BeginArray();
  std::ranges::for_each(api_versions, write_version);
  json.EndArray().Key("preferredVersion");
  write_version(*api_versions.begin());
  json.EndObject();
}

void WriteResourceList(const std::vector<KubeResource>& resources, std::string_view api_version, JsonWriter& json) {
  json.BeginObject().Member("kind", "APIResourceList").Member("apiVersion", "v1").Member("groupVersion", api_version);
  json.Key("resources").BeginArray();
  for (const KubeResource& resource : resources) {
    if (resource.api_version != api_version) continue;
    json.BeginObject().Member("name", resource.plural).Member("singularName", Lowered(KindName(resource.kind)));
    json.Member("namespaced", resource.namespaced).Member("kind", KindName(resource.kind));
    json.Key("verbs").Raw(R"(["get","list","watch"])").MemberArray("shortNames", Split(resource.short_name, ' '));
    json.Key("categories").Raw(resource.in_all ? R"(["all"])" : "[]").EndObject();
  }
  json.EndArray().EndObject();
}

}  // namespace

bool KubeResource::IsCalled(std::string_view word) const {
  const std::string wanted = Lowered(word);
  const std::string_view name = KindName(wanted);
  if (!KindGroup(wanted).empty() && KindGroup(wanted) != KindGroup(kind)) return false;
  return name == plural || name == Lowered(KindName(kind)) || (!name.empty() && name == short_name) ||
         (kind == "Pod" && (name == "task" || name == "tasks"));
}

std::vector<KubeResource> ResourcesOf(const Views& views) {
  std::set<std::string_view> kinds{"Event", "Node", "Pod"};
  for (const auto& [kind, rows] : views.kinds) kinds.insert(kind);
  std::vector<KubeResource> resources;
  resources.reserve(kinds.size());
  for (const std::string_view kind : kinds) resources.push_back(Describe(kind, views.OfKind(kind)));
  return resources;
}

std::string ListResources(const std::vector<KubeResource>& resources) {
  std::vector<std::string> names;
  names.reserve(resources.size());
  for (const KubeResource& resource : resources)
    names.push_back(Printable(resource.plural + resource.kind.substr(KindName(resource.kind).size())));
  return Joined(names, ", ");
}

bool WriteDiscovery(const std::vector<KubeResource>& resources, std::string_view path, JsonWriter& json) {
  std::map<std::string, std::set<std::string>> groups;
  for (const KubeResource& resource : resources) {
    if (const std::string_view group = KindGroup(resource.kind); !group.empty())
      groups[std::string(group)].insert(resource.api_version);
  }
  const std::string_view named = path.substr(std::min(path.find('/'), path.size() - 1) + 1);
  if (path == "version") {
    json.Raw(
        R"({"major":"1","minor":"34","gitVersion":"v1.34.0+reckon","gitCommit":"","gitTreeState":"","buildDate":"","goVersion":"","compiler":"","platform":""})");
  } else if (path == "api") {
    json.Raw(R"({"kind":"APIVersions","versions":["v1"],"serverAddressByClientCIDRs":[]})");
  } else if (path == "apis") {
    json.BeginObject().Member("kind", "APIGroupList").Member("apiVersion", "v1").Key("groups").BeginArray();
    for (const auto& [group, api_versions] : groups) WriteGroup(group, api_versions, json);
    json.EndArray().EndObject();
  } else if (const auto group = groups.find(std::string(named)); path.starts_with("apis/") && group != groups.end()) {
    WriteGroup(group->first, group->second, json);
  } else if (path == "api/v1" ||
             (path.starts_with("apis/") && std::ranges::count(resources, named, &KubeResource::api_version) > 0)) {
    WriteResourceList(resources, named, json);
  } else {
    return false;
  }
  return true;
}

}  // namespace reckon
