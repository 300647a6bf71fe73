// Compares schedulers' caches with the views. docs/extenders.md has the rules.
#pragma once

#include "service/cluster.h"

namespace reckon {

// Events in flight make differences that are shorter than this.
inline constexpr std::chrono::seconds kDriftLasts{5};
// Volcano waits 10 minutes for a pod's volumes, between choosing its node and binding it.
inline constexpr std::chrono::minutes kBindingLasts{15};
// The most that are logged for one scheduler at a time. A cache that has stopped altogether has far more.
inline constexpr std::size_t kDriftsMax = 1000;

// Compares the caches in the cluster's inbox, and logs the drifts that have begun or ended. While the views are not
// synced, or partial, it drops the caches. One call at a time.
void ReviewDrift(Cluster& cluster, Time now);

}  // namespace reckon
