// A period of the log as a scenario to play, and what really came of it. docs/simulate.md has the rules.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "query/simulate/log_details.h"

namespace reckon {

inline constexpr std::size_t kSimulatedPodsMax = 3'000'000;

// A job or a bare pod.
struct RecordedJob {
  std::string queue;
  std::string queue_scope;  // Of a LocalQueue.
  std::int64_t milli_gpus = 0;
  Time created_at;
  bool counts = true;  // False if it started before the period, or is a daemon.
};

// How many of them the scenario cannot be true to.
struct Simplifications {
  std::size_t preempted_pods = 0;
  std::size_t cut_off_jobs = 0;
  std::size_t unstarted_jobs = 0;
  std::size_t simplified_pods = 0;
  std::size_t daemons = 0;
};

struct RecordedPeriod {
  Scenario scenario;
  std::vector<RecordedJob> jobs;  // In the order of the outcomes.
  Outcomes outcomes;
  Simplifications simplifications;
};

// Throws kBadInput for a period with too many pods, and kGone.
RecordedPeriod ReadRecordedPeriod(ClusterReader& cluster, const Period& period, const StepProgress& progress);

}  // namespace reckon
