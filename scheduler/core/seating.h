// The search for nodes that hold a whole gang. It is greedy, but tries each domain that the gang may be confined to.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "scheduler/core/fit.h"
#include "scheduler/core/gangs.h"

namespace reckon {

// Orders tasks by size. Extended resources weigh most.
using TaskSize = std::tuple<Int128, Int128, Int128>;

TaskSize SizeOf(const Resources& requests);

struct Candidate {
  const TaskInfo* task;
  Fit::Shape* shape;
  TaskSize size;
  std::optional<std::size_t> node;
  // These two are the search's own.
  std::optional<std::size_t> cohort;
  const NodeSet* within = nullptr;
};

struct Seating {
  bool whole = false;
  // What its members had to share, if anything: "one rack, by Kueue's required topology".
  std::string confinement;
  std::int64_t most_together = 0;  // In the best such domain.
  std::optional<Reason> doubt;     // Why it may fit although it was not seated.
};

// If the gang can be made whole, it takes the room and gives the candidates their nodes. Else at least one candidate
// has no node, and nothing is taken. It reorders them. If the fit looks ahead, what is taken is left for the caller to
// undo. REQUIRES: there are enough, in all and by role.
Seating SeatGang(const Gang& gang, std::vector<Candidate>& candidates, Fit& fit);

// Whether it could be made whole, were there no topology and no rules about other pods. It takes nothing.
bool HasRoomFor(const Gang& gang, std::vector<Candidate> candidates, Fit& fit);

}  // namespace reckon
