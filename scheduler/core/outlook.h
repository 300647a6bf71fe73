// The room that nodes will have once the pods on them have ended.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "scheduler/core/domains.h"
#include "scheduler/core/room.h"
#include "scheduler/core/state.h"

namespace reckon {

// A DaemonSet's pod, or a static one.
bool IsDaemon(const TaskInfo& task);

// Which pods are not expected to end, besides daemons.
struct Stayers {
  bool services = false;  // Those of ReplicaSets and StatefulSets.
  std::optional<Time> created_before;

  bool Include(const TaskInfo& task) const;
  bool operator==(const Stayers&) const = default;
};

// It knows only the bound tasks that the state has in `tasks`, and points into the state.
class Outlook {
 public:
  Outlook(const ClusterState& state, const Domains& domains) : state_(state), domains_(domains) {}

  // The task has come to the node, or with the sign -1 has left it.
  void NoteMove(const TaskInfo& task, std::size_t node, int sign) { moves_.push_back({&task, node, sign}); }
  // Future room is spoken for, or with the sign -1 no longer is.
  void Promise(const Resources& requests, std::size_t node, int sign) { promised_[node].Add(requests, sign); }

  bool WillHaveRoom(std::size_t node, std::span<const Need> needs, const Stayers& stayers);
  // The node's pods that are expected to end.
  std::vector<const TaskInfo*> Leavers(std::size_t node, const Stayers& stayers);

 private:
  struct Move {
    const TaskInfo* task;
    std::size_t node;
    int sign;
  };

  // Most plans never ask, so the tenants are found only then.
  void UpdateTenants();

  const ClusterState& state_;
  const Domains& domains_;
  std::vector<Move> moves_;  // Those that `tenants_` lacks.
  std::vector<std::vector<const TaskInfo*>> tenants_;
  absl::flat_hash_map<std::size_t, Resources> promised_;
};

}  // namespace reckon
