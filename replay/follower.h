// The live views: a replay that never ends.
#pragma once

#include <future>
#include <memory>

#include "projections/core/fold.h"
#include "projections/runs/recorder.h"
#include "replay/runs/journal.h"
#include "store/log.h"

namespace reckon {

// Keeps a fold at the end of a log, and leaves checkpoints and runs behind it. For the log's writer thread.
class Follower {
 public:
  // Starts from the last checkpoint that the runs have reached, and catches up. Throws kDamaged.
  Follower(Log& log, Journal& journal);

  // REQUIRES: `record` is in the log, and is the one after the last that was applied.
  void Apply(const Record& record);
  // Leaves a checkpoint for the next start, if that would have much to replay.
  void PrepareToStop();
  const Fold& fold() const { return *fold_; }
  ViewsPtr Publish() { return fold_->Publish(); }

 private:
  bool CheckpointIsDue() const;
  void StartCheckpoint();

  Log& log_;
  Journal& journal_;
  std::unique_ptr<Fold> fold_;
  Recorder recorder_{*fold_, journal_};
  Seq last_checkpoint_;
  // Its destructor waits, so no checkpoint is written once the follower is gone.
  std::future<void> writing_;
};

}  // namespace reckon
