#include "query/runs/job_starts.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/text.h"

namespace reckon {
namespace {

constexpr std::uint64_t kFirstLookBack = 16'384;

}  // namespace

bool BeganBeforeBase(const JobRow& at_base) {
  return at_base.tasks.succeeded + at_base.tasks.failed + at_base.tasks.interrupted > 0;
}

void JobStarts::Add(const Run& run, std::optional<std::uint32_t> group) {
  if (!run.bound_at) return;
  const Time at = *run.bound_at;
  if (run.employer.jobs.empty()) {
    if (group) starts_.push_back({*group, at, at - run.created_at});
    return;
  }
  const std::uint64_t job = StableHash(run.employer.main_job()[kReferenceUid]);
  Time& first = first_bound_.try_emplace(job, at).first->second;
  first = std::min(first, at);
  // A PodGroup may be made for a pod that waits already.
  const Time created_at = std::min(run.employer.created_at.value_or(run.created_at), run.created_at);
  if (!group || at != first) return;
  // The pods of a gang mostly follow each other.
  const Candidate* last = candidates_.empty() ? nullptr : &candidates_.back();
  if (last == nullptr || std::tuple(last->job, last->start.group, last->start.at, last->start.wait) !=
                             std::tuple(job, *group, at, at - created_at))
    candidates_.push_back({job, {*group, at, at - created_at}});
}

std::vector<JobStarts::Start> JobStarts::Finish(ClusterReader& cluster, const Period& period) {
  std::erase_if(candidates_, [&](const Candidate& candidate) {
    return candidate.start.at < period.from || candidate.start.at != first_bound_[candidate.job];
  });
  first_bound_ = {};
  DropThoseThatRanBefore(cluster, period);
  const auto key = [](const Candidate& candidate) { return std::pair(candidate.job, candidate.start.group); };
  std::ranges::sort(candidates_, [&](const Candidate& a, const Candidate& b) {
    return std::pair(key(a), b.start.wait) < std::pair(key(b), a.start.wait);
  });
  candidates_.erase(std::ranges::unique(candidates_, {}, key).begin(), candidates_.end());
  std::erase_if(starts_, [&](const Start& start) { return start.at < period.from; });
  for (const Candidate& candidate : candidates_) starts_.push_back(candidate.start);
  return std::move(starts_);
}

void JobStarts::DropThoseThatRanBefore(ClusterReader& cluster, const Period& period) {
  absl::flat_hash_map<std::uint64_t, Time> in_doubt;  // With its creation.
  for (const auto& [job, start] : candidates_) {
    if (start.at - start.wait <= period.from) in_doubt[job] = start.at - start.wait;
  }
  absl::flat_hash_set<std::uint64_t> ran_before;
  const auto settle = [&](std::string_view uid) {
    if (in_doubt.erase(StableHash(uid)) > 0) ran_before.insert(StableHash(uid));
  };
  const Log& log = cluster.log();
  const Seq base = log.base();
  Seq last = period.from_seq;
  for (std::uint64_t records = kFirstLookBack; last > base && !in_doubt.empty(); records *= 2) {
    const Seq after = last - std::min<std::uint64_t>(records, last - base);
    cluster.ReadJournal([&](const Journal& journal) {
      journal.ScanEndings(after, last, [&]<typename Entry>(const EntryStamp& /*stamp*/, const Entry& entry) {
        if constexpr (std::is_same_v<Entry, Run>) {
          if (entry.bound_at && *entry.bound_at < period.from) settle(entry.employer.main_job()[kReferenceUid]);
        }
        return true;
      });
    });
    last = after;
    absl::erase_if(in_doubt, [time = log.TimeOf(last)](const auto& job) { return job.second > time; });
  }
  if (base > 0 && !in_doubt.empty()) {
    cluster.At(base, Extent::kSums)->jobs.ForEach([&](const JobRow& job) {
      if (BeganBeforeBase(job)) settle(job.id->uid());
    });
  }
  std::erase_if(candidates_, [&](const Candidate& candidate) { return ran_before.contains(candidate.job); });
}

}  // namespace reckon
