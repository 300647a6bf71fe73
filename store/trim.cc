// The part of Log that drops its start.
#include <algorithm>
#include <set>

#include "base/assert.h"
#include "base/error.h"
#include "store/coding.h"
#include "store/log.h"

namespace reckon {
namespace {

constexpr std::string_view kSweptKey = "swept-to";
constexpr std::size_t kBatchBytes = std::size_t{4} << 20;

// The bodies up to `base` that `needed` and all later ones are coded against, and those of `needed` themselves.
std::set<Seq> BodiesToKeep(const Database& database, Seq base, const std::set<Seq>& needed) {
  std::set<Seq> kept = needed;
  Database::Cursor cursor(database, Column::kBodies, Database::Reading::kMany);
  for (bool more = cursor.SeekAtOrAfter(Fixed(base + 1)); more; more = cursor.Next()) {
    if (const Seq earlier = BaseOfBody(GetSeq(cursor.key()), cursor.value()); earlier != 0 && earlier <= base)
      kept.insert(earlier);
  }
  // Downward, so that the bases which this adds are reached too.
  for (auto seq = kept.end(); seq != kept.begin();) {
    --seq;
    if (const Seq earlier = BaseOfBody(*seq, StoredBody(database, *seq).value_or("")); earlier != 0)
      kept.insert(earlier);
  }
  return kept;
}

}  // namespace

void Log::Trim(Seq base, const std::set<Seq>& needed) {
  const Seq old_base = base_;
  RECKON_ASSERT(old_base < base && base <= horizon());
  RECKON_ASSERT(bases().LatestUpTo(base) == base);
  RECKON_ASSERT(!needed.empty() && *needed.rbegin() == base);
  const std::set<Seq> bodies = BodiesToKeep(database_, base, needed);
  Database::Batch batch(database_);
  for (const auto& [column, part, seqs] :
       {std::tuple(Column::kRecords, Kept::kRecord, &needed), std::tuple(Column::kBodies, Kept::kBody, &bodies)}) {
    for (auto seq = seqs->upper_bound(old_base); seq != seqs->end(); ++seq) {
      const auto value = database_.Get(column, Fixed(*seq));
      if (!value)
        throw Error(ErrorCode::kDamaged,
                    "record {} is missing, so the log is not trimmed; restore the store from a backup", *seq);
      batch.Put(Column::kKept, KeptKey(part, *seq), *value);
      if (batch.bytes() > kBatchBytes) batch.Commit();
    }
  }
  batch.Commit();

  // One write moves the start. Readers are turned away first, so that they take nothing missing for damage.
  for (const Column column : {Column::kRecords, Column::kBodies, Column::kCheckpoints})
    batch.EraseRange(column, Fixed(0), Fixed(base + 1));
  batch.EraseRange(Column::kBase, Fixed(0), Fixed(base));
  RunShelf::EraseUpTo(base, batch);
  batch.Put(Column::kMeta, kBaseKey, Fixed(base));
  base_ = base;
  batch.Commit();

  FinishTrim();
  // Records first, so that an interruption leaves none without its body.
  for (const Kept part : {Kept::kRecord, Kept::kBody}) {
    database_.Sweep(Column::kKept, [&](std::string_view key, std::string_view /*value*/) {
      return key.front() == static_cast<char>(part) &&
             !(part == Kept::kRecord ? needed : bodies).contains(GetSeq(key.substr(1)));
    });
  }
}

bool Log::TrimIsPending() const { return GetSeq(database_.Get(Column::kMeta, kSweptKey).value_or("")) < horizon(); }

void Log::FinishTrim() {
  const Seq base = base_;
  database_.Flush();
  for (const Column column : {Column::kRecords, Column::kBodies, Column::kBase})
    database_.Compact(column, Fixed(base + 1));
  ReclaimFolded();
  database_.Sweep(Column::kIndex,
                  [base](std::string_view key, std::string_view value) { return IsObsolete(key, value, base); });
  Database::Batch batch(database_);
  batch.Put(Column::kMeta, kSweptKey, Fixed(base));
  batch.Commit();
}

void Log::RequireRetained(Seq point) const {
  const Seq base = base_;
  if (point >= base) return;
  throw Error(ErrorCode::kGone,
              "the log has been trimmed, and its earliest point is seq {} ({}); ask for that or a later one, or "
              "restore a backup",
              base, FormatTime(TimeOf(base)));
}

void Log::ScanKept(const std::function<void(const Record&)>& visit) const {
  Database::Cursor cursor(database_, Column::kKept);
  const std::string end = KeptKey(Kept::kRecord, base() + 1);
  std::string aligned;
  for (bool more = cursor.SeekAtOrAfter(KeptKey(Kept::kRecord, 0)); more && cursor.key() < end; more = cursor.Next()) {
    visit(Decoded(GetSeq(cursor.key().substr(1)), aligned = cursor.value()));
  }
}

}  // namespace reckon
