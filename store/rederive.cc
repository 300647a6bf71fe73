// The part of Log that makes its facts again.
#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include "base/assert.h"
#include "base/error.h"
#include "store/coding.h"
#include "store/log.h"
#include "store/record_codec.h"

namespace reckon {
namespace {

constexpr std::string_view kFactsStampKey = "facts-stamp";
constexpr std::string_view kFoldStampKey = "fold-stamp";
constexpr std::string_view kRederivedKey = "rederived-at";
constexpr std::size_t kRederiveBatchRecords = 16'384;
constexpr std::size_t kRederiveBatchBytes = std::size_t{4} << 20;
constexpr std::size_t kRoundBodyBytes = std::size_t{1} << 20;
constexpr int kSnapshotTriesMax = 2000;
constexpr std::uint64_t kRehearsalCheckStride = 1024;
// Well above the room at which appends stop.
constexpr std::uint64_t kRehearsalFreeBytesMin = std::uint64_t{192} << 20;

// Keys start with a letter or with the high byte of a seq. The empty one only marks an erasure.
constexpr std::string_view kFirstKey{"\0", 1};

// Commits its batch whenever that has grown enough.
class Reindexing {
 public:
  // With no `index`, it only commits.
  Reindexing(IndexWriter* index, Database::Batch& batch) : index_(index), batch_(batch) {}

  // Fills in the marks of `record`.
  void Add(Record& record, const Description& description, std::size_t body_bytes) {
    // A repeat is in the log only if it completes an object that was cut off.
    if (index_ != nullptr)
      index_->Add(record, description, {record.time, body_bytes, [](Seq) { return true; }}, batch_);
  }
  void EndRecord() {
    if (++uncommitted_ >= kRederiveBatchRecords || batch_.bytes() >= kRederiveBatchBytes) Commit();
  }
  void Commit() {
    uncommitted_ = 0;
    if (index_ != nullptr) index_->Finish(batch_);
    batch_.Commit();
  }

 private:
  IndexWriter* index_;
  Database::Batch& batch_;
  std::size_t uncommitted_ = 0;
};

bool HaveSameEntries(Database::Cursor& one, Database::Cursor& other) {
  for (bool more = one.SeekAtOrAfter(kFirstKey), more_other = other.SeekAtOrAfter(kFirstKey); more || more_other;
       more = one.Next(), more_other = other.Next()) {
    if (more != more_other || one.key() != other.key() || one.value() != other.value()) return false;
  }
  return true;
}

}  // namespace

// Goes in rounds: while another thread describes one round's messages, this one takes the last and reads the next.
class Log::Describing {
 public:
  struct Item {
    Seq seq;
    std::string record;  // As it is stored.
    Message message;
    Description description;
  };
  using Take = std::function<bool(const Item&)>;

  Describing(const Log& log, const Derivation& derivation, Take take)
      : log_(log), derivation_(derivation), take_(std::move(take)) {}

  // Goes through the stale records up to `last`, of which there are `count`. Gives false as soon as `take` does.
  bool Run(Seq last, std::uint64_t count) {
    BodyReader bodies = log_.Bodies(BodyReader::Reach::kWholeLog);
    flatbuffers::FlatBufferBuilder builder;
    Round round;
    std::size_t body_bytes = 0;
    const auto add = [&](const Record& record) {
      if (stopped_ || (derivation_.is_stale && !derivation_.is_stale(record))) return !stopped_;
      round.push_back({record.seq, std::string(EncodeRecord(record, builder)), MessageOf(record, bodies)});
      body_bytes += round.back().message.body.size();
      if (body_bytes < kRoundBodyBytes) return true;
      body_bytes = 0;
      Turn(std::exchange(round, {}));
      if (derivation_.progress) derivation_.progress(done_, std::max(count, done_));
      return true;
    };
    log_.ScanKept(add);
    log_.ScanAhead(
        log_.base(), last, [](const Record&) {}, add);
    Turn(std::move(round));
    Turn({});
    return !stopped_;
  }

  std::uint64_t done() const { return done_; }

 private:
  using Round = std::vector<Item>;

  void Turn(Round next) {
    const Round described = describing_.valid() ? describing_.get() : Round();
    describing_ = std::async(std::launch::async, [&describe = derivation_.describe, round = std::move(next)]() mutable {
      for (Item& item : round) item.description = describe(item.message);
      return std::move(round);
    });
    stopped_ = stopped_ || !std::ranges::all_of(described, std::cref(take_));
    done_ += described.size();
  }

  const Log& log_;
  const Derivation& derivation_;
  Take take_;
  bool stopped_ = false;
  std::uint64_t done_ = 0;
  std::future<Round> describing_;
};

std::uint64_t Log::Rederive(const Derivation& derivation) {
  const bool all = !derivation.is_stale;
  const std::uint64_t count = CountReadable(derivation.is_stale);
  Database::Batch batch(database_);
  const bool other_fold = fold_stamp() != derivation.fold_stamp;
  if (other_fold || (all && facts_stamp() != derivation.facts_stamp))
    batch.Put(Column::kMeta, kRederivedKey, Fixed(last_seq()));
  if ((all || other_fold) && last_seq() > 0) DropFoldedFrom(Seq(), batch);
  batch.Put(Column::kMeta, kFoldStampKey, derivation.fold_stamp);
  batch.Put(Column::kMeta, kFactsStampKey, derivation.interim_stamp);
  if (all && last_seq() > 0) {
    // Their files go too, since they may be damaged.
    batch.Commit();
    database_.Clear(Column::kCheckpoints);
    if (horizon() == 0) database_.Clear(Column::kIndex);
  }
  index_.Clear();
  // The indexes depend on no facts, only on identity, so they are made again only when all is.
  Reindexing reindexing(all && horizon() == 0 ? &index_ : nullptr, batch);
  flatbuffers::FlatBufferBuilder builder;
  bool any_changed = false;
  const auto store = [&](const Describing::Item& item) {
    Record record = Decoded(item.seq, item.record);
    if (item.description.facts != record.facts && !std::exchange(any_changed, true)) {
      DropFoldedFrom(record.seq, batch);
      batch.Put(Column::kMeta, kRederivedKey, Fixed(last_seq()));
    }
    record.facts = item.description.facts;
    reindexing.Add(record, item.description, item.message.body.size());
    // Most records come out as they were, and writing them again would have the whole column compacted.
    if (const std::string_view encoded = EncodeRecord(record, builder); encoded != item.record) {
      const bool kept = record.seq <= base();
      batch.Put(kept ? Column::kKept : Column::kRecords, kept ? KeptKey(Kept::kRecord, record.seq) : Fixed(record.seq),
                encoded);
    }
    reindexing.EndRecord();
    return true;
  };
  if (count > 0) Describing(*this, derivation, store).Run(last_seq(), count);
  batch.Put(Column::kMeta, kFactsStampKey, derivation.facts_stamp);
  reindexing.Commit();
  RECKON_ASSERT(!(all || other_fold) || checkpoints().LatestUpTo(last_seq()) == 0);
  return count;
}

std::optional<std::uint64_t> Log::Rehearse(const Derivation& derivation, Database& scratch,
                                           const std::function<void(const Record&)>& visit) const {
  if (facts_stamp() != derivation.facts_stamp || fold_stamp() != derivation.fold_stamp) return std::nullopt;
  Seq last;
  std::optional<Database::Snapshot> snapshot;
  // An append is in the database a moment before it counts.
  for (int tries = 0; tries < kSnapshotTriesMax && !snapshot; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(std::min(tries, 1)));
    last = last_seq();
    snapshot.emplace(database_);
    if (Database::Cursor(database_, Column::kRecords, Database::Reading::kFew, &*snapshot)
            .SeekAtOrAfter(Fixed(last + 1)))
      snapshot.reset();
  }
  if (!snapshot) return std::nullopt;

  const bool reindexes = horizon() == 0;
  IndexWriter index(scratch);
  Database::Batch batch(scratch);
  Reindexing reindexing(reindexes ? &index : nullptr, batch);
  flatbuffers::FlatBufferBuilder builder;
  Describing describing(*this, derivation, [&](const Describing::Item& item) {
    if (item.seq % kRehearsalCheckStride == 1) {
      // Writes could not start again while this reads.
      if (database_.stopped()) throw Error(ErrorCode::kUnavailable, "a write has failed meanwhile; rebuild again");
      if (FreeBytes() < kRehearsalFreeBytesMin) return false;
    }
    Record record = Decoded(item.seq, item.record);
    record.facts = item.description.facts;
    reindexing.Add(record, item.description, item.message.body.size());
    reindexing.EndRecord();
    if (EncodeRecord(record, builder) != item.record) return false;
    if (record.seq > base()) visit(record);
    return true;
  });
  if (!describing.Run(last, last - base())) return std::nullopt;
  reindexing.Commit();
  Database::Cursor stored(database_, Column::kIndex, Database::Reading::kMany, &*snapshot);
  Database::Cursor fresh(scratch, Column::kIndex, Database::Reading::kMany);
  return !reindexes || HaveSameEntries(stored, fresh) ? std::optional(describing.done()) : std::nullopt;
}

void Log::ReplaceFolded(const Database& scratch) {
  const std::string stamp = fold_stamp();
  Database::Batch batch(database_);
  // If this is cut short, the next start folds the log again.
  batch.Put(Column::kMeta, kFoldStampKey, "");
  DropFoldedFrom(Seq(), batch);
  Database::Cursor cursor(scratch, Column::kCheckpoints, Database::Reading::kMany);
  for (bool more = cursor.SeekAtOrAfter(kFirstKey); more; more = cursor.Next()) {
    batch.Put(Column::kCheckpoints, cursor.key(), cursor.value());
    if (batch.bytes() >= kRederiveBatchBytes) batch.Commit();
  }
  batch.Put(Column::kMeta, kFoldStampKey, stamp);
  batch.Commit();
}

std::uint64_t Log::CountReadable(const std::function<bool(const Record&)>& is_stale) const {
  std::uint64_t count = 0;
  BodyReader bodies = Bodies(BodyReader::Reach::kWholeLog);
  const auto read = [&](const Record& record) {
    if (is_stale && !is_stale(record)) return true;
    bodies.ReadInOrder(record);
    ++count;
    return true;
  };
  try {
    ScanKept(read);
    ScanAhead(
        base_, last_seq_, [](const Record&) {}, read);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    throw Error(error.code(), "{}; no rebuild can mend that, so nothing was changed: restore a backup", error.cause());
  }
  return count;
}

// The fold at the base stays: it cannot be made again, and takes its facts from the records that were kept.
void Log::DropFoldedFrom(Seq first, Database::Batch& batch) {
  batch.EraseRange(Column::kCheckpoints, Fixed(first), Fixed(Seq::Max()));
  RunShelf::EraseFrom(first, batch);
}

std::string Log::facts_stamp() const { return database_.Get(Column::kMeta, kFactsStampKey).value_or(""); }

std::string Log::fold_stamp() const { return database_.Get(Column::kMeta, kFoldStampKey).value_or(""); }

Seq Log::rederived_at() const { return GetSeq(database_.Get(Column::kMeta, kRederivedKey).value_or("")); }

}  // namespace reckon
