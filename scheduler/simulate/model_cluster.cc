#include "scheduler/simulate/model_cluster.h"

#include <utility>

namespace reckon {

ModelCluster::ModelCluster(const Scenario& scenario, Packing packing)
    : packing_(packing), state_{.synced = true, .placement_objects = scenario.placement_objects} {}

void ModelCluster::ChangeNode(const NodeInfo& node) {
  fit_.reset();
  NodeInfo& held = state_.nodes[node.name];
  Resources requested = std::move(held.requested);
  held = node;
  held.requested = std::move(requested);
}

TaskInfo& ModelCluster::AddTask(const TaskInfo& sample, Time created_at) {
  // A Fit learns of anti-affinity only when it is made.
  if (!sample.rules.anti_affinity.empty()) fit_.reset();
  const std::string uid = std::to_string(tasks_made_++);
  TaskInfo& task = state_.tasks.emplace(uid, sample).first->second;
  task.pod.uid = uid;
  task.created_at = created_at;
  return task;
}

void ModelCluster::ForceOnto(TaskInfo& task, const std::string& node) {
  fit_.reset();
  state_.nodes.try_emplace(node, NodeInfo{node, false});
  NotePlaced(task, node);
}

void ModelCluster::Remove(TaskInfo& task, const std::string& node) {
  moves_.push_back({&task, node, -1});
  const std::optional<std::size_t> index = fit_ ? fit_->IndexOf(node) : std::nullopt;
  if (!index) return;
  fit_->Release(fit_->ShapeOf(task), *index, &task);
  fit_->Keep();
}

Fit& ModelCluster::fit() {
  // What a Fit remembers grows with the moves.
  if (2 * moves_.size() > state_.tasks.size() + state_.nodes.size()) fit_.reset();
  if (fit_) {
    fit_->ReturnWhatIsSetAside();
    return *fit_;
  }
  for (const auto& [task, node, sign] : std::exchange(moves_, {})) {
    if (!node.empty()) state_.nodes.at(node).requested.Add(task->requests, sign);
    if (sign > 0) {
      task->node = node;
    } else {
      state_.tasks.erase(state_.tasks.find(task->pod.uid));
    }
  }
  return fit_.emplace(state_, packing_);
}

}  // namespace reckon
