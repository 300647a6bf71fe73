// The fold's state on disk.
#pragma once

#include "projections/core/fold.h"
#include "replay/dormant.h"
#include "store/checkpoint_shelf.h"

namespace reckon {

// Raise it with a change to checkpoint.fbs, or whenever the same facts would fold to another state. Stores then drop
// their checkpoints, and keep their facts.
inline constexpr int kFoldVersion = 7;

void WriteCheckpoint(FoldState state, CheckpointShelf shelf);

// Gives the facts of the record at a seq.
using FactsSource = std::function<SharedFacts(Seq)>;
// `facts_of`, if set, stands in for the facts that were saved. Throws kDamaged.
FoldState ReadCheckpoint(Seq seq, const CheckpointShelf& shelf, const FactsSource& facts_of = nullptr);

// A state without its dormant objects, and if they bear on no view, without its remarks.
struct AwakeState {
  FoldState state;
  WakeKeys wake_keys;
  bool remarks_apart = false;
};

// These two throw kDamaged.
AwakeState ReadAwake(Seq seq, const CheckpointShelf& shelf);
// Nothing unless its remarks are apart.
std::optional<FoldState> ReadRemarks(Seq seq, const CheckpointShelf& shelf);

}  // namespace reckon
