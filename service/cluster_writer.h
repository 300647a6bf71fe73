// The writing side of one cluster: a queue, and the thread that appends, folds and publishes.
#pragma once

#include <thread>

#include "base/batch_queue.h"
#include "ingest/watch/watched_log.h"
#include "replay/follower.h"
#include "service/cluster_options.h"
#include "service/cluster_reader.h"
#include "service/entry.h"
#include "service/kafka/replica.h"
#include "service/write_stats.h"

namespace reckon {

// Safe to use from any thread.
class ClusterWriter final : public WatchedLog {
 public:
  // Catches up with the log, and gives `reader` its first views.
  ClusterWriter(const std::string& name, Log& log, ClusterReader& reader, const ClusterOptions& options);
  // Writes what is queued. REQUIRES: its sinks are gone.
  ~ClusterWriter() override;

  // `described_with` is the table behind the events' facts. If it is not the log's, they are described again.
  std::unique_ptr<ResumableSink> OpenSink(JobKindsPtr described_with) override;
  // Logs one of reckon's own messages, and waits until it is visible.
  Receipt Append(Message message);
  // Appends, folds and publishes, and tells each entry's producer, also of a failure, which it then throws.
  void Commit(std::vector<Entry>& batch);
  // After a failed write, gets the log ready for the next, and takes in what did reach the disk. Writes do this too.
  void Recover();
  // Derives the facts, indexes, checkpoints and views again. Writes and past reads go on meanwhile, unless a fact or
  // an index has to be mended.
  void Rebuild();
  void AdoptLogId(const std::string& id) { reader_.AdoptLogId(id); }

  JobKindsPtr job_kinds() const override { return reader_.job_kinds(); }
  std::string PositionOf(std::string_view name) const override { return log_.Position(name).value_or(""); }
  Epoch EpochOf(std::string_view kind) const override { return log_.EpochOf(kind); }
  bool HadLogged(const Description& object, Epoch epoch, Seq by) const override;
  ObjectViewsPtr Objects() const override { return reader_.Live(); }
  SourceBoard& sources() override { return reader_.sources_; }
  std::string watcher_name() const override { return reader_.watcher_name_; }

  std::string log_id() const { return reader_.log_id(); }
  WatcherLeases& leases() { return reader_.leases_; }
  // Null unless the log is a replica's.
  Replica* replica() { return replica_.get(); }
  WriteStats& stats() { return stats_; }

 private:
  class Sink;

  void Submit(Entry entry);
  void DrainQueue();
  void Write(std::vector<Entry>& batch) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<Placement> AppendAndFold(std::span<Event> events, const Positions& positions)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RecoverLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Reload(bool rebuild) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Puts a new follower in the place of the old. It starts from the fold that `prepare` gives, which may be null.
  void Refollow(const JobKindsPtr& kinds, const std::function<std::unique_ptr<Fold>()>& prepare)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DeriveIfStale(bool rebuild, const JobKindsPtr& kinds);

  Log& log_;
  ClusterReader& reader_;
  const Redaction redaction_;
  const bool copies_topic_;
  WriteStats stats_;

  Mutex mutex_;
  std::unique_ptr<Follower> follower_ ABSL_GUARDED_BY(mutex_);  // Null after a write or a rebuild has failed.

  // Either the thread takes from the queue, or the replica from Kafka.
  BatchQueue<Entry> queue_;
  std::thread thread_;
  std::unique_ptr<Replica> replica_;
};

}  // namespace reckon
