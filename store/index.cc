#include "store/index.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/assert.h"
#include "base/error.h"
#include "base/text.h"
#include "model/facts.h"
#include "store/coding.h"

namespace reckon {
namespace {

constexpr std::uint64_t kTimeStride = 64;
// Guards that no reservation has.
constexpr std::string_view kLastError = "E";
constexpr std::string_view kLastList = "L";
constexpr std::size_t kHeadCacheBytes = std::size_t{64} << 20;
constexpr std::size_t kUidCacheBytes = std::size_t{8} << 20;
constexpr std::size_t kDeletionCacheBytes = std::size_t{1} << 20;

std::string KindPrefix(char index, std::string_view kind) { return std::string(1, index).append(kind) += '\0'; }
std::string GuardKey(std::string_view guard) { return std::string("g").append(guard); }

std::string NameKey(std::string_view kind, std::string_view scope, std::string_view name) {
  return (KindPrefix('n', kind).append(scope) += '\0').append(name);
}

// These sort as the versions do.
std::string WithVersion(std::string key, const Version& version) {
  PutFixed(version.epoch, key);
  PutFixed(version.resource_version.high, key);
  PutFixed(version.resource_version.low, key);
  return key;
}

std::string VersionPrefix(std::string_view kind, const Version& version) {
  return WithVersion(KindPrefix('v', kind), version);
}

std::string DeletionKey(const Record& record) { return KindPrefix('d', record.kind).append(record.scope); }

std::string VersionKey(const Record& record) {
  std::string key = VersionPrefix(record.kind, record.version);
  // Whether a version came as ADDED or MODIFIED depends on when its watch began.
  key += static_cast<char>(record.type == MessageType::Modified ? MessageType::Added : record.type);
  // Only objects that share a version need telling apart, and a real cluster has none.
  return key + Fixed(StableHash(record.uid)).substr(0, 6);
}

const fb::NameHead* ReadHead(const std::string& bytes) {
  if (const auto* head = Verified<fb::NameHead>(bytes)) return head;
  throw Error(ErrorCode::kDamaged, "the name index is damaged; run `reckon rebuild`");
}

NameChain ChainIn(const fb::NameHead& head) {
  return {Seq(head.latest_seq()), Seq(head.streak_from()), head.streak_length()};
}

Seq DeletedAt(std::string_view uid_entry) { return GetSeq(uid_entry.substr(std::min(sizeof(Seq), uid_entry.size()))); }

std::string UidKey(std::string_view uid) { return std::string("u").append(uid); }

std::string TimeKey(Time time, Seq seq) { return "t" + Fixed(ToNanos(time)) + Fixed(seq); }

}  // namespace

IndexWriter::IndexWriter(const Database& database)
    : database_(database), heads_(kHeadCacheBytes), uids_(kUidCacheBytes), deletions_(kDeletionCacheBytes) {}

bool IndexWriter::Add(Record& record, const Description& description, const Sent& sent, Database::Batch& batch) {
  if (Overtaken(description)) return false;
  if (!record.uid.empty()) {
    std::string version_key = VersionKey(record);
    if (IsObject(record.type) ? !AddObject(record, version_key, sent, batch)
                              : HasVersion(version_key) && !IsNewOccurrence(record, version_key, sent))
      return false;
    std::string entry = Fixed(record.seq);
    PutVarint(sent.body_bytes, entry);
    uncommitted_versions_[std::move(version_key)] = std::move(entry);
  }
  for (const std::string& guard : description.guards) unwritten_guards_[GuardKey(guard)] = record.seq;
  if (!description.owner_uid.empty()) record.owner_logged_in = EpochOf(description.owner_uid);
  if (IsListEnd(record.type) || record.type == MessageType::Error)
    unwritten_guards_[GuardKey(IsListEnd(record.type) ? kLastList : kLastError)] = record.seq;
  if (IsListEnd(record.type)) batch.Put(Column::kIndex, KindPrefix('l', record.kind) + Fixed(record.seq), "");
  if (record.seq % kTimeStride == 1) batch.Put(Column::kIndex, TimeKey(record.time, record.seq), "");
  return true;
}

Seq IndexWriter::LastSeqWithGuard(std::string_view guard) const {
  const std::string key = GuardKey(guard);
  const auto unwritten = unwritten_guards_.find(key);
  return unwritten != unwritten_guards_.end() ? unwritten->second
                                              : GetSeq(database_.Get(Column::kIndex, key).value_or(""));
}

bool IndexWriter::Overtaken(const Description& reservation) const {
  return std::ranges::any_of(reservation.guards, [&](const std::string& guard) {
    return std::max(LastSeqWithGuard(guard), horizon.seq) > reservation.checked_at;
  });
}

// In a quiet cluster, a watch can break off in the same words as before, and the list that makes up for it be the same.
bool IndexWriter::IsNewOccurrence(const Record& record, const std::string& version_key, const Sent& sent) const {
  if ((record.type != MessageType::List && record.type != MessageType::Error) ||
      sent.time.value_or(record.time) < record.time)
    return false;
  return LastSeqWithGuard(record.type == MessageType::List ? kLastError : kLastList) >
         GetSeq(VersionEntry(version_key));
}

bool IndexWriter::AddObject(Record& record, const std::string& version_key, const Sent& sent, Database::Batch& batch) {
  std::string name_key = NameKey(record.kind, record.scope, record.name);
  Head head = HeadOf(name_key);
  if (head.deleted && head.chain.latest <= horizon.seq) head = {};
  const bool deleted = record.type == MessageType::Deleted;
  const auto order = std::tuple(record.version, record.uid, deleted) <=>
                     std::tuple(head.version, std::string_view(head.uid), head.deleted);
  const std::optional<Epoch> logged_in = head.uid == record.uid ? head.version.epoch : EpochOf(record.uid);
  // A trim forgets what was deleted, so an unknown UID at a version from before it may have been counted already.
  const auto highest = horizon.highest.find(record.kind);
  const bool before_horizon = highest != horizon.highest.end() && record.version <= highest->second;
  const bool maybe_forgotten = !logged_in && before_horizon;
  // With no time to go by: a stream that has shown a later deletion in its namespace would have shown the object too.
  const auto sent_before = [&] {
    return sent.time.value_or(record.time) <= horizon.time ||
           (!sent.time && WithVersion("", record.version) <= DeletedThrough(DeletionKey(record)));
  };
  // A known UID whose name is forgotten has lost that name to another, which was deleted.
  const bool predates_trim = before_horizon && head.uid.empty() && (logged_in || sent_before());
  record.outdated = order < 0 || predates_trim;
  // A new highest version cannot be a repeat, which spares most events a lookup.
  if (order == 0 ? !CompletesCutOff(version_key, sent) : record.outdated && HasVersion(version_key)) return false;

  if (deleted) {
    const std::string key = DeletionKey(record);
    if (std::string version = WithVersion("", record.version); version > DeletedThrough(key))
      batch.Put(Column::kIndex, key, deletions_.Put(key, std::move(version), sizeof(Version)));
  }
  RECKON_ASSERT(record.outdated || record.version >= head.version);
  record.previous = head.chain.latest;
  record.uid_logged = logged_in >= record.version.epoch || (maybe_forgotten && (record.outdated || deleted));
  if (!record.uid_logged || deleted) {
    const UidEntry entry{std::max(record.version.epoch, logged_in.value_or(0)), deleted ? record.seq : Seq()};
    batch.Put(Column::kIndex, UidKey(record.uid), Fixed(*entry.epoch) + (deleted ? Fixed(record.seq) : ""));
    uids_.Put(record.uid, entry, 0);
  }
  const bool in_order = !record.outdated && order > 0;
  const bool in_streak = in_order && head.uid == record.uid && head.chain.streak_length > 0;
  head.chain = in_streak ? NameChain{record.seq, head.chain.streak_from, head.chain.streak_length + 1}
                         : NameChain{record.seq, record.seq, in_order ? 1U : 0U};
  if (!record.outdated) head = {record.version, std::string(record.uid), deleted, head.chain};
  head.deleted |= predates_trim;
  heads_.Put(name_key, std::move(head), record.uid.size());
  unwritten_heads_.insert(std::move(name_key));
  return true;
}

void IndexWriter::Finish(Database::Batch& batch) {
  // New versions are neighbours, and RocksDB inserts a key that follows the last one without a search.
  std::vector<std::pair<std::string_view, std::string_view>> versions(uncommitted_versions_.begin(),
                                                                      uncommitted_versions_.end());
  std::ranges::sort(versions);
  for (const auto& [key, entry] : versions) batch.Put(Column::kIndex, key, entry);
  flatbuffers::FlatBufferBuilder builder;
  for (const std::string& name_key : unwritten_heads_) {
    const Head& head = HeadOf(name_key);
    const auto& [epoch, version] = head.version;
    builder.Clear();
    const auto stored =
        fb::CreateNameHead(builder, epoch, version.high, version.low, PutText(builder, head.uid), head.deleted,
                           head.chain.latest, head.chain.streak_from, head.chain.streak_length);
    batch.Put(Column::kIndex, name_key, Finished(builder, stored));
    // Few names come back.
    if (head.deleted) heads_.Erase(name_key);
  }
  for (const auto& [key, seq] : std::exchange(unwritten_guards_, {})) batch.Put(Column::kIndex, key, Fixed(seq));
  unwritten_heads_.clear();
  uncommitted_versions_.clear();
  heads_.Shrink();
  uids_.Shrink();
  deletions_.Shrink();
}

void IndexWriter::Clear() {
  unwritten_heads_.clear();
  uncommitted_versions_.clear();
  unwritten_guards_.clear();
  heads_.Clear();
  uids_.Clear();
  deletions_.Clear();
}

const IndexWriter::Head& IndexWriter::HeadOf(const std::string& name_key) {
  if (const Head* cached = heads_.Find(name_key)) return *cached;
  const auto bytes = database_.Get(Column::kIndex, name_key);
  if (!bytes) return heads_.Put(name_key, {}, 0);
  const fb::NameHead* stored = ReadHead(*bytes);
  const Version version{stored->epoch(), {stored->version_high(), stored->version_low()}};
  return heads_.Put(name_key, {version, std::string(Text(stored->uid())), stored->deleted(), ChainIn(*stored)},
                    bytes->size());
}

std::optional<Epoch> IndexWriter::EpochOf(std::string_view uid) {
  const UidEntry* entry = uids_.Find(uid);
  if (entry == nullptr) {
    const auto stored = database_.Get(Column::kIndex, UidKey(uid));
    entry =
        &uids_.Put(uid, stored ? UidEntry{static_cast<Epoch>(GetFixed(*stored)), DeletedAt(*stored)} : UidEntry{}, 0);
  }
  return entry->deleted_at != 0 && entry->deleted_at <= horizon.seq ? std::nullopt : entry->epoch;
}

const std::string& IndexWriter::DeletedThrough(const std::string& scope_key) {
  if (const std::string* cached = deletions_.Find(scope_key)) return *cached;
  return deletions_.Put(scope_key, database_.Get(Column::kIndex, scope_key).value_or(""), sizeof(Version));
}

std::string IndexWriter::VersionEntry(const std::string& version_key) const {
  const auto uncommitted = uncommitted_versions_.find(version_key);
  return uncommitted != uncommitted_versions_.end() ? uncommitted->second
                                                    : database_.Get(Column::kIndex, version_key).value_or("");
}

bool IndexWriter::HasVersion(const std::string& version_key) const {
  return GetSeq(VersionEntry(version_key)) > horizon.seq;
}

bool IndexWriter::CompletesCutOff(const std::string& version_key, const Sent& sent) const {
  const std::string entry = VersionEntry(version_key);
  if (GetSeq(entry) <= horizon.seq) return false;
  // Most repeats have the same length, which spares reading the body.
  std::string_view length = std::string_view(entry).substr(sizeof(Seq));
  return TakeVarint(length) != sent.body_bytes && sent.completes(GetSeq(entry));
}

bool IsObsolete(std::string_view key, std::string_view value, Seq base) {
  switch (key.front()) {
    case 'n': {
      const std::string aligned(value);
      const auto* head = Verified<fb::NameHead>(aligned);
      return head != nullptr && head->deleted() && head->latest_seq() <= base;
    }
    case 'u':
      return DeletedAt(value) != 0 && DeletedAt(value) <= base;
    case 'd':
      return false;
    case 'l':
    case 't':
      return GetSeq(key.substr(key.size() - sizeof(Seq))) <= base;
    default:
      return GetSeq(value) <= base;
  }
}

bool IsIndexed(const Database& database, const Record& record) {
  return record.uid.empty() || GetSeq(database.Get(Column::kIndex, VersionKey(record)).value_or("")) >= record.seq;
}

bool HasSameVersion(const Database& database, const Record& record) {
  return !record.uid.empty() && database.Get(Column::kIndex, VersionKey(record));
}

NameChain ChainOf(const Database& database, std::string_view kind, std::string_view scope, std::string_view name) {
  const auto bytes = database.Get(Column::kIndex, NameKey(kind, scope, name));
  return bytes ? ChainIn(*ReadHead(*bytes)) : NameChain();
}

std::vector<std::string> ScopesOf(const Database& database, std::string_view kind, std::string_view name) {
  const std::string prefix = KindPrefix('n', kind);
  std::vector<std::string> scopes;
  Database::Cursor cursor(database, Column::kIndex);
  for (std::string from = prefix; cursor.SeekAtOrAfter(from) && cursor.key().starts_with(prefix);) {
    const std::string scope(cursor.key().substr(prefix.size(), cursor.key().find('\0', prefix.size()) - prefix.size()));
    if (ChainOf(database, kind, scope, name).latest != 0) scopes.push_back(scope);
    from = prefix + scope + '\1';
  }
  return scopes;
}

Seq FirstAtVersion(const Database& database, std::string_view kind, const Version& version) {
  const std::string prefix = VersionPrefix(kind, version);
  Seq first;
  Database::Cursor cursor(database, Column::kIndex);
  for (bool more = cursor.SeekAtOrAfter(prefix); more && cursor.key().starts_with(prefix); more = cursor.Next()) {
    if (first == 0 || GetSeq(cursor.value()) < first) first = GetSeq(cursor.value());
  }
  return first;
}

std::vector<Seq> ListEnds(const Database& database, std::string_view kind) {
  const std::string prefix = KindPrefix('l', kind);
  std::vector<Seq> seqs;
  Database::Cursor cursor(database, Column::kIndex);
  for (bool more = cursor.SeekAtOrAfter(prefix); more && cursor.key().starts_with(prefix); more = cursor.Next())
    seqs.push_back(GetSeq(cursor.key().substr(prefix.size())));
  return seqs;
}

Seq SeqNear(const Database& database, Time time) {
  Database::Cursor cursor(database, Column::kIndex);
  if (!cursor.SeekAtOrBefore(TimeKey(time, Seq::Max())) || !cursor.key().starts_with('t')) return {};
  return GetSeq(cursor.key().substr(9));
}

}  // namespace reckon
