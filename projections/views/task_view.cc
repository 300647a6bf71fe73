#include "projections/views/task_view.h"

#include <algorithm>

#include "projections/views/rows_of.h"
#include "projections/views/task_book.h"

namespace reckon {
namespace {

bool HasStatus(const TaskRow& row, const std::string& status) {
  if (status == "Deleted") return !row.exists;
  if (status == "Interrupted") return row.interrupted;
  if (status == "Terminating") return row.task().deletion_at() != 0 && !row.interrupted && !IsTerminal(row.phase);
  return Allows(status, fb::EnumNamePhase(row.phase));
}

class TaskRows final : public RowsOf<TaskRow> {
  std::size_t Count(const Views& views) const override { return views.OfKind("Pod").objects.size(); }
  const Snapshot& In(const Views& views) const override { return views.tasks; }
  std::string KeyPrefix(const RowFilter& filter) const override { return IdentityPrefix(filter); }
  bool RowExists(const TaskRow& row) const override { return row.exists; }
  std::string_view FeedKey(const TaskRow& row) const override { return row.id->uid(); }
  IdentityPtr Subject(const TaskRow& row) const override { return row.id; }

  bool BearsOnWaiting(const TaskRow& row) const override {
    return !IsTerminal(row.phase) && (row.task().node() == nullptr || row.task().anti_affinity() != nullptr);
  }

  // A job's tasks include those whose pods are gone.
  Snapshot Candidates(const RowQuery& query) const override {
    const Views& views = query.views;
    const RowFilter& filter = query.filter;
    if (filter.job.empty()) return filter.node.empty() ? views.tasks : views.TasksOnNode(filter.node);
    Snapshot remembered = views.TasksOfJob(filter.job);
    const auto forgotten = views.ForgottenOfJob(filter.job);
    if (forgotten.size() == 0) return remembered;
    RowMap<TaskRow> all;
    forgotten.ForEach([&](const ForgottenRow& group) {
      for (auto& row : query.recall(group)) all.Put(std::move(row));
    });
    remembered.Scan(filter.from, [&](const auto& row) {
      all.Put(row);
      return true;
    });
    return all.Freeze();
  }

  bool Matches(const RowQuery& query, const TaskRow& row) const override {
    const RowFilter& filter = query.filter;
    return (row.exists || !filter.job.empty()) && AllowsIdentity(filter, *row.id) && HasStatus(row, filter.phase) &&
           Allows(filter.node, Text(row.task().node())) &&
           (filter.queue.empty() || std::ranges::count(row.membership.queues, filter.queue) > 0) &&
           filter.labels.Matches(row.facts->labels());
  }
};

void WriteStrings(std::string_view key, const Strings* strings, JsonWriter& json) {
  json.Key(key).BeginArray();
  for (const flatbuffers::String* text : Each(strings)) json.Value(Text(text));
  json.EndArray();
}

void WriteGang(const TaskRow& row, JsonWriter& json) {
  json.Key("gang");
  for (const fb::Link* link : Each(row.membership.gang ? nullptr : row.task().links())) {
    if (link->role() == fb::LinkRole::Gang) return WriteReference(Text(link->kind()), Text(link->name()), "", json);
  }
  WriteReference(row.membership.gang, json);
}

std::string TaskStatusText(const Json& row) {
  const std::string phase = row["phase"].Scalar();
  const std::string_view presence = row["exists"].Bool() ? "" : ",Deleted";
  if (row["interrupted"].Bool()) return std::string("Interrupted").append(presence);
  return row["terminating"].Bool() && phase != "Succeeded" && phase != "Failed" ? "Terminating"
                                                                                : phase + std::string(presence);
}

std::string NearestJob(const Json& row) {
  const std::vector<Json> jobs = row["jobs"].Items();
  return jobs.empty() ? "" : jobs[0]["kind"].Scalar() + '/' + jobs[0]["name"].Scalar();
}

}  // namespace

bool CountsFor(const Membership& membership, std::string_view job) {
  return std::ranges::count(membership.jobs, job, &Identity::uid) > 0;
}

void WriteJson(const TaskRow& row, JsonWriter& json) {
  const fb::Task& task = row.task();
  WriteName(*row.id, json.BeginObject());
  json.Member("exists", row.exists).Member("phase", fb::EnumNamePhase(row.phase));
  json.Member("terminating", task.deletion_at() != 0).Member("interrupted", row.interrupted);
  json.MemberOrNull("node", Text(task.node()));
  WriteResources("requests", Resources(task.requests()), json);
  json.Member("milliGpus", row.milli_gpus);
  json.Member("priority", task.priority()).Member("schedulerName", Text(task.scheduler_name()));
  WriteLabels(row.facts->labels(), json);
  json.Key("jobs").BeginArray();
  for (const IdentityPtr& job : row.membership.jobs) WriteReference(job, json);
  json.EndArray().MemberArray("queues", row.membership.queues);
  WriteOwner(row.facts->owner(), json);
  WriteGang(row, json);
  WriteReference(row.membership.missing_job, json.Key("missingJob"));
  json.MemberOrNull("role", Text(task.role())).Member("createdAt", StoredTime(row.facts->created_at()));
  WriteStored("nodeSelector", task.node_selector(), "{}", json);
  WriteStored("nodeAffinity", task.node_affinity(), "null", json);
  WriteStored("tolerations", task.tolerations(), "[]", json);
  WriteStored("schedulingGates", task.scheduling_gates(), "[]", json);
  WriteStored("podAntiAffinity", task.anti_affinity(), "[]", json);
  WriteStrings("volumeClaims", task.volume_claims(), json);
  WriteStrings("otherConstraints", task.other_constraints(), json);
  json.MemberOrNull("nominatedNode", Text(task.nominated_node())).MemberOrNull("reservation", row.reservation);
  WriteStored("placementRules", task.placement_rules(), "{}", json);
  json.MemberOrNull("reason", Text(task.reason())).MemberOrNull("message", Text(task.message())).EndObject();
}

View TaskView() {
  using namespace schema;
  using namespace column;
  const JsonSchema text = OrNull(String());
  return {.name = "tasks",
          .row_name = "Task",
          .summary = "Pods, with their requests, jobs and constraints",
          .key = {"uid"},
          .fields = ObjectOf({{"namespace", text},
                              {"name", String()},
                              {"uid", String()},
                              {"exists", Boolean()},
                              {"phase", PhaseSchema()},
                              {"terminating", Boolean()},
                              {"interrupted", Boolean()},
                              {"node", text},
                              {"requests", ResourcesSchema()},
                              {"milliGpus", Integer()},
                              {"priority", Integer()},
                              {"schedulerName", String()},
                              {"labels", LabelsSchema()},
                              {"jobs", ArrayOf(ReferenceSchema())},
                              {"queues", ArrayOf(String())},
                              {"owner", OrNull(ReferenceSchema())},
                              {"gang", OrNull(ReferenceSchema())},
                              {"missingJob", OrNull(ReferenceSchema())},
                              {"role", text},
                              {"createdAt", OrNull(Timestamp())},
                              {"nodeSelector", AnyObject()},
                              {"nodeAffinity", OrNull(AnyObject())},
                              {"tolerations", ArrayOf(AnyObject())},
                              {"schedulingGates", ArrayOf(AnyObject())},
                              {"podAntiAffinity", ArrayOf(AnyObject())},
                              {"volumeClaims", ArrayOf(String())},
                              {"otherConstraints", ArrayOf(String())},
                              {"nominatedNode", text},
                              {"reservation", text},
                              {"placementRules", AnyObject()},
                              {"reason", text},
                              {"message", text}}),
          .filters = {filters::Name(), filters::Namespace(), filters::Node(), filters::Job(), filters::Queue(),
                      filters::TaskStatus(), filters::LabelSelector()},
          .columns = {Value("NAMESPACE", "namespace"), Value("NAME", "name"), Computed("STATUS", TaskStatusText),
                      Value("NODE", "node"), Amount("CPU", "requests", "cpu"), Amount("MEMORY", "requests", "memory"),
                      Gpus(), Computed("JOB", NearestJob), Age("AGE", "createdAt"), Wide(Value("GANG", "gang.name")),
                      Wide(Value("PRIORITY", "priority")), Wide(Value("SCHEDULER", "schedulerName")),
                      Wide(Value("REASON", "reason")), Wide(Value("UID", "uid"))},
          .in_feed = true,
          .new_book = MakeBook<TaskBook>,
          .rows = std::make_shared<TaskRows>()};
}

}  // namespace reckon
