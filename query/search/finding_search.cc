#include "query/runs/run_scan.h"
#include "query/runs/timeline.h"
#include "query/search/search.h"

namespace reckon {
namespace {

bool FindingIsOpenIn(const Views& views, const FindingRow& finding) {
  const FindingRow* open = views.findings.Find(finding.key());
  return open != nullptr && open->since == finding.since;
}

SortValue FindingSortValue(std::string_view field, const FindingRow& finding) {
  if (field == "since") return SortByTime(finding.since);
  if (field == "name") return SortByText(finding.subject->name());
  return SortByText(field == "type" ? finding.type_name() : finding.type->severity);
}

}  // namespace

void SearchFindings(const PeriodSearch& search, const FindingTerms& finding_terms, JsonWriter& json) {
  const SearchTerms& terms = search.terms;
  const TimelineQuestion question{.filter = {terms.kind, {.node = terms.node, .job = terms.job}},
                                  .finding_type = finding_terms.type,
                                  .min_age = finding_terms.min_age,
                                  .open_until = search.cluster.Present().now,
                                  .with_jobs = false,
                                  .with_resources = false};
  const Timeline timeline = TimelineOf(search.cluster, search.period, question);
  Ranking<const FindingSpan*> ranking(search.page);
  for (const FindingSpan& span : timeline.findings) {
    const FindingRow& finding = span.last;
    const auto has = [&](std::string_view word) {
      return HasInAnyCase(finding.subject->name(), word) || HasInAnyCase(finding.subject->scope(), word) ||
             HasInAnyCase(finding.type_name(), word);
    };
    if (!AllowsInAnyCase(terms.scope, finding.subject->scope()) || !terms.EachWord(has) ||
        (finding_terms.only_open && !FindingIsOpenIn(search.point, finding)))
      continue;
    ranking.Add(FindingSortValue(search.page.sort, finding), std::string(finding.key()) + FormatTime(finding.since),
                &span);
  }
  json.Member("total", ranking.total()).Key("items").BeginArray();
  for (const FindingSpan* span : ranking.TakePage()) {
    // Its message may have changed since.
    const bool open = FindingIsOpenIn(search.point, span->last);
    WriteMembers(open ? *search.point.findings.Find(span->last.key()) : span->last, json.BeginObject());
    json.Member("until", span->until)
        .Member("openAtPoint", open)
        .MemberOrNull("node", span->node)
        .Key("jobs")
        .BeginArray();
    for (const PackedReference& job : PackedReferences{span->jobs}) WriteJson(job, json);
    json.EndArray().EndObject();
  }
  json.EndArray();
}

}  // namespace reckon
