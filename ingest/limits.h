// The limits on input. Each is above what Kubernetes allows.
#pragma once

#include <chrono>
#include <cstddef>

namespace reckon {

// One object or event. A list may be any size: the limit holds for each item. The API server takes up to 3 MiB.
inline constexpr std::size_t kValueBytesMax = std::size_t{16} << 20;
inline constexpr std::size_t kListItemsMax = 5'000'000;
// A kind, namespace, name or UID.
inline constexpr std::size_t kNameBytesMax = 2048;
// How far an event's time may be ahead of the clock.
inline constexpr std::chrono::minutes kClockSkewMax{5};

}  // namespace reckon
