// The live views: a replay that never ends.
#pragma once

#include <future>
#include <memory>

#include "projections/core/fold.h"
#include "projections/runs/recorder.h"
#include "replay/runs/journal.h"
#include "store/log.h"

namespace reckon {

// Keeps a fold at the end of a log, and leaves checkpoints and runs behind it. One thread only.
class Follower {
 public:
  // Starts from `start` if the runs have reached that, and else from the last checkpoint that they have. Its own
  // checkpoints go to `shelf`. Throws kDamaged.
  Follower(Log& log, Journal& journal, CheckpointShelf shelf, std::unique_ptr<Fold> start = nullptr);

  // Applies the records up to the end of the log. Throws kDamaged.
  void CatchUp();
  // REQUIRES: `record` is in the log, and is the one after the last that was applied.
  void Apply(const Record& record);
  // The same for a record that is still being stored, so it writes nothing. If that fails, destroy the follower.
  // REQUIRES: !writes_are_due().
  void ApplyUnstored(const Record& record);
  bool writes_are_due() const { return checkpoint_due_ || journal_.Full(fold_->seq()); }
  // REQUIRES: what was applied is in the log.
  void WriteWhatIsDue();
  // Leaves a checkpoint for the next start, if that would have much to replay.
  void PrepareToStop();
  // Waits for the one that is being written, if any is.
  void AwaitCheckpoint() { writing_ = {}; }
  // Shelves its runs, and gives up its fold for another follower to start from.
  std::unique_ptr<Fold> HandOver() &&;
  const Fold& fold() const { return *fold_; }
  ViewsPtr Publish() { return fold_->Publish(); }

 private:
  bool CheckpointIsDue() const;
  void StartCheckpoint();

  Log& log_;
  Journal& journal_;
  CheckpointShelf shelf_;
  std::unique_ptr<Fold> fold_;
  Recorder recorder_{*fold_, journal_};
  Seq last_checkpoint_;
  bool checkpoint_due_ = false;
  // Its destructor waits, so no checkpoint is written once the follower is gone.
  std::future<void> writing_;
};

}  // namespace reckon
