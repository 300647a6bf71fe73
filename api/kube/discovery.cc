#include "api/kube/discovery.h"

#include <set>

#include "model/message.h"

namespace reckon {
namespace {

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
    json.BeginObject().Member("name", resource.plural).Member("singularName", resource.singular);
    json.Member("namespaced", resource.namespaced).Member("kind", KindName(resource.kind));
    json.Key("verbs").Raw(R"(["get","list","watch"])").MemberArray("shortNames", resource.short_names);
    json.MemberArray("categories", resource.categories).EndObject();
  }
  json.EndArray().EndObject();
}

}  // namespace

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
