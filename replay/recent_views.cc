#include "replay/recent_views.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace reckon {
namespace {

constexpr std::size_t kRecentViewsMax = 4;

// Loading an object from a checkpoint costs about as much as a record does.
bool IsNearerThanCheckpoint(const Fold& fold, Log& log, Seq seq) {
  return fold.seq() <= seq && fold.seq() + fold.size() >= log.checkpoints().LatestUpTo(seq);
}

PastFold QuickestFoldAt(Log& log, Seq seq, std::optional<PastFold> last) {
  try {
    if (last && IsNearerThanCheckpoint(*last->fold, log, seq) && last->AdvanceTo(log, seq)) return std::move(*last);
    last.reset();
    if (std::optional<PastFold> awake = FoldWithoutDormant(log, seq)) return std::move(*awake);
  } catch (const Error& error) {
    // FoldAt makes a damaged checkpoint again, and starts over after a trim.
    if (error.code() != ErrorCode::kDamaged && error.code() != ErrorCode::kGone) throw;
  }
  return {FoldAt(log, seq)};
}

}  // namespace

ViewsPtr RecentViews::Find(Seq seq) {
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find(recent_, seq, [](const ViewsPtr& views) { return views->seq; });
  if (found == recent_.end()) return nullptr;
  recent_.splice(recent_.begin(), recent_, found);
  used_at_ = Now();
  return *found;
}

void RecentViews::Keep(ViewsPtr views) {
  std::list<ViewsPtr> evicted;  // Freed after the lock is.
  const MutexLock lock(mutex_);
  recent_.remove(views);
  recent_.push_front(std::move(views));
  used_at_ = Now();
  if (recent_.size() > kRecentViewsMax) evicted.splice(evicted.end(), recent_, std::prev(recent_.end()));
}

ViewsPtr RecentViews::Replay(Log& log, Seq seq) {
  std::optional<PastFold> past = QuickestFoldAt(log, seq, TakeFold());
  ViewsPtr views = past->fold->Publish();
  Keep(views);
  const MutexLock lock(mutex_);
  fold_.swap(past);
  replayed_at_ = Now();
  return views;
}

void RecentViews::ClearIfUnusedSince(Time time) {
  // Freed after the lock is.
  std::list<ViewsPtr> views;
  std::optional<PastFold> fold;
  const MutexLock lock(mutex_);
  if (used_at_ < time) recent_.swap(views);
  // Readers of the live views keep those in use, and must not keep a fold too.
  if (replayed_at_ < time) fold_.swap(fold);
}

std::optional<PastFold> RecentViews::TakeFold() {
  const MutexLock lock(mutex_);
  return std::exchange(fold_, std::nullopt);
}

}  // namespace reckon
