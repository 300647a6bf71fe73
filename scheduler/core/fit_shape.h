// What a Fit remembers of the tasks that it has seen. Only its own source files include this.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/core/fit.h"

namespace reckon {

// A place in a list of nodes, before which none will do. It holds while the stamp stays.
struct SearchCursor {
  std::size_t at = 0;
  std::uint64_t stamp = 0;

  void RewindUnless(std::uint64_t current) {
    if (std::exchange(stamp, current) != current) at = 0;
  }
};

struct Fit::Rules {
  const NodeConstraints& constraints;
  std::vector<const VolumeInfo*> volumes;
  std::vector<const std::string*> objections;  // By node. Null until it is asked for.
};

struct Fit::Shape {
  Rules& rules;
  std::vector<Need> needs;  // Extended resources first, since they are the ones to blame.
  const TaskInfo& sample;
  Neighbourhood::Checks checks;
  // The first node with room that it may use: of all nodes, and of the set that it was last limited to.
  SearchCursor first_open;
  SearchCursor first_open_within;
  const NodeSet* within = nullptr;
  SearchCursor first_allowed;  // By its checks too, in whichever of the two was searched last.
  // The nodes of `ranked_within`, best first. It holds while the stamp stays.
  NodeRanking ranking;
  const NodeSet* ranked_within = nullptr;
  bool ranked_by_neighbours = false;
  std::optional<std::uint64_t> ranked_at;
  // Holds while keeps_ is `counted_at` and nothing has changed since.
  NodeCounts counts;
  std::optional<std::uint64_t> counted_at;
};

}  // namespace reckon
