// A byte delta: what to copy from a base, and what to insert between. It has no entropy coding, so that RocksDB's
// block compression can find what the deltas of different objects share.
//
//   delta = { varint(length << 1) bytes | varint(length << 1 | 1) varint(offset in base) }
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace reckon {

// Appends to `out` the delta that turns `base` into `target`.
void AppendDelta(std::string_view base, std::string_view target, std::string& out);

// Nothing if `delta` is malformed, reaches outside `base`, or would give more than `size_max` bytes.
std::optional<std::string> ApplyDelta(std::string_view base, std::string_view delta, std::size_t size_max);

}  // namespace reckon
