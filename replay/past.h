// The views at any point of a log.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "projections/core/fold.h"
#include "projections/views/views.h"
#include "replay/dormant.h"
#include "store/log.h"

namespace reckon {

// Throws kDamaged unless the record is fit for a fold.
void CheckFacts(const Record& record);
// Applies the records after the fold's seq, up to `to`. Throws kDamaged.
void Advance(Fold& fold, const Log& log, Seq to);

// The fold at the last checkpoint up to `seq`, or at the log's base. A damaged checkpoint is made again.
std::unique_ptr<Fold> FoldAtCheckpoint(Log& log, Seq seq);
std::unique_ptr<Fold> FoldAt(Log& log, Seq seq);

// A fold for past points. It may lack its dormant objects, and keep its remarks apart, but it publishes what a whole
// one would. Its calls throw kDamaged, and kGone after a trim.
class PastFold {
 public:
  explicit PastFold(std::unique_ptr<Fold> whole) : fold_(std::move(whole)) {}
  // From the last checkpoint, with as little as it can. Nothing if a record since then needs more.
  static std::optional<PastFold> LeanAt(Log& log, Seq seq);

  // Whether going on to `seq` is quicker than starting again.
  bool IsNear(Log& log, Seq seq) const;
  // Gives false, and stops short, at a record that needs what it lacks.
  bool AdvanceTo(const Log& log, Seq seq);
  // Views of at least this extent. Null if only a whole fold can give them.
  ViewsPtr Publish(Log& log, Extent extent);

 private:
  bool BringRemarksUp(Log& log);

  std::unique_ptr<Fold> fold_;
  WakeKeys wake_keys_;
  bool remarks_apart_ = false;
  std::unique_ptr<Fold> remarks_;  // Null until they are asked for. It may be behind.
};

// The rows of forgotten tasks, read back from the log.
std::vector<std::shared_ptr<const TaskRow>> RecallTasks(const ForgottenRow& forgotten, const Log& log);

}  // namespace reckon
