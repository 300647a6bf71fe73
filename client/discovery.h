// Which resources an API server serves.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/kube_client.h"

namespace reckon {

struct ApiResource {
  std::string api_version;
  std::string kind_name;
  std::string plural;
  bool namespaced = true;

  // Kind.group, or Kind in the core group.
  std::string kind() const;
  bool operator==(const ApiResource&) const = default;
};

// One look at the server. It asks only about the groups that it needs, and about each once. One thread only.
class Discovery {
 public:
  explicit Discovery(KubeClient& client) : client_(client) {}

  // `name` is a kind, plural, singular or short name in any case, with an optional ".group" or ".version.group".
  // Only resources that can be listed and watched count. Throws if the server cannot say.
  std::optional<ApiResource> Find(const std::string& name);
  // The server's own entry for `resource`, as JSON. Empty if it has none. Throws if the server cannot say.
  std::string EntryOf(const ApiResource& resource);

 private:
  struct Served {
    ApiResource resource;
    std::vector<std::string> names;
    std::string entry;
  };

  // As "group/version", each group's preferred one first, and the core group's before all.
  const std::vector<std::string>& ApiVersions();
  const std::vector<Served>& ResourcesOf(const std::string& api_version);
  Json GetOrNothing(const std::string& path);

  KubeClient& client_;
  JsonParser parser_;
  std::vector<std::string> api_versions_;
  std::map<std::string, std::vector<Served>> resources_;
};

}  // namespace reckon
