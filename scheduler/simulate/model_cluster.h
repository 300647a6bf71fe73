// The planner's state in a simulation, and one Fit of it that is kept for many passes.
//
// Making a Fit costs every node and task, and it needs the state to stay as it is. So pods that start and end go to the
// Fit at once, and reach the state in batches.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/core/fit.h"
#include "scheduler/simulate/scenario.h"

namespace reckon {

class ModelCluster {
 public:
  ModelCluster(const Scenario& scenario, Packing packing);

  void ChangeNode(const NodeInfo& node);
  // Gives a task that waits. It lasts until it is removed.
  TaskInfo& AddTask(const TaskInfo& sample, Time created_at);
  // The planner has taken the task's room out of fit().
  void NotePlaced(TaskInfo& task, const std::string& node) { moves_.push_back({&task, node, 1}); }
  // Whether there is room or not.
  void ForceOnto(TaskInfo& task, const std::string& node);
  // `node` is empty for a task that waits.
  void Remove(TaskInfo& task, const std::string& node);

  const ClusterState& state() const { return state_; }
  // Nothing is set aside in it. It lasts until the next call of anything here but NotePlaced.
  Fit& fit();

 private:
  struct Move {
    TaskInfo* task;
    std::string node;
    int sign;
  };

  const Packing packing_;
  ClusterState state_;
  std::optional<Fit> fit_;
  std::vector<Move> moves_;  // Those that the state lacks.
  std::size_t tasks_made_ = 0;
};

}  // namespace reckon
