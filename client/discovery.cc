#include "client/discovery.h"

#include <algorithm>

#include "base/text.h"
#include "model/message.h"

namespace reckon {

std::string ApiResource::kind() const { return QualifiedKind(api_version, kind_name); }

std::optional<ApiResource> Discovery::Find(const std::string& name) {
  const std::string word = Lowered(KindName(name));
  const std::string_view wanted_group = KindGroup(name);
  std::exception_ptr unanswered;
  for (const std::string& api_version : ApiVersions()) {
    const std::size_t slash = api_version.find('/');
    const std::string group = slash == std::string::npos ? "" : api_version.substr(0, slash);
    if (!wanted_group.empty() && wanted_group != group && wanted_group != api_version.substr(slash + 1) + '.' + group)
      continue;
    try {
      for (const Served& served : ResourcesOf(api_version)) {
        if (std::ranges::count(served.names, word) > 0) return served.resource;
      }
    } catch (const KubeError&) {
      // Many clusters have an aggregated API that is down. It matters only if it is the group that was named.
      if (!wanted_group.empty()) unanswered = std::current_exception();
    }
  }
  if (unanswered) std::rethrow_exception(unanswered);
  return std::nullopt;
}

std::string Discovery::EntryOf(const ApiResource& resource) {
  const std::vector<Served>& all = ResourcesOf(resource.api_version);
  const auto found = std::ranges::find(all, resource, &Served::resource);
  return found == all.end() ? "" : found->entry;
}

const std::vector<std::string>& Discovery::ApiVersions() {
  if (!api_versions_.empty()) return api_versions_;
  std::vector<std::string> all{"v1"};
  for (const Json& group : GetOrNothing("/apis")["groups"].Items()) {
    std::vector<Json> versions = group["versions"].Items();
    versions.insert(versions.begin(), group["preferredVersion"]);
    for (const Json& version : versions) {
      if (version["groupVersion"] && std::ranges::count(all, version["groupVersion"].String()) == 0)
        all.push_back(version["groupVersion"].Scalar());
    }
  }
  return api_versions_ = std::move(all);
}

const std::vector<Discovery::Served>& Discovery::ResourcesOf(const std::string& api_version) {
  if (const auto known = resources_.find(api_version); known != resources_.end()) return known->second;
  std::vector<Served> all;
  for (const Json& entry :
       GetOrNothing((api_version == "v1" ? "/api/" : "/apis/") + api_version)["resources"].Items()) {
    const std::string plural = entry["name"].Scalar();
    const auto reads = [](const Json& verb) { return verb.String() == "list" || verb.String() == "watch"; };
    if (plural.find('/') != std::string::npos || std::ranges::count_if(entry["verbs"].Items(), reads) < 2) continue;
    Served served{{api_version, entry["kind"].Scalar(), plural, entry["namespaced"].Bool()},
                  {plural, entry["singularName"].Scalar(), Lowered(entry["kind"].String())},
                  entry.Serialized()};
    for (const Json& short_name : entry["shortNames"].Items()) served.names.push_back(short_name.Scalar());
    all.push_back(std::move(served));
  }
  return resources_[api_version] = std::move(all);
}

Json Discovery::GetOrNothing(const std::string& path) {
  try {
    return parser_.Parse(client_.Get(path));
  } catch (const KubeError& error) {
    if (error.http_status() != 404) throw;
    return {};
  }
}

}  // namespace reckon
