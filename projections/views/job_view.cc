#include "projections/views/job_view.h"

#include <fmt/core.h>

#include "projections/views/job_book.h"
#include "projections/views/rows_of.h"

namespace reckon {
namespace {

class JobRows final : public RowsOf<JobRow> {
  const Snapshot& In(const Views& views) const override { return views.jobs; }
  std::string KeyPrefix(const RowFilter& filter) const override { return IdentityPrefix(filter); }
  bool Matches(const RowQuery& query, const JobRow& row) const override { return AllowsJob(query.filter, row); }
  std::string_view FeedKey(const JobRow& row) const override { return row.id->uid(); }
  IdentityPtr Subject(const JobRow& row) const override { return row.id; }
};

TableColumn GangColumn() {
  TableColumn gang = column::Computed("GANG", [](const Json& row) {
    const std::string size = row["minMember"].Scalar();
    return TableCell::Number(
        size == "0" ? "" : fmt::format("{} ({})", size, row["gangSatisfied"].Bool() ? "met" : "unmet"), size);
  });
  gang.csv_extras.push_back(column::Value("GANG_MET", "gangSatisfied"));
  return gang;
}

}  // namespace

bool AllowsJob(const RowFilter& filter, const JobRow& row) {
  return AllowsIdentity(filter, *row.id) && Allows(filter.job, row.id->uid()) &&
         Allows(filter.queue, Text(row.job().queue())) && Allows(filter.phase, fb::EnumNamePhase(row.phase)) &&
         filter.labels.Matches(row.facts->labels());
}

void WriteJson(const JobRow& row, JsonWriter& json) {
  const fb::Job& job = row.job();
  WriteMembers(*row.id, json.BeginObject());
  json.Member("phase", fb::EnumNamePhase(row.phase));
  json.MemberOrNull("reportedPhase", job.reported() == Phase::Unknown ? "" : fb::EnumNamePhase(job.reported()));
  json.MemberOrNull("queue", Text(job.queue())).Member("minMember", job.min_member());
  json.Key("minTaskMember").BeginObject();
  for (const fb::RoleMinimum* minimum : Each(job.role_minimums())) json.Member(Text(minimum->role()), minimum->count());
  json.EndObject().Member("seated", row.seated).Key("seatedByRole").BeginObject();
  for (std::size_t i = 0; i < row.seated_by_role.size(); ++i)
    json.Member(Text(job.role_minimums()->Get(i)->role()), row.seated_by_role[i]);
  json.EndObject().Member("gangSatisfied", row.gang_satisfied).Member("terminating", job.terminating());
  json.Member("membersSucceededAt", row.members_succeeded_at);
  WriteStored("networkTopology", row.job().network_topology(), "null", json);
  WriteTasks(row.tasks, json);
  WriteResources("requested", row.requested, json);
  WriteResources("demand", Resources(job.demand()), json);
  WriteGpus(row.gpus, json);
  json.Member("priority", row.priority).MemberOrNull("priorityClassName", Text(job.priority_class()));
  WriteLabels(row.facts->labels(), json);
  WriteOwner(row.facts->owner(), json);
  json.Member("createdAt", StoredTime(row.facts->created_at()));
  json.MemberOrNull("reason", Text(job.reason())).MemberOrNull("message", Text(job.message())).EndObject();
}

View JobView() {
  using namespace schema;
  using namespace column;
  const JsonSchema text = OrNull(String());
  return {.name = "jobs",
          .row_name = "Job",
          .summary = "Jobs of every kind, with their phase, gang and tasks",
          .key = {"uid"},
          .fields = ObjectOf({{"kind", String()},
                              {"apiGroup", String()},
                              {"namespace", text},
                              {"name", String()},
                              {"uid", String()},
                              {"phase", PhaseSchema()},
                              {"reportedPhase", OrNull(String())},
                              {"queue", text},
                              {"minMember", Integer()},
                              {"minTaskMember", MapOf(Integer())},
                              {"seated", Integer()},
                              {"seatedByRole", MapOf(Integer())},
                              {"gangSatisfied", Boolean()},
                              {"terminating", Boolean()},
                              {"membersSucceededAt", OrNull(Timestamp())},
                              {"networkTopology", OrNull(AnyObject())},
                              {"tasks", TaskCountsSchema()},
                              {"requested", ResourcesSchema()},
                              {"demand", ResourcesSchema()},
                              {"milliGpus", Integer()},
                              {"waitingMilliGpus", Integer()},
                              {"priority", Integer()},
                              {"priorityClassName", text},
                              {"labels", LabelsSchema()},
                              {"owner", OrNull(ReferenceSchema())},
                              {"createdAt", OrNull(Timestamp())},
                              {"reason", text},
                              {"message", text}}),
          .filters = {filters::Name(), filters::Namespace(), filters::Kind(), filters::Job(), filters::Queue(),
                      filters::Phase(), filters::LabelSelector()},
          .columns = {Value("NAMESPACE", "namespace"), Value("NAME", "name"), Value("KIND", "kind"),
                      Value("PHASE", "phase"), GangColumn(), Value("PENDING", "tasks.pending"),
                      Value("RUNNING", "tasks.running"), Value("SUCCEEDED", "tasks.succeeded"),
                      Value("FAILED", "tasks.failed"), Age("AGE", "createdAt"),
                      Wide(Value("INTERRUPTED", "tasks.interrupted")), Wide(Value("REPORTED", "reportedPhase")),
                      Wide(Value("QUEUE", "queue")), Wide(Share("CPU", "demand", "cpu")),
                      Wide(Share("MEMORY", "demand", "memory")), GpusOfDemand(), Wide(Value("UID", "uid"))},
          .in_feed = true,
          .extent = Extent::kSums,
          .new_book = MakeBook<JobBook>,
          .rows = std::make_shared<JobRows>()};
}

}  // namespace reckon
