// What a server does because time has passed.
#pragma once

#include <thread>

#include "service/clusters.h"

namespace reckon {

// Releases expired reservations, for as long as it lives.
class Upkeep {
 public:
  explicit Upkeep(Clusters& clusters);

 private:
  std::jthread reservations_;
};

}  // namespace reckon
