// Jobs, findings and totals over a period, from its runs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "query/runs/job_spans.h"
#include "query/runs/meter.h"

namespace reckon {

struct TimelineQuestion {
  JobFilter filter;
  std::string finding_type;
  Duration min_age{};              // Of a finding.
  std::optional<Time> open_until;  // The age of one that has not ended counts up to this, or else to the period's end.
  std::size_t samples = 2;
  std::string resource;  // Empty for all.
  bool with_jobs = true;
  bool with_findings = true;
  bool with_resources = true;
};

struct FindingSpan {
  FindingRow last;
  std::optional<Time> until;
  std::string node;  // These two are a task's.
  std::string jobs;  // Packed references.
};

// The highest of each in each step.
struct ResourceSeries {
  std::vector<std::int64_t> allocatable;
  std::vector<std::int64_t> requested;
  std::vector<std::int64_t> waiting;
  std::vector<std::int64_t> wanted;  // Requested and waiting together.
};

struct Timeline {
  std::vector<Stretch> steps;  // The last is the instant of the period's end.
  std::map<std::string, ResourceSeries> resources;
  std::vector<JobSpan> jobs;
  std::vector<FindingSpan> findings;  // By their start.
};

// Throws kBadInput for a count of samples that is out of bounds, and kNotFound for a resource that the period lacks.
Timeline TimelineOf(ClusterReader& cluster, const Period& period, const TimelineQuestion& question);

}  // namespace reckon
