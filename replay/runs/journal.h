// The entries of a whole log, in the order of its records. All but the latest are on the shelf. Those are made again
// after a restart, by the replay from the last checkpoint.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "base/mutex.h"
#include "replay/runs/entry_codec.h"
#include "store/log.h"

namespace reckon {

class Journal final : public EntrySink {
 public:
  explicit Journal(Log& log) : Journal(log, log.runs()) {}
  Journal(Log& log, RunShelf shelf) : log_(log), shelf_(shelf) {}

  // The writer's side.
  // Forgets what is not on the shelf. Gives the seq after which entries are wanted; it passes over those up to there.
  Seq Reopen();
  void AddEnding(const EntryStamp& stamp, EndEntry ending) override;
  void AddNote(const EntryStamp& stamp, NoteEntry note) override;
  // Whether it is time to shelve, once all the entries of the record `seq` are there.
  bool Full(Seq seq) const { return full_ || seq >= begun_at_ + kRecordsPerBlock; }
  // A block that cannot be written stays in memory, and goes with the next.
  void Shelve(Seq seq);

  // Both call `visit(stamp, entry)` for the entries of the records after `after` and up to `last`, until it returns
  // false. Those up to the log's base may be missing. Any thread may call. They throw kDamaged and kGone.
  template <typename Visit>
  void ScanEndings(Seq after, Seq last, const Visit& visit) const {
    Scan<EndEntry>(RunPart::kEndings, after, last, visit);
  }
  template <typename Visit>
  void ScanNotes(Seq after, Seq last, const Visit& visit) const {
    Scan<NoteEntry>(RunPart::kNotes, after, last, visit);
  }

 private:
  static constexpr std::uint64_t kRecordsPerBlock = 16'384;

  template <typename Variant, typename Visit>
  void Scan(RunPart part, Seq after, Seq last, const Visit& visit) const {
    ReadParts(part, after, last, [&](std::string_view bytes) {
      return EntryReader(bytes).ForEach<Variant>([&](const EntryStamp& stamp, auto& entry) {
        return stamp.seq <= after || (stamp.seq <= last && visit(stamp, entry));
      });
    });
  }
  void ReadParts(RunPart part, Seq after, Seq last, const std::function<bool(std::string_view)>& visit) const;

  Log& log_;
  RunShelf shelf_;
  // The writer's.
  Seq begun_at_;
  bool full_ = false;

  mutable Mutex mutex_;
  Seq shelved_to_ ABSL_GUARDED_BY(mutex_){};
  std::deque<std::shared_ptr<const RunBlock>> unshelved_ ABSL_GUARDED_BY(mutex_);
  EntryWriter notes_ ABSL_GUARDED_BY(mutex_);
  EntryWriter endings_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace reckon
