// Which files of a column to compress again, harder.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace reckon {

struct TableFile {
  std::string name;
  std::uint64_t bytes = 0;
  std::string first_key;
  std::string last_key;
  std::uint64_t last_write = 0;  // RocksDB's number of it. A file that is packed has none.
};

// The oldest that is worth the work and was written after `last_write`, or null.
const TableFile* NextToPack(std::span<const TableFile> files, std::uint64_t last_write);

// Those that packing `file` may take in: itself, those that share its keys, and so on. None if they are so large that
// RocksDB's own compactions do better.
std::vector<const TableFile*> PackedWith(const TableFile& file, std::span<const TableFile> files);

}  // namespace reckon
