#include "query/runs/timeline.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "projections/runs/run_maker.h"
#include "projections/views/row_filter.h"

namespace reckon {
namespace {

constexpr std::size_t kSamplesMax = 5000;

std::vector<Stretch> EvenSteps(const Stretch& whole, std::size_t count) {
  if (count < 2 || count > kSamplesMax)
    throw Error(ErrorCode::kBadInput, "samples is {}, but must be from 2 to {}", count, kSamplesMax);
  const auto start = [&](std::size_t step) {
    return whole.from + Duration(static_cast<std::int64_t>(Int128{whole.length().count()} * std::min(step, count - 1) /
                                                           (count - 1)));
  };
  std::vector<Stretch> steps;
  steps.reserve(count);
  for (std::size_t step = 0; step < count; ++step) steps.push_back({start(step), start(step + 1)});
  return steps;
}

class Totals {
 public:
  // What is there at the period's very end counts in the last sample.
  explicit Totals(const Period& period) : period_{period.from, period.to + Duration(1)} {}

  void Add(const Run& run, const RunNotes& notes) {
    notes.ForEachSize(run, [&](const Stretch& held, const Size& size) {
      const SizeTable::Id id = bound_sizes_.IdOf(size);
      for (Meter* meter : {&requested_, &wanted_}) meter->Add(held.Within(period_), id);
    });
    const Stretch waited =
        Stretch{run.created_at, run.bound_at.value_or(run.ended_at.value_or(Time::max()))}.Within(period_);
    if (waited.length() == Duration(0)) return;
    waiting_.Add(waited, sizes_.IdOf(run.size));
    wanted_.Add(waited, bound_sizes_.IdOf(run.size));
  }
  void AddCapacity(const Stretch& stretch, const Size& size) {
    allocatable_.Add(stretch.Within(period_), sizes_.IdOf(size));
  }

  void Read(const std::string& only, Timeline& timeline) {
    std::set<std::string> names;
    const auto read = [&](Meter& meter, const SizeTable& sizes, std::vector<std::int64_t> ResourceSeries::*series) {
      meter.Read(sizes, timeline.steps, [&](std::size_t step, std::span<const Reading> readings) {
        for (const Reading& reading : readings) {
          const std::string& name = sizes.NameOf(reading.resource);
          if (reading.resource == SizeTable::kMilliGpus) continue;
          if (!only.empty()) names.insert(name);
          if (!only.empty() && name != only) continue;
          auto found = timeline.resources.find(name);
          if (found == timeline.resources.end()) {
            const std::vector<std::int64_t> zeros(timeline.steps.size());
            found = timeline.resources.emplace(name, ResourceSeries{zeros, zeros, zeros, zeros}).first;
          }
          (found->second.*series)[step] = Saturated(reading.peak);
        }
      });
    };
    read(allocatable_, sizes_, &ResourceSeries::allocatable);
    read(requested_, bound_sizes_, &ResourceSeries::requested);
    read(waiting_, sizes_, &ResourceSeries::waiting);
    read(wanted_, bound_sizes_, &ResourceSeries::wanted);
    if (!only.empty() && !names.contains(only))
      throw Error(ErrorCode::kNotFound, "the period has no resource {}; it has {}", Quoted(only),
                  Printable(Joined({names.begin(), names.end()}, ", ")));
  }

 private:
  Stretch period_;
  SizeTable sizes_;
  SizeTable bound_sizes_{true};
  Meter allocatable_;
  Meter requested_;
  Meter waiting_;
  Meter wanted_;
};

FindingRow FindingRowOf(std::string_view type, const IdentityPtr& subject, Time since, std::string message) {
  return {(std::string(type) += '\0').append(subject->key()),
          &*std::ranges::find(AllFindingTypes(), type, &FindingType::name), subject, since, std::move(message)};
}

// `jobs` is null unless the filter says something that only a finding's job can answer.
bool AllowsFinding(const TimelineQuestion& question, const JobSpans* jobs, const FindingEnd& finding) {
  const auto [kind, scope, name, uid] = finding.subject[0];
  const RunFilter& filter = question.filter.rest;
  return Allows(question.finding_type, finding.type) && Allows(filter.name, name) && Allows(filter.scope, scope) &&
         name.find(filter.search) != std::string_view::npos &&
         (question.filter.kind.empty() || NamesKind(question.filter.kind, kind)) &&
         Allows(filter.node, kind == "Node" ? name : finding.node) &&
         (Allows(filter.job, uid) || filter.job == name || finding.jobs.Has(kReferenceUid, filter.job) ||
          finding.jobs.Has(kReferenceName, filter.job)) &&
         (jobs == nullptr || jobs->Has(uid) || jobs->HasAny(finding.jobs));
}

std::vector<FindingSpan> FindingsOf(const ClusterReader& cluster, const Period& period,
                                    const TimelineQuestion& question, const JobSpans* jobs) {
  std::vector<FindingSpan> spans;
  const auto add = [&](const FindingEnd& finding, std::optional<Time> until) {
    // Runs of an earlier release may have a type that is no more.
    if (std::ranges::count(AllFindingTypes(), finding.type, &FindingType::name) == 0) return;
    if (until.value_or(question.open_until.value_or(period.to)) - finding.since < question.min_age ||
        !AllowsFinding(question, jobs, finding))
      return;
    const auto [kind, scope, name, uid] = finding.subject[0];
    spans.push_back({FindingRowOf(finding.type, std::make_shared<const Identity>(kind, scope, name, uid), finding.since,
                                  std::string(finding.message)),
                     until, std::string(finding.node), std::string(finding.jobs.bytes)});
  };
  cluster.ReadJournal([&](const Journal& journal) {
    journal.ScanEndings(period.from_seq, period.to_seq(),
                        [&]<typename Entry>(const EntryStamp& stamp, const Entry& entry) {
                          if constexpr (std::is_same_v<Entry, FindingEnd>) add(entry, stamp.time);
                          return true;
                        });
  });
  const Views& views = *period.end.views;
  views.findings.ForEach([&](const FindingRow& row) {
    std::string subject;
    std::string its_jobs;
    PackReference(*row.subject, subject);
    const TaskRow* task = views.tasks.Find(row.subject->key());
    for (std::size_t i = 0; task != nullptr && i < task->membership.jobs.size(); ++i)
      PackReference(*task->membership.jobs[i], its_jobs);
    add({row.type_name(),
         {subject},
         task == nullptr ? "" : Text(task->task().node()),
         {its_jobs},
         row.since,
         row.message},
        std::nullopt);
  });
  std::ranges::sort(spans, {}, [](const FindingSpan& span) { return std::pair(span.last.since, span.last.key()); });
  return spans;
}

}  // namespace

Timeline TimelineOf(ClusterReader& cluster, const Period& period, const TimelineQuestion& question) {
  Timeline timeline{EvenSteps(period, question.samples)};
  RunFilter of_runs = question.filter.rest;
  // These pick jobs, and the totals are then those of their pods.
  const bool by_jobs = !question.filter.kind.empty() || !of_runs.name.empty() || !of_runs.phase.empty();
  const bool findings_by_jobs = !of_runs.queue.empty() || !of_runs.phase.empty() || !of_runs.labels.empty();
  of_runs.name = of_runs.phase = "";
  std::optional<JobSpans> jobs;
  if (question.with_jobs || by_jobs || findings_by_jobs) jobs.emplace(cluster, period, question.filter);

  const ReplayLimit::Turn turn = cluster.TakeReplayTurn();
  if (question.with_findings)
    timeline.findings = FindingsOf(cluster, period, question, findings_by_jobs ? &*jobs : nullptr);
  Totals totals(period);
  if (question.with_jobs || question.with_resources) {
    const Seq after = question.with_jobs ? jobs->runs_after() : period.from_seq;
    const RunNotes notes(cluster, after, period.to_seq(), WithCauses::kNo);
    ScanRuns(cluster, *period.end.views, notes, {after}, [&](const Run& run) {
      if (question.with_jobs) jobs->Add(run);
      if (question.with_resources && ActiveIn(period, run) && of_runs.Allows(run, notes) &&
          (!by_jobs || jobs->HasAny(run.employer.jobs)))
        totals.Add(run, notes);
      return true;
    });
  }
  if (question.with_jobs) timeline.jobs = jobs->Finish();
  if (!question.with_resources) return timeline;
  ForEachCapacity(cluster, period, [&](std::string_view node, const Stretch& stretch, const Size& size) {
    if (of_runs.node.empty() || node == of_runs.node) totals.AddCapacity(stretch, size);
  });
  totals.Read(question.resource, timeline);
  return timeline;
}

}  // namespace reckon
