#include "store/log.h"

#include <algorithm>
#include <future>
#include <limits>

#include "base/assert.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "store/coding.h"
#include "store/cut_off.h"
#include "store/record_codec.h"

namespace reckon {
namespace {

constexpr std::string_view kIdKey = "id";
constexpr std::string_view kJobKindsKey = "job-kinds";
constexpr std::string_view kHorizonKey = "horizon";
// Appends stop before the disk is quite full, so that RocksDB can still flush and a trim can still run.
constexpr std::uint64_t kFreeBytesMin = std::uint64_t{64} << 20;
// Fewer are not worth a thread.
constexpr std::size_t kRecordsToOverlapMin = 8;

std::string EpochKey(std::string_view kind) { return std::string("epoch/").append(kind); }
std::string PositionKey(std::string_view name) { return std::string("position/").append(name); }

//   horizon = varint(seq) varint(time) { varint(length) kind varint(epoch) varint(high) varint(low) }
std::string EncodeHorizon(const Horizon& horizon) {
  std::string bytes;
  PutVarint(horizon.seq, bytes);
  PutVarint(ToNanos(horizon.time), bytes);
  for (const auto& [kind, version] : horizon.highest) {
    PutVarint(kind.size(), bytes);
    bytes += kind;
    for (const std::uint64_t part :
         {std::uint64_t{version.epoch}, version.resource_version.high, version.resource_version.low})
      PutVarint(part, bytes);
  }
  return bytes;
}

Horizon DecodeHorizon(std::string_view bytes) {
  const auto take = [&] { return TakeVarint(bytes).value_or(0); };
  Horizon horizon{Seq(take()), FromNanos(static_cast<std::int64_t>(take()))};
  while (!bytes.empty()) {
    const std::size_t length = take();
    const std::string kind(bytes.substr(0, length));
    bytes.remove_prefix(kind.size());
    horizon.highest[kind] = {static_cast<Epoch>(take()), {take(), take()}};
  }
  return horizon;
}

Record RecordWithoutSeq(const Message& message, const Description& description) {
  return {.type = message.type,
          .kind = description.kind,
          .scope = description.scope,
          .name = description.name,
          .uid = description.uid,
          .version = {.resource_version = description.resource_version},
          .request_id = message.request_id,
          .facts = description.facts};
}

}  // namespace

Log::Log(const std::filesystem::path& directory, rocksdb::Env* env)
    : database_(directory, env), id_(database_.Get(Column::kMeta, kIdKey).value_or("")), index_(database_) {
  if (id_.empty()) RenewId();
  LoadBase();
  Load();
}

void Log::Recover() {
  if (database_.stopped()) {
    RequireRoom();
    database_.Reopen();
    reopened_ = true;
  }
  if (!reopened_) return;
  LoadBase();
  Load();
  reopened_ = false;
}

// Apart from Load(), which may run while a trim is moving it.
void Log::LoadBase() { base_ = GetSeq(database_.Get(Column::kMeta, kBaseKey).value_or("")); }

void Log::Load() {
  index_.Clear();
  bodies_.Clear();
  epochs_.clear();
  index_.horizon = DecodeHorizon(database_.Get(Column::kMeta, kHorizonKey).value_or(""));
  horizon_ = index_.horizon.seq;
  Database::Cursor cursor(database_, Column::kRecords);
  if (cursor.SeekAtOrBefore(Fixed(Seq::Max()))) last_seq_ = GetSeq(cursor.key());
  last_time_ = TimeOf(last_seq_);
}

void Log::RenewId() {
  id_ = RandomId();
  Database::Batch batch(database_);
  batch.Put(Column::kMeta, kIdKey, id_);
  batch.Commit();
}

bool Log::HasRoom() const { return FreeBytes() >= kFreeBytesMin; }

void Log::RequireRoom() const {
  if (HasRoom()) return;
  throw Error(ErrorCode::kDiskFull,
              "the store's disk has less than {} MiB free; make room and send the events again, and bound the log with "
              "--max-size",
              kFreeBytesMin >> 20);
}

std::vector<Placement> Log::Append(std::span<Event> events, Time arrival, const Positions& positions,
                                   const Meanwhile& meanwhile) {
  const auto frees_room = [](const Event& event) { return event.message.type == MessageType::Trim; };
  if (!events.empty() && std::ranges::none_of(events, frees_room)) RequireRoom();
  try {
    return Write(events, arrival, positions, meanwhile);
  } catch (...) {
    Load();
    throw;
  }
}

std::vector<Placement> Log::Write(std::span<Event> events, Time arrival, const Positions& positions,
                                  const Meanwhile& meanwhile) {
  Database::Batch batch(database_);
  flatbuffers::FlatBufferBuilder builder;
  std::vector<Placement> placements(events.size());
  Seq seq = last_seq_;
  Time time = last_time_;
  // The events that became records. They keep their bodies until all are placed, since a later one may mend them.
  std::vector<std::size_t> stored;
  Seq trimmed_at;
  BodyReader earlier = Bodies();
  const std::string* body = nullptr;
  IndexWriter::Sent sent{.completes = [&](Seq other) {
    const std::string& part =
        other > last_seq() ? events[stored[other - last_seq() - 1]].message.body : earlier.Read(other);
    return part.size() != body->size() && IsCutOff(part, *body);
  }};
  for (std::size_t i = 0; i < events.size(); ++i) {
    const Message& message = events[i].message;
    const Description& description = events[i].description;
    Epoch& kind_epoch = CachedEpoch(description.kind);
    Record record = RecordWithoutSeq(message, description);
    record.seq = seq + 1;
    const Time arrived = message.sent_at.value_or(arrival);
    // These speak of the log itself, and must not make the older events that follow them late.
    const bool timeless = record.type == MessageType::JobKinds || record.type == MessageType::Trim;
    // Only these never come from a sender, whose clock may run ahead.
    const bool own = record.type == MessageType::Reserve || record.type == MessageType::Release;
    const Time claimed = message.time.value_or(timeless ? time : arrived);
    record.time = std::max(time, own ? claimed : std::min(claimed, arrived));
    record.version.epoch = message.epoch.value_or(kind_epoch);
    body = &message.body;
    sent.time = message.time;
    sent.body_bytes = body->size();
    if (!index_.Add(record, description, sent, batch)) continue;

    RECKON_ASSERT(record.previous < record.seq && record.time >= last_time_);
    stored.push_back(i);
    seq = record.seq;
    time = record.time;
    if (record.type == MessageType::Reset && record.version.epoch > kind_epoch) {
      kind_epoch = record.version.epoch;
      batch.Put(Column::kMeta, EpochKey(record.kind), Fixed(kind_epoch));
    }
    if (const Horizon& wanted = description.trim_to; wanted.seq > index_.horizon.seq && wanted.seq < seq) {
      index_.horizon = {wanted.seq, std::min(wanted.time, time), wanted.highest};
      batch.Put(Column::kMeta, kHorizonKey, EncodeHorizon(index_.horizon));
      trimmed_at = seq;
    }
    if (record.type == MessageType::JobKinds) batch.Put(Column::kMeta, kJobKindsKey, message.body);
    batch.Put(Column::kRecords, Fixed(seq), EncodeRecord(record, builder));
    placements[i] = {record, message.time.value_or(time) < time};
  }
  for (std::size_t i = 0; i < events.size(); ++i) {
    const std::optional<Record>& record = placements[i].record;
    if (!record) continue;
    // No later body may be coded against one that a trim does not know to keep.
    if (record->type == MessageType::Trim && record->seq <= trimmed_at) bodies_.Clear();
    bodies_.Put(*record, events[i].description.owner_uid, std::move(events[i].message.body), batch);
  }
  for (const auto& [name, position] : positions) batch.Put(Column::kMeta, PositionKey(name), position);
  index_.Finish(batch);
  RECKON_ASSERT(seq - last_seq() == stored.size());
  RECKON_ASSERT(base() <= horizon() && horizon() <= index_.horizon.seq && index_.horizon.seq <= seq);
  const bool overlaps = meanwhile && stored.size() >= kRecordsToOverlapMin;
  auto storing = std::async(overlaps ? std::launch::async : std::launch::deferred, [&] { batch.Commit(); });
  if (overlaps) meanwhile(placements);
  storing.get();
  last_seq_ = seq;
  horizon_ = index_.horizon.seq;
  last_time_ = time;
  RECKON_ASSERT(std::ranges::all_of(stored, [&](std::size_t i) { return IsIndexed(*placements[i].record); }));
  return placements;
}

bool Log::MayBeRepeat(const Event& event) const {
  Record record = RecordWithoutSeq(event.message, event.description);
  record.version.epoch = event.message.epoch ? *event.message.epoch : EpochOf(record.kind);
  if (HasSameVersion(database_, record) || (record.type == MessageType::Gap && HasGap(event.message))) return true;
  const Horizon horizon = DecodeHorizon(database_.Get(Column::kMeta, kHorizonKey).value_or(""));
  if (horizon.seq == 0 || event.message.time > horizon.time) return false;
  if (record.kind.empty()) return event.message.time.has_value();
  const auto highest = horizon.highest.find(record.kind);
  return highest != horizon.highest.end() && record.version <= highest->second;
}

// A watcher's own has another fingerprint than the line that `reckon replay` prints of it.
bool Log::HasGap(const Message& gap) const {
  if (!gap.time || *gap.time <= TimeOf(base_)) return false;
  bool found = false;
  BodyReader bodies = Bodies();
  JsonParser parser;
  Scan(SeqAt(*gap.time - Duration(1)), last_seq_, [&](const Record& record) {
    if (record.time == *gap.time && record.type == MessageType::Gap) {
      std::string sorted;
      JsonWriter(sorted).Sorted(parser.Parse(bodies.Read(record.seq)));
      found = sorted == gap.body;
    }
    return !found && record.time <= *gap.time;
  });
  return found;
}

Time Log::TimeOf(Seq seq) const {
  Time time;
  if (seq != 0) Visit(seq, [&](const Record& record) { time = record.time; });
  return time;
}

Seq Log::SeqAt(Time time) const {
  const Seq last = last_seq_;
  const Seq base = base_;
  if (time < TimeOf(base)) RequireRetained(Seq());
  Seq found = std::max(std::min(SeqNear(database_, time), last), base);
  Scan(found, last, [&](const Record& record) {
    if (record.time <= time) found = record.seq;
    return record.time <= time;
  });
  return found;
}

std::string Log::job_kinds() const { return database_.Get(Column::kMeta, kJobKindsKey).value_or(""); }

Epoch Log::EpochOf(std::string_view kind) const {
  return static_cast<Epoch>(GetFixed(database_.Get(Column::kMeta, EpochKey(kind)).value_or("")));
}

Epoch& Log::CachedEpoch(std::string_view kind) {
  const auto found = epochs_.find(kind);
  return found != epochs_.end() ? found->second : epochs_.emplace(kind, EpochOf(kind)).first->second;
}

std::optional<std::string> Log::Position(std::string_view name) const {
  return database_.Get(Column::kMeta, PositionKey(name));
}

Message MessageOf(const Record& record, BodyReader& bodies) {
  const bool versioned = IsObject(record.type) || IsListEnd(record.type);
  return {.type = record.type,
          .time = record.time,
          .epoch = versioned ? std::optional(record.version.epoch) : std::nullopt,
          .request_id = std::string(record.request_id),
          .body = bodies.ReadInOrder(record)};
}

}  // namespace reckon
