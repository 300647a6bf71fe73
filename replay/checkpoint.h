// The fold's state on disk.
#pragma once

#include "projections/core/fold.h"
#include "replay/dormant.h"
#include "store/checkpoint_shelf.h"

namespace reckon {

// Raise it with a change to checkpoint.fbs, or whenever the same facts would fold to another state. Stores then drop
// their checkpoints, and keep their facts.
inline constexpr int kFoldVersion = 6;

void WriteCheckpoint(FoldState state, CheckpointShelf shelf);

// Gives the facts of the record at a seq.
using FactsSource = std::function<SharedFacts(Seq)>;
// `facts_of`, if set, stands in for the facts that were saved. Throws kDamaged.
FoldState ReadCheckpoint(Seq seq, const CheckpointShelf& shelf, const FactsSource& facts_of = nullptr);

// The same without its dormant objects.
FoldState ReadAwake(Seq seq, const CheckpointShelf& shelf, WakeKeys& keys);

}  // namespace reckon
