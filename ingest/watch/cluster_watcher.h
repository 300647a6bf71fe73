// Watches one cluster: finds out what it serves, and keeps a source running for each collection.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "ingest/facts/kinds.h"
#include "ingest/watch/discovery_recorder.h"
#include "ingest/watch/scope_keeper.h"
#include "ingest/watch/source.h"

namespace reckon {

struct WatchPlan {
  std::string cluster;
  KubeAccess access;
  std::vector<std::string> namespaces;  // Empty for all.
  std::vector<std::string> resources;   // Beyond those that are always watched, named as for kubectl.
  bool no_other_namespaces = false;
  Duration timeout{};  // Of one watch request.
};

class ClusterWatcher {
 public:
  // Returns at once, with the log not synced; the rest happens on its own threads.
  ClusterWatcher(WatchedLog& log, WatchPlan plan);

  // The destructor waits for it.
  void BeginToStop() { thread_.request_stop(); }

 private:
  // What one round of discovery has found.
  struct Survey {
    std::map<std::string, Collection> wanted;  // By source.
    std::set<std::string> unserved;            // The kinds that the server said it does not serve.
    bool explaining_kinds_known = true;

    std::vector<ApiResource> Resources() const;
  };

  void Run(const std::stop_token& stop);
  // `listed`, unless it is null, may narrow the resource to one object.
  void Want(const ApiResource& resource, const ListedKind* listed, Survey& survey) const;
  void WantCore(Survey& survey) const;
  void WantEssential(Discovery& discovery, Survey& survey) const;
  void WantExplaining(Discovery& discovery, const std::string& name, const std::string& label, Survey& survey);
  void Add(const Survey& survey);
  // Returns whether no source that the views depend on is left in doubt.
  bool RetireOthers(const Survey& survey);
  void AwaitFirstLists(const std::stop_token& stop) const;
  bool LogKnowsEverySource() const;

  const WatchPlan plan_;
  KubeSession session_;
  const WatchContext context_;
  SourceHealth discovery_;
  std::map<std::string, std::unique_ptr<Source>> sources_;
  // What is wanted only to explain, and has no source because discovery does not find it.
  std::map<std::string, std::unique_ptr<SourceHealth>> undiscovered_;
  ScopeKeeper scope_{context_.log};
  DiscoveryRecorder recorder_{context_.log};
  std::map<std::string, int> rounds_unserved_;
  std::jthread thread_;
};

}  // namespace reckon
