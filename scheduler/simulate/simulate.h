// Plays a scenario with the planner of `reckon schedule`. It has no I/O and no clock.
#pragma once

#include <cstddef>
#include <functional>

#include "scheduler/core/policy.h"
#include "scheduler/simulate/scenario.h"

namespace reckon {

// Called often, with how many submissions have been placed or withdrawn. It may throw, to stop the simulation.
using SimulationTick = std::function<void(std::size_t done)>;

// `fleet` takes the place of the scenario's own. It ends when nothing more can happen.
Outcomes Simulate(const Scenario& scenario, const Fleet& fleet, const Policy& policy, const SimulationTick& tick);

}  // namespace reckon
