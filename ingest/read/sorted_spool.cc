#include "ingest/read/sorted_spool.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/packed.h"
#include "store/frames.h"

namespace reckon {
namespace {

// A cursor holds one block of each run.
constexpr std::size_t kSpoolBlockBytes = 65'536;

}  // namespace

void SortedSpool::Add(std::uint64_t key, std::string record) {
  unsorted_bytes_ += record.capacity() + sizeof(unsorted_.front());
  unsorted_.emplace_back(key, std::move(record));
  if (unsorted_bytes_ > memory_bytes_max_) EndRun(true);
}

void SortedSpool::EndRun(bool to_file) {
  if (unsorted_.empty()) return;
  std::ranges::stable_sort(unsorted_, {}, &std::pair<std::uint64_t, std::string>::first);
  std::vector<Block>& run = runs_.emplace_back();
  std::string block;
  for (const auto& entry : unsorted_) {
    PutVarint(entry.first, block);
    Pack(entry.second, block);
    if (block.size() < kSpoolBlockBytes && &entry != &unsorted_.back()) continue;
    std::string frame = Compressed(block, 1);
    frame.shrink_to_fit();
    run.push_back(to_file ? Block{file_.Append(std::move(frame))} : Block{.frame = std::move(frame)});
    block.clear();
  }
  unsorted_.clear();
  unsorted_bytes_ = 0;
}

SortedSpool::Cursor::Cursor(SortedSpool& spool) : spool_(&spool) {
  spool.EndRun(false);
  for (std::size_t run = 0; run < spool.runs_.size(); ++run) Advance({.run = run});
}

bool SortedSpool::Cursor::Later(const Head& a, const Head& b) {
  return std::tie(a.key, a.run) > std::tie(b.key, b.run);
}

void SortedSpool::Cursor::Advance(Head head) {
  if (head.at == head.block.size()) {
    const std::vector<Block>& run = spool_->runs_[head.run];
    if (head.next_block == run.size()) return;
    const Block& next = run[head.next_block++];
    if (!Decompress(next.frame.empty() ? spool_->file_.Read(next.place) : next.frame, head.block))
      throw Error(ErrorCode::kDamaged, "a temporary file was damaged; check the disk that TMPDIR is on");
    head.at = 0;
  }
  std::string_view rest = std::string_view(head.block).substr(head.at);
  head.key = TakeVarint(rest).value_or(0);
  head.at = head.block.size() - rest.size();
  heap_.push_back(std::move(head));
  std::ranges::push_heap(heap_, Later);
}

std::optional<std::uint64_t> SortedSpool::Cursor::key() const {
  return heap_.empty() ? std::nullopt : std::optional(heap_.front().key);
}

std::string SortedSpool::Cursor::Take() {
  std::ranges::pop_heap(heap_, Later);
  Head head = std::move(heap_.back());
  heap_.pop_back();
  std::string_view rest = std::string_view(head.block).substr(head.at);
  std::string record(TakePacked(rest));
  head.at = head.block.size() - rest.size();
  Advance(std::move(head));
  return record;
}

}  // namespace reckon
