// Integers as bytes.
#pragma once

#include <endian.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/varint.h"
#include "model/version.h"

namespace reckon {

// Big-endian, so that keys sort as their numbers do.
inline void PutFixed(std::uint64_t value, std::string& out) {
  const std::uint64_t big = htobe64(value);
  out.append(reinterpret_cast<const char*>(&big), sizeof(big));
}

inline std::string Fixed(std::uint64_t value) {
  std::string out;
  PutFixed(value, out);
  return out;
}

inline std::uint64_t GetFixed(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes.substr(0, 8)) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

inline Seq GetSeq(std::string_view bytes) { return Seq(GetFixed(bytes)); }

// What a trim has kept of the records before the log's start.
enum class Kept : char { kBody = 'b', kRecord = 'r' };
inline std::string KeptKey(Kept part, std::uint64_t seq) { return static_cast<char>(part) + Fixed(seq); }

}  // namespace reckon
