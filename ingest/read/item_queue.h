// A list's items, set aside until the list ends: its kind, time and epoch may all come after them.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/read/scratch_file.h"

namespace reckon {

// First in, first out; push everything before the first pop. What exceeds a few megabytes goes to an unnamed file.
class ItemQueue {
 public:
  struct Item {
    std::string text;
    std::size_t line = 0;
  };

  // Throws kTooLarge past kListItemsMax.
  void Push(std::string_view text, std::size_t line);
  std::optional<Item> Pop();
  // What the items in memory take.
  std::size_t held_bytes() const { return held_bytes_; }
  std::size_t longest() const { return longest_; }

 private:
  std::deque<Item> in_memory_;
  std::size_t pushed_ = 0;
  std::size_t pushed_bytes_ = 0;
  std::size_t held_bytes_ = 0;
  std::size_t longest_ = 0;
  // Each item there follows its line and length.
  ScratchFile file_;
  std::size_t in_file_ = 0;
  std::uint64_t read_to_ = 0;
};

}  // namespace reckon
