// The part of Log that makes its facts again.
#include <future>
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

}  // namespace

// Goes in rounds: while another thread describes one round's messages, this one stores the last and reads the next.
class Log::Deriver {
 public:
  Deriver(Log& log, const Derivation& derivation, Database::Batch& batch)
      : log_(log), derivation_(derivation), batch_(batch) {}

  void Run(std::uint64_t count) {
    log_.index_.Clear();
    BodyReader bodies = log_.Bodies(BodyReader::Reach::kWholeLog);
    Round round;
    std::size_t body_bytes = 0;
    const auto add = [&](const Record& record) {
      if (derivation_.is_stale && !derivation_.is_stale(record)) return true;
      round.push_back({record.seq, std::string(EncodeRecord(record, builder_)), MessageOf(record, bodies)});
      body_bytes += round.back().message.body.size();
      if (body_bytes < kRoundBodyBytes) return true;
      body_bytes = 0;
      Turn(std::exchange(round, {}));
      if (derivation_.progress) derivation_.progress(done_, count);
      return true;
    };
    log_.ScanKept(add);
    log_.Scan(log_.base(), log_.last_seq(), add);
    Turn(std::move(round));
    Turn({});
    log_.index_.Finish(batch_);
  }

 private:
  struct Item {
    Seq seq;
    std::string record;
    Message message;
    Description description;
  };
  using Round = std::vector<Item>;

  void Turn(Round next) {
    const Round described = describing_.valid() ? describing_.get() : Round();
    describing_ = std::async(std::launch::async, [&describe = derivation_.describe, round = std::move(next)]() mutable {
      for (Item& item : round) item.description = describe(item.message);
      return std::move(round);
    });
    for (const Item& item : described) Store(item);
    done_ += described.size();
  }

  void Store(const Item& item) {
    Record record = Decoded(item.seq, item.record);
    const bool changed = item.description.facts != record.facts;
    if (changed && !std::exchange(any_changed_, true)) {
      DropFoldedFrom(record.seq, batch_);
      batch_.Put(Column::kMeta, kRederivedKey, Fixed(log_.last_seq()));
    }
    record.facts = item.description.facts;
    // A repeat is in the log only if it completes an object that was cut off.
    if (reindexes_)
      log_.index_.Add(record, item.description, {record.time, item.message.body.size(), [](Seq) { return true; }},
                      batch_);
    // Most records come out as they were, and writing them again would have the whole column compacted.
    if (const std::string_view encoded = EncodeRecord(record, builder_); encoded != item.record) {
      const bool kept = record.seq <= log_.base();
      batch_.Put(kept ? Column::kKept : Column::kRecords, kept ? KeptKey(Kept::kRecord, record.seq) : Fixed(record.seq),
                 encoded);
    }
    if (++uncommitted_ < kRederiveBatchRecords && batch_.bytes() < kRederiveBatchBytes) return;
    uncommitted_ = 0;
    log_.index_.Finish(batch_);
    batch_.Commit();
  }

  Log& log_;
  const Derivation& derivation_;
  Database::Batch& batch_;
  // The indexes depend on no facts, only on identity, so they are made again only when all is.
  const bool reindexes_ = !derivation_.is_stale && log_.horizon() == 0;
  flatbuffers::FlatBufferBuilder builder_;
  bool any_changed_ = false;
  std::uint64_t done_ = 0;
  std::size_t uncommitted_ = 0;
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
  if (count > 0) Deriver(*this, derivation, batch).Run(count);
  batch.Put(Column::kMeta, kFactsStampKey, derivation.facts_stamp);
  batch.Commit();
  RECKON_ASSERT(!(all || other_fold) || checkpoints().LatestUpTo(last_seq()) == 0);
  return count;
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
    Scan(base_, last_seq_, read);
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
