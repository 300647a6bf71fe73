#include "query/runs/job_spans.h"

#include <algorithm>

#include "base/text.h"
#include "projections/runs/run_maker.h"
#include "projections/views/row_filter.h"
#include "query/runs/job_starts.h"

namespace reckon {
namespace {

bool AllowsJobChange(const JobFilter& filter, const JobChange& job) {
  const RunFilter& rest = filter.rest;
  return Allows(rest.scope, job.scope) && Allows(rest.name, job.name) &&
         (Allows(rest.job, job.uid) || rest.job == job.name) && Allows(rest.queue, job.queue) &&
         (rest.phase == "Deleted" || Allows(rest.phase, fb::EnumNamePhase(job.phase))) &&
         job.name.find(rest.search) != std::string_view::npos &&
         (filter.kind.empty() || NamesKind(filter.kind, job.kind)) && rest.labels.Matches(job.labels);
}

// A job that ended before the period may have had a pod on the node in it.
Seq BeforeJobsOnNode(const ClusterReader& cluster, const Period& period, std::string_view node) {
  Time oldest = period.from;
  const RunNotes notes(cluster, period.from_seq, period.to_seq(), WithCauses::kNo);
  ScanRuns(cluster, *period.end.views, notes, {period.from_seq}, [&](const Run& run) {
    if (run.node == node && !run.employer.jobs.empty()) oldest = std::min(oldest, run.created_at);
    return true;
  });
  return std::min(period.from_seq, SeqBefore(cluster, oldest));
}

}  // namespace

JobSpans::JobSpans(ClusterReader& cluster, const Period& period, const JobFilter& filter)
    : period_(period), filter_(filter) {
  const Seq changes_after =
      filter.rest.node.empty() ? period.from_seq : BeforeJobsOnNode(cluster, period, filter.rest.node);
  cluster.ReadJournal([&](const Journal& journal) {
    journal.ScanEndings(changes_after, period.to_seq(),
                        [&]<typename Entry>(const EntryStamp& stamp, const Entry& entry) {
                          if constexpr (std::is_same_v<Entry, JobChange>) Apply(entry, stamp.time);
                          return true;
                        });
  });
  RunMaker maker;
  period.end.views->jobs.ForEach([&](const JobRow& job) {
    if (!IsTerminal(job.phase)) Apply(maker.ChangeOf(*job.id, job.facts, job.phase), period.to);
  });
  if (filter.rest.phase == "Deleted")
    absl::erase_if(spans_, [](const auto& entry) { return !entry.second.deleted_at; });
  Time oldest = period.from;
  for (const auto& [uid, span] : spans_) oldest = std::min(oldest, span.created_at.value_or(oldest));
  runs_after_ = std::min(period.from_seq, SeqBefore(cluster, oldest));
  if (const Seq base = cluster.log().base(); base > 0 && oldest <= cluster.log().TimeOf(base)) {
    cluster.At(base, Extent::kSums)->jobs.ForEach([&](const JobRow& job) {
      if (const auto span = spans_.find(job.id->uid()); span != spans_.end())
        span->second.whole = !BeganBeforeBase(job);
    });
  }
}

void JobSpans::Apply(const JobChange& change, Time time) {
  auto found = spans_.find(change.uid);
  if (!change.kind.empty()) {
    if (!AllowsJobChange(filter_, change)) return static_cast<void>(spans_.erase(change.uid));
    if (found == spans_.end()) {
      auto id = std::make_shared<const Identity>(change.kind, change.scope, change.name, change.uid);
      found = spans_.try_emplace(id->uid(), JobSpan{.id = id, .seen_unfinished = change.seen_unfinished}).first;
    }
    JobSpan& span = found->second;
    span.owner_uid = change.owner_uid;
    span.queue = change.queue;
    span.phase = change.phase;
    span.created_at = change.created_at;
    span.ended_at = IsTerminal(change.phase) ? std::optional(span.ended_at.value_or(time)) : std::nullopt;
  }
  if (found != spans_.end()) found->second.deleted_at = change.deleted ? std::optional(time) : std::nullopt;
}

bool JobSpans::HasAny(PackedReferences jobs) const {
  for (const PackedReference& job : jobs) {
    if (Has(job[kReferenceUid])) return true;
  }
  return false;
}

void JobSpan::Add(const Run& run) {
  ++pods;
  milli_gpus = std::max({milli_gpus, run.employer.milli_gpus, run.size.milli_gpus});
  if (run.ended_at > last_end)
    std::tie(last_end, last_was_stopped) = std::pair(run.ended_at, run.stopped_at.has_value());
  if (!run.bound_at)
    return static_cast<void>(last_wait_began = std::max(last_wait_began, std::optional(run.created_at)));
  const Stretch held{*run.bound_at, run.ended_at.value_or(Time::max())};
  // The pods of a gang mostly follow each other.
  if (!bound.empty() && bound.back().from <= held.from && held.from <= bound.back().to) {
    bound.back().to = std::max(bound.back().to, held.to);
  } else {
    bound.push_back(held);
  }
}

void JobSpan::Finish() {
  // The log met it when it was over, so only its pods can say when that was.
  if (!seen_unfinished && ended_at && last_end) ended_at = last_end;
  bound = Merged(std::move(bound));
}

void JobSpans::Add(const Run& run, Cause cause) {
  for (const PackedReference& job : run.employer.jobs) {
    const auto found = spans_.find(job[kReferenceUid]);
    if (found == spans_.end()) continue;
    found->second.Add(run);
    found->second.causes.set(static_cast<std::size_t>(cause));
    found->second.on_node |= run.bound_at && run.node == filter_.rest.node && ActiveIn(period_, run);
  }
}

std::vector<JobSpan> JobSpans::Finish() {
  std::vector<JobSpan> spans;
  for (auto& [uid, span] : spans_) {
    if (!filter_.rest.node.empty() && !span.on_node) continue;
    span.Finish();
    spans.push_back(std::move(span));
  }
  spans_.clear();
  std::ranges::sort(spans, {}, [](const JobSpan& span) { return std::pair(span.created_at, span.id->key()); });
  return spans;
}

std::vector<JobStretch> StretchesOf(const JobSpan& span, Time now) {
  const Time over = span.ended_at.value_or(span.deleted_at.value_or(now));
  std::vector<JobStretch> stretches;
  std::optional<Time> since = span.whole ? span.created_at : std::nullopt;
  for (const Stretch& bound : span.bound) {
    if (bound.from > over) break;
    if (since && *since < bound.from) stretches.push_back({false, {*since, bound.from}});
    since = std::min(bound.to, over);
    stretches.push_back({true, {bound.from, *since}});
  }
  // After its last pod has finished, it only waits for its controller to say so.
  const bool ran_last = !span.bound.empty() && !span.last_was_stopped && span.last_wait_began < span.bound.back().to;
  const bool finished = span.ended_at && (!span.seen_unfinished || ran_last);
  if (since && *since < over && !finished) stretches.push_back({false, {*since, over}});
  return stretches;
}

JobTimes TimesOf(const JobSpan& span, const std::vector<JobStretch>& stretches) {
  if (!span.whole) return {};
  std::array<Duration, 2> totals{};
  for (const auto& [running, stretch] : stretches) totals.at(running ? 1 : 0) += stretch.length();
  const bool wait_known = span.created_at && (span.seen_unfinished || !span.bound.empty());
  return {wait_known ? std::optional(totals[0]) : std::nullopt,
          span.bound.empty() ? std::nullopt : std::optional(totals[1])};
}

void WriteMembers(const JobSpan& span, Time now, JsonWriter& json) {
  WriteMembers(*span.id, json);
  json.MemberOrNull("ownerUid", span.owner_uid).MemberOrNull("queue", span.queue).Member("createdAt", span.created_at);
  json.Member("startedAt", span.bound.empty() || !span.whole ? std::nullopt : std::optional(span.bound.front().from));
  json.Member("endedAt", span.ended_at).Member("deletedAt", span.deleted_at).Key("stretches").BeginArray();
  const std::vector<JobStretch> stretches = StretchesOf(span, now);
  for (const auto& [running, stretch] : stretches) {
    json.BeginObject()
        .Member("state", running ? "Running" : "Waiting")
        .Member("from", stretch.from)
        .Member("to", stretch.to)
        .EndObject();
  }
  const auto write = [&](std::string_view key, std::optional<Duration> total) {
    json.Key(key).Raw(total ? fmt::format("{:.3f}", Seconds(*total)) : "null");
  };
  json.EndArray();
  const JobTimes times = TimesOf(span, stretches);
  write("waitSeconds", times.waited);
  write("runSeconds", times.ran);
  json.Member("outcome", span.outcome());
}

void WriteJson(const JobSpan& span, Time now, JsonWriter& json) {
  WriteMembers(span, now, json.BeginObject());
  json.EndObject();
}

}  // namespace reckon
