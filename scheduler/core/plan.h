// The planning loop: from what is known to what is to be done. Carrying that out is the caller's job.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/core/attempts.h"
#include "scheduler/core/placement.h"
#include "scheduler/core/policy.h"

namespace reckon {

// In the order in which to carry them out. They point into the state that they were planned from.
struct Actions {
  // A reservation that cannot be finished as things are.
  struct Hindered {
    std::string reservation;
    std::string reason;
    bool release = false;  // It has been so for long enough.
  };
  struct Bind {
    std::string reservation;
    std::vector<Decision::Seat> seats;
  };
  struct Place {
    Decision decision;
    std::vector<Decision::Wait> notices;  // The waiting members that have yet to be told this reason.
    std::vector<std::string> held;        // The nodes on which room is held for it.
  };

  std::vector<Hindered> hindered;
  std::vector<Bind> binds;
  // In the order of the queue. Each assumes that those before it get their room.
  std::vector<Place> gangs;
  // Some gangs were left for the next plan, which is due at once.
  bool more = false;
  // When the time alone may change the plan.
  std::optional<Time> changes_at;

  // If so, which nodes will empty depends on the pods that are on them.
  bool HoldRoom() const {
    return std::ranges::any_of(gangs, [](const Place& gang) { return !gang.held.empty(); });
  }
};

// The same arguments give the same actions. While the state is in doubt, every task waits.
Actions Plan(const ClusterState& state, const Policy& policy, Time now, const Attempts& attempts = {});

}  // namespace reckon
