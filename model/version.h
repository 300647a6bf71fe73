// Where an event stands: in its kind's history (Version), and in the log (Seq).
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace reckon {

// A record's place in its log: 1, 2, 3, ... Zero is the state before the first record.
using Seq = std::uint64_t;
// Counts the restores of a cluster's storage, per kind.
using Epoch = std::uint32_t;

struct ResourceVersion {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  // Decimal digits of a number below 2^128, or nothing.
  static std::optional<ResourceVersion> Parse(std::string_view text);
  std::string ToString() const;
  auto operator<=>(const ResourceVersion&) const = default;
};

// Comparable only within one kind.
struct Version {
  Epoch epoch = 0;
  ResourceVersion resource_version;

  auto operator<=>(const Version&) const = default;
};

}  // namespace reckon
