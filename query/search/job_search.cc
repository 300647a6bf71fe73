#include "model/gpus.h"
#include "projections/views/row_filter.h"
#include "query/runs/job_spans.h"
#include "query/search/search.h"

namespace reckon {
namespace {

std::string_view JobPhaseIn(const Views& views, const JobSpan& span) {
  const JobRow* row = views.jobs.Find(span.id->key());
  return row == nullptr ? "" : fb::EnumNamePhase(row->phase);
}

bool JobMeets(const PeriodSearch& search, const JobSpan& span) {
  const SearchTerms& terms = search.terms;
  const Identity& id = *span.id;
  const auto has = [&](std::string_view word) {
    return HasInAnyCase(id.name(), word) || HasInAnyCase(id.scope(), word);
  };
  const auto cause = static_cast<std::size_t>(std::ranges::find(kCauseNames, terms.cause) - kCauseNames.begin());
  return AllowsInAnyCase(terms.scope, id.scope()) && AllowsInAnyCase(terms.queue, span.queue) &&
         Allows(terms.outcome, span.outcome()) && (terms.cause.empty() || span.causes[cause]) && terms.EachWord(has) &&
         (terms.phase.empty() || terms.phase == JobPhaseIn(search.point, span));
}

SortValue JobSortValue(std::string_view field, const JobSpan& span, Time now) {
  if (field == "createdAt") return SortByTime(span.created_at);
  if (field == "endedAt") return SortByTime(span.ended_at);
  if (field == "name") return SortByText(span.id->name());
  if (field == "namespace") return SortByText(span.id->scope());
  if (field == "queue") return SortByText(span.queue);
  if (field == "outcome") return SortByText(span.outcome());
  if (field == "pods") return SortByNumber(span.pods);
  if (field == "milliGpus") return SortByNumber(span.milli_gpus);
  const JobTimes times = TimesOf(span, StretchesOf(span, now));
  const std::optional<Duration> time = field == "waitSeconds" ? times.waited : times.ran;
  return time ? SortByNumber(time->count()) : SortValue();
}

std::vector<JobSpan> JobsWithCauses(const PeriodSearch& search) {
  const SearchTerms& terms = search.terms;
  const JobFilter filter{terms.kind, {.node = terms.node, .job = terms.uid, .labels = terms.labels}};
  const ReplayLimit::Turn turn = search.cluster.TakeReplayTurn();
  JobSpans spans(search.cluster, search.period, filter);
  if (!terms.uid.empty() && !spans.Has(terms.uid)) return {};
  const RunNotes notes(search.cluster, spans.runs_after(), search.period.to_seq(), WithCauses::kYes);
  ScanRuns(search.cluster, *search.period.end.views, notes, {spans.runs_after()}, [&](const Run& run) {
    if (terms.uid.empty() || spans.HasAny(run.employer.jobs)) spans.Add(run, notes.BlameOf(run).cause);
    return true;
  });
  std::vector<JobSpan> jobs = spans.Finish();
  for (JobSpan& span : jobs) {
    const JobRow* row = span.pods == 0 ? search.period.end.views->jobs.Find(span.id->key()) : nullptr;
    if (row != nullptr) span.milli_gpus = MilliGpus(Resources(row->facts->detail_as_Job()->demand()));
  }
  return jobs;
}

}  // namespace

void SearchJobs(const PeriodSearch& search, JsonWriter& json) {
  const std::vector<JobSpan> spans = JobsWithCauses(search);
  Ranking<const JobSpan*> ranking(search.page);
  for (const JobSpan& span : spans) {
    if (JobMeets(search, span))
      ranking.Add(JobSortValue(search.page.sort, span, search.period.to), span.id->key(), &span);
  }
  json.Member("total", ranking.total()).Key("items").BeginArray();
  for (const JobSpan* span : ranking.TakePage()) {
    WriteMembers(*span, search.period.to, json.BeginObject());
    json.MemberOrNull("phaseAtPoint", JobPhaseIn(search.point, *span));
    json.Member("pods", span->pods).Member("milliGpus", span->milli_gpus).Key("causes").BeginArray();
    for (std::size_t cause = 1; cause < kCauseNames.size(); ++cause) {
      if (span->causes[cause]) json.Value(kCauseNames.at(cause));
    }
    json.EndArray().EndObject();
  }
  json.EndArray();
}

}  // namespace reckon
