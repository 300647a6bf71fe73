// Kubernetes resource quantities, such as 500m, 1.5Gi and 1e9.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace reckon {

using Int128 = __int128_t;

// A quantity is held exactly, in billionths. This bound (10^24 whole units) leaves room to add 100,000 of them.
inline constexpr Int128 kNanosMax = Int128{1'000'000'000'000'000'000} * 1'000'000'000'000'000;

// Rounds away from zero and caps binary suffixes at 2^63-1, as the API server does. Saturates at kNanosMax.
std::optional<Int128> ParseQuantity(std::string_view text);

// Rounds up to the unit of the views: millicores for cpu, whole units for the rest. REQUIRES: nanos >= 0.
Int128 ToUnits(std::string_view resource, Int128 nanos);

bool CountsBytes(std::string_view resource);

// An amount in the unit of the views, as kubectl would show it: 4, 500m, 200Gi.
std::string FormatQuantity(std::string_view resource, std::int64_t units);

// The same, unless that is too long to take in: 62983680Ki reads better as 60.1Gi.
std::string ReadableQuantity(std::string_view resource, std::int64_t units);

// Clamps to ±(2^63-1), for printing.
std::int64_t Saturated(Int128 value);

}  // namespace reckon
