#include "projections/views/task_book.h"

#include <algorithm>

#include "projections/core/links.h"
#include "projections/core/object_table.h"
#include "projections/views/device_book.h"
#include "projections/views/reservation_book.h"

namespace reckon {
namespace {

void SetTaskTotals(const Tally& tasks, ClusterTotals& totals) {
  totals.tasks = tasks.counts;
  totals.requested = tasks.requested;
  totals.requested.Add("pods", tasks.counts.bound);
  totals.waiting = tasks.waiting;
  totals.waiting_gpus = tasks.gpus.waiting;
}

}  // namespace

void TaskBook::CountTask(Vertex& task, int sign) {
  existing_.Add(*task.object, sign);
  existing_.AddGpus(*task.object, sign * task.place->gpus.parts);
}

void TaskBook::Touch(const Vertex& task) {
  RECKON_ASSERT(task.is_task());
  unpublished_.insert(&task);
}

void TaskBook::Unlist(const Vertex& vertex) {
  if (!vertex.is_task()) return;
  unpublished_.erase(&vertex);
  Erase(vertex);
}

void TaskBook::Erase(const Vertex& task) {
  if (task.forgotten) return forgotten_.Erase(task.uid);
  tasks_.Erase(task.object->key());
  waiting_.Erase(task.uid);
}

void TaskBook::Publish(Views& views) {
  SetTaskTotals(existing_, views.totals);
  if (views.extent == Extent::kSums) return;
  std::vector<const Vertex*> changed(unpublished_.begin(), unpublished_.end());
  unpublished_ = {};
  // In the order of memory, which after a checkpoint is also that of their objects and facts.
  std::ranges::sort(changed, std::less<>());
  std::vector<RowMap<TaskRow>::RowPtr> rows;
  for (const Vertex* task : changed) PublishTask(*task, rows);
  tasks_.PutAll(std::move(rows));
  views.tasks = tasks_.Freeze();
  views.waiting = waiting_.Freeze();
  views.forgotten = forgotten_.Freeze();
  views.task_indexes = indexes_;
}

void TaskBook::PublishTask(const Vertex& task, std::vector<RowMap<TaskRow>::RowPtr>& rows) {
  RECKON_ASSERT(task.place.has_value());
  if (task.forgotten) {
    return forgotten_.Put(
        std::make_shared<const ForgottenRow>(ForgottenRow{task.uid, MembershipOf(task), task.forgotten->tasks}));
  }
  if (task.object->gone && task.place->jobs.empty()) return Erase(task);
  auto row = std::make_shared<const TaskRow>(RowOf(task));
  if (task.object->Waits()) {
    waiting_.Put(std::make_shared<const WaitingRow>(WaitingRow{row}));
  } else {
    waiting_.Erase(task.uid);
  }
  rows.push_back(std::move(row));
}

TaskRow TaskBook::RowOf(const Vertex& task) const {
  const Object& object = *task.object;
  const TaskStatus status = object.Status();
  return {object.id,
          object.facts,
          status.phase,
          !object.gone,
          status.interrupted,
          MembershipOf(task),
          std::string(books().Get<ReservationBook>().IdFor(task.uid)),
          InMilliGpus(task.place->gpus.parts),
          books().Get<DeviceBook>().MeteredOf(object)};
}

Membership TaskBook::MembershipOf(const Vertex& task) const {
  const TaskPlace& place = *task.place;
  Membership membership{.owners = place.owners,
                        .gang = place.gang == nullptr ? nullptr : place.gang->object->id,
                        .queues = place.queues,
                        .missing_job = task.object->Status().active ? MissingJobOf(task) : nullptr};
  for (const Vertex* job : place.jobs) membership.jobs.push_back(job->object->id);
  return membership;
}

IdentityPtr TaskBook::MissingJobOf(const Vertex& task) const {
  const std::string_view scope = task.object->id->scope();
  const Vertex* dependent = &task;
  for (const Vertex* owner : Graph::OwnersOf(task)) {
    const fb::Owner& reference = *dependent->object->facts->owner();
    if (reference.is_job() && !owner->job && books().objects().WouldKnow(reference))
      return std::make_shared<const Identity>(Text(reference.kind()), scope, Text(reference.name()), owner->uid);
    dependent = owner;
  }
  for (const fb::LinkRole role : kRolesOfEmployers) {
    for (const fb::Link* link : Each(task.object->task()->links())) {
      if (link->role() == role && books().objects().WouldKnow(*link) &&
          books().graph().NamedBy(scope, link->alias()).jobs.empty())
        return std::make_shared<const Identity>(Text(link->kind()), scope, Text(link->name()), "");
    }
  }
  return nullptr;
}

void TaskBook::Recount(const Views& views, Audit& audit) const {
  Tally existing;
  std::size_t rows = 0;
  std::size_t waiting = 0;
  std::size_t forgotten = 0;
  books().graph().ForEach([&](const Vertex& task) {
    forgotten += task.forgotten ? 1 : 0;
    if (!task.place || task.forgotten || (task.object->gone && task.place->jobs.empty())) return;
    if (!task.object->gone) existing.Add(*task.object, 1);
    existing.AddGpus(*task.object, task.place->gpus.parts);
    ++rows;
    waiting += task.object->Waits() ? 1 : 0;
    const TaskRow* row = views.tasks.Find(task.object->key());
    audit.Expect(row != nullptr && JsonText(*row) == JsonText(RowOf(task)), "the row", task.uid);
  });
  audit.Expect(rows == views.tasks.size() && waiting == views.waiting.size() && forgotten == views.forgotten.size(),
               "the number of tasks' rows");
  ClusterTotals totals;
  SetTaskTotals(existing, totals);
  audit.Expect(totals.tasks == views.totals.tasks && totals.requested == views.totals.requested &&
                   totals.waiting == views.totals.waiting && totals.waiting_gpus == views.totals.waiting_gpus,
               "the tasks' totals");
}

}  // namespace reckon
