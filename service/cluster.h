// One cluster's pipeline: a queue, the writer thread that appends and folds, and the views that it publishes.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "ingest/describe.h"
#include "model/event_sink.h"
#include "model/point.h"
#include "replay/follower.h"
#include "replay/past.h"
#include "service/batch_queue.h"
#include "service/progress.h"
#include "store/log.h"

namespace reckon {

// Safe to use from any thread.
class Cluster {
 public:
  // Opens or creates the log and catches up with it.
  explicit Cluster(const std::filesystem::path& directory);
  // Writes what is queued. REQUIRES: its sinks are gone.
  ~Cluster();

  // `described_with` is the table behind the events' facts. If it is not the log's, they are described again.
  std::unique_ptr<EventSink> OpenSink(JobKindsPtr described_with);
  // Logs `kinds` as the table for all of history, unless it is that already.
  void UseJobKinds(const JobKinds& kinds);
  // Derives the facts, indexes, checkpoints and views again. Writes and past reads wait meanwhile.
  void Rebuild();

  ViewsPtr Live() const;
  // The live views once they have reached `seq`, or as they are after `patience`.
  ViewsPtr Await(Seq seq, Duration patience) const;
  // Throws kBeyondEnd.
  Seq Resolve(const Point& point) const;
  ViewsPtr At(Seq seq);
  // Keeps `views` at hand for At(), as the next page of an answer will need.
  void Keep(ViewsPtr views) { recent_.Keep(std::move(views)); }

  JobKindsPtr job_kinds() const;
  // Hold this while reading facts, indexes or checkpoints, to keep a rebuild from changing them.
  std::shared_lock<std::shared_mutex> HoldDerived() const { return std::shared_lock(derived_mutex_); }
  Log& log() { return log_; }

 private:
  class Sink;

  struct Stream {
    JobKindsPtr described_with;
    Progress progress;
  };

  struct Queued {
    Event event;
    std::shared_ptr<Stream> stream;
  };

  void RunWriter();
  void Write(std::vector<Queued>& batch);
  void Reload(bool rederive);
  void Publish();

  Log log_;
  RecentViews recent_;
  mutable std::shared_mutex derived_mutex_;

  mutable std::mutex live_mutex_;
  mutable std::condition_variable advanced_;
  ViewsPtr live_;
  JobKindsPtr kinds_ = JobKinds::BuiltIn();  // Changes only with `writer_mutex_` held too.

  std::mutex writer_mutex_;
  std::unique_ptr<Follower> follower_;  // Null after a rebuild has failed.
  BatchQueue<Queued> queue_;
  std::thread writer_;
};

}  // namespace reckon
