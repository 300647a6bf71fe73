// The columns that kubectl shows for each kind.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"
#include "query/kube_resources.h"

namespace reckon {

struct KubeColumn {
  std::string name;
  std::function<std::string(const Json& object)> cell;
  bool only_wide = false;
};

// Those of its CRD, or else reckon's own. Ages count from `now`. A kind that is not known has a name and an age.
std::vector<KubeColumn> KubeColumnsOf(const KubeResource& resource, Time now);

}  // namespace reckon
