// Places a whole gang, or none of it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "scheduler/core/fit.h"
#include "scheduler/core/gangs.h"
#include "scheduler/core/seating.h"

namespace reckon {

// Follows the counts of nodes, when Fit::WhyNot gives kUnknown.
inline constexpr std::string_view kAntiAffinityInDoubt =
    "; an anti-affinity selects namespaces by their labels, which are not watched, so it may not apply";

struct Decision {
  struct Seat {
    const TaskInfo* task;
    std::string node;
  };
  struct Wait {
    const TaskInfo* task;
    std::shared_ptr<const Reason> reason;  // One for all the members that wait alike, since it can be long.
  };

  const JobInfo* job = nullptr;  // Null for a task that stands alone.
  // Empty, or enough to make the gang whole. Members beyond its minimum are placed as far as they fit.
  std::vector<Seat> placed;
  std::vector<Wait> waiting;
};

// Most of the work for a gang that does not fit is in saying why.
enum class WithReasons : bool { kNo, kYes };

// Takes the room of what it places out of `fit`. Without reasons, those of the waiting members are null or empty.
Decision PlaceGang(const ClusterState& state, const Gang& gang, Fit& fit, WithReasons reasons = WithReasons::kYes);

// The members that nothing but the nodes can hold back. The others are added to `blocked`.
std::vector<Candidate> CandidatesOf(const ClusterState& state, const Gang& gang, Fit& fit,
                                    std::vector<Decision::Wait>& blocked);
std::vector<const TaskInfo*> TasksAmong(const std::vector<Candidate>& candidates);

// Why these members cannot make the gang whole, however much room there is: "needs 2 pods at once, and has ...".
// Empty if they can.
std::string Shortfall(const Gang& gang, const std::vector<const TaskInfo*>& members);

// "4 x (2 cpu, 8 nvidia.com/gpu)"
std::string DescribeNeed(std::int64_t count, const TaskInfo& sample);

}  // namespace reckon
