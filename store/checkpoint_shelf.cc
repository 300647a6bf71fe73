#include "store/checkpoint_shelf.h"

#include <future>
#include <span>

#include "base/error.h"
#include "store/coding.h"
#include "store/frames.h"

namespace reckon {
namespace {

constexpr std::size_t kCommitBytes = std::size_t{256} << 10;
constexpr std::size_t kPartsToShareMin = 3;

std::string PartKey(Seq seq, std::uint64_t part) { return Fixed(seq) + Fixed(part); }

// A section that the checkpoint lacks is empty, and at its end.
std::uint64_t SectionStart(std::string_view contents, std::size_t section) {
  const std::size_t at = section * sizeof(std::uint64_t);
  return section == 0 ? 0 : GetFixed(at < contents.size() ? contents.substr(at) : contents);
}

}  // namespace

void CheckpointShelf::Put(Seq seq, const std::vector<std::function<void(const PartSink&)>>& sections) {
  Database::Batch batch(database_);
  std::uint64_t parts = 0;
  std::string starts;
  for (const auto& write : sections) {
    if (&write != &sections.front()) PutFixed(parts, starts);
    write([&](std::string_view part) {
      // Small commits, because appends queue behind each.
      if (batch.bytes() > kCommitBytes) batch.Commit();
      batch.Put(column_, PartKey(seq, parts++), Compressed(part, 1));
    });
  }
  batch.Put(column_, Fixed(seq), Fixed(parts) + starts);
  batch.Commit();
}

void CheckpointShelf::Read(Seq seq, std::size_t section,
                           const std::function<void(std::size_t, std::string_view)>& visit) const {
  const auto damaged = [seq] {
    return Error(ErrorCode::kDamaged, "the checkpoint at seq {} is damaged; run `reckon rebuild`", seq);
  };
  Database::Cursor cursor(database_, column_, Database::Reading::kMany);
  if (!cursor.SeekAtOrAfter(Fixed(seq)) || cursor.key() != Fixed(seq)) throw damaged();
  const std::uint64_t first = SectionStart(cursor.value(), section);
  const std::uint64_t end = SectionStart(cursor.value(), section + 1);
  std::vector<std::string> frames;
  for (std::uint64_t number = first; number < end; ++number) {
    const bool landed = number == first ? cursor.SeekAtOrAfter(PartKey(seq, number)) : cursor.Next();
    if (!landed || cursor.key() != PartKey(seq, number)) throw damaged();
    frames.emplace_back(cursor.value());
  }
  const auto read = [&](std::size_t reader, std::span<const std::string> some) {
    std::string part;
    for (const std::string& frame : some) {
      if (!Decompress(frame, part)) throw damaged();
      visit(reader, part);
    }
  };
  const std::size_t half = frames.size() < kPartsToShareMin ? frames.size() : (frames.size() + 1) / 2;
  std::future<void> second = std::async(half < frames.size() ? std::launch::async : std::launch::deferred, read, 1,
                                        std::span(frames).subspan(half));
  read(0, std::span(frames).first(half));
  second.get();
}

void CheckpointShelf::Erase(Seq seq) {
  Database::Batch batch(database_);
  batch.EraseRange(column_, Fixed(seq), Fixed(seq + 1));
  batch.Commit();
}

Seq CheckpointShelf::LatestUpTo(Seq seq) const {
  Database::Cursor cursor(database_, column_);
  while (seq > 0 && cursor.SeekAtOrBefore(Fixed(seq))) {
    const Seq found = GetSeq(cursor.key());
    if (cursor.key() == Fixed(found)) return found;
    seq = found == seq ? seq - 1 : found;
  }
  return {};
}

}  // namespace reckon
