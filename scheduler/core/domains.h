// The parts of a cluster that rules speak of: zones, racks, HyperNodes.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_map.h"
#include "scheduler/core/state.h"

namespace reckon {

using NodeSet = std::vector<std::size_t>;  // Indexes in Domains::nodes(), in ascending order.

// Numbers the nodes that exist, and groups them. It points into the state.
class Domains {
 public:
  struct HyperNode {
    const Reference* reference;
    const HyperNodeInfo* info;
    NodeSet nodes;      // Those of the HyperNodes below it too.
    bool known = true;  // False if it may have more.
  };

  explicit Domains(const ClusterState& state);

  // Those with no extended resources come first, so that a GPU node is not filled with work that needs none.
  const std::vector<const NodeInfo*>& nodes() const { return nodes_; }
  bool HasExtendedResources(std::size_t node) const { return node >= plain_nodes_; }
  std::optional<std::size_t> IndexOf(std::string_view node) const;

  // The sets of nodes that agree in all these labels, in the order of their first nodes. A node that lacks one is in
  // none.
  const std::vector<NodeSet>& ByLabels(const std::vector<std::string>& keys);
  std::vector<NodeSet> ByLabels(const std::vector<std::string>& keys, const NodeSet& within) const;
  // The labels that tell apart the domains at a level of Kueue's topology: two blocks may each have a rack "1".
  std::vector<std::string> LevelsDownTo(const std::string& level) const;
  // By tier, then name.
  const std::vector<HyperNode>& HyperNodes();

 private:
  // Returns false for a pattern that it cannot evaluate.
  bool AddMatching(const std::string& pattern, NodeSet& nodes) const;

  const ClusterState& state_;
  std::vector<const NodeInfo*> nodes_;
  std::size_t plain_nodes_ = 0;
  ViewMap<std::size_t> index_by_name_;
  std::map<std::vector<std::string>, std::vector<NodeSet>> by_labels_;
  std::optional<std::vector<HyperNode>> hyper_nodes_;
};

}  // namespace reckon
