// The jobs of a period, each with its stretches of waiting and running.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "query/runs/run_scan.h"

namespace reckon {

struct JobSpan {
  IdentityPtr id;
  std::string owner_uid;
  std::string queue;
  Phase phase = Phase::Pending;
  std::optional<Time> created_at;
  std::optional<Time> ended_at;
  std::optional<Time> deleted_at;
  bool seen_unfinished = true;
  bool whole = true;  // False if pods of it ended before the log's base.

  // Of its runs.
  std::vector<Stretch> bound;
  std::optional<Time> last_end;
  bool last_was_stopped = false;
  std::optional<Time> last_wait_began;  // Of those that were never bound.
  bool on_node = false;                 // One was on the filter's node in the period.
  std::int64_t pods = 0;
  std::int64_t milli_gpus = 0;             // Its demand, or that of its largest pod if that is more.
  std::bitset<kCauseNames.size()> causes;  // By Cause.

  std::string_view outcome() const { return deleted_at && !ended_at ? "Deleted" : fb::EnumNamePhase(phase); }
  void Add(const Run& run);
  // Once it has every run.
  void Finish();
};

struct JobFilter {
  std::string kind;  // Kind or Kind.group, in any case.
  RunFilter rest;    // Its name, labels and phase are the job's own.
};

class JobSpans {
 public:
  // Finds those that had not ended when the period began.
  JobSpans(ClusterReader& cluster, const Period& period, const JobFilter& filter);

  // The record after which their runs ended.
  Seq runs_after() const { return runs_after_; }
  bool Has(std::string_view uid) const { return spans_.contains(uid); }
  bool HasAny(PackedReferences jobs) const;
  // Takes each run that ended after runs_after(), or has not ended.
  void Add(const Run& run, Cause cause = Cause::kNone);
  // By creation.
  std::vector<JobSpan> Finish();

 private:
  void Apply(const JobChange& change, Time time);

  const Period& period_;
  const JobFilter& filter_;
  Seq runs_after_;
  ViewMap<JobSpan> spans_;
};

struct JobStretch {
  bool running;  // A pod of it is bound. Else it waits.
  Stretch stretch;
};

// From its creation to its end, or to `now`.
std::vector<JobStretch> StretchesOf(const JobSpan& span, Time now);

// The sums of its stretches, where they are known.
struct JobTimes {
  std::optional<Duration> waited;
  std::optional<Duration> ran;
};

JobTimes TimesOf(const JobSpan& span, const std::vector<JobStretch>& stretches);

// A row of the timeline's "jobs". What has not ended is measured up to `now`.
void WriteMembers(const JobSpan& span, Time now, JsonWriter& json);
void WriteJson(const JobSpan& span, Time now, JsonWriter& json);

}  // namespace reckon
