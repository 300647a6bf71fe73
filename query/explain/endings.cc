#include "query/explain/endings.h"

#include <algorithm>

#include "base/text.h"
#include "query/runs/job_spans.h"
#include "query/runs/run_scan.h"

namespace reckon {
namespace {

constexpr std::size_t kEndingsShown = 5;
// Pods that go within this of each other go for one reason, which is that of the first.
constexpr std::chrono::minutes kOneIncident{2};
// A pod and its job are watched apart, so either may be seen first.
constexpr std::chrono::seconds kStreamsApart{5};

std::string WholeSeconds(Time time) { return FormatTime(std::chrono::floor<std::chrono::seconds>(time)); }

std::string Names(const std::vector<PackedReference>& references) {
  Sentences names;
  for (const auto& [kind, scope, name, uid] : references) names.push_back(Named(Identity(kind, scope, name, uid)));
  return Joined(names, " and ");
}

// "was preempted for Job ml/urgent"
std::string Predicate(const Run& run, const Blame& blame) {
  const std::string by = Names(blame.by);
  switch (blame.cause) {
    case Cause::kSucceeded:
      return "succeeded";
    case Cause::kOomKilled:
      return "ran out of memory";
    case Cause::kDeadlineExceeded:
      return "passed its deadline";
    case Cause::kAdmissionFailed:
      return fmt::format("was refused by the kubelet of {}", run.node);
    case Cause::kDeleted:
      return run.user.empty() ? "was deleted, and nothing says by whom" : fmt::format("was deleted by {}", run.user);
    case Cause::kJobStopped:
      return by.empty() ? "was stopped with its job" : "was stopped with " + by;
    case Cause::kEvicted:
      return by.empty() ? "was evicted" : "was evicted from " + by;
    case Cause::kDrained:
      return "was evicted to drain " + (by.empty() ? "its node" : by);
    case Cause::kNodeLost:
      return "was lost with " + (by.empty() ? "its node" : by);
    case Cause::kPreempted:
      return by.empty() ? "was preempted, and nothing says for whom" : "was preempted for " + by;
    case Cause::kFailed:
    case Cause::kNone:
      break;
  }
  return "failed";
}

ExplainedCause CauseOfRun(const Run& run, const Blame& blame) {
  ExplainedCause cause{CauseName(blame.cause),
                       fmt::format("Pod {}/{} {} at {}", run.scope, run.name, Predicate(run, blame),
                                   WholeSeconds(run.stopped_at.value_or(*run.ended_at)))};
  // A preemption's own message has only the UID of its winner.
  if (!blame.message.empty() && (blame.cause != Cause::kPreempted || blame.by.empty()))
    cause.message += fmt::format(" ({})", blame.message);
  if (!run.user.empty() && blame.cause != Cause::kDeleted)
    cause.message += fmt::format(", at the request of {}", run.user);
  cause.message += blame.inferred ? ". Nothing said so; this is inferred from what happened around it." : ".";
  for (const auto& [kind, scope, name, uid] : blame.by)
    cause.about.push_back({std::string(KindName(kind)), std::string(scope), std::string(name), std::string(uid)});
  return cause;
}

// The clock that dated the object may run ahead of the log's.
Seq SeqBeforeCreation(const ClusterReader& cluster, std::optional<Time> created_at, Seq last) {
  return std::min(SeqBefore(cluster, created_at.value_or(kLogBegins) - std::chrono::hours(1)), last);
}

template <typename Visit>
void ForEachRunSince(const ClusterReader& cluster, std::optional<Time> since, Seq last, const Visit& visit) {
  const Seq after = SeqBeforeCreation(cluster, since, last);
  const RunNotes notes(cluster, after, last, WithCauses::kYes);
  ScanEndedRuns(cluster, after, last, notes, [&](const Run& run, Seq /*seq*/) { return visit(run, notes); });
}

struct Mishap {
  Time at;
  Time pod_created_at;
  ExplainedCause cause;
};

// Those of the last incident first, in the order in which they came. Then earlier ones, from the latest back.
Causes Decisive(std::vector<Mishap> mishaps) {
  std::ranges::stable_sort(mishaps, {}, &Mishap::at);
  // The job had got over what happened before the last pod was made.
  const auto incident = std::ranges::find_if(mishaps, [&](const Mishap& mishap) {
    return mishap.at >=
           std::clamp(mishaps.back().pod_created_at + Duration(1), mishaps.back().at - kOneIncident, mishaps.back().at);
  });
  std::reverse(mishaps.begin(), incident);
  std::ranges::rotate(mishaps, incident);
  Causes causes;
  for (Mishap& mishap : mishaps) {
    if (causes.size() < kEndingsShown) causes.push_back(std::move(mishap.cause));
  }
  return causes;
}

// With its end if the log has that, and with the pods that are bound still.
JobSpan BeginSpan(const ClusterReader& cluster, const Views& views, const JobRow& job) {
  JobSpan span{.id = job.id, .created_at = StoredTime(job.facts->created_at())};
  cluster.ReadJournal([&](const Journal& journal) {
    journal.ScanEndings(SeqBeforeCreation(cluster, span.created_at, views.seq), views.seq,
                        [&]<typename Entry>(const EntryStamp& stamp, const Entry& entry) {
                          if constexpr (std::is_same_v<Entry, JobChange>) {
                            if (entry.uid != job.id->uid() || entry.deleted) return true;
                            span.ended_at = IsTerminal(entry.phase) ? std::optional(span.ended_at.value_or(stamp.time))
                                                                    : std::nullopt;
                            span.seen_unfinished &= entry.seen_unfinished;
                          }
                          return true;
                        });
  });
  views.TasksOfJob(job.id->uid()).ForEach([&](const TaskRow& task) {
    if (task.bound())
      span.bound.push_back({FromNanos(std::max(task.task().scheduled_at(), task.facts->created_at())), Time::max()});
  });
  return span;
}

std::string DescribeLength(const JobSpan& span) {
  std::array<Duration, 2> totals{};
  for (const auto& [running, stretch] : StretchesOf(span, *span.ended_at))
    totals.at(running ? 1 : 0) += stretch.length();
  return fmt::format(" It waited {} and {}, until {}.", FormatAge(totals[0]),
                     span.bound.empty() ? "never ran" : "ran " + FormatAge(totals[1]), WholeSeconds(*span.ended_at));
}

}  // namespace

std::optional<HowItEnded> TaskEnding(const ClusterReader& cluster, const Identity& task, std::optional<Time> created_at,
                                     Seq last) {
  std::optional<HowItEnded> ending;
  ForEachRunSince(cluster, created_at, last, [&](const Run& run, const RunNotes& notes) {
    if (run.uid != task.uid()) return true;
    const ExplainedCause cause = CauseOfRun(run, notes.BlameOf(run));
    const std::string waited = FormatAge(run.bound_at.value_or(*run.ended_at) - run.created_at);
    ending = {cause.message + (run.bound_at ? fmt::format(" It had waited {}, and ran {} on {}.", waited,
                                                          FormatAge(*run.ended_at - *run.bound_at), run.node)
                                            : fmt::format(" It had waited {}, and never had a node.", waited)),
              {cause}};
    // An audit log may not say where it was bound.
    if (!run.bound_at && (run.phase == Phase::Unknown || run.phase == Phase::Running)) ending->summary = cause.message;
    return false;
  });
  return ending;
}

HowItEnded JobEnding(const ClusterReader& cluster, const Views& views, const JobRow& job, Seq last) {
  JobSpan span = BeginSpan(cluster, views, job);
  std::vector<Mishap> mishaps;
  ForEachRunSince(cluster, span.created_at, last, [&](const Run& run, const RunNotes& notes) {
    if (!run.employer.jobs.Has(kReferenceUid, job.id->uid())) return true;
    span.Add(run);
    const Blame blame = notes.BlameOf(run);
    const Time at = run.stopped_at.value_or(*run.ended_at);
    // What a job stops as it ends, and what goes after that, has not decided that end.
    const bool follows_end = IsTerminal(job.phase) && (blame.cause == Cause::kJobStopped ||
                                                       (span.ended_at && at > *span.ended_at + kStreamsApart));
    if (blame.cause != Cause::kSucceeded && !follows_end)
      mishaps.push_back({at, run.created_at, CauseOfRun(run, blame)});
    return true;
  });
  span.Finish();
  HowItEnded ending;
  const bool timed_out = job.phase == Phase::Failed && Text(job.job().reason()) == "DeadlineExceeded";
  if (job.phase != Phase::Succeeded && !timed_out) ending.causes = Decisive(std::move(mishaps));
  if (!IsTerminal(job.phase)) return ending;

  ending.summary =
      fmt::format("{} {}", Named(*job.id), timed_out ? "passed its deadline" : Lowered(fb::EnumNamePhase(job.phase)));
  if (ending.causes.empty()) {
    const std::string_view said = job.phase == Phase::Failed ? Text(job.job().message()) : "";
    const Cause cause = timed_out                    ? Cause::kDeadlineExceeded
                        : job.phase == Phase::Failed ? Cause::kFailed
                                                     : Cause::kSucceeded;
    ending.causes = {{CauseName(cause), ending.summary + (said.empty() ? "." : fmt::format(" ({}).", said))}};
    ending.summary = ending.causes.front().message;
  } else {
    ending.summary += ": " + ending.causes.front().message;
  }
  // Pods that ended before the log's base have no runs.
  const bool whole =
      span.created_at >= cluster.log().TimeOf(cluster.log().base()) && (span.seen_unfinished || !span.bound.empty());
  if (span.ended_at && whole) ending.summary += DescribeLength(span);
  return ending;
}

}  // namespace reckon
