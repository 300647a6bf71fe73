// Volcano's predicate, which sets the views beside the state of Volcano's session.
#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "service/cluster.h"

namespace reckon {

struct VolcanoVerdict {
  std::string message;     // Empty if the task may go to the node.
  bool resolvable = true;  // By the evictions that Volcano would choose.
};

// `task` and `node` are a TaskInfo and a NodeInfo, as Volcano writes them. It may wait a moment for the views. Throws
// kUnavailable while they are not synced.
VolcanoVerdict JudgeForVolcano(Cluster& cluster, const Json& task, const Json& pod, const Json& node,
                               std::string_view node_name);

}  // namespace reckon
