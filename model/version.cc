#include "model/version.h"

#include <fmt/format.h>

namespace reckon {

std::optional<ResourceVersion> ResourceVersion::Parse(std::string_view text) {
  if (text.empty()) return std::nullopt;
  __uint128_t value = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9' || __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, digit - '0', &value)) {
      return std::nullopt;
    }
  }
  return ResourceVersion{static_cast<std::uint64_t>(value >> 64), static_cast<std::uint64_t>(value)};
}

std::string ResourceVersion::ToString() const { return fmt::to_string(static_cast<__uint128_t>(high) << 64 | low); }

}  // namespace reckon
