// Which pods a scheduler believes to be on which nodes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/time.h"
#include "model/pod_name.h"

namespace reckon {

struct SchedulerCache {
  struct Task {
    PodName pod;
    bool assumed = false;  // The scheduler has chosen the node, and has not seen the binding yet.
  };
  struct Node {
    std::string name;
    std::vector<Task> tasks;
  };

  Time received_at;
  std::vector<Node> nodes;
};

// Volcano's TaskStatus, as far as it matters here.
enum VolcanoStatus : std::uint8_t {
  kVolcanoAllocated = 2,
  kVolcanoPipelined = 4,
  kVolcanoBinding = 8,
  kVolcanoReleasing = 64,
};
inline constexpr int kVolcanoAssumed = kVolcanoAllocated | kVolcanoPipelined | kVolcanoBinding;

// Reads the body of Volcano's onSessionOpen. That has each pod five times over, so it is skimmed as it arrives, and
// only the nodes' tasks take memory. Throws kBadInput and kTooLarge.
std::vector<SchedulerCache::Node> ReadVolcanoCache(const ByteSource& body);

}  // namespace reckon
