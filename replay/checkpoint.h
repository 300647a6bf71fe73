// The fold's state on disk.
#pragma once

#include "projections/fold.h"
#include "store/checkpoint_shelf.h"

namespace reckon {

void WriteCheckpoint(FoldState state, CheckpointShelf shelf);

// Throws kDamaged.
FoldState ReadCheckpoint(Seq seq, const CheckpointShelf& shelf);

}  // namespace reckon
