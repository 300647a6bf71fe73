// Every view at one seq.
#pragma once

#include <memory>
#include <string>

#include "model/coverage.h"
#include "model/row_map.h"
#include "model/rows.h"

namespace reckon {

// Immutable, and safe to read from any thread.
struct Views {
  Seq seq = 0;
  Time time;
  RowMap<NodeRow>::Snapshot nodes;
  // Also the tasks that are gone but still count for a job, until they move to `forgotten`.
  RowMap<TaskRow>::Snapshot tasks;
  RowMap<ForgottenRow>::Snapshot forgotten;
  RowMap<JobRow>::Snapshot jobs;
  RowMap<QueueRow>::Snapshot queues;
  RowMap<FindingRow>::Snapshot findings;
  ClusterTotals totals;
  std::shared_ptr<const Coverage> coverage;
};

using ViewsPtr = std::shared_ptr<const Views>;

// A hash of the rows that exist. It leaves out what depends on the order of events: seq, time, and `since`.
std::string Digest(const Views& views);

}  // namespace reckon
