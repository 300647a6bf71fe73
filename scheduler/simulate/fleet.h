// Changes how many nodes a simulation has, and sums what they offer.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "model/selector.h"
#include "scheduler/simulate/scenario.h"

namespace reckon {

inline constexpr std::size_t kSimulatedNodesMax = 20'000;

// "[SELECTOR:]COUNT"
struct NodeTarget {
  // Throws kBadInput.
  static NodeTarget Parse(std::string_view text);

  std::string text;
  Selector selector;
  std::size_t count = 0;
};

// It takes the matching nodes that there were when there were most, and drops or copies the last by name. Those that
// remain are there from `start` on, each at its best. Daemons go or are copied with their nodes.
// Throws kBadInput if no node matches, or the fleet grows too large.
void ResizeFleet(const NodeTarget& target, const Scenario& scenario, Fleet& fleet);

struct FleetCapacity {
  std::size_t nodes = 0;  // The most at once.
  double gpu_hours = 0;
  double core_hours = 0;
};

FleetCapacity CapacityOf(const Fleet& fleet, const Stretch& stretch);

inline double Hours(Duration duration) { return Seconds(duration) / 3600; }

}  // namespace reckon
