#include "service/cluster_reader.h"

#include <absl/cleanup/cleanup.h>

#include "base/assert.h"
#include "base/error.h"
#include "ingest/watch/source_health.h"

namespace reckon {

ViewsPtr ClusterReader::Live() const {
  const MutexLock lock(live_mutex_);
  return live_;
}

ViewsPtr ClusterReader::Await(Seq seq, Duration patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  MutexLock lock(live_mutex_);
  while (live_->seq < seq && lock.Await(advanced_, deadline)) {
  }
  return live_;
}

Seq ClusterReader::Resolve(const Point& point) const {
  const ViewsPtr live = Live();
  if (const Time* time = std::get_if<Time>(&point)) {
    if (*time >= live->time) return live->seq;
    const SharedLock hold(derived_mutex_);
    return log_.SeqAt(*time);
  }
  const Seq seq = std::get<Seq>(point);
  log_.RequireRetained(seq);
  if (seq <= live->seq) return seq;
  throw Error(ErrorCode::kBeyondEnd, "seq {} is beyond the log, which ends at {}; ask for an earlier one", seq,
              live->seq);
}

ViewsPtr ClusterReader::At(Seq seq, Extent extent, ReplayLane lane) {
  if (ViewsPtr live = Live(); live->seq == seq) return live;
  if (ViewsPtr recent = recent_.Find(seq, extent)) return recent;
  const ReplayLimit::Turn turn = replays_->Enter(lane);
  const SharedLock hold(derived_mutex_);
  ViewsPtr views = recent_.Find(seq, extent);
  return views ? views : recent_.Replay(log_, seq, extent);
}

void ClusterReader::Keep(ViewsPtr views) {
  // A live answer must not wait for a rebuild, which would drop them anyway.
  if (rebuilding_) return;
  const SharedLock hold(derived_mutex_);
  if (views->seq > replaced_at_ || views == Live()) recent_.Keep(std::move(views));
}

Moment ClusterReader::Present() const {
  SyncEvidence evidence{.now = Now(), .own_watcher = watcher_name_};
  std::vector<std::pair<std::string, Time>> last_proofs;  // Of the sources that are lost.
  sources_.ForEach([&](const SourceStatus& source) {
    if (source.excused()) return;
    if (!source.current() && source.must_prove() && source.has_been_current)
      last_proofs.emplace_back(source.name, source.proven_at);
    const Time proven_at = source.must_prove() ? source.proven_at : evidence.now;
    evidence.own[source.name] = {source.current(), source.current() ? proven_at : source.since};
  });
  if (const Time since = writing_since_; since < evidence.now - kWriterLagMax) evidence.writer_behind_since = since;
  evidence.proof_of = [&](const std::string& watcher) -> SyncEvidence::Proof {
    const std::optional<Time> heard_at = leases_.HeardAt(watcher);
    if (!heard_at) return {false, LastSignOfLife(log_.Position(kDiscoverySource).value_or(""), Live()->time)};
    const bool current = evidence.now - *heard_at <= kProofLasts;
    return {current, current ? *heard_at - kProofEvery : *heard_at};
  };
  const ViewsPtr live = Live();
  Sync sync = JudgePresent(evidence, *live, *job_kinds());
  // A gap is dated by the failure, when changes may already have been on their way.
  for (const auto& [source, proven_at] : last_proofs) {
    if (sync.gaps.contains(source)) sync.as_of = std::min(sync.as_of, proven_at);
  }
  return {live, std::max(evidence.now, live->time), std::move(sync)};
}

Moment ClusterReader::Past(ViewsPtr views, Time time) const {
  Sync sync = JudgePast(*views->coverage, time, Present(), *job_kinds());
  return {std::move(views), time, std::move(sync)};
}

std::string ClusterReader::log_id() const {
  const MutexLock lock(live_mutex_);
  return log_id_;
}

void ClusterReader::AdoptLogId(const std::string& id) {
  const MutexLock lock(live_mutex_);
  log_id_ = id;
}

JobKindsPtr ClusterReader::job_kinds() const {
  const MutexLock lock(live_mutex_);
  return kinds_;
}

void ClusterReader::Publish(ViewsPtr views) {
  {
    const MutexLock lock(live_mutex_);
    RECKON_ASSERT(!live_ || (live_->seq <= views->seq && live_->time <= views->time));
    live_.swap(views);
  }
  advanced_.notify_all();
}

void ClusterReader::Replace(JobKindsPtr kinds, const std::function<ViewsPtr()>& reload) {
  rebuilding_ = true;
  const absl::Cleanup done = [this] { rebuilding_ = false; };
  const ExclusiveLock alone(derived_mutex_);
  recent_.Clear();
  replaced_at_ = log_.last_seq();
  {
    const MutexLock lock(live_mutex_);
    kinds_ = std::move(kinds);
  }
  Publish(reload());
}

}  // namespace reckon
