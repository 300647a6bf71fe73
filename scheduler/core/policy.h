// What the user of the planner may choose.
#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace reckon {

enum class Packing : std::uint8_t {
  kFirst,  // The first node that has room.
  kTight,  // The node that has the least left afterwards.
};

inline constexpr std::chrono::hours kDefaultPatience{12};

struct Policy {
  std::string scheduler_name;  // Only its pods are placed.
  std::string holder;          // Its reservations are finished. Empty for none.
  // A plan ends with the gang that reaches this many, so that bindings do not wait for a long one.
  std::size_t placements_max = std::numeric_limits<std::size_t>::max();
  Packing packing = Packing::kFirst;
  // How long a gang waits before room is held for it. Without one, no room is held, not even for a higher priority.
  std::optional<Duration> patience = kDefaultPatience;
};

inline std::string_view PackingName(Packing packing) { return packing == Packing::kFirst ? "first" : "tight"; }

}  // namespace reckon
