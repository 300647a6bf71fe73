// Kubernetes' Events can be most of a cluster's objects, and as a rule they bear on no view. So a past point folds them
// apart from the rest, and only if it is asked for them.
#pragma once

#include <optional>

#include "projections/core/fold.h"

namespace reckon {

// Takes the remarks out of `state`, as a state of their own. Gives nothing, and takes none, if one bears on a view.
std::optional<FoldState> TakeRemarks(FoldState& state);

// Whether a record of a remark's kind could change `rest`, which is the fold of all else.
bool BearsOnRest(const Record& record, const Fold& rest);

// `rest` with the objects of `remarks`, which are of the same seq.
ViewsPtr WithRemarks(const Views& rest, const Views& remarks);

}  // namespace reckon
