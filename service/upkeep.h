// What a server does because time has passed.
#pragma once

#include <thread>

#include "service/clusters.h"
#include "service/retention.h"

namespace reckon {

// Releases expired reservations, looks after the extenders' schedulers, trims and packs the logs and forgets past
// points, for as long as it lives.
class Upkeep {
 public:
  Upkeep(Clusters& clusters, const Retention& retention);

 private:
  std::jthread reservations_;
  std::jthread drifts_;
  std::jthread refusals_;
  std::jthread trims_;
  std::jthread packing_;
  std::jthread past_points_;
};

}  // namespace reckon
