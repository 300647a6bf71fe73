#include "ingest/item_queue.h"

#include <fcntl.h>

#include <array>
#include <filesystem>

#include "ingest/limits.h"
#include "model/error.h"
#include "model/file.h"

namespace reckon {
namespace {

constexpr std::size_t kMemoryBytesMax = std::size_t{4} << 20;

// The line, and the length of the text that follows.
using Header = std::array<std::size_t, 2>;

void CheckFile(bool ok) {
  if (ok) return;
  throw Error(errno == ENOSPC ? ErrorCode::kDiskFull : ErrorCode::kUnavailable,
              "cannot keep a long list in a temporary file ({}); set TMPDIR to a folder with room for it",
              SystemReason());
}

}  // namespace

void ItemQueue::Push(std::string_view text, std::size_t line) {
  if (++pushed_ > kListItemsMax) {
    throw Error(ErrorCode::kTooLarge, "a list has more than {} items; send it one namespace at a time", kListItemsMax);
  }
  pushed_bytes_ += text.size() + sizeof(Item);
  if (pushed_bytes_ <= kMemoryBytesMax) return in_memory_.push_back({std::string(text), line});
  if (!file_) {
    const int descriptor = ::open(std::filesystem::temp_directory_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    file_.reset(descriptor < 0 ? nullptr : ::fdopen(descriptor, "w+"));
    CheckFile(file_ != nullptr);
  }
  const Header header{line, text.size()};
  CheckFile(std::fwrite(&header, sizeof(header), 1, file_.get()) == 1 &&
            std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
  ++in_file_;
}

std::optional<ItemQueue::Item> ItemQueue::Pop() {
  if (!in_memory_.empty()) {
    Item item = std::move(in_memory_.front());
    in_memory_.pop_front();
    return item;
  }
  if (in_file_ == 0) return std::nullopt;
  if (!std::exchange(rewound_, true)) CheckFile(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  Header header{};
  CheckFile(std::fread(&header, sizeof(header), 1, file_.get()) == 1);
  Item item{std::string(header[1], '\0'), header[0]};
  CheckFile(std::fread(item.text.data(), 1, item.text.size(), file_.get()) == item.text.size());
  --in_file_;
  return item;
}

}  // namespace reckon
