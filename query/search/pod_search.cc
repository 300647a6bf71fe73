#include "base/string_map.h"
#include "projections/views/row_filter.h"
#include "query/runs/run_scan.h"
#include "query/search/search.h"

namespace reckon {
namespace {

std::string PodKeyOf(const Run& run) { return std::string(Identity("Pod", run.scope, run.name, run.uid).key()); }

std::string_view PodPhaseIn(const Views& views, const Run& run) {
  const TaskRow* row = views.tasks.Find(PodKeyOf(run));
  return row == nullptr || !row->exists ? "" : fb::EnumNamePhase(row->phase);
}

bool PodHasWord(const Run& run, std::string_view word) {
  for (const PackedReference& job : run.employer.jobs) {
    if (HasInAnyCase(job[kReferenceName], word)) return true;
  }
  return HasInAnyCase(run.name, word) || HasInAnyCase(run.scope, word);
}

bool PodIsInQueue(const Run& run, std::string_view wanted) {
  for (const auto& [queue] : run.employer.queues) {
    if (AllowsInAnyCase(wanted, queue)) return true;
  }
  return wanted.empty();
}

// One that was stopped before it ended has no phase that says so.
std::string_view PodOutcome(const Run& run) {
  return run.ended_at && !IsTerminal(run.phase) ? "Deleted" : fb::EnumNamePhase(run.phase);
}

bool PodMeets(const PeriodSearch& search, const Run& run) {
  const SearchTerms& terms = search.terms;
  return Allows(terms.uid, run.uid) && AllowsInAnyCase(terms.scope, run.scope) && PodIsInQueue(run, terms.queue) &&
         Allows(terms.outcome, PodOutcome(run)) &&
         terms.EachWord([&](std::string_view word) { return PodHasWord(run, word); }) &&
         (terms.phase.empty() || terms.phase == PodPhaseIn(search.point, run));
}

SortValue PodSortValue(std::string_view field, const Run& run, const RunNotes& notes, Time now) {
  if (field == "createdAt") return SortByTime(run.created_at);
  if (field == "endedAt") return SortByTime(run.ended_at);
  if (field == "name") return SortByText(run.name);
  if (field == "namespace") return SortByText(run.scope);
  if (field == "node") return SortByText(run.node);
  if (field == "cause") return SortByText(CauseName(notes.BlameOf(run).cause));
  if (field == "milliGpus") return SortByNumber(run.size.milli_gpus);
  const Time over = run.ended_at.value_or(now);
  if (field == "waitSeconds") return SortByNumber((run.bound_at.value_or(over) - run.created_at).count());
  return run.bound_at ? SortByNumber((over - *run.bound_at).count()) : SortValue();
}

}  // namespace

// A run lasts only while it is visited, so one scan picks the page and a second writes it.
void SearchPods(const PeriodSearch& search, JsonWriter& json) {
  const Period& period = search.period;
  const SearchTerms& terms = search.terms;
  const RunFilter filter{.node = terms.node, .job = terms.job, .cause = terms.cause, .labels = terms.labels};
  const ReplayLimit::Turn turn = search.cluster.TakeReplayTurn();
  const RunNotes notes(search.cluster, period.from_seq, period.to_seq(), WithCauses::kYes);
  Ranking<std::string> ranking(search.page);
  ScanRuns(search.cluster, *period.end.views, notes, {period.from_seq}, [&](const Run& run) {
    if (ActiveIn(period, run) && filter.Allows(run, notes) && PodMeets(search, run))
      ranking.Add(PodSortValue(search.page.sort, run, notes, period.to), PodKeyOf(run), std::string(run.uid));
    return true;
  });

  const std::vector<std::string> uids = ranking.TakePage();
  ViewMap<std::string> rows;
  for (const std::string& uid : uids) rows.try_emplace(uid);
  if (std::size_t missing = rows.size(); missing > 0) {
    ScanRuns(search.cluster, *period.end.views, notes, {period.from_seq}, [&](const Run& run) {
      if (const auto row = rows.find(run.uid); row != rows.end() && row->second.empty()) {
        JsonWriter row_json(row->second);
        WriteMembers(run, notes.BlameOf(run), period.to, row_json.BeginObject());
        row_json.Member("outcome", PodOutcome(run))
            .MemberOrNull("phaseAtPoint", PodPhaseIn(search.point, run))
            .EndObject();
        --missing;
      }
      return missing > 0;
    });
  }
  json.Member("total", ranking.total()).Key("items").BeginArray();
  for (const std::string& uid : uids) {
    // A rebuild between the scans may have taken one away.
    if (const std::string& row = rows[uid]; !row.empty()) json.Raw(row);
  }
  json.EndArray();
}

}  // namespace reckon
