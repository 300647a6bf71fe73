// One cluster's append-only log.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/message.h"
#include "store/bodies.h"
#include "store/checkpoint_shelf.h"
#include "store/database.h"
#include "store/index.h"
#include "store/run_shelf.h"

namespace reckon {

// Where each producer is to resume, by a name of its choosing.
using Positions = std::map<std::string, std::string>;

struct Placement {
  // Nothing for a duplicate, or a reservation that was overtaken. It points into the event.
  std::optional<Record> record;
  // It carried a time before the log's, and was filed at the log's.
  bool late = false;
};

// How a log's facts are to be made again. What the stamps say is opaque here.
struct Derivation {
  std::function<Description(const Message&)> describe;
  // Picks the records. If it is null, all are derived, and the indexes and checkpoints are made anew too. A trimmed log
  // keeps its indexes, which know more than it does.
  std::function<bool(const Record&)> is_stale;
  // Stands for the facts from the first write to the last, so an interrupted run leaves it.
  std::string interim_stamp;
  std::string facts_stamp;
  // If it is not the log's, all that was folded is dropped.
  std::string fold_stamp;
  // Is told now and then how many of the records are done. It may be null.
  std::function<void(std::uint64_t done, std::uint64_t all)> progress;
};

// Append, Recover, Rederive and ReplaceFolded are for one thread, the writer. All else is safe from any
// thread.
class Log {
 public:
  // Creates the log if it is missing.
  explicit Log(const std::filesystem::path& directory, rocksdb::Env* env = nullptr);

  // Decides each event's seq, time and epoch, and whether it is a duplicate, from the log and the event alone
  // (`arrival` is the time of those that have none, or a later one). A repeat is stored only if it is the whole of
  // an object that was cut off. Stores all the records and `positions`, or none of them.
  // On return they survive power loss. After a throw they may or may not be there once the log has recovered.
  // Takes the bodies out of `events`. It may show `meanwhile` the placements while another thread stores them.
  using Meanwhile = std::function<void(std::span<const Placement>)>;
  std::vector<Placement> Append(std::span<Event> events, Time arrival, const Positions& positions = {},
                                const Meanwhile& meanwhile = nullptr);

  // Does nothing unless a write has failed. Then it opens the files again, and last_seq() may grow.
  void Recover();
  // Makes facts again from the bodies, and gives the number of records that it described. What was folded from a fact
  // that changes is dropped in the same write. If a record, or a body that it needs, is damaged, it throws before it
  // changes anything.
  std::uint64_t Rederive(const Derivation& derivation);
  // Makes every fact and index entry again, the entries in `scratch`, and compares them with those that are stored.
  // It changes nothing, so it may run beside Append. It shows `visit` the records after base() that it finds right.
  // Gives the number of records that it described, or nothing at the first difference. Throws kDamaged.
  // REQUIRES: no trim or Rederive runs meanwhile.
  std::optional<std::uint64_t> Rehearse(const Derivation& derivation, Database& scratch,
                                        const std::function<void(const Record&)>& visit) const;
  // Puts the checkpoints and runs of `scratch` in the place of its own.
  void ReplaceFolded(const Database& scratch);
  // Drops the records up to `base`, but for those in `needed` and the bodies that others are coded against. It gives
  // their space back, and may run beside Append. REQUIRES: base() < base <= horizon(), and bases() has `base`.
  void Trim(Seq base, const std::set<Seq>& needed);
  // Whether a trim has been asked for or begun, and is not finished.
  bool TrimIsPending() const;
  // Gives back the space of a trim that was interrupted.
  void FinishTrim();
  // Throws kGone for a point before base().
  void RequireRetained(Seq point) const;
  // The records up to base() that were needed.
  void ScanKept(const std::function<void(const Record&)>& visit) const;
  // Those of the last Derivation. Empty for a new log.
  std::string facts_stamp() const;
  std::string fold_stamp() const;

  // Calls `visit` for each record after `from`, up to `to`, until it returns false. Throws kDamaged.
  // REQUIRES: to <= last_seq().
  void Scan(Seq from, Seq to, const std::function<bool(const Record&)>& visit) const;
  // The same for a stretch that may be long. Another thread then reads ahead, and it is that one which calls `check`.
  void ScanAhead(Seq from, Seq to, void (*check)(const Record&), const std::function<bool(const Record&)>& visit) const;
  // Calls `visit` for one record, unless that has been trimmed.
  void Visit(Seq seq, const std::function<void(const Record&)>& visit) const;
  // kLogBegins for seq 0.
  Time TimeOf(Seq seq) const;
  // The last record at or before `time`, or 0.
  Seq SeqAt(Time time) const;
  // Whether `event` repeats a record, or is from before a trim and so may repeat one that is gone.
  bool MayBeRepeat(const Event& event) const;
  bool IsIndexed(const Record& record) const { return reckon::IsIndexed(database_, record); }
  // As in index.h.
  NameChain ChainOf(std::string_view kind, std::string_view scope, std::string_view name) const {
    return reckon::ChainOf(database_, kind, scope, name);
  }
  Seq LatestOf(std::string_view kind, std::string_view scope, std::string_view name) const {
    return ChainOf(kind, scope, name).latest;
  }
  std::vector<std::string> ScopesOf(std::string_view kind, std::string_view name) const {
    return reckon::ScopesOf(database_, kind, name);
  }
  Seq FirstAtVersion(std::string_view kind, const Version& version) const {
    return reckon::FirstAtVersion(database_, kind, version);
  }
  std::vector<Seq> ListEnds(std::string_view kind) const { return reckon::ListEnds(database_, kind); }
  BodyReader Bodies(BodyReader::Reach reach = BodyReader::Reach::kSome) const { return {database_, base_, reach}; }

  // Tells this log from any other whose seqs mean something else.
  const std::string& id() const { return id_; }
  // The earliest point that it can answer for: 0, until it is trimmed.
  Seq base() const { return base_; }
  // Where the last TRIM record has asked the base to be.
  Seq horizon() const { return horizon_; }
  Seq last_seq() const { return last_seq_; }
  // The body of the last JOB_KINDS message, or empty.
  std::string job_kinds() const;
  // The seq at which facts, or how they are folded, last changed, or 0. Views that were read before may differ from
  // today's.
  Seq rederived_at() const;
  // The epoch that the kind's last RESET started.
  Epoch EpochOf(std::string_view kind) const;
  std::optional<std::string> Position(std::string_view name) const;

  CheckpointShelf checkpoints() { return {database_, Column::kCheckpoints}; }
  RunShelf runs() { return RunShelf(database_); }
  // Holds the state at base().
  CheckpointShelf bases() { return {database_, Column::kBase}; }

  // For a copy that goes its own way. REQUIRES: no other thread uses the log.
  void RenewId();
  // Compresses a little more of the log harder, and gives whether there may be more to do.
  bool PackSome() { return !database_.stopped() && HasRoom() && database_.PackOneFile(); }
  // Gives back the space of the checkpoints and runs that have been dropped.
  void ReclaimFolded() { database_.Sweep(Column::kCheckpoints, nullptr); }
  // As in database.h.
  const std::filesystem::path& directory() const { return database_.directory(); }
  void Flush() { database_.Flush(); }
  void VerifyFiles() const { database_.VerifyFiles(); }
  void CopyTo(const std::filesystem::path& folder) { database_.CopyTo(folder); }
  std::uint64_t DiskBytes() const { return database_.DiskBytes(); }
  std::uint64_t TableBytes() const { return database_.TableBytes(); }
  std::uint64_t FreeBytes() const { return database_.FreeBytes(); }

 private:
  static constexpr std::string_view kBaseKey = "base";

  // Throws kDamaged.
  static Record Decoded(Seq seq, std::string_view aligned);
  bool HasGap(const Message& gap) const;
  void LoadBase();
  void Load();
  // Counts the records that `is_stale` picks, and throws kDamaged unless they and their bodies can be read.
  std::uint64_t CountReadable(const std::function<bool(const Record&)>& is_stale) const;
  // Drops what was folded from the record `first` and later ones.
  static void DropFoldedFrom(Seq first, Database::Batch& batch);
  class Describing;
  bool HasRoom() const;
  void RequireRoom() const;
  std::vector<Placement> Write(std::span<Event> events, Time arrival, const Positions& positions,
                               const Meanwhile& meanwhile);
  Epoch& CachedEpoch(std::string_view kind);

  Database database_;
  std::string id_;
  std::atomic<Seq> base_;
  std::atomic<Seq> horizon_;
  std::atomic<Seq> last_seq_;

  // The writer's.
  Time last_time_;
  bool reopened_ = false;  // And not yet read again, which can fail too.
  IndexWriter index_;
  BodyWriter bodies_;
  StringMap<Epoch> epochs_;
};

// The message that made `record`, with the time and epoch that the log gave it. It is quickest in the log's order.
Message MessageOf(const Record& record, BodyReader& bodies);

}  // namespace reckon
