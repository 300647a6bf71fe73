// The clusters of one store.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "service/cluster.h"
#include "store/store_directory.h"

namespace reckon {

inline constexpr std::string_view kDefaultCluster = "default";

// Opens each cluster when it is first asked for, and keeps it open. Safe to use from any thread.
class Clusters {
 public:
  // `job_kinds`, unless null, becomes the table of each cluster that is opened.
  Clusters(const std::filesystem::path& root, StoreDirectory::IfMissing if_missing, JobKindsPtr job_kinds = nullptr);

  // Throws kNotFound, naming the clusters that there are.
  Cluster& Get(const std::string& name);
  Cluster& GetOrCreate(const std::string& name);
  std::vector<std::string> Names() const;

  struct Intake {
    JobKindsPtr kinds;  // Describe the events with these.
    std::unique_ptr<EventSink> sink;
  };
  // A cluster that does not exist is made by the first event, so bad input leaves none behind.
  Intake OpenIntake(const std::string& name);

 private:
  class LazySink;

  bool Has(const std::string& name) const;

  StoreDirectory directory_;
  JobKindsPtr job_kinds_;
  // Taken before `mutex_`, so that reading open clusters never waits for a log to open.
  std::mutex opening_mutex_;
  mutable std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Cluster>> clusters_;  // Null until it is opened.
};

}  // namespace reckon
