// Sorts more records than fit in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/read/scratch_file.h"

namespace reckon {

// Records come back by key, and those with one key in the order in which they were added. Its calls throw as
// ScratchFile's do.
class SortedSpool {
 public:
  static constexpr std::size_t kMemoryBytesDefault = std::size_t{32} << 20;

  explicit SortedSpool(std::size_t memory_bytes_max = kMemoryBytesDefault) : memory_bytes_max_(memory_bytes_max) {}

  void Add(std::uint64_t key, std::string record);

  // One pass over the records. REQUIRES: the spool outlives it, and nothing more is added.
  class Cursor {
   public:
    explicit Cursor(SortedSpool& spool);

    // Of the next record. Nothing at the end.
    std::optional<std::uint64_t> key() const;
    // REQUIRES: key().
    std::string Take();

   private:
    // A place in one run.
    struct Head {
      std::uint64_t key = 0;
      std::size_t run = 0;
      std::size_t next_block = 0;
      std::string block;
      std::size_t at = 0;  // Of the record in `block`.
    };

    static bool Later(const Head& a, const Head& b);
    void Advance(Head head);

    const SortedSpool* spool_;
    std::vector<Head> heap_;
  };

 private:
  // Compressed. It is in the file, or else in `frame`.
  struct Block {
    ScratchFile::Place place;
    std::string frame;
  };

  void EndRun(bool to_file);

  std::size_t memory_bytes_max_;
  std::vector<std::pair<std::uint64_t, std::string>> unsorted_;
  std::size_t unsorted_bytes_ = 0;
  ScratchFile file_;
  std::vector<std::vector<Block>> runs_;
};

}  // namespace reckon
