#include "scheduler/core/attempts.h"

#include <algorithm>
#include <functional>

namespace reckon {
namespace {

using Outcome = BindResult::Outcome;

constexpr std::chrono::seconds kRefusalLasts{30};
static_assert(kRefusalLasts > kReleaseAfter, "a refusal must last until its reservation is released");
constexpr std::chrono::seconds kBindAgainAfter{5};
constexpr std::chrono::seconds kRetryAfter{1};
// After so many failures in one reservation, the binding counts as refused.
constexpr int kFailuresMax = 4;
// How long the feed may take to show that a pod was bound or deleted.
constexpr std::chrono::seconds kFeedLagMax{2};
constexpr std::chrono::seconds kTellAgainAfter{5};
// Fewer refusals of a reservation than this are races with other schedulers.
constexpr int kConflictsMax = 3;
constexpr std::chrono::seconds kConflictForgottenAfter = 2 * kBindAgainAfter;

bool StillHolds(const std::map<std::string, Time>& until, const std::string& key, Time now) {
  const auto found = until.find(key);
  return found != until.end() && now < found->second;
}

}  // namespace

// An admission webhook can answer 404 or 409 too, and then the feed never shows a change.
bool Attempts::KeepsBeingOvertaken(const std::string& task, Time now) {
  return now - overtaken_since_.try_emplace(task, now).first->second >= kFeedLagMax;
}

void Attempts::NoteTrial(const std::string& task, const BindResult& result, Time now) {
  if (result.outcome == Outcome::kAccepted) {
    overtaken_since_.erase(task);
  } else if (result.outcome != Outcome::kOvertaken || KeepsBeingOvertaken(task, now)) {
    refusals_[task] = {now + (result.outcome == Outcome::kRefused ? kRefusalLasts : kBindAgainAfter), result.message};
  }
}

void Attempts::NoteBinding(const std::string& reservation, const std::string& task, const BindResult& result,
                           Time now) {
  bool refused = false;
  if (result.outcome == Outcome::kAccepted || result.outcome == Outcome::kOvertaken) {
    bound_until_[task] = now + kBindAgainAfter;
    refused = result.outcome == Outcome::kOvertaken && KeepsBeingOvertaken(task, now);
  } else {
    Failures& failures = failures_[reservation];
    failures = {failures.count + 1, now + kRetryAfter};
    refused = result.outcome == Outcome::kRefused || failures.count >= kFailuresMax;
  }
  if (refused) refusals_[task] = {now + kRefusalLasts, result.message};
}

void Attempts::NoteConflict(const std::string& task, const std::string& message, Time now) {
  Conflicts& conflicts = conflicts_.try_emplace(task, Conflicts{0, now}).first->second;
  conflicts.last = now;
  if (++conflicts.count >= kConflictsMax && now - conflicts.first >= kFeedLagMax)
    refusals_[task] = {now + kBindAgainAfter, message};
}

void Attempts::NoteHindered(const std::vector<std::string>& reservations, Time now) {
  std::map<std::string, Time> since;
  for (const std::string& id : reservations) since[id] = hindered_since_.try_emplace(id, now).first->second;
  hindered_since_ = std::move(since);
}

void Attempts::NoteTold(const std::string& task, Time now) { told_until_[task] = now + kTellAgainAfter; }

bool Attempts::Expire(const ClusterState& state, Time now) {
  const auto has_ended = [&](const auto& entry) { return !state.reservations.contains(entry.first); };
  const auto waits = [&](const auto& entry) {
    const TaskInfo* task = FindRow(state.tasks, entry.first);
    return task != nullptr && task->waits();
  };
  std::erase_if(hindered_since_, has_ended);
  std::erase_if(failures_, has_ended);
  std::erase_if(overtaken_since_, std::not_fn(waits));
  std::erase_if(bound_until_, std::not_fn(waits));
  std::erase_if(conflicts_, [&](const auto& entry) { return now - entry.second.last >= kConflictForgottenAfter; });

  const auto has_passed = [&](const auto& entry) { return entry.second <= now; };
  bool due = std::erase_if(bound_until_, has_passed) > 0;
  due |= std::erase_if(told_until_, has_passed) > 0;
  due |= std::erase_if(refusals_, [&](const auto& entry) { return entry.second.until <= now; }) > 0;
  for (auto& [id, failures] : failures_) {
    if (!failures.retry_at || now < *failures.retry_at) continue;
    failures.retry_at.reset();
    due = true;
  }
  return due || std::ranges::any_of(hindered_since_, [&](const auto& entry) { return MayRelease(entry.first, now); });
}

const std::string* Attempts::RefusalOf(const std::string& task, Time now) const {
  const auto found = refusals_.find(task);
  return found != refusals_.end() && now < found->second.until ? &found->second.message : nullptr;
}

bool Attempts::IsBeingBound(const std::string& task, Time now) const { return StillHolds(bound_until_, task, now); }

bool Attempts::WasJustTold(const std::string& task, Time now) const { return StillHolds(told_until_, task, now); }

bool Attempts::MayBind(const std::string& reservation, Time now) const {
  const auto found = failures_.find(reservation);
  return found == failures_.end() || found->second.retry_at <= now;
}

bool Attempts::MayRelease(const std::string& reservation, Time now) const {
  const auto found = hindered_since_.find(reservation);
  return found != hindered_since_.end() && now - found->second >= kReleaseAfter;
}

}  // namespace reckon
