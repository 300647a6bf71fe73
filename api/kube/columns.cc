#include "api/kube/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "api/kube/json_path.h"
#include "base/text.h"
#include "ingest/facts/field.h"
#include "model/definition_kinds.h"

namespace reckon {
namespace {

using Cell = std::function<std::string(const Json& object)>;
using Columns = std::vector<KubeColumn>;

std::string Or(std::string text, std::string_view otherwise = "<none>") {
  return text.empty() ? std::string(otherwise) : std::move(text);
}

// The values at `path`, with commas between.
Cell At(std::string_view path, std::string_view otherwise = "<none>") {
  return [field = Field(path), otherwise](const Json& object) {
    std::vector<std::string> values;
    for (const Field::Match& match : field.ReadAll(object)) values.push_back(match.value.Scalar());
    return Or(Joined(values, ","), otherwise);
  };
}

Cell Ratio(std::string_view part, std::string_view whole) {
  return
      [part = At(part, "0"), whole = At(whole, "1")](const Json& object) { return part(object) + '/' + whole(object); };
}

Cell Pairs(std::string_view path) {
  return [field = Field(path)](const Json& object) {
    std::set<std::string> pairs;
    for (const Json& label : field.Read(object).Members())
      pairs.insert(fmt::format("{}={}", label.key(), label.Scalar()));
    return Or(Joined({pairs.begin(), pairs.end()}, ","));
  };
}

std::string Since(std::optional<Time> time, Time now, std::string_view otherwise = "<unknown>") {
  return time ? FormatAgeAsKubectl(now - *time) : std::string(otherwise);
}

Cell AgeOf(std::string_view path, Time now, std::string_view otherwise = "<unknown>") {
  return [field = Field(path), now, otherwise](const Json& object) {
    return Since(field.Read(object).Timestamp(), now, otherwise);
  };
}

bool Holds(const Json& object, std::string_view condition) {
  return FindCondition(object, condition)["status"].String() == "True";
}

std::string EndReason(const Json& ended) {
  if (!ended["reason"].String().empty()) return ended["reason"].Scalar();
  return ended["signal"].Int() > 0 ? "Signal:" + ended["signal"].Scalar() : "ExitCode:" + ended["exitCode"].Scalar();
}

// The containers whose readiness and restarts count: the pod's own, and its sidecars.
std::vector<Json> LastingStatuses(const Json& pod, std::size_t& total) {
  std::vector<Json> statuses = pod["status"]["containerStatuses"].Items();
  total = pod["spec"]["containers"].Items().size();
  for (const Json& container : pod["spec"]["initContainers"].Items()) {
    if (container["restartPolicy"].String() != "Always") continue;
    ++total;
    for (const Json& status : pod["status"]["initContainerStatuses"].Items()) {
      if (status["name"].String() == container["name"].String()) statuses.push_back(status);
    }
  }
  return statuses;
}

bool IsServing(const Json& status) { return status["ready"].Bool() && status["state"]["running"]; }

std::string PodReady(const Json& pod) {
  std::size_t total = 0;
  const auto ready = std::ranges::count_if(LastingStatuses(pod, total), IsServing);
  return fmt::format("{}/{}", ready, total);
}

// Empty once the init containers are through.
std::string InitStatus(const Json& pod) {
  const std::vector<Json> specs = pod["spec"]["initContainers"].Items();
  const std::vector<Json> statuses = pod["status"]["initContainerStatuses"].Items();
  for (std::size_t index = 0; index < statuses.size(); ++index) {
    const Json state = statuses[index]["state"];
    const bool sidecar = index < specs.size() && specs[index]["restartPolicy"].String() == "Always";
    if (state["terminated"]["exitCode"].Int() == 0 || (sidecar && statuses[index]["started"].Bool())) continue;
    if (state["terminated"]) return "Init:" + EndReason(state["terminated"]);
    const std::string waiting = state["waiting"]["reason"].Scalar();
    return "Init:" +
           (waiting.empty() || waiting == "PodInitializing" ? fmt::format("{}/{}", index, specs.size()) : waiting);
  }
  return {};
}

std::string ContainerStatus(const Json& pod) {
  const std::vector<Json> statuses = pod["status"]["containerStatuses"].Items();
  for (const Json& status : statuses) {
    const Json state = status["state"];
    std::string reason = state["terminated"] ? EndReason(state["terminated"]) : state["waiting"]["reason"].Scalar();
    if (reason == "Completed" && std::ranges::any_of(statuses, IsServing))
      return Holds(pod, "Ready") ? "Running" : "NotReady";
    if (!reason.empty()) return reason;
  }
  return {};
}

std::string PodStatus(const Json& pod) {
  const Json status = pod["status"];
  const std::string phase = status["phase"].Scalar();
  if (pod["metadata"]["deletionTimestamp"] && status["reason"].String() == "NodeLost") return "Unknown";
  if (pod["metadata"]["deletionTimestamp"] && phase != "Succeeded" && phase != "Failed") return "Terminating";
  const std::string init = InitStatus(pod);
  const std::string containers = init.empty() || Holds(pod, "Initialized") ? ContainerStatus(pod) : "";
  const bool gated = FindCondition(pod, "PodScheduled")["reason"].String() == "SchedulingGated";
  return Or(containers, Or(init, gated ? "SchedulingGated" : Or(status["reason"].Scalar(), phase)));
}

std::string PodRestarts(const Json& pod, Time now) {
  std::size_t total = 0;
  std::int64_t restarts = 0;
  std::optional<Time> last;
  const bool starting = !InitStatus(pod).empty() && !Holds(pod, "Initialized");
  for (const Json& status : starting ? pod["status"]["initContainerStatuses"].Items() : LastingStatuses(pod, total)) {
    restarts += static_cast<std::int32_t>(status["restartCount"].Int().value_or(0));
    last = std::max(last, status["lastState"]["terminated"]["finishedAt"].Timestamp());
  }
  return restarts == 0 || !last ? std::to_string(restarts) : fmt::format("{} ({} ago)", restarts, Since(last, now));
}

std::string ReadinessGates(const Json& pod) {
  const std::vector<Json> gates = pod["spec"]["readinessGates"].Items();
  const auto open =
      std::ranges::count_if(gates, [&](const Json& gate) { return Holds(pod, gate["conditionType"].String()); });
  return gates.empty() ? "<none>" : fmt::format("{}/{}", open, gates.size());
}

std::string NodeStatus(const Json& node) {
  const std::string ready = !FindCondition(node, "Ready") ? "Unknown" : Holds(node, "Ready") ? "Ready" : "NotReady";
  return node["spec"]["unschedulable"].Bool() ? ready + ",SchedulingDisabled" : ready;
}

std::string NodeRoles(const Json& node) {
  constexpr std::string_view kPrefix = "node-role.kubernetes.io/";
  std::set<std::string> roles;
  for (const Json& label : node["metadata"]["labels"].Members()) {
    if (label.key().starts_with(kPrefix)) roles.emplace(label.key().substr(kPrefix.size()));
    if (label.key() == "kubernetes.io/role") roles.insert(label.Scalar());
  }
  roles.erase("");
  return Or(Joined({roles.begin(), roles.end()}, ","));
}

Cell NodeAddress(std::string_view type) {
  return [type](const Json& node) {
    for (const Json& address : node["status"]["addresses"].Items()) {
      if (address["type"].String() == type) return address["address"].Scalar();
    }
    return Or("");
  };
}

std::string JobStatus(const Json& job) {
  for (const char* end : {"Complete", "Failed"}) {
    if (Holds(job, end)) return end;
  }
  if (job["metadata"]["deletionTimestamp"]) return "Terminating";
  for (const char* state : {"Suspended", "FailureTarget", "SuccessCriteriaMet"}) {
    if (Holds(job, state)) return state;
  }
  return "Running";
}

std::string JobCompletions(const Json& job) {
  const bool pool = !job["spec"]["completions"] && job["spec"]["parallelism"].Int() > 1;
  return Ratio("status.succeeded", "spec.completions")(job) +
         (pool ? " of " + job["spec"]["parallelism"].Scalar() : "");
}

std::string JobDuration(const Json& job, Time now) {
  const Json completed = job["status"]["completionTime"];
  return Since(job["status"]["startTime"].Timestamp(), completed.Timestamp().value_or(now), "");
}

std::string LastCondition(const Json& object) {
  const std::vector<Json> conditions = object["status"]["conditions"].Items();
  return conditions.empty() ? "" : conditions.back()["type"].Scalar();
}

Columns WithTemplate(Columns columns, const std::string& spec, bool selector) {
  columns.push_back({"Containers", At(spec + ".template.spec.containers.*.name"), true});
  columns.push_back({"Images", At(spec + ".template.spec.containers.*.image"), true});
  if (selector) columns.push_back({"Selector", Pairs(spec + ".selector.matchLabels"), true});
  return columns;
}

Columns EventColumns(Time now) {
  const auto subject = [](const Json& event) {
    return Lowered(event["involvedObject"]["kind"].String()) + '/' + event["involvedObject"]["name"].Scalar();
  };
  const auto source = [](const Json& event) {
    return Or(event["source"]["component"].Scalar(), event["reportingComponent"].String());
  };
  const auto first_seen = [now](const Json& event) {
    return Since(event[event["firstTimestamp"] ? "firstTimestamp" : "eventTime"].Timestamp(), now);
  };
  return {{"Last Seen", [now](const Json& event) { return Since(LastSeen(event), now); }},
          {"Type", At("type", "")},
          {"Reason", At("reason", "")},
          {"Object", subject},
          {"Subobject", At("involvedObject.fieldPath", ""), true},
          {"Source", source, true},
          {"Message", At("message", "")},
          {"First Seen", first_seen, true},
          {"Count", At("count", "1"), true},
          {"Name", At("metadata.name"), true}};
}

// The API server leaves a cell empty if its value is not of the column's type.
std::string PrinterCell(const PrinterColumn& column, const Json& object, Time now) {
  const Json value = FirstAtJsonPath(object, column.json_path);
  if (column.type == "date")
    return value.type() == Json::Type::kString ? Since(value.Timestamp(), now, "<invalid>") : "";
  const Json::Type wanted = column.type == "boolean" ? Json::Type::kBool : Json::Type::kNumber;
  if (column.type != "string" && value.type() != wanted) return "";
  const std::string text = value.Scalar();
  return column.type == "integer" ? text.substr(0, text.find('.')) : text;
}

}  // namespace

std::vector<KubeColumn> KubeColumnsOf(const KubeResource& resource, Time now) {
  const std::string_view kind = resource.kind;
  const KubeColumn name{"Name", At("metadata.name")};
  const KubeColumn age{"Age", AgeOf("metadata.creationTimestamp", now)};
  if (resource.columns) {
    Columns columns{name};
    for (const PrinterColumn& column : *resource.columns)
      columns.push_back({column.name, [column, now](const Json& object) { return PrinterCell(column, object, now); },
                         column.only_wide});
    if (resource.columns->empty()) columns.push_back(age);
    return columns;
  }
  if (kind == kCrdKind) return {name, {"Created At", At("metadata.creationTimestamp")}};
  const auto count = [](const char* title, std::string_view path) { return KubeColumn{title, At(path, "0")}; };
  const auto detail = [](const char* title, std::string_view path) {
    return KubeColumn{title, At(path, "<unknown>"), true};
  };
  if (kind == "Pod") {
    return {name,
            {"Ready", PodReady},
            {"Status", PodStatus},
            {"Restarts", [now](const Json& pod) { return PodRestarts(pod, now); }},
            age,
            {"IP", At("status.podIP"), true},
            {"Node", At("spec.nodeName"), true},
            {"Nominated Node", At("status.nominatedNodeName"), true},
            {"Readiness Gates", ReadinessGates, true}};
  }
  if (kind == "Node") {
    return {name,
            {"Status", NodeStatus},
            {"Roles", NodeRoles},
            age,
            {"Version", At("status.nodeInfo.kubeletVersion", "")},
            {"Internal-IP", NodeAddress("InternalIP"), true},
            {"External-IP", NodeAddress("ExternalIP"), true},
            detail("OS-Image", "status.nodeInfo.osImage"),
            detail("Kernel-Version", "status.nodeInfo.kernelVersion"),
            detail("Container-Runtime", "status.nodeInfo.containerRuntimeVersion")};
  }
  if (kind == "Job.batch") {
    return WithTemplate({name,
                         {"Status", JobStatus},
                         {"Completions", JobCompletions},
                         {"Duration", [now](const Json& job) { return JobDuration(job, now); }},
                         age},
                        "spec", true);
  }
  if (kind == "CronJob.batch") {
    const auto suspended = [](const Json& job) { return job["spec"]["suspend"].Bool() ? "True" : "False"; };
    const auto active = [](const Json& job) { return std::to_string(job["status"]["active"].Items().size()); };
    return WithTemplate({name,
                         {"Schedule", At("spec.schedule")},
                         {"Timezone", At("spec.timeZone")},
                         {"Suspend", suspended},
                         {"Active", active},
                         {"Last Schedule", AgeOf("status.lastScheduleTime", now, "<none>")},
                         age},
                        "spec.jobTemplate.spec", true);
  }
  const KubeColumn ready{"Ready", Ratio("status.readyReplicas", "spec.replicas")};
  if (kind == "Deployment.apps")
    return WithTemplate({name, ready, count("Up-to-date", "status.updatedReplicas"),
                         count("Available", "status.availableReplicas"), age},
                        "spec", true);
  if (kind == "ReplicaSet.apps")
    return WithTemplate({name, count("Desired", "spec.replicas"), count("Current", "status.replicas"),
                         count("Ready", "status.readyReplicas"), age},
                        "spec", true);
  if (kind == "StatefulSet.apps") return WithTemplate({name, ready, age}, "spec", false);
  if (kind == "DaemonSet.apps") {
    return WithTemplate({name,
                         count("Desired", "status.desiredNumberScheduled"),
                         count("Current", "status.currentNumberScheduled"),
                         count("Ready", "status.numberReady"),
                         count("Up-to-date", "status.updatedNumberScheduled"),
                         count("Available", "status.numberAvailable"),
                         {"Node Selector", Pairs("spec.template.spec.nodeSelector")},
                         age},
                        "spec", true);
  }
  if (kind == "Event") return EventColumns(now);
  const KubeColumn phase{"Status", At("status.phase", "")};
  const KubeColumn storage_class{"StorageClass", At("spec.storageClassName", "")};
  if (kind == "Namespace") return {name, phase, age};
  if (kind == "PersistentVolumeClaim")
    return {
        name,          phase, {"Volume", At("spec.volumeName", "")}, {"Capacity", At("status.capacity.storage", "")},
        storage_class, age};
  if (kind == "PersistentVolume")
    return {name,          {"Capacity", At("spec.capacity.storage", "")},
            phase,         {"Claim", At("spec.claimRef.name", "")},
            storage_class, age};
  if (kind == "PriorityClass.scheduling.k8s.io")
    return {name, count("Value", "value"), {"Global-Default", At("globalDefault", "false")}, age};
  if (kind.starts_with("PodGroup."))
    return {name,
            phase,
            count("MinMember", "spec.minMember"),
            {"Runnings", At("status.running", "")},
            age,
            {"Queue", At("spec.queue", ""), true}};
  if (kind.ends_with("Job.kubeflow.org")) return {name, {"State", LastCondition}, age};
  return {name, age};
}

}  // namespace reckon
