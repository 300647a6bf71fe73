#include "projections/views/rows.h"

#include "base/text.h"
#include "model/message.h"

namespace reckon {
namespace {

void WriteKind(std::string_view kind, JsonWriter& json) {
  json.Member("kind", KindName(kind)).Member("apiGroup", KindGroup(kind));
}

// Leaves the object open.
JsonWriter& BeginActiveTasks(const TaskCounts& tasks, JsonWriter& json) {
  json.Key("tasks").BeginObject();
  return json.Member("pending", tasks.pending).Member("running", tasks.running).Member("bound", tasks.bound);
}

}  // namespace

void WriteReference(std::string_view kind, std::string_view name, std::string_view uid, JsonWriter& json) {
  WriteKind(kind, json.BeginObject());
  json.Member("name", name).MemberOrNull("uid", uid).EndObject();
}

void WriteReference(const IdentityPtr& id, JsonWriter& json) {
  if (id) return WriteReference(id->kind(), id->name(), id->uid(), json);
  json.Null();
}

void WriteName(const Identity& id, JsonWriter& json) {
  json.MemberOrNull("namespace", id.scope()).Member("name", id.name()).MemberOrNull("uid", id.uid());
}

void WriteMembers(const Identity& id, JsonWriter& json) {
  WriteKind(id.kind(), json);
  WriteName(id, json);
}

void WriteMembers(const ClusterTotals& totals, JsonWriter& json) {
  json.Key("nodes").BeginObject().Member("total", totals.nodes).Member("ready", totals.ready_nodes);
  json.Member("unschedulable", totals.unschedulable_nodes).EndObject();
  WriteTasks(totals.tasks, json);
  WriteJobs(totals.jobs, json);
  const auto is_listed = [&](std::string_view resource) {
    return resource.find('/') == std::string_view::npos || totals.allocatable[resource] != 0 ||
           totals.listed_as_zero[resource] != 0;
  };
  WriteRoom(totals.allocatable, totals.requested, totals.reserved, is_listed, json);
  WriteResources("waiting", totals.waiting, json);
  WriteGpus(totals.gpus.total, totals.gpus.used, json);
  json.Member("waitingMilliGpus", InMilliGpus(totals.waiting_gpus));
}

void WriteResources(std::string_view key, const Resources& resources, JsonWriter& json) {
  json.Key(key).BeginObject();
  for (const auto& [name, amount] : resources) json.Member(name, Saturated(amount));
  json.EndObject();
}

void WriteRoom(const Resources& allocatable, const Resources& requested, const Resources& reserved,
               const std::function<bool(std::string_view resource)>& is_listed, JsonWriter& json) {
  Resources free = allocatable;
  free.Add(requested, -1);
  free.Add(reserved, -1);
  WriteResources("allocatable", allocatable, json);
  WriteResources("requested", requested, json);
  WriteResources("reserved", reserved, json);
  json.Key("free").BeginObject();
  for (const auto& [name, amount] : free) {
    if (amount > 0 || is_listed(name)) json.Member(name, Saturated(amount));
  }
  json.EndObject();
}

void WriteGpus(GpuParts total, GpuParts used, JsonWriter& json) {
  json.Key("milliGpus").BeginObject().Member("total", InMilliGpus(total)).Member("used", InMilliGpus(used)).EndObject();
}

void WriteGpus(const GpuDemand& gpus, JsonWriter& json) {
  json.Member("milliGpus", InMilliGpus(gpus.held)).Member("waitingMilliGpus", InMilliGpus(gpus.waiting));
}

void WriteLabels(const Labels* labels, JsonWriter& json) {
  json.Key("labels").BeginObject();
  for (const fb::Label* label : Each(labels)) json.Member(Text(label->key()), Text(label->value()));
  json.EndObject();
}

void WriteStored(std::string_view key, const flatbuffers::String* stored, std::string_view none, JsonWriter& json) {
  json.Key(key).Raw(stored == nullptr ? none : Text(stored));
}

void WriteOwner(const fb::Owner* owner, JsonWriter& json) {
  json.Key("owner");
  if (owner == nullptr) {
    json.Null();
  } else {
    WriteReference(Text(owner->kind()), Text(owner->name()), Text(owner->uid()), json);
  }
}

void WriteTasks(const TaskCounts& tasks, JsonWriter& json) {
  BeginActiveTasks(tasks, json).Member("succeeded", tasks.succeeded).Member("failed", tasks.failed);
  json.Member("interrupted", tasks.interrupted).EndObject();
}

void WriteActiveTasks(const TaskCounts& tasks, JsonWriter& json) { BeginActiveTasks(tasks, json).EndObject(); }

void WriteJobs(const JobCounts& jobs, JsonWriter& json) {
  json.Key("jobs").BeginObject();
  for (const Phase phase : {Phase::Pending, Phase::Running, Phase::Suspended, Phase::Succeeded, Phase::Failed}) {
    json.Member(Lowered(fb::EnumNamePhase(phase)), jobs.at(static_cast<std::size_t>(phase)));
  }
  json.EndObject();
}

JsonSchema ResourcesSchema() {
  using namespace schema;
  return Named("Resources", MapOf(Integer()));
}

JsonSchema GpusSchema() {
  using namespace schema;
  return Named("MilliGpus", ObjectOf({{"total", Integer()}, {"used", Integer()}}));
}

JsonSchema LabelsSchema() {
  using namespace schema;
  return Named("Labels", MapOf(String()));
}

JsonSchema IdentitySchema() {
  using namespace schema;
  return Named("Identity", ObjectOf({{"kind", String()},
                                     {"apiGroup", String()},
                                     {"namespace", OrNull(String())},
                                     {"name", String()},
                                     {"uid", String()}}));
}

JsonSchema ReferenceSchema() {
  using namespace schema;
  return Named("Reference",
               ObjectOf({{"kind", String()}, {"apiGroup", String()}, {"name", String()}, {"uid", OrNull(String())}}));
}

JsonSchema PhaseSchema() {
  using namespace schema;
  return Named("Phase", OneOf({"Pending", "Running", "Succeeded", "Failed", "Suspended", "Unknown"}));
}

JsonSchema ActiveTasksSchema() {
  using namespace schema;
  return Named("ActiveTasks", ObjectOf({{"pending", Integer()}, {"running", Integer()}, {"bound", Integer()}}));
}

JsonSchema TaskCountsSchema() {
  using namespace schema;
  return Named("TaskCounts", Extended(ActiveTasksSchema(),
                                      {{"succeeded", Integer()}, {"failed", Integer()}, {"interrupted", Integer()}}));
}

JsonSchema JobCountsSchema() {
  using namespace schema;
  return Named("JobCounts", ObjectOf({{"pending", Integer()},
                                      {"running", Integer()},
                                      {"suspended", Integer()},
                                      {"succeeded", Integer()},
                                      {"failed", Integer()}}));
}

JsonSchema TotalsSchema() {
  using namespace schema;
  return ObjectOf({{"nodes", ObjectOf({{"total", Integer()}, {"ready", Integer()}, {"unschedulable", Integer()}})},
                   {"tasks", TaskCountsSchema()},
                   {"jobs", JobCountsSchema()},
                   {"allocatable", ResourcesSchema()},
                   {"requested", ResourcesSchema()},
                   {"reserved", ResourcesSchema()},
                   {"free", ResourcesSchema()},
                   {"waiting", ResourcesSchema()},
                   {"milliGpus", GpusSchema()},
                   {"waitingMilliGpus", Integer()}});
}

}  // namespace reckon
