// A policy's choices, as users write them.
#pragma once

#include <optional>
#include <string_view>

#include "scheduler/core/policy.h"

namespace reckon {

// Both throw kBadInput.
Packing ParsePacking(std::string_view text);
// A duration, or "never".
std::optional<Duration> ParsePatience(std::string_view text);

}  // namespace reckon
