// The rules that depend on where other pods are: affinity, anti-affinity, topology spread and host ports, as
// kube-scheduler has them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_map.h"
#include "model/selector_index.h"
#include "scheduler/core/domains.h"
#include "scheduler/core/state.h"

namespace reckon {

// Keeps, for each distinct rule, how many of the pods that it is about are in each domain. So judging a node costs a
// lookup for each rule, however many pods there are. It points into the state and the tasks that it is given.
class Neighbourhood {
 public:
  struct Census;

  // What one task asks of a node.
  struct Checks {
    struct Spread {
      const Census* census;
      std::int64_t allowed_lead;  // Of the node's domain over the emptiest, before the task is added.
      std::int64_t min_domains;
    };

    std::vector<const Census*> avoided;
    std::size_t repelled_from = 0;  // From here on, `avoided` has the anti-affinity of other pods.
    bool has_own_terms = false;
    std::vector<const Census*> sought;  // One for each term of its affinity.
    bool may_be_first = false;          // It matches its own affinity.
    std::vector<Spread> spread;
    // A namespace's labels are not known. Then anti-affinity is taken to apply, and affinity cannot be judged.
    bool avoids_in_doubt = false;
    bool seeks_in_doubt = false;
    std::string key;  // Equal only for equal checks. Empty if there are none.
  };

  struct Objection {
    std::string_view words;              // Empty if there is none. It lasts for ever.
    const Neighbour* witness = nullptr;  // A pod that is to blame, if any. It lasts until the next change.
  };

  Neighbourhood(const ClusterState& state, Domains& domains);
  ~Neighbourhood();

  // REQUIRES: any task with anti-affinity that is added later is in the state.
  Checks ChecksOf(const TaskInfo& task);
  static Objection Judge(const Checks& checks, std::size_t node);
  // As if the visitors were on the node too.
  Objection JudgeBeside(const std::vector<const TaskInfo*>& visitors, const Checks& checks, std::size_t node);
  // By host ports and anti-affinity alone.
  static Objection JudgeClashes(const Checks& checks, std::size_t node);
  // Gives what `test` says while the tasks are on the node too, or with the sign -1 have left it.
  bool Supposing(const std::vector<const TaskInfo*>& tasks, std::size_t node, int sign,
                 const std::function<bool()>& test);
  // Whether it has affinity to pods of which none has a node yet.
  static bool SeeksTheUnplaced(const Checks& checks);
  static bool Seeks(const Checks& checks, const TaskInfo& other);

  // With the sign -1, it takes a task off the node.
  void Add(const TaskInfo& task, std::size_t node, int sign);
  void UndoAdd();
  // It grows whenever a node that was refused may have become allowed.
  std::uint64_t openings() const { return openings_; }

  // Where the job's pods are bound or reserved.
  NodeSet NodesOfJob(std::string_view uid);

 private:
  using DomainOfNode = std::vector<std::int32_t>;  // -1 for a node that is in none.
  using PodTest = std::function<std::optional<bool>(const Neighbour&)>;
  struct Repeller;
  struct Arrival {
    Neighbour pod;
    std::size_t node;
    int sign;
  };

  const DomainOfNode& DomainsOf(const std::string& topology_key);
  const DomainOfNode& DomainsForSpread(const TaskInfo& task, const SpreadRule& rule, const std::string& key);
  Repeller& RepellerOf(const AffinityTerm& term);
  // `pods` matches at least those that pass the test.
  const Census& CensusOf(const std::string& key, const Selector& pods, const std::function<Census()>& make);
  void ForEachBound(const Selector& pods, const std::function<void(const Neighbour&)>& visit);
  void AddAvoided(const TaskInfo& task, Checks& checks);
  void AddSought(const TaskInfo& task, Checks& checks);
  void AddSpread(const TaskInfo& task, Checks& checks);
  void Count(const Neighbour& pod, std::size_t node, int sign, bool repels = true);

  const ClusterState& state_;
  Domains& domains_;
  const std::shared_ptr<BoundTasks> bound_;
  NamespaceLabels namespaces_;
  std::map<std::string, DomainOfNode> by_topology_key_;
  std::map<std::string, DomainOfNode> for_spread_;
  DomainOfNode each_node_;
  StringMap<ViewMap<std::vector<const Neighbour*>>> bound_by_label_;  // For the keys that were asked for.

  StringMap<std::unique_ptr<Census>> censuses_;
  SelectorIndex<Census*> census_index_;
  ViewMap<std::unique_ptr<Repeller>> repellers_;
  SelectorIndex<const Repeller*> repeller_index_;
  std::vector<Arrival> arrivals_;  // What is reserved, and what has been added.
  std::uint64_t openings_ = 0;
};

}  // namespace reckon
