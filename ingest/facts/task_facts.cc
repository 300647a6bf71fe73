#include "ingest/facts/task_facts.h"

#include <algorithm>

#include "base/text.h"
#include "ingest/facts/constraint_facts.h"
#include "ingest/facts/footprint.h"
#include "ingest/facts/idle_facts.h"
#include "ingest/facts/job_facts.h"
#include "ingest/facts/link_facts.h"
#include "ingest/facts/node_device_facts.h"
#include "ingest/facts/pod_device_facts.h"
#include "ingest/facts/quota_facts.h"
#include "ingest/facts/stop_facts.h"
#include "model/audit_mark.h"

namespace reckon {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using StringOffset = flatbuffers::Offset<flatbuffers::String>;

Phase ReadPhase(const Json& phase) {
  if (phase.String().empty()) return Phase::Pending;
  for (const Phase known : {Phase::Pending, Phase::Running, Phase::Succeeded, Phase::Failed, Phase::Unknown}) {
    if (phase.String() == fb::EnumNamePhase(known)) return known;
  }
  phase.Complain("is not a pod's phase");
  return Phase::Unknown;
}

std::optional<Time> LastFinish(const Json& statuses) {
  std::optional<Time> last;
  for (const Json& status : statuses.EachItem())
    last = std::max(last, status["state"]["terminated"]["finishedAt"].Timestamp());
  return last;
}

std::optional<Time> StopRequestedAt(const Json& metadata, std::optional<Time> deletion_at) {
  if (!deletion_at) return {};
  const std::int64_t grace =
      std::clamp<std::int64_t>(metadata["deletionGracePeriodSeconds"].Int().value_or(0), 0, 1'000'000'000);
  return *deletion_at - std::chrono::seconds(grace);
}

std::int64_t ReadIndex(const Json& index) {
  return std::max<std::int64_t>(ParseNumber<std::int64_t>(index.Scalar()).value_or(-1), -1);
}

auto PutVolumeClaims(Builder& builder, const Json& pod) {
  std::vector<StringOffset> claims;
  for (const Json& volume : pod["spec"]["volumes"].EachItem()) {
    if (const std::string_view claim = volume["persistentVolumeClaim"]["claimName"].String(); !claim.empty()) {
      claims.push_back(PutText(builder, claim));
    } else if (volume["ephemeral"]) {
      claims.push_back(PutText(builder, pod["metadata"]["name"].Scalar() + '-' + volume["name"].Scalar()));
    }
  }
  return PutVector(builder, claims);
}

auto PutNames(Builder& builder, const std::vector<std::string>& names) {
  return names.empty() ? 0 : builder.CreateVectorOfStrings(names);
}

auto PutFinalizers(Builder& builder, const Json& metadata) {
  std::vector<std::string> names;
  for (const Json& finalizer : metadata["finalizers"].EachItem()) names.emplace_back(finalizer.String());
  return PutNames(builder, names);
}

auto PutExhausted(Builder& builder, const Json& allocatable, const Resources& amounts) {
  std::vector<StringOffset> names;
  for (const Json& listed : allocatable.EachMember()) {
    if (listed.key().find('/') != std::string_view::npos && amounts[listed.key()] == 0)
      names.push_back(PutText(builder, listed.key()));
  }
  return PutVector(builder, names);
}

// The pod's own reason, or else why its scheduler has not placed it.
Json Explanation(const Json& status, const Json& scheduled) {
  if (status["reason"] || status["message"]) return status;
  return scheduled["status"].String() == "False" ? scheduled : Json();
}

}  // namespace

flatbuffers::Offset<fb::Task> PutTask(Builder& builder, const Json& pod, const JobKinds& kinds) {
  static const Fields kCompletionIndex{Field("annotation:batch.kubernetes.io/job-completion-index"),
                                       Field("label:batch.kubernetes.io/job-completion-index")};
  const FieldSource source(pod);
  const Json metadata = pod["metadata"];
  const Json spec = pod["spec"];
  const Json status = pod["status"];
  if (!spec["containers"]) spec["containers"].Complain("is missing");
  const Phase phase = ReadPhase(status["phase"]);
  const std::optional<Time> deletion_at = metadata["deletionTimestamp"].Timestamp();
  // An init container's finish is the pod's only if the pod has ended.
  const std::optional<Time> finished_at =
      std::max(LastFinish(status["containerStatuses"]),
               IsTerminal(phase) ? LastFinish(status["initContainerStatuses"]) : std::nullopt);
  const std::string_view status_reason = status["reason"].String();
  const Json scheduled = FindCondition(pod, "PodScheduled");
  const Json explanation = Explanation(status, scheduled);

  const Resources footprint = PodFootprint(pod);
  const auto requests = PutAmounts(builder, footprint);
  const PodDevices devices = PutPodDevices(builder, pod, footprint);
  const auto scheduler_name =
      PutText(builder, spec["schedulerName"] ? spec["schedulerName"].String() : "default-scheduler");
  const auto links = PutLinks(builder, source, kinds);
  const auto finalizers = PutFinalizers(builder, deletion_at ? metadata : Json());
  const auto idle_proxies = PutNames(builder, phase == Phase::Running ? IdleProxies(pod) : std::vector<std::string>());
  const auto queue = PutText(builder, KueueQueue(pod));
  const auto other_constraints = PutOtherConstraints(builder, pod, devices.wants_shares);
  const auto placement_rules = PutPlacementRules(builder, pod);
  const auto node_selector = PutSorted(builder, spec["nodeSelector"], Json::Type::kObject);
  const auto node_affinity = PutSorted(builder, spec["affinity"]["nodeAffinity"], Json::Type::kObject);
  const auto tolerations = PutSorted(builder, spec["tolerations"], Json::Type::kArray);
  const auto gates = PutSorted(builder, spec["schedulingGates"], Json::Type::kArray);
  const auto anti_affinity =
      PutSorted(builder, spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"],
                Json::Type::kArray);
  const auto role = PutText(builder, Lowered(kinds.RoleOf(source).Scalar()));
  const auto volume_claims = PutVolumeClaims(builder, pod);
  const auto node = PutText(builder, spec["nodeName"].String());
  const auto nominated_node = PutText(builder, status["nominatedNodeName"].String());
  const auto reason = PutText(builder, explanation["reason"].String());
  const auto message = PutText(builder, explanation["message"].String());
  const Exit exit = ReadExit(status, phase == Phase::Failed);
  const std::optional<Time> over_at = IsTerminal(phase) && exit.all_finished ? finished_at : std::nullopt;
  const auto stop = PutPodStop(builder, pod, over_at);
  const auto exit_container = PutText(builder, exit.container);
  const auto exit_reason = PutText(builder, exit.reason);
  const std::optional<Time> scheduled_at =
      scheduled["status"].String() == "True" ? scheduled["lastTransitionTime"].Timestamp() : std::nullopt;
  const PodCharge charge = ReadPodCharge(spec);
  const auto priority_class = PutText(builder, charge.priority_class);
  const auto deleted_by = PutText(builder, deletion_at ? pod[kAuditMark][kAuditDeletedBy].String() : "");

  fb::TaskBuilder task(builder);
  task.add_cpu_limit(charge.limits[0]);
  task.add_memory_limit(charge.limits[1]);
  task.add_storage_limit(charge.limits[2]);
  task.add_priority(spec["priority"].Int().value_or(0));
  task.add_deletion_at(ToNanos(deletion_at));
  task.add_stop_requested_at(ToNanos(StopRequestedAt(metadata, deletion_at)));
  task.add_finished_at(ToNanos(finished_at));
  task.add_replica_index(ReadIndex(kinds.IndexOf(source)));
  task.add_completion_index(ReadIndex(ReadFirst(kCompletionIndex, source)));
  task.add_scheduled_at(ToNanos(scheduled_at));
  if (!scheduled_at) task.add_started_at(ToNanos(status["startTime"].Timestamp()));
  if (exit.code) task.add_exit_code(*exit.code);
  task.add_stop(stop);
  task.add_deleted_by(deleted_by);
  task.add_devices(devices.table);
  task.add_exit_container(exit_container);
  task.add_exit_reason(exit_reason);
  task.add_anti_affinity(anti_affinity);
  task.add_placement_rules(placement_rules);
  task.add_node(node);
  task.add_requests(requests);
  task.add_scheduler_name(scheduler_name);
  task.add_role(role);
  task.add_links(links);
  task.add_finalizers(finalizers);
  task.add_idle_proxies(idle_proxies);
  task.add_queue(queue);
  task.add_nominated_node(nominated_node);
  task.add_reason(reason);
  task.add_message(message);
  task.add_volume_claims(volume_claims);
  task.add_other_constraints(other_constraints);
  task.add_node_selector(node_selector);
  task.add_node_affinity(node_affinity);
  task.add_tolerations(tolerations);
  task.add_scheduling_gates(gates);
  task.add_priority_class(priority_class);
  task.add_quota_traits(charge.traits);
  task.add_phase(phase);
  task.add_disrupted(IsTerminal(phase) && DisruptionOf(pod, over_at)["status"].String() == "True");
  task.add_all_finished(exit.all_finished);
  task.add_placeholder(IsPlaceholder(source));
  task.add_admission_failed(status_reason == "UnexpectedAdmissionError" || status_reason.starts_with("OutOf"));
  return task.Finish();
}

flatbuffers::Offset<fb::Node> PutNode(Builder& builder, const Json& node) {
  const Resources room = ReadQuantities(node["status"]["allocatable"]);
  const auto allocatable = PutAmounts(builder, room);
  const auto exhausted = PutExhausted(builder, node["status"]["allocatable"], room);
  const auto gpus = PutNodeGpus(builder, node, room);
  const auto taints = PutSorted(builder, node["spec"]["taints"], Json::Type::kArray);
  const auto marks_removal = [](const Json& taint) {
    const std::string_view key = taint["key"].String();
    return key == "ToBeDeletedByClusterAutoscaler" || key == "karpenter.sh/disrupted" ||
           key == "karpenter.sh/disruption";
  };
  const std::string_view ready = FindCondition(node, "Ready")["status"].String();
  const bool cordoned = node["spec"]["unschedulable"].Bool();
  return fb::CreateNode(builder, ready == "True", cordoned, allocatable, taints,
                        cordoned || std::ranges::any_of(node["spec"]["taints"].Items(), marks_removal),
                        ready == "Unknown", exhausted, gpus);
}

flatbuffers::Offset<fb::Claim> PutClaim(Builder& builder, const Json& claim) {
  const bool bound = claim["status"]["phase"].String() == "Bound";
  const bool exclusive =
      std::ranges::count(claim["spec"]["accessModes"].Items(), "ReadWriteOncePod", &Json::String) > 0;
  return fb::CreateClaim(builder, PutText(builder, bound ? claim["spec"]["volumeName"].String() : ""), exclusive,
                         static_cast<bool>(claim["metadata"]["deletionTimestamp"]));
}

flatbuffers::Offset<fb::Volume> PutVolume(Builder& builder, const Json& volume) {
  return fb::CreateVolume(builder, PutSorted(builder, volume["spec"]["nodeAffinity"], Json::Type::kObject));
}

}  // namespace reckon
