// One cluster: its log, the writer that feeds it, and the reader that answers from it.
#pragma once

#include <filesystem>

#include "base/text.h"
#include "client/pod_actions.h"
#include "service/cluster_reader.h"
#include "service/cluster_writer.h"
#include "service/drift/cache_inbox.h"
#include "service/refused_pods.h"

namespace reckon {

// Safe to use from any thread.
class Cluster {
 public:
  // Opens or creates the log and catches up with it.
  Cluster(const std::string& name, const std::filesystem::path& directory, const ClusterOptions& options)
      : refused(directory / "has-refused-pods"),
        log_(directory, options.env),
        reader_(log_, options.replays, options.kafka ? RandomId() : ""),
        writer_(name, log_, reader_, options) {}

  Log& log() { return log_; }
  ClusterReader& reader() { return reader_; }
  const ClusterReader& reader() const { return reader_; }
  ClusterWriter& writer() { return writer_; }

  // Serialises the retries of reservations that lost a race.
  template <typename Retry>
  auto RetryReservation(const Retry& retry) {
    const MutexLock turn(retry_mutex_);
    return retry();
  }

  // Null unless this server watches the cluster. Set it before serving.
  std::unique_ptr<Binder> binder;
  // What the extenders keep between requests.
  CacheInbox caches;
  RefusedPods refused;

 private:
  Log log_;
  ClusterReader reader_;
  ClusterWriter writer_;
  Mutex retry_mutex_;
};

}  // namespace reckon
