// The log's indexes, all in one column. The first byte of a key says which:
//
//   n  kind, namespace, name            -> NameHead; a name's records link back from there
//   v  kind, version, hash of the UID   -> seq, and the length of the body unless an early release wrote it
//   u  UID                              -> the highest epoch in which it has a record, and the seq of its deletion
//   d  kind, namespace                  -> the highest version of a deletion; no trim drops it
//   l  kind, seq                        -> nothing; one for each end of a list
//   g  a reservation's guard            -> the seq of the last reservation that had it; also of the last list and ERROR
//   t  time, seq                        -> nothing; one for every 64th record
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/lru_cache.h"
#include "model/message.h"
#include "store/database.h"

namespace reckon {

// Whether a trim up to `base` makes an entry void. Replicas must agree, so it counts as gone from the TRIM record on,
// whenever it is swept away.
bool IsObsolete(std::string_view key, std::string_view value, Seq base);

// The end of a name's records, which link back from there.
struct NameChain {
  Seq latest;  // Zero for a name that the log has not seen.
  // The streak is the latest records, as far back as they are of one UID and came in order. It may be empty.
  Seq streak_from;
  std::uint64_t streak_length = 0;
};

// Sees its own additions before they are committed. One thread only.
class IndexWriter {
 public:
  explicit IndexWriter(const Database& database);

  // What it needs of a record's message.
  struct Sent {
    std::optional<Time> time;
    std::size_t body_bytes = 0;
    // Whether the record of this seq, which has the same version, holds only the start of the object.
    std::function<bool(Seq)> completes;
  };

  // Adds `record` and fills in what the log knows about it (`previous` and the marks).
  // Returns false, and adds nothing, if it repeats one that the log has, or is a reservation that was overtaken.
  bool Add(Record& record, const Description& description, const Sent& sent, Database::Batch& batch);
  // Puts what Add held back into `batch`. Commit it next, and call Clear() if that fails.
  void Finish(Database::Batch& batch);
  void Clear();

  Horizon horizon;

 private:
  struct Head {
    Version version;
    std::string uid;
    bool deleted = false;
    NameChain chain;
  };

  struct UidEntry {
    std::optional<Epoch> epoch;
    Seq deleted_at;
  };

  const Head& HeadOf(const std::string& name_key);
  std::optional<Epoch> EpochOf(std::string_view uid);
  std::string VersionEntry(const std::string& version_key) const;
  bool CompletesCutOff(const std::string& version_key, const Sent& sent) const;
  const std::string& DeletedThrough(const std::string& scope_key);
  bool HasVersion(const std::string& version_key) const;
  bool IsNewOccurrence(const Record& record, const std::string& version_key, const Sent& sent) const;
  Seq LastSeqWithGuard(std::string_view guard) const;
  bool Overtaken(const Description& reservation) const;
  bool AddObject(Record& record, const std::string& version_key, const Sent& sent, Database::Batch& batch);

  const Database& database_;
  LruCache<Head> heads_;
  LruCache<UidEntry> uids_;
  LruCache<std::string> deletions_;
  StringSet unwritten_heads_;
  StringMap<std::string> uncommitted_versions_;
  StringMap<Seq> unwritten_guards_;
};

// Whether the duplicate index leads to `record`, or to a repeat that a trim let in, as it must if the record has a
// `uid`.
bool IsIndexed(const Database& database, const Record& record);

// Whether the index has a record of the same kind, version, type and UID.
bool HasSameVersion(const Database& database, const Record& record);

NameChain ChainOf(const Database& database, std::string_view kind, std::string_view scope, std::string_view name);
// The namespaces in which a kind has had a name. It costs a step for each namespace.
std::vector<std::string> ScopesOf(const Database& database, std::string_view kind, std::string_view name);
// The first record of a kind at exactly this version, or 0.
Seq FirstAtVersion(const Database& database, std::string_view kind, const Version& version);
std::vector<Seq> ListEnds(const Database& database, std::string_view kind);
// The seq of a record at or before `time`, at most 64 before the last such. Zero if there is none.
Seq SeqNear(const Database& database, Time time);

}  // namespace reckon
