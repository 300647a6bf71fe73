// Message bodies, stored by seq and given back byte for byte.
//
//   body = varint(seqs back to its base, or 0) checksum(4 bytes) (delta | the bytes themselves)
#pragma once

#include <atomic>
#include <string>

#include "base/lru_cache.h"
#include "model/message.h"
#include "store/database.h"

namespace reckon {

// Codes each object against the previous one of its name, or failing that against a sibling: an earlier object of
// its kind and owner. One thread only.
class BodyWriter {
 public:
  BodyWriter();

  void Put(const Record& record, std::string_view owner_uid, std::string body, Database::Batch& batch);
  // Call after a batch has failed: the bases that it held were not stored.
  void Clear() {
    bases_.Clear();
    siblings_.Clear();
  }

 private:
  struct Base {
    Seq seq;
    int chain_length = 0;
    std::string body;
  };

  void Encode(Seq seq, std::string_view body, const Base* base);
  // Returns the sibling that it chose, if any.
  const Base* EncodeAgainstSibling(const Record& record, std::string_view owner_uid, const std::string& body);

  LruCache<Base> bases_;     // By seq, which is the `previous` of the name's next record.
  LruCache<Base> siblings_;  // By kind and owner, and by kind alone.
  std::string encoded_;
};

// As it is coded, wherever it is kept.
std::optional<std::string> StoredBody(const Database& database, Seq seq);
// The seq of the body that it is coded against, or 0. Throws kDamaged.
Seq BaseOfBody(Seq seq, std::string_view stored);

// Remembers recent bodies, so reading in order decodes each once. One thread only.
class BodyReader {
 public:
  // One that reads a whole log remembers as much as the writer did, and so finds nearly every base at hand.
  enum class Reach : std::uint8_t { kSome, kWholeLog };

  // `log_base` tells a body that was trimmed from one that is missing.
  BodyReader(const Database& database, const std::atomic<Seq>& log_base, Reach reach);

  // The result lasts until the next call. Throws kDamaged and kGone.
  const std::string& Read(Seq seq);
  // The same when going through the log. It forgets the body that this one replaces, and those of deletions.
  const std::string& ReadInOrder(const Record& record);

 private:
  const std::string& Decode(Seq seq, int chain_length);

  const Database& database_;
  const std::atomic<Seq>& log_base_;
  LruCache<std::string> recent_;
  Seq last_deletion_;
};

}  // namespace reckon
