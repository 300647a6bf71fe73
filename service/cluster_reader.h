// The reading side of one cluster: its live views, its past, and how far each can be trusted.
#pragma once

#include <atomic>

#include "base/mutex.h"
#include "ingest/watch/source_board.h"
#include "model/point.h"
#include "replay/recent_views.h"
#include "replay/runs/journal.h"
#include "service/ending_counts.h"
#include "service/feed_rounds.h"
#include "service/kafka/watcher_leases.h"
#include "service/replay_limit.h"
#include "service/sync.h"
#include "service/wait_notes.h"

namespace reckon {

// An event that has waited this long for the writer makes a gap.
inline constexpr std::chrono::seconds kWriterLagMax{2};

// Safe to use from any thread. Nothing here holds up the writer, unless that is about to rebuild.
class ClusterReader {
 public:
  // `watcher_name` is what this process calls itself in the gaps that it logs.
  ClusterReader(Log& log, std::shared_ptr<ReplayLimit> replays, std::string watcher_name)
      : log_(log), replays_(std::move(replays)), watcher_name_(std::move(watcher_name)), log_id_(log.id()) {}

  ViewsPtr Live() const;
  // The live views once they have reached `seq`, or as they are after `patience`.
  ViewsPtr Await(Seq seq, Duration patience) const;
  // Throws kBeyondEnd and kGone.
  Seq Resolve(const Point& point) const;
  // They have at least this extent. A smaller one is quicker.
  ViewsPtr At(Seq seq, Extent extent = Extent::kWhole, ReplayLane lane = ReplayLane::kQueries);
  // Keeps `views` at hand for At(), as the next page of an answer will need, unless a rebuild has outdated them.
  void Keep(ViewsPtr views);
  // Gives back the memory of past points, unless one has been asked for since `time`.
  void ForgetPastUnusedSince(Time time) { recent_.ClearIfUnusedSince(time); }

  Moment Present() const;
  // `views` as of `time`, which is no earlier than their last record.
  Moment Past(ViewsPtr views, Time time) const;

  // Bodies, times and the order of records never change. Facts, indexes and checkpoints need one of the calls below.
  const Log& log() const { return log_; }
  // Runs `read(const Log&)` while no rebuild can change what is derived.
  template <typename Read>
  auto ReadDerived(const Read& read) const {
    const SharedLock hold(derived_mutex_);
    return read(log());
  }
  // The same for `read(const Journal&)`.
  template <typename Read>
  void ReadJournal(const Read& read) const {
    const SharedLock hold(derived_mutex_);
    read(journal_);
  }
  // The same for `replay(Log&)`, which takes the memory of a fold. Throws kUnavailable if too many are under way.
  template <typename Work>
  auto Replay(const Work& replay, ReplayLane lane = ReplayLane::kQueries) {
    const ReplayLimit::Turn turn = replays_->Enter(lane);
    const SharedLock hold(derived_mutex_);
    return replay(log_);
  }
  // The same for a trim, backup or verification, of which one runs at a time.
  template <typename Work>
  auto Maintain(const Work& chore) {
    const MutexLock alone(maintenance_mutex_);
    const SharedLock hold(derived_mutex_);
    return chore(log_);
  }

  // For a chore that folds too. Take it first, so that one that is refused waits for no other.
  ReplayLimit::Turn TakeReplayTurn(ReplayLane lane = ReplayLane::kQueries) { return replays_->Enter(lane); }

  JobKindsPtr job_kinds() const;
  // The replicas of one topic share theirs.
  std::string log_id() const;
  // Whether writes and past reads wait for the facts to be derived again.
  bool rebuilding() const { return rebuilding_; }
  // Whether a rebuild is under way, even if it holds up nothing but trims, backups and verifications.
  bool rebuild_under_way() const { return rebuilding_ || rehearsing_; }
  bool writing() const { return writing_since_.load() != Time::max(); }
  const SourceBoard& sources() const { return sources_; }
  FeedRounds& feed() { return feed_; }
  EndingCounts& endings() { return endings_; }
  WaitNotes& waits() { return waits_; }

 private:
  friend class ClusterWriter;

  void Publish(ViewsPtr views);
  void AdoptLogId(const std::string& id);
  // Runs `reload` with no reader of what is derived, and publishes the views that it gives, which are by `kinds`.
  void Replace(JobKindsPtr kinds, const std::function<ViewsPtr()>& reload);

  Log& log_;
  const std::shared_ptr<ReplayLimit> replays_;
  const std::string watcher_name_;
  Journal journal_{log_};
  SourceBoard sources_;
  WatcherLeases leases_;
  FeedRounds feed_;
  WaitNotes waits_;
  EndingCounts endings_{log_.last_seq()};
  std::atomic<Time> writing_since_{Time::max()};  // When the oldest entry of the writer's batch was received.
  std::atomic<bool> rebuilding_ = false;
  std::atomic<bool> rehearsing_ = false;

  Mutex maintenance_mutex_ ABSL_ACQUIRED_BEFORE(derived_mutex_);

  mutable SharedMutex derived_mutex_ ABSL_ACQUIRED_BEFORE(live_mutex_);
  RecentViews recent_;  // It locks itself. Only adding to it needs `derived_mutex_`.
  Seq replaced_at_ ABSL_GUARDED_BY(derived_mutex_){};

  mutable Mutex live_mutex_;
  mutable std::condition_variable advanced_;
  ViewsPtr live_ ABSL_GUARDED_BY(live_mutex_);
  std::string log_id_ ABSL_GUARDED_BY(live_mutex_);
  JobKindsPtr kinds_ ABSL_GUARDED_BY(live_mutex_) = JobKinds::BuiltIn();
};

}  // namespace reckon
