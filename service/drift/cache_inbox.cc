#include "service/drift/cache_inbox.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace reckon {
namespace {

constexpr std::size_t kCacheSendersMax = 16;
constexpr std::chrono::minutes kCacheSenderGoneAfter{10};
// A scheduler waits while its cache is read, so that gets about a tenth of its time at most.
constexpr int kPausePerRead = 10;
constexpr std::chrono::seconds kCachePauseMax{30};
constexpr std::chrono::milliseconds kCatchUpPatience{250};
constexpr std::chrono::seconds kCatchUpEvery{1};

}  // namespace

bool CacheInbox::Wants(const std::string& scheduler, Time now) {
  const MutexLock lock(mutex_);
  std::erase_if(senders_, [&](const auto& entry) { return entry.second.wanted_at + kCacheSenderGoneAfter < now; });
  if (senders_.size() == kCacheSendersMax && !senders_.contains(scheduler))
    throw Error(ErrorCode::kConflict, "{} schedulers send their caches already; give each one name that lasts",
                kCacheSendersMax);
  return senders_.try_emplace(scheduler, Sender{.wanted_at = now}).first->second.wanted_at <= now;
}

void CacheInbox::Deliver(const std::string& scheduler, SchedulerCache cache, Time now) {
  const MutexLock lock(mutex_);
  Sender& sender = senders_[scheduler];
  sender.wanted_at = now + std::min<Duration>(kPausePerRead * (now - cache.received_at), kCachePauseMax);
  sender.cache = std::move(cache);
}

bool CacheInbox::HasDeliveries() const {
  const MutexLock lock(mutex_);
  return std::ranges::any_of(senders_, [](const auto& entry) { return entry.second.cache.has_value(); });
}

std::vector<CacheInbox::Delivery> CacheInbox::Collect() {
  const MutexLock lock(mutex_);
  std::vector<Delivery> deliveries;
  for (auto& [name, sender] : senders_) {
    if (sender.cache)
      deliveries.push_back({name, *std::exchange(sender.cache, {}), std::exchange(sender.suspects, {})});
  }
  return deliveries;
}

void CacheInbox::NoteCompared(const std::string& scheduler, Suspects suspects) {
  const MutexLock lock(mutex_);
  senders_[scheduler].suspects = std::move(suspects);
  ++compared_;
}

Time CacheInbox::CatchUpDeadline(Time now) {
  const MutexLock lock(mutex_);
  if (now > catch_up_deadline_ + kCatchUpEvery) catch_up_deadline_ = now + kCatchUpPatience;
  return catch_up_deadline_;
}

}  // namespace reckon
