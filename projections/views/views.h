// Every view at one seq.
#pragma once

#include <any>
#include <map>
#include <memory>
#include <string>
#include <typeindex>

#include "base/row_map.h"
#include "model/object_views.h"
#include "projections/views/finding_view.h"
#include "projections/views/job_view.h"
#include "projections/views/node_view.h"
#include "projections/views/reservation_view.h"
#include "projections/views/rows.h"
#include "projections/views/task_view.h"

namespace reckon {

// Every Views of one fold shares these.
struct TaskIndexes;
std::shared_ptr<TaskIndexes> NewTaskIndexes();

// Immutable, and safe to read from any thread.
struct Views : ObjectViews {
  RowMap<NodeRow>::Snapshot nodes;
  // Also the tasks that are gone but still count for a job, until they move to `forgotten`.
  RowMap<TaskRow>::Snapshot tasks;
  RowMap<WaitingRow>::Snapshot waiting;
  RowMap<ForgottenRow>::Snapshot forgotten;
  RowMap<JobRow>::Snapshot jobs;
  RowMap<FindingRow>::Snapshot findings;
  ClusterTotals totals;
  RowMap<ReservationRow>::Snapshot reservations;
  std::shared_ptr<TaskIndexes> task_indexes;

  // Parts of `tasks` and `forgotten`, so ended and deleted tasks are among them: see TaskRow::bound() and `exists`.
  // A call costs the tasks that have changed since the last one, in any views of the same fold.
  RowMap<TaskRow>::Snapshot TasksOnNode(std::string_view name) const;
  RowMap<TaskRow>::Snapshot TasksOfJob(std::string_view uid) const;
  RowMap<ForgottenRow>::Snapshot ForgottenOfJob(std::string_view uid) const;
  // These two have only active tasks.
  RowMap<TaskRow>::Snapshot BoundWithAntiAffinity() const;
  RowMap<WaitingRow>::Snapshot Nominated() const;

  // A view needs no member above: it can keep its rows by their type.
  template <typename Row>
  const typename RowMap<Row>::Snapshot& Rows() const {
    using Snapshot = typename RowMap<Row>::Snapshot;
    static const Snapshot kNone;
    const auto found = rows_by_type_.find(typeid(Row));
    return found == rows_by_type_.end() ? kNone : *std::any_cast<Snapshot>(&found->second);
  }
  template <typename Row>
  void SetRows(RowMap<Row>& rows) {
    rows_by_type_[typeid(Row)] = rows.Freeze();
  }

 private:
  std::map<std::type_index, std::any> rows_by_type_;
};

using ViewsPtr = std::shared_ptr<const Views>;

// Digests can be compared only within one version. Raise it when the same facts give a row other JSON.
inline constexpr int kViewsVersion = 6;

// A hash of the rows that exist. It leaves out what depends on the order of events: seq, time, and `since`.
std::string Digest(const Views& views);

}  // namespace reckon
