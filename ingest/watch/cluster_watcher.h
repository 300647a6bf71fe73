// Watches one cluster: finds out what it serves, and keeps a source running for each collection.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "ingest/watch/source.h"

namespace reckon {

struct WatchPlan {
  std::string cluster;
  KubeAccess access;
  std::vector<std::string> namespaces;  // Empty for all.
  std::vector<std::string> resources;   // Beyond those that are always watched, named as for kubectl.
  Duration timeout{};                   // Of one watch request.
};

class ClusterWatcher {
 public:
  // Returns at once, with the log not synced; the rest happens on its own threads.
  ClusterWatcher(WatchedLog& log, WatchPlan plan);

  // The destructor waits for it.
  void BeginToStop() { thread_.request_stop(); }

 private:
  struct Wanted {
    Collection collection;
    bool essential = true;
  };
  using WantedByName = std::map<std::string, Wanted>;

  void Run(const std::stop_token& stop);
  void Want(const ApiResource& resource, bool essential, WantedByName& wanted) const;
  void WantCore(WantedByName& wanted) const;
  // Returns the kinds that the server said it does not serve.
  std::set<std::string> WantDiscovered(KubeClient& client, WantedByName& wanted);
  void Add(const WantedByName& wanted);
  // Returns whether none is left in doubt.
  bool RetireOthers(const WantedByName& wanted, const std::set<std::string>& unserved);
  void LogDisappearance(const std::string& source);
  bool LogKnowsEverySource() const;
  void NoteAlive();

  const WatchPlan plan_;
  KubeSession session_;
  const WatchContext context_;
  SourceHealth discovery_;
  std::map<std::string, std::unique_ptr<Source>> sources_;
  std::map<std::string, std::unique_ptr<SourceHealth>> unserved_resources_;
  std::map<std::string, int> rounds_unserved_;
  std::jthread thread_;
};

}  // namespace reckon
