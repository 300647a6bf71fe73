#include "store/delta.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "store/coding.h"

namespace reckon {
namespace {

constexpr std::size_t kBlock = 16;
constexpr std::size_t kStride = 256;

std::uint64_t Word(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof(word));
  return word;
}

std::size_t CommonPrefix(std::string_view a, std::string_view b) {
  const std::size_t limit = std::min(a.size(), b.size());
  std::size_t length = 0;
  while (length + 8 <= std::min(limit, kStride) && Word(a.data() + length) == Word(b.data() + length)) length += 8;
  // Most runs are short, but most bytes are in long ones.
  while (length >= kStride && length + kStride <= limit &&
         std::memcmp(a.data() + length, b.data() + length, kStride) == 0)
    length += kStride;
  while (length + 8 <= limit && Word(a.data() + length) == Word(b.data() + length)) length += 8;
  while (length < limit && a[length] == b[length]) ++length;
  return length;
}

// Where in the base an aligned block with the same hash starts.
class BlockTable {
 public:
  explicit BlockTable(std::string_view base) : offsets_(std::bit_ceil(base.size() / kBlock * 2 + 2)) {
    for (std::size_t block = base.size() / kBlock; block-- > 0;) {
      offsets_[Slot(base.data() + block * kBlock)] = static_cast<std::uint32_t>(block * kBlock);
    }
  }

  std::size_t Candidate(const char* block) const { return offsets_[Slot(block)]; }

 private:
  std::size_t Slot(const char* block) const {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    return ((Word(block) * kOdd ^ Word(block + 8)) * kOdd >> 40) & (offsets_.size() - 1);
  }

  std::vector<std::uint32_t> offsets_;
};

void PutInsert(std::string_view bytes, std::string& out) {
  if (bytes.empty()) return;
  PutVarint(bytes.size() << 1, out);
  out += bytes;
}

}  // namespace

void AppendDelta(std::string_view base, std::string_view target, std::string& out) {
  const BlockTable table(base);
  const auto matches = [&](std::size_t from, std::size_t at) {
    return from + kBlock <= base.size() && std::memcmp(&base[from], &target[at], kBlock) == 0;
  };
  std::size_t written = 0;
  std::size_t base_read = 0;
  for (std::size_t at = 0; at + kBlock <= target.size();) {
    // Most changes replace a value with one as long, so the base is first tried in step with the target.
    std::size_t from = base_read + (at - written);
    if (!matches(from, at)) from = table.Candidate(&target[at]);
    if (!matches(from, at)) {
      ++at;
      continue;
    }
    for (; at > written && from > 0 && target[at - 1] == base[from - 1]; --at) --from;
    const std::size_t length = CommonPrefix(base.substr(from), target.substr(at));
    PutInsert(target.substr(written, at - written), out);
    PutVarint(length << 1 | 1, out);
    PutVarint(from, out);
    written = at += length;
    base_read = from + length;
  }
  PutInsert(target.substr(written), out);
}

std::optional<std::string> ApplyDelta(std::string_view base, std::string_view delta, std::size_t size_max) {
  std::string target;
  target.reserve(base.size() + delta.size());
  while (!delta.empty()) {
    const auto step = TakeVarint(delta);
    if (!step || *step >> 1 > size_max - target.size()) return std::nullopt;
    const std::size_t length = *step >> 1;
    if ((*step & 1) == 0) {
      if (length > delta.size()) return std::nullopt;
      target += delta.substr(0, length);
      delta.remove_prefix(length);
    } else {
      const auto from = TakeVarint(delta);
      if (!from || *from > base.size() || length > base.size() - *from) return std::nullopt;
      target += base.substr(*from, length);
    }
  }
  return target;
}

}  // namespace reckon
