#include "replay/recent_views.h"

#include <algorithm>
#include <future>
#include <utility>

#include "base/error.h"

namespace reckon {
namespace {

constexpr std::size_t kRecentViewsMax = 4;

// Leaves its fold in `past`. Null if a whole one is needed.
ViewsPtr QuickViewsAt(Log& log, Seq seq, Extent extent, std::optional<PastFold>& past) {
  try {
    if (!past || !past->IsNear(log, seq) || !past->AdvanceTo(log, seq)) {
      // Freeing a large fold takes a fair part of the time that making one does.
      const auto freeing = std::async(std::launch::async, [old = std::exchange(past, {})]() mutable { old.reset(); });
      past = PastFold::LeanAt(log, seq);
    }
    return past ? past->Publish(log, extent) : nullptr;
  } catch (const Error& error) {
    // FoldAt makes a damaged checkpoint again, and starts over after a trim.
    if (error.code() != ErrorCode::kDamaged && error.code() != ErrorCode::kGone) throw;
    return nullptr;
  }
}

}  // namespace

ViewsPtr RecentViews::Find(Seq seq, Extent extent) {
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find_if(
      recent_, [&](const ViewsPtr& views) { return views->seq == seq && views->extent >= extent; });
  if (found == recent_.end()) return nullptr;
  recent_.splice(recent_.begin(), recent_, found);
  used_at_ = Now();
  return *found;
}

void RecentViews::Keep(ViewsPtr views) {
  std::list<ViewsPtr> evicted;  // Freed after the lock is.
  const MutexLock lock(mutex_);
  recent_.remove_if([&](const ViewsPtr& kept) { return kept->seq == views->seq && kept->extent <= views->extent; });
  recent_.push_front(std::move(views));
  used_at_ = Now();
  if (recent_.size() > kRecentViewsMax) evicted.splice(evicted.end(), recent_, std::prev(recent_.end()));
}

ViewsPtr RecentViews::Replay(Log& log, Seq seq, Extent extent) {
  std::optional<PastFold> past = TakeFold();
  ViewsPtr views = QuickViewsAt(log, seq, extent, past);
  if (!views) {
    past.reset();
    views = past.emplace(FoldAt(log, seq)).Publish(log, extent);
  }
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
