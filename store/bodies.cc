#include "store/bodies.h"

#include "base/assert.h"
#include "base/error.h"
#include "base/text.h"
#include "store/coding.h"
#include "store/delta.h"

namespace reckon {
namespace {

constexpr int kChainLengthMax = 32;
constexpr std::size_t kChecksumBytes = 4;
constexpr std::size_t kBaseCacheBytes = std::size_t{48} << 20;
constexpr std::size_t kReadCacheBytes = std::size_t{16} << 20;
constexpr std::size_t kScratchBytesMax = std::size_t{1} << 20;
constexpr std::size_t kBodyBytesMax = std::size_t{1} << 30;

std::string Checksum(std::string_view body) { return Fixed(StableHash(body)).substr(0, kChecksumBytes); }

std::string FamilyKey(std::string_view kind, std::string_view owner_uid) { return std::string(kind).append(owner_uid); }

[[noreturn]] void ThrowDamaged(Seq seq) {
  throw Error(ErrorCode::kDamaged, "the body of record {} is missing or damaged; restore the store from a backup", seq);
}

}  // namespace

BodyWriter::BodyWriter() : bases_(kBaseCacheBytes), siblings_(kBaseCacheBytes) {}

void BodyWriter::Put(const Record& record, std::string_view owner_uid, std::string body, Database::Batch& batch) {
  const Base* base = bases_.Find(Fixed(record.previous));
  if (base != nullptr || !IsObject(record.type)) {
    Encode(record.seq, body, base);
  } else {
    base = EncodeAgainstSibling(record, owner_uid, body);
  }
  batch.Put(Column::kBodies, Fixed(record.seq), encoded_);
  if (encoded_.capacity() > kScratchBytesMax) std::string().swap(encoded_);

  const int chain_length = base == nullptr ? 1 : base->chain_length + 1;
  bases_.Erase(Fixed(record.previous));
  // Most families are of pods, and they end with their owner.
  if (record.type == MessageType::Deleted) siblings_.Erase(FamilyKey("Pod", record.uid));
  if (IsObject(record.type) && record.type != MessageType::Deleted && chain_length < kChainLengthMax) {
    const std::size_t bytes = body.capacity();
    bases_.Put(Fixed(record.seq), {record.seq, chain_length, std::move(body)}, bytes);
  }
  bases_.Shrink();
  siblings_.Shrink();
}

const BodyWriter::Base* BodyWriter::EncodeAgainstSibling(const Record& record, std::string_view owner_uid,
                                                         const std::string& body) {
  const std::string family = FamilyKey(record.kind, owner_uid);
  for (const std::string_view key : {std::string_view(family), record.kind}) {
    const Base* sibling = siblings_.Find(key);
    if (sibling == nullptr) continue;
    Encode(record.seq, body, sibling);
    // A sibling that has little in common with it gives way.
    if (encoded_.size() > body.size() * 2 / 3) continue;
    if (key != family) siblings_.Put(family, {record.seq, sibling->chain_length + 1, body}, body.size());
    return sibling;
  }
  Encode(record.seq, body, nullptr);
  for (const std::string_view key : {std::string_view(family), record.kind})
    siblings_.Put(key, {record.seq, 1, body}, body.size());
  return nullptr;
}

void BodyWriter::Encode(Seq seq, std::string_view body, const Base* base) {
  encoded_.clear();
  PutVarint(base == nullptr ? 0 : seq - base->seq, encoded_);
  encoded_ += Checksum(body);
  if (base == nullptr) {
    encoded_ += body;
  } else {
    RECKON_ASSERT(base->seq < seq && base->chain_length < kChainLengthMax);
    const std::size_t delta_at = encoded_.size();
    AppendDelta(base->body, body, encoded_);
    RECKON_ASSERT(ApplyDelta(base->body, std::string_view(encoded_).substr(delta_at), kBodyBytesMax) == body);
  }
}

std::optional<std::string> StoredBody(const Database& database, Seq seq) {
  std::optional<std::string> stored = database.Get(Column::kBodies, Fixed(seq));
  if (!stored) stored = database.Get(Column::kKept, KeptKey(Kept::kBody, seq));
  return stored;
}

Seq BaseOfBody(Seq seq, std::string_view stored) {
  const auto distance = TakeVarint(stored);
  if (!distance || *distance >= seq) ThrowDamaged(seq);
  return *distance == 0 ? Seq() : seq - *distance;
}

BodyReader::BodyReader(const Database& database, const std::atomic<Seq>& log_base, Reach reach)
    : database_(database),
      log_base_(log_base),
      recent_(reach == Reach::kWholeLog ? 2 * kBaseCacheBytes : kReadCacheBytes) {}

const std::string& BodyReader::Read(Seq seq) {
  recent_.Shrink();
  return Decode(seq, 1);
}

const std::string& BodyReader::ReadInOrder(const Record& record) {
  if (last_deletion_ != 0) recent_.Erase(Fixed(last_deletion_));
  last_deletion_ = record.type == MessageType::Deleted ? record.seq : Seq();
  const std::string& body = Read(record.seq);
  recent_.Erase(Fixed(record.previous));
  return body;
}

const std::string& BodyReader::Decode(Seq seq, int chain_length) {
  const std::string key = Fixed(seq);
  if (const std::string* known = recent_.Find(key)) return *known;
  const std::string stored = StoredBody(database_, seq).value_or("");
  if (stored.empty() && seq <= log_base_.load())
    throw Error(ErrorCode::kGone, "record {} has been trimmed meanwhile; ask for a later point", seq);
  std::string_view rest = stored;
  const auto distance = TakeVarint(rest);
  if (!distance || *distance >= seq || rest.size() < kChecksumBytes || chain_length > kChainLengthMax)
    ThrowDamaged(seq);
  const std::string_view payload = rest.substr(kChecksumBytes);
  std::optional<std::string> body = *distance == 0
                                        ? std::string(payload)
                                        : ApplyDelta(Decode(seq - *distance, chain_length + 1), payload, kBodyBytesMax);
  if (!body || !rest.starts_with(Checksum(*body))) ThrowDamaged(seq);
  const std::size_t bytes = body->capacity();
  return recent_.Put(key, std::move(*body), bytes);
}

}  // namespace reckon
