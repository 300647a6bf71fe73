// Keeps what the cluster calls the watched kinds in the log, as objects of kDiscoveredKind.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/discovery.h"
#include "ingest/watch/watched_log.h"

namespace reckon {

// One thread only.
class DiscoveryRecorder {
 public:
  explicit DiscoveryRecorder(WatchedLog& log) : log_(log) {}

  // Logs the entries that the log lacks. Nothing depends on them, so what fails is left for the next call.
  void Record(Discovery& discovery, const std::vector<ApiResource>& resources);

 private:
  WatchedLog& log_;
  // By kind, a hash of the entry that was last seen. Only a change is compared with the log, so that replicas whose
  // API servers disagree do not take turns at it.
  std::map<std::string, std::string> seen_;
};

}  // namespace reckon
