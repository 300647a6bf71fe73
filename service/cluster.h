// One cluster's pipeline: a queue, the writer thread that appends and folds, and the views that it publishes.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "ingest/describe.h"
#include "ingest/watch/watched_log.h"
#include "model/event_sink.h"
#include "model/point.h"
#include "replay/follower.h"
#include "replay/past.h"
#include "service/batch_queue.h"
#include "service/progress.h"
#include "store/log.h"

namespace reckon {

// Safe to use from any thread.
class Cluster final : public WatchedLog {
 public:
  // Opens or creates the log and catches up with it.
  explicit Cluster(const std::filesystem::path& directory);
  // Writes what is queued. REQUIRES: its sinks are gone.
  ~Cluster() override;

  // `described_with` is the table behind the events' facts. If it is not the log's, they are described again.
  std::unique_ptr<ResumableSink> OpenSink(JobKindsPtr described_with) override;
  // Logs `kinds` as the table for all of history, unless it is that already.
  void UseJobKinds(const JobKinds& kinds);
  // Derives the facts, indexes, checkpoints and views again. Writes and past reads wait meanwhile.
  void Rebuild();

  ViewsPtr Live() const override;
  // The live views once they have reached `seq`, or as they are after `patience`.
  ViewsPtr Await(Seq seq, Duration patience) const;
  // Throws kBeyondEnd.
  Seq Resolve(const Point& point) const;
  ViewsPtr At(Seq seq);
  // Keeps `views` at hand for At(), as the next page of an answer will need.
  void Keep(ViewsPtr views) { recent_.Keep(std::move(views)); }

  JobKindsPtr job_kinds() const override;
  std::string PositionOf(std::string_view name) const override { return log_.Position(name).value_or(""); }
  Epoch EpochOf(std::string_view kind) const override { return log_.EpochOf(kind); }
  std::vector<KnownObject> Existing(std::string_view kind, std::string_view scope) override;
  SourceBoard& sources() override { return sources_; }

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
    std::optional<Event> event;
    Position position;
    std::shared_ptr<Stream> stream;
  };

  void RunWriter();
  void Write(std::vector<Queued>& batch);
  void Reload(bool rederive);
  void Publish();

  Log log_;
  SourceBoard sources_;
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
