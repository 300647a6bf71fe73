// What a simulation needs and runs do not have: where pods may go, what makes a gang, and the nodes. It comes from the
// views at the period's start and the facts of its records.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_map.h"
#include "query/runs/period.h"
#include "scheduler/simulate/scenario.h"

namespace reckon {

// Called often, with how much of a step is done. It may throw, to stop the work.
using StepProgress = std::function<void(std::uint64_t done, std::uint64_t total)>;

class LogDetails {
 public:
  // Pods that differ only in name, labels, size and priority share one.
  struct PodKind {
    TaskInfo task;
    std::int64_t label_gang_minimum = 0;
    bool simplified = false;  // It was bound, under rules that are left out here.
  };
  struct GangRules {
    JobInfo job;
    bool is_pod_group = false;
  };

  // Reads the records after `after`.
  LogDetails(ClusterReader& cluster, const Period& period, Seq after, const StepProgress& progress);

  // As the pod was when it was bound, or else last.
  std::uint32_t KindOfPod(std::string_view uid) const;
  const PodKind& kind(std::uint32_t index) const { return kinds_[index]; }
  // Null for a job that has no minimum.
  const GangRules* GangOf(std::string_view job_uid) const;
  // Whether any pod has rules about other pods' labels, and whether one looks at this label.
  bool has_label_rules() const { return has_label_rules_; }
  bool IsSelected(std::string_view label) const { return selected_labels_.contains(label); }
  // Whether a node has ever listed it.
  bool IsListed(std::string_view resource) const { return listed_resources_.contains(resource); }

  std::vector<NodeChange> TakeNodeChanges() { return std::move(node_changes_); }

 private:
  struct SeenNode {
    std::string uid;
    std::uint64_t facts_hash = 0;
    Time at;
  };

  void NotePod(std::string_view scope, std::string_view uid, const fb::Facts& facts);
  void AddKind(std::string_view scope, const fb::Facts& facts, std::int64_t label_gang_minimum);
  void NoteJob(std::string_view uid, const fb::Facts& facts);
  void NoteNode(std::string_view name, std::string_view uid, std::string_view facts, Time at);
  void NoteNodeGone(std::string_view name, std::string_view uid, Time at);
  void NoteRecord(const Record& record);
  void FinishNodes(const ClusterReader& cluster, const Views& start, Seq after);

  const Period& period_;
  JsonParser parser_;
  std::vector<PodKind> kinds_{1};  // The first has no rules.
  StringMap<std::uint32_t> kind_by_key_;
  // Pods and jobs go by a hash of their UID.
  absl::flat_hash_map<std::uint64_t, std::uint32_t> kind_by_pod_;
  absl::flat_hash_set<std::uint64_t> bound_pods_;
  std::vector<GangRules> gangs_;
  StringMap<std::uint32_t> gang_by_key_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> gang_by_job_;
  bool has_label_rules_ = false;
  StringSet selected_labels_;
  StringSet listed_resources_;
  StringMap<SeenNode> nodes_;  // One that is gone has no UID.
  std::vector<NodeChange> node_changes_;
};

}  // namespace reckon
