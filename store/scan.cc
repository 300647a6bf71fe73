// The part of Log that reads its records.
#include <future>

#include "base/assert.h"
#include "base/error.h"
#include "store/coding.h"
#include "store/log.h"
#include "store/record_codec.h"

namespace reckon {
namespace {

// Fewer are not worth a thread, and are likely to be in the cache.
constexpr std::uint64_t kRecordsAheadMin = 2048;
constexpr std::size_t kAheadBytes = std::size_t{512} << 10;
constexpr std::size_t kRecordAlignment = 8;

// The stored record `seq`, or nothing if it is missing. The cursor is at the one before, unless this is the `first`.
std::string_view MoveTo(Database::Cursor& cursor, Seq seq, Seq first) {
  const bool landed = seq == first ? cursor.SeekAtOrAfter(Fixed(seq)) : cursor.Next();
  return landed && GetSeq(cursor.key()) == seq ? cursor.value() : "";
}

struct RecordsAhead {
  std::vector<char> bytes;
  std::vector<Record> records;  // They point into `bytes`.
  std::exception_ptr failure;   // It concerns only a reader who wants more than those.
};

}  // namespace

Record Log::Decoded(Seq seq, std::string_view aligned) {
  if (const auto record = DecodeRecord(seq, aligned)) return *record;
  throw Error(ErrorCode::kDamaged, "record {} is missing or damaged; restore the store from a backup", seq);
}

void Log::Scan(Seq from, Seq to, const std::function<bool(const Record&)>& visit) const {
  RECKON_ASSERT(to <= last_seq());
  Database::Cursor cursor(database_, Column::kRecords);
  // Asked after the cursor was made, which then holds on to all that follows.
  RequireRetained(from);
  std::string aligned;
  for (Seq seq = from + 1; seq <= to; ++seq) {
    aligned = MoveTo(cursor, seq, from + 1);
    if (!visit(Decoded(seq, aligned))) return;
  }
}

void Log::ScanAhead(Seq from, Seq to, void (*check)(const Record&),
                    const std::function<bool(const Record&)>& visit) const {
  if (to < from + kRecordsAheadMin) {
    return Scan(from, to, [&](const Record& record) {
      check(record);
      return visit(record);
    });
  }
  RECKON_ASSERT(to <= last_seq());
  Database::Cursor cursor(database_, Column::kRecords, Database::Reading::kMany);
  RequireRetained(from);
  Seq next = from + 1;
  std::optional<std::string_view> unread;  // The record `next`, if the last round had no room for it.
  const auto read_round = [&](RecordsAhead& round) {
    round.bytes.clear();
    round.records.clear();
    try {
      for (; next <= to; ++next, unread.reset()) {
        if (!unread) unread = MoveTo(cursor, next, from + 1);
        const std::size_t at = (round.bytes.size() + kRecordAlignment - 1) / kRecordAlignment * kRecordAlignment;
        if (at == 0) round.bytes.reserve(std::max(kAheadBytes, unread->size()));
        if (at + unread->size() > round.bytes.capacity()) return;
        round.bytes.resize(at);
        round.bytes.insert(round.bytes.end(), unread->begin(), unread->end());
        const Record record = Decoded(next, {round.bytes.data() + at, unread->size()});
        check(record);
        round.records.push_back(record);
      }
    } catch (...) {
      round.failure = std::current_exception();
    }
  };
  RecordsAhead round;
  RecordsAhead ahead;
  for (read_round(round);; std::swap(round, ahead)) {
    const bool more = next <= to && !round.failure;
    const auto reading = more ? std::async(std::launch::async, read_round, std::ref(ahead)) : std::future<void>();
    if (!std::ranges::all_of(round.records, std::cref(visit))) return;
    if (round.failure) std::rethrow_exception(round.failure);
    if (!more) return;
    reading.wait();
  }
}

void Log::Visit(Seq seq, const std::function<void(const Record&)>& visit) const {
  std::optional<std::string> bytes = database_.Get(Column::kRecords, Fixed(seq));
  if (!bytes && seq <= base()) {
    bytes = database_.Get(Column::kKept, KeptKey(Kept::kRecord, seq));
    if (!bytes) return;
  }
  visit(Decoded(seq, bytes.value_or("")));
}

}  // namespace reckon
