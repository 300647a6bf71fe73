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

// A fold that may lack its dormant objects. It publishes what the whole one would.
struct PastFold {
  std::unique_ptr<Fold> fold;
  WakeKeys wake_keys;

  // Gives false, and stops short, at a record that wakes a dormant object. Throws kDamaged, and kGone after a trim.
  bool AdvanceTo(const Log& log, Seq seq);
};

// From the last checkpoint without its dormant objects. Nothing if there is no checkpoint, or if a record since then
// wakes one. Throws kDamaged, and kGone after a trim.
std::optional<PastFold> FoldWithoutDormant(Log& log, Seq seq);

// The rows of forgotten tasks, read back from the log.
std::vector<std::shared_ptr<const TaskRow>> RecallTasks(const ForgottenRow& forgotten, const Log& log);

}  // namespace reckon
