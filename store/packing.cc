#include "store/packing.h"

#include <algorithm>
#include <string_view>

namespace reckon {

const TableFile* NextToPack(std::span<const TableFile> files, std::uint64_t last_write) {
  constexpr std::uint64_t kFileBytesMin = std::uint64_t{32} << 10;
  const TableFile* oldest = nullptr;
  for (const TableFile& file : files) {
    if (file.last_write > last_write && file.bytes >= kFileBytesMin &&
        (oldest == nullptr || file.last_write < oldest->last_write))
      oldest = &file;
  }
  return oldest;
}

std::vector<const TableFile*> PackedWith(const TableFile& file, std::span<const TableFile> files) {
  constexpr std::uint64_t kBytesMax = std::uint64_t{8} << 20;
  std::string_view first = file.first_key;
  std::string_view last = file.last_key;
  for (std::size_t known = 0;;) {
    std::vector<const TableFile*> taken;
    std::uint64_t bytes = 0;
    for (const TableFile& other : files) {
      if (other.first_key > last || other.last_key < first) continue;
      taken.push_back(&other);
      bytes += other.bytes;
      first = std::min<std::string_view>(first, other.first_key);
      last = std::max<std::string_view>(last, other.last_key);
    }
    if (bytes > kBytesMax) return {};
    if (taken.size() == known) return taken;
    known = taken.size();
  }
}

}  // namespace reckon
