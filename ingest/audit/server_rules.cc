#include "ingest/audit/server_rules.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "model/message.h"
#include "model/selector.h"

namespace reckon {
namespace {

constexpr std::int64_t kGraceSecondsDefault = 30;
constexpr std::int64_t kGraceSecondsMax = 1'000'000'000;

std::string AsObjectTime(Time time) { return FormatTime(std::chrono::floor<std::chrono::seconds>(time)); }

std::optional<std::int64_t> GraceAt(const Tree& root, std::initializer_list<std::string_view> path) {
  const Tree& value = TreeAt(root, path);
  const auto seconds = ParseNumber<std::int64_t>(value.is_string() ? value.get<std::string>() : value.dump());
  if (!seconds) return std::nullopt;
  // The server takes a negative one as 1.
  return *seconds < 0 ? 1 : std::min(*seconds, kGraceSecondsMax);
}

// Custom resources take no strategic patches, and may keep their status in the object itself.
bool IsBuiltIn(const AuditEntry& entry) {
  const std::string resource = entry.QualifiedResource();
  return KindGroup(resource).find('.') == std::string_view::npos || resource.ends_with(".k8s.io");
}

void CopyMember(const Tree& from, const char* key, Tree& to) {
  if (from.contains(key)) {
    to[key] = from.at(key);
  } else {
    to.erase(key);
  }
}

void SetCondition(Tree& pod, Tree condition, Time time) {
  condition["lastProbeTime"] = nullptr;
  condition["lastTransitionTime"] = AsObjectTime(time);
  Tree& conditions = pod["status"]["conditions"];
  for (Tree& old : conditions) {
    if (TreeAt(old, {"type"}) != condition["type"]) continue;
    if (TreeAt(old, {"status"}) == condition["status"]) CopyMember(old, "lastTransitionTime", condition);
    old = std::move(condition);
    return;
  }
  conditions.push_back(std::move(condition));
}

std::optional<std::int64_t> GraceAskedFor(const AuditEntry& entry, const Tree& options) {
  if (!entry.request.empty()) return GraceAt(options, {"gracePeriodSeconds"});
  const auto in_query = ParseNumber<std::uint32_t>(ValueInQuery(entry.query, "gracePeriodSeconds"));
  return in_query ? std::optional<std::int64_t>(*in_query) : std::nullopt;
}

std::int64_t GraceOfPod(const Tree& pod, std::optional<std::int64_t> asked_for) {
  const std::string_view phase = TextAt(pod, {"status", "phase"});
  if (phase == "Succeeded" || phase == "Failed" || (!IsBoundPod(pod) && !IsPodSketch(pod))) return 0;
  return asked_for.value_or(GraceAt(pod, {"spec", "terminationGracePeriodSeconds"}).value_or(kGraceSecondsDefault));
}

// The garbage collector has work to do before the object may go.
std::string_view FinalizerOfPolicy(const AuditEntry& entry, const Tree& options) {
  const std::string policy = entry.request.empty() ? ValueInQuery(entry.query, "propagationPolicy")
                                                   : std::string(TextAt(options, {"propagationPolicy"}));
  const Tree& orphan = TreeAt(options, {"orphanDependents"});
  const std::string resource = entry.QualifiedResource();
  const bool orphans_by_default = entry.request_known && policy.empty() && orphan.is_null() &&
                                  (resource == "jobs.batch" || resource == "replicationcontrollers");
  if (policy == "Orphan" || orphan == true || orphans_by_default) return "orphan";
  return policy == "Foreground" ? "foregroundDeletion" : "";
}

bool MatchesField(std::string_view requirement, const Tree& object) {
  const std::size_t sign = std::min(requirement.find_first_of("!="), requirement.size());
  const Tree* value = &object;
  for (const std::string_view key : Split(Trimmed(requirement.substr(0, sign)), '.')) value = &TreeAt(*value, {key});
  const std::string actual = value->is_string() ? value->get<std::string>() : value->is_null() ? "" : value->dump();
  const std::string_view wanted =
      requirement.substr(std::min(requirement.find_first_not_of("!=", sign), requirement.size()));
  // JSON leaves out a flag that is false.
  return (actual == wanted || (value->is_null() && wanted == "false")) != requirement.substr(sign).starts_with('!');
}

}  // namespace

bool IsTerminating(const Tree& object) { return !TextAt(object, {"metadata", "deletionTimestamp"}).empty(); }

bool HasFinalizers(const Tree& object) {
  return !TreeAt(object, {"metadata", "finalizers"}).empty() || !TreeAt(object, {"spec", "finalizers"}).empty();
}

bool IsRemovedAt(const Tree& object) {
  return IsTerminating(object) && !HasFinalizers(object) &&
         GraceAt(object, {"metadata", "deletionGracePeriodSeconds"}).value_or(0) == 0;
}

bool IsBoundPod(const Tree& pod) {
  const Tree& conditions = TreeAt(pod, {"status", "conditions"});
  return !TextAt(pod, {"spec", "nodeName"}).empty() ||
         std::any_of(conditions.begin(), conditions.end(), [](const Tree& condition) {
           return TextAt(condition, {"type"}) == "PodScheduled" && TextAt(condition, {"status"}) == "True";
         });
}

Tree PodSketch() { return Tree::parse(R"({"spec": {"containers": []}, "status": {"phase": "Unknown"}})"); }

bool IsPodSketch(const Tree& object) { return TreeAt(object, {"spec", "containers"}) == Tree::array(); }

Tree Created(const AuditEntry& entry, Tree request) {
  Tree& metadata = request["metadata"];
  metadata["creationTimestamp"] = AsObjectTime(entry.received);
  for (const char* key : {"deletionTimestamp", "deletionGracePeriodSeconds"}) metadata.erase(key);
  const std::string resource = entry.QualifiedResource();
  if (resource != "nodes" && IsBuiltIn(entry)) request.erase("status");
  if (resource == "namespaces") request["spec"]["finalizers"] = Tree::array({"kubernetes"});
  if (resource != "pods") return request;
  request["status"]["phase"] = "Pending";
  if (!TreeAt(request, {"spec", "schedulingGates"}).empty())
    SetCondition(request, {{"type", "PodScheduled"}, {"status", "False"}, {"reason", "SchedulingGated"}},
                 entry.received);
  return request;
}

void ApplyUpdate(const AuditEntry& entry, Tree request, Tree& object) {
  if (entry.subresource == "scale") {
    const Tree& replicas = TreeAt(request, {"spec", "replicas"});
    object["spec"]["replicas"] = replicas.is_null() ? Tree(0) : replicas;
    return;
  }
  // With its version, a request shows the object as its sender read it, and the server checked that nothing came
  // between.
  const bool current = !TextAt(request, {"metadata", "resourceVersion"}).empty() &&
                       !TextAt(request, {"metadata", "creationTimestamp"}).empty();
  if (!current && !object.is_null()) {
    if (entry.subresource == "status") return CopyMember(request, "status", object);
    for (const char* key : {"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"})
      CopyMember(object["metadata"], key, request["metadata"]);
  }
  if (entry.subresource != "status" && object.contains("status") && (IsBuiltIn(entry) || !request.contains("status")) &&
      !(current && IsPodSketch(object))) {
    request["status"] = object["status"];
  }
  object = std::move(request);
}

void ApplyPatchRequest(const AuditEntry& entry, const Tree& patch, Tree& object) {
  Tree patched = object;
  ApplyPatch(patched, patch, IsBuiltIn(entry) || IsApply(entry, patch));
  if (entry.subresource == "scale") return CopyMember(TreeAt(patched, {"spec"}), "replicas", object["spec"]);
  if (entry.subresource == "status") CopyMember(object, "spec", patched);
  if (entry.subresource == "status" && !IsBuiltIn(entry)) CopyMember(object, "metadata", patched);
  if (entry.subresource != "status" && IsBuiltIn(entry)) CopyMember(object, "status", patched);
  for (const char* key : {"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"})
    CopyMember(object["metadata"], key, patched["metadata"]);
  object = std::move(patched);
}

bool IsApply(const AuditEntry& entry, const Tree& patch) {
  return entry.act == AuditEntry::Act::kPatch && patch.contains("apiVersion") && patch.contains("kind");
}

void ApplyBinding(const Tree& binding, Time time, Tree& pod) {
  if (!TextAt(pod, {"spec", "nodeName"}).empty()) return;
  if (const std::string_view node = TextAt(binding, {"target", "name"}); !node.empty()) pod["spec"]["nodeName"] = node;
  if (const Tree& annotations = TreeAt(binding, {"metadata", "annotations"}); annotations.is_object())
    pod["metadata"]["annotations"].merge_patch(annotations);
  SetCondition(pod, {{"type", "PodScheduled"}, {"status", "True"}}, time);
}

void MarkEvicted(Time time, Tree& pod) {
  SetCondition(pod,
               {{"type", "DisruptionTarget"},
                {"status", "True"},
                {"reason", "EvictionByEvictionAPI"},
                {"message", "Eviction API: evicting"}},
               time);
}

void ApplyDeletion(const AuditEntry& entry, const Tree& options, Tree& object) {
  const std::optional<std::int64_t> asked_for = GraceAskedFor(entry, options);
  const std::int64_t grace = entry.resource == "pods" ? GraceOfPod(object, asked_for) : 0;
  Tree& metadata = object["metadata"];
  Time asked_at = entry.received;
  if (IsTerminating(object)) {
    // A later request can only shorten the wait.
    const std::int64_t earlier = GraceAt(metadata, {"deletionGracePeriodSeconds"}).value_or(0);
    if (!asked_for || *asked_for >= earlier) return;
    asked_at = ParseTime(TextAt(metadata, {"deletionTimestamp"})).value_or(asked_at) - std::chrono::seconds(earlier);
  }
  const std::int64_t wait = IsTerminating(object) ? *asked_for : grace;
  metadata["deletionTimestamp"] = AsObjectTime(asked_at + std::chrono::seconds(wait));
  metadata["deletionGracePeriodSeconds"] = wait;
  if (const std::string_view finalizer = FinalizerOfPolicy(entry, options); !finalizer.empty() && !entry.removed)
    metadata["finalizers"].push_back(finalizer);
}

bool IsSelected(const AuditEntry& entry, const Tree& object) {
  if (!entry.scope.empty() && TextAt(object, {"metadata", "namespace"}) != entry.scope) return false;
  const Selector selector = Selector::Parse(ValueInQuery(entry.query, "labelSelector"));
  const std::string fields = ValueInQuery(entry.query, "fieldSelector");
  if (IsPodSketch(object)) return selector.empty() && fields.empty();
  LabelMap labels;
  for (const auto& label : TreeAt(object, {"metadata", "labels"}).items())
    labels.emplace(label.key(), TextAt(label.value(), {}));
  return selector.Matches(labels) && std::ranges::all_of(Split(fields, ','), [&](std::string_view requirement) {
           return MatchesField(requirement, object);
         });
}

}  // namespace reckon
