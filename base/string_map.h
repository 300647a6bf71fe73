// Hash containers that can be searched by std::string_view, which Debian's Abseil does not allow by default.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <string>
#include <string_view>

namespace reckon {

struct StringHash {
  using is_transparent = void;
  // For the standard's view it would fall back on std::hash, which is slower.
  std::size_t operator()(std::string_view text) const {
    return absl::Hash<absl::string_view>{}({text.data(), text.size()});
  }
};

template <typename Value>
using StringMap = absl::flat_hash_map<std::string, Value, StringHash, std::equal_to<>>;

// The keys point into memory that the values own.
template <typename Value>
using ViewMap = absl::flat_hash_map<std::string_view, Value, StringHash, std::equal_to<>>;

using StringSet = absl::flat_hash_set<std::string, StringHash, std::equal_to<>>;
using ViewSet = absl::flat_hash_set<std::string_view, StringHash, std::equal_to<>>;

}  // namespace reckon
