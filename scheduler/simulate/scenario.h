// What a simulation plays: nodes that come and go, the pods that are on them, and gangs that want a place.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/core/state.h"

namespace reckon {

struct SimulatedPod {
  std::uint32_t job = 0;     // Which outcome it counts for.
  std::uint32_t sample = 0;  // An index of Scenario::samples.
  Duration length{};
  double gpu_hours = 0;
  double core_hours = 0;
};

// Pods that are made together. One that is in no gang stands alone.
struct Submission {
  std::string scope;
  std::string name;
  Time created_at;  // It may be before the start.
  // If set, it is made this long after its job has started, and not at `created_at`.
  std::optional<Duration> after_job_start;
  std::optional<Time> withdrawn_at;  // If it still waits then.
  JobInfo gang;                      // Its minimums, priority and network topology.
  std::vector<SimulatedPod> pods;    // Invariant: there are some, and all of one job.
};

// A pod that the planner has no say about: it ran before the start, or is a daemon.
struct Resident {
  SimulatedPod pod;
  std::string node;  // Empty if that was taken away. Then it needs another.
  Time created_at;
  Time from;
  bool stays = false;  // For ever, whatever its length.
};

struct NodeChange {
  Time at;
  NodeInfo node;  // From then on. It has nothing requested.
  std::int64_t milli_gpus = 0;
};

struct Fleet {
  std::vector<NodeChange> changes;  // In the order of time.
  std::vector<Resident> residents;
};

struct Scenario {
  Time start;
  std::size_t jobs = 0;
  std::vector<TaskInfo> samples;  // Pods that the planner cannot tell apart share one.
  std::vector<Submission> submissions;
  Fleet fleet;
  ClusterState::Rows<PlacementObject> placement_objects;
};

struct JobOutcome {
  std::optional<Time> started_at;
  double gpu_hours = 0;
  double core_hours = 0;
};

struct Outcomes {
  std::vector<JobOutcome> jobs;
  Time ended_at;                  // The last pod.
  std::size_t unplaced_pods = 0;  // They got no node, and were not withdrawn.
};

}  // namespace reckon
