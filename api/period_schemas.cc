#include "api/period_schemas.h"

#include "api/api.h"
#include "projections/runs/entries.h"

namespace reckon {
namespace {

SchemaMembers BlindnessMembers() {
  using namespace schema;
  return {{"from", OrNull(Timestamp())},
          {"to", OrNull(Timestamp())},
          {"unsyncedSeconds", Number()},
          {"unloggedSeconds", Number()},
          {"partialSeconds", Number()}};
}

JsonSchema ReadingsSchema() {
  using namespace schema;
  return Named("Readings", ObjectOf({{"hours", MapOf(Number())},
                                     {"gpuHours", Number()},
                                     {"peak", ResourcesSchema()},
                                     {"peakMilliGpus", Integer()}}));
}

JsonSchema WaitsSchema() {
  using namespace schema;
  return ObjectOf(
      {{"count", Integer()}, {"p50", OrNull(Number())}, {"p95", OrNull(Number())}, {"max", OrNull(Number())}});
}

JsonSchema SimulationResultSchema() {
  using namespace schema;
  const JsonSchema sums =
      ObjectOf({{"jobs", Integer()}, {"neverStarted", Integer()}, {"waits", WaitsSchema()}, {"gpuHours", Number()}});
  return Named(
      "SimulationResult",
      Extended(sums, {{"utilization", OrNull(Number())},
                      {"cpuUtilization", OrNull(Number())},
                      {"nodes", Integer()},
                      {"endedAt", OrNull(Timestamp())},
                      {"byQueue",
                       ArrayOf(Extended(sums, {{"queue", OrNull(String())}, {"queueNamespace", OrNull(String())}}))},
                      {"bySize", ArrayOf(Extended(sums, {{"gpus", Number()}}))}}));
}

}  // namespace

JsonSchema PeriodPageSchema(const SchemaMembers& more) {
  using namespace schema;
  return Extended(Extended(Extended(PageSchema(), {{"fromSeq", Integer()}}), BlindnessMembers()), more);
}

JsonSchema JobSpanSchema() {
  using namespace schema;
  return Extended(
      IdentitySchema(),
      {{"ownerUid", OrNull(String())},
       {"queue", OrNull(String())},
       {"createdAt", OrNull(Timestamp())},
       {"startedAt", OrNull(Timestamp())},
       {"endedAt", OrNull(Timestamp())},
       {"deletedAt", OrNull(Timestamp())},
       {"stretches",
        ArrayOf(ObjectOf({{"state", OneOf({"Waiting", "Running"})}, {"from", Timestamp()}, {"to", Timestamp()}}))},
       {"waitSeconds", OrNull(Number())},
       {"runSeconds", OrNull(Number())},
       {"outcome", String()}});
}

JsonSchema CauseSchema() { return schema::OneOf({kCauseNames.begin() + 1, kCauseNames.end()}); }

JsonSchema RunSchema() {
  using namespace schema;
  const JsonSchema run = ObjectOf({{"namespace", OrNull(String())},
                                   {"name", String()},
                                   {"uid", String()},
                                   {"labels", LabelsSchema()},
                                   {"jobs", ArrayOf(ObjectReferenceSchema())},
                                   {"queues", ArrayOf(String())},
                                   {"node", OrNull(String())},
                                   {"requests", ResourcesSchema()},
                                   {"milliGpus", Integer()},
                                   {"priority", Integer()},
                                   {"phase", PhaseSchema()},
                                   {"createdAt", Timestamp()},
                                   {"boundAt", OrNull(Timestamp())},
                                   {"endedAt", OrNull(Timestamp())},
                                   {"waitSeconds", Number()},
                                   {"runSeconds", OrNull(Number())},
                                   {"cause", OrNull(CauseSchema())},
                                   {"exitCode", OrNull(Integer())},
                                   {"message", OrNull(String())},
                                   {"by", ArrayOf(ObjectReferenceSchema())},
                                   {"inferred", Boolean()},
                                   {"user", OrNull(String())}});
  return Named("Run", run);
}

JsonSchema RunsSchema() { return PeriodPageSchema({{"items", schema::ArrayOf(RunSchema())}}); }

JsonSchema UsageSchema() {
  using namespace schema;
  const JsonSchema item = Extended(ReadingsSchema(), {{"group", MapOf(AnyValue())},
                                                      Optional("job", ObjectReferenceSchema()),
                                                      {"from", Timestamp()},
                                                      {"to", Timestamp()},
                                                      {"waits", WaitsSchema()},
                                                      Optional("allocatable", ReadingsSchema())});
  return PeriodPageSchema(
      {{"steps", ArrayOf(Extended(ObjectOf(BlindnessMembers()), {{"allocatable", ReadingsSchema()}}))},
       {"items", ArrayOf(item)}});
}

JsonSchema SimulationSchema() {
  using namespace schema;
  const JsonSchema policy = ObjectOf({{"packing", OneOf({"first", "tight"})}, {"patienceSeconds", OrNull(Number())}});
  return Extended(
      Extended(policy, BlindnessMembers()),
      {{"logId", String()},
       {"fromSeq", Integer()},
       {"seq", Integer()},
       {"recorded", SimulationResultSchema()},
       {"simulated", SimulationResultSchema()},
       {"unchanged", SimulationResultSchema()},
       {"reproduction",
        Extended(policy,
                 {{"jobsAsRecorded", Integer()}, {"p95ErrorSeconds", OrNull(Number())}, {"message", String()}})},
       {"notModelled", ArrayOf(ObjectOf({{"code", String()}, {"count", OrNull(Integer())}, {"message", String()}}))}});
}

JsonSchema TimelineSchema() {
  using namespace schema;
  return ObjectOf({{"logId", String()},
                   {"fromSeq", Integer()},
                   {"from", OrNull(Timestamp())},
                   {"seq", Integer()},
                   {"to", OrNull(Timestamp())},
                   {"samples", ObjectOf({{"time", ArrayOf(OrNull(Timestamp()))},
                                         {"seq", ArrayOf(Integer())},
                                         {"synced", ArrayOf(Boolean())},
                                         {"partial", ArrayOf(Boolean())},
                                         {"unsyncedSeconds", ArrayOf(Number())}})},
                   {"resources", MapOf(ObjectOf({{"allocatable", ArrayOf(Integer())},
                                                 {"requested", ArrayOf(Integer())},
                                                 {"waiting", ArrayOf(Integer())},
                                                 {"wanted", ArrayOf(Integer())}}))},
                   {"jobs", ArrayOf(JobSpanSchema())},
                   {"findings", ArrayOf(Extended(FindingSchema(), {{"until", OrNull(Timestamp())}}))},
                   Optional("continue", String())});
}

}  // namespace reckon
