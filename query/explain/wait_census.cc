#include "query/explain/wait_census.h"

#include <algorithm>

#include "base/error.h"
#include "query/explain/evidence.h"
#include "query/explain/wait_causes.h"
#include "query/workload_summary.h"

namespace reckon {
namespace {

constexpr std::chrono::minutes kLookLasts{5};

struct Waiter {
  std::string_view uid;
  const JobRow* job = nullptr;  // Or else a bare pod.
  const TaskRow* task = nullptr;
  WaitNotes::Note note;

  const IdentityPtr& id() const { return job != nullptr ? job->id : task->id; }
  std::optional<Time> created_at() const {
    return StoredTime((job != nullptr ? job->facts : task->facts)->created_at());
  }
};

std::vector<Waiter> WaitersIn(const Views& views) {
  std::vector<Waiter> waiters;
  views.jobs.ForEach([&](const JobRow& job) {
    const fb::Owner* owner = job.facts->owner();
    const bool waits_in_part = job.phase == Phase::Running && job.tasks.pending + job.tasks.running > job.tasks.bound;
    if ((JobWaits(job) || waits_in_part) && (owner == nullptr || !owner->is_job()))
      waiters.push_back({job.id->uid(), &job});
  });
  views.waiting.ForEach([&](const WaitingRow& row) {
    if (row.task->membership.jobs.empty() && row.task->task().deletion_at() == 0)
      waiters.push_back({row.key(), nullptr, row.task.get()});
  });
  return waiters;
}

bool SchedulerSaysNo(const Views& views, const Waiter& waiter) {
  const auto refused = [](const TaskRow* task) {
    return task->task().node() == nullptr && Text(task->task().reason()) == "Unschedulable";
  };
  return waiter.job == nullptr ? refused(waiter.task) : std::ranges::any_of(TasksOf(views, *waiter.job->id), refused);
}

// One whose template cannot be read must not hide the others.
std::optional<ExplainedCause> CauseIfReadable(const Scene& scene, const Waiter& waiter) {
  try {
    return waiter.job != nullptr ? DecisiveCause(scene, *waiter.job) : DecisiveCause(scene, *waiter.task);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void LookAt(const Scene& scene, Waiter& waiter) {
  const std::optional<ExplainedCause> cause = CauseIfReadable(scene, waiter);
  WaitNotes::Note& note = waiter.note;
  const bool refused = cause && cause->code == "Fits" && SchedulerSaysNo(scene.views, waiter);
  const bool unbroken = note.refused_since && scene.now - note.looked_at <= kLookLasts;
  note = {cause ? cause->code : "Unknown", scene.now,
          !refused   ? std::nullopt
          : unbroken ? note.refused_since
                     : scene.now};
}

}  // namespace

WaitCensus TakeWaitCensus(ClusterReader& cluster, const Moment& present, Duration budget) {
  return cluster.waits().With([&](StringMap<WaitNotes::Note>& notes) {
    const auto deadline = std::chrono::steady_clock::now() + budget;
    std::vector<Waiter> waiters = WaitersIn(*present.views);
    for (Waiter& waiter : waiters) {
      if (const auto found = notes.find(waiter.uid); found != notes.end()) waiter.note = found->second;
    }
    std::ranges::stable_sort(
        waiters, {}, [](const Waiter& waiter) { return std::pair(!waiter.note.refused_since, waiter.note.looked_at); });
    WaitCensus census;
    notes.clear();
    for (Waiter& waiter : waiters) {
      if (!cluster.rebuilding() && (notes.empty() || std::chrono::steady_clock::now() < deadline))
        LookAt({cluster, *present.views, present.now, present.sync}, waiter);
      const WaitNotes::Note& note = notes[waiter.uid] = waiter.note;
      const bool known = present.now - note.looked_at <= kLookLasts;
      ++census.by_cause[known ? note.code : "Unknown"];
      if (known && note.refused_since)
        census.longest_refusal = std::max(census.longest_refusal, note.looked_at - *note.refused_since);
    }
    return census;
  });
}

std::vector<WaitGroup> GroupWaits(ClusterReader& cluster, const Moment& moment, Duration budget) {
  const auto deadline = std::chrono::steady_clock::now() + budget;
  std::vector<Waiter> waiters = WaitersIn(*moment.views);
  std::ranges::stable_sort(waiters, {}, &Waiter::created_at);
  std::vector<WaitGroup> groups;
  for (const Waiter& waiter : waiters) {
    ExplainedCause cause;
    if (groups.empty() || std::chrono::steady_clock::now() < deadline) {
      cause = CauseIfReadable({cluster, *moment.views, moment.now, moment.sync}, waiter)
                  .value_or(ExplainedCause{"Unknown", "Nothing that reckon can read says why."});
    }
    auto group = std::ranges::find(groups, cause.code, &WaitGroup::cause);
    if (group == groups.end()) group = groups.insert(group, {cause.code});
    group->members.push_back({waiter.id(), waiter.created_at(), std::move(cause.message), std::move(cause.about)});
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const WaitGroup& group) { return group.cause.empty() ? 0 : group.members.size(); });
  return groups;
}

}  // namespace reckon
