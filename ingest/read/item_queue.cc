#include "ingest/read/item_queue.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "ingest/limits.h"

namespace reckon {
namespace {

constexpr std::size_t kMemoryBytesMax = std::size_t{4} << 20;

// The line, and the length of the text that follows.
using Header = std::array<std::size_t, 2>;

}  // namespace

void ItemQueue::Push(std::string_view text, std::size_t line) {
  if (++pushed_ > kListItemsMax) {
    throw Error(ErrorCode::kTooLarge, "a list has more than {} items; send it one namespace at a time", kListItemsMax);
  }
  pushed_bytes_ += text.size() + sizeof(Item);
  longest_ = std::max(longest_, text.size());
  if (pushed_bytes_ <= kMemoryBytesMax) {
    held_bytes_ = pushed_bytes_;
    return in_memory_.push_back({std::string(text), line});
  }
  const Header header{line, text.size()};
  file_.Append({reinterpret_cast<const char*>(header.data()), sizeof(header)});
  file_.Append(std::string(text));
  ++in_file_;
}

std::optional<ItemQueue::Item> ItemQueue::Pop() {
  if (!in_memory_.empty()) {
    Item item = std::move(in_memory_.front());
    in_memory_.pop_front();
    return item;
  }
  if (in_file_ == 0) return std::nullopt;
  Header header{};
  std::memcpy(header.data(), file_.Read({read_to_, sizeof(header)}).data(), sizeof(header));
  const ScratchFile::Place place{read_to_ + sizeof(header), header[1]};
  Item item{file_.Read(place), header[0]};
  read_to_ = place.end();
  --in_file_;
  return item;
}

}  // namespace reckon
