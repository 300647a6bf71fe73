#include "scheduler/core/outlook.h"

#include <algorithm>

namespace reckon {

bool IsDaemon(const TaskInfo& task) { return task.owner.kind == "DaemonSet" || task.owner.kind == "Node"; }

bool Stayers::Include(const TaskInfo& task) const {
  if (task.terminating) return false;
  if (task.created_at && task.created_at < created_before) return true;
  return IsDaemon(task) || (services && (task.owner.kind == "ReplicaSet" || task.owner.kind == "StatefulSet"));
}

void Outlook::UpdateTenants() {
  if (tenants_.empty()) {
    tenants_.resize(domains_.nodes().size());
    for (const auto& [uid, task] : state_.tasks) {
      if (const auto node = task.active ? domains_.IndexOf(task.node) : std::nullopt) tenants_[*node].push_back(&task);
    }
  }
  for (const auto& [task, node, sign] : moves_) {
    if (sign > 0) {
      tenants_[node].push_back(task);
    } else {
      std::erase(tenants_[node], task);
    }
  }
  moves_.clear();
}

bool Outlook::WillHaveRoom(std::size_t node, std::span<const Need> needs, const Stayers& stayers) {
  UpdateTenants();
  const auto promised = promised_.find(node);
  return std::ranges::all_of(needs, [&](const Need& need) {
    Int128 left = domains_.nodes()[node]->allocatable[need.resource];
    if (promised != promised_.end()) left -= promised->second[need.resource];
    for (const TaskInfo* tenant : tenants_[node]) {
      if (left < need.amount) break;
      if (stayers.Include(*tenant)) left -= tenant->requests[need.resource];
    }
    return left >= need.amount;
  });
}

std::vector<const TaskInfo*> Outlook::Leavers(std::size_t node, const Stayers& stayers) {
  UpdateTenants();
  std::vector<const TaskInfo*> leavers = tenants_[node];
  std::erase_if(leavers, [&](const TaskInfo* tenant) { return stayers.Include(*tenant); });
  return leavers;
}

}  // namespace reckon
