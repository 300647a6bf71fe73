// Past points that were asked for lately.
#pragma once

#include <list>
#include <optional>

#include "base/mutex.h"
#include "replay/past.h"

namespace reckon {

// Keeps the last few views, so that the pages of one answer cost one replay, and the last fold, so that a point a
// little later costs only the records between. Any thread may call.
class RecentViews {
 public:
  // Null if none of at least this extent are at hand.
  ViewsPtr Find(Seq seq, Extent extent);
  void Keep(ViewsPtr views);
  // Works them out, and keeps them. Throws kDamaged and kGone.
  ViewsPtr Replay(Log& log, Seq seq, Extent extent = Extent::kWhole);
  void Clear() { ClearIfUnusedSince(Time::max()); }
  void ClearIfUnusedSince(Time time);

 private:
  std::optional<PastFold> TakeFold();

  Mutex mutex_;
  std::list<ViewsPtr> recent_ ABSL_GUARDED_BY(mutex_);
  std::optional<PastFold> fold_ ABSL_GUARDED_BY(mutex_);
  Time used_at_ ABSL_GUARDED_BY(mutex_);
  Time replayed_at_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace reckon
