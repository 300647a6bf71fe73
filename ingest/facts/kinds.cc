#include "ingest/facts/kinds.h"

#include <algorithm>
#include <array>
#include <set>
#include <type_traits>

#include "base/text.h"
#include "ingest/facts/constraint_facts.h"
#include "ingest/facts/dra_facts.h"
#include "ingest/facts/job_facts.h"
#include "ingest/facts/quota_facts.h"
#include "ingest/facts/remark_facts.h"
#include "ingest/facts/task_facts.h"
#include "ingest/facts/waggle_facts.h"
#include "ingest/facts/workload_facts.h"
#include "model/definition_kinds.h"
#include "model/devices.h"
#include "model/message.h"
#include "model/quota_kinds.h"
#include "model/waggle.h"

namespace reckon {
namespace {

// A null table leaves the object without a detail.
template <typename Table>
Detail AsDetail(flatbuffers::Offset<Table> table) {
  return table.IsNull() ? Detail() : Detail{fb::DetailTraits<Table>::enum_value, table.Union()};
}

// `Put` takes a builder, the object and perhaps the job-kind table, and gives a table of facts.fbs.
template <auto Put>
constexpr Extractor Extract() {
  using Builder = flatbuffers::FlatBufferBuilder;
  if constexpr (std::is_invocable_v<decltype(Put), Builder&, const Json&>) {
    return {[](Builder& builder, const Json& object, const JobKinds&) { return AsDetail(Put(builder, object)); }};
  } else {
    return {
        [](Builder& builder, const Json& object, const JobKinds& jobs) { return AsDetail(Put(builder, object, jobs)); },
        true};
  }
}

constexpr auto kListedKinds = std::to_array<ListedKind>({
    {.kind = "Pod",
     .resource = "pods",
     .use = KindUse::kEssential,
     .extractor = Extract<PutTask>(),
     .facts_version = 7,
     .short_name = "po"},
    {.kind = "Node",
     .resource = "nodes",
     .use = KindUse::kEssential,
     .extractor = Extract<PutNode>(),
     .facts_version = 4,
     .short_name = "no",
     .cluster_wide = true},
    {.kind = "Event", .resource = "events", .extractor = Extract<PutRemark>(), .facts_version = 2, .short_name = "ev"},
    {.kind = "Event.events.k8s.io",
     .resource = "events",
     .use = KindUse::kOnRequest,
     .extractor = Extract<PutRemark>(),
     .facts_version = 2},
    {.kind = kClaimKind,
     .resource = "persistentvolumeclaims",
     .extractor = Extract<PutClaim>(),
     .facts_version = 1,
     .short_name = "pvc"},
    {.kind = kVolumeKind,
     .resource = "persistentvolumes",
     .extractor = Extract<PutVolume>(),
     .facts_version = 1,
     .short_name = "pv",
     .cluster_wide = true},
    {.kind = "PriorityClass.scheduling.k8s.io",
     .resource = "priorityclasses",
     .extractor = Extract<PutPriorityClass>(),
     .facts_version = 1,
     .short_name = "pc",
     .cluster_wide = true},
    {.kind = "Namespace",
     .resource = "namespaces",
     .extractor = Extract<PutNamespace>(),
     .short_name = "ns",
     .cluster_wide = true},
    {.kind = "HyperNode.topology.volcano.sh",
     .resource = "hypernodes",
     .extractor = Extract<PutTopology>(),
     .short_name = "hn",
     .cluster_wide = true},
    {.kind = "Topology.kueue.x-k8s.io",
     .resource = "topologies",
     .extractor = Extract<PutTopology>(),
     .cluster_wide = true},
    {.kind = kKoordinatorReservationKind,
     .resource = "reservations",
     .extractor = Extract<PutKoordinatorReservation>(),
     .cluster_wide = true},
    {.kind = kVolcanoQueueKind,
     .resource = "queues",
     .extractor = Extract<PutVolcanoQueue>(),
     .facts_version = 2,
     .short_name = "q",
     .cluster_wide = true},
    {.kind = kWorkloadKind, .resource = "workloads", .extractor = Extract<PutWorkload>(), .facts_version = 2},
    {.kind = kClusterQueueKind,
     .resource = "clusterqueues",
     .extractor = Extract<PutClusterQueue>(),
     .short_name = "cq",
     .cluster_wide = true},
    {.kind = kLocalQueueKind, .resource = "localqueues", .extractor = Extract<PutLocalQueue>(), .short_name = "lq"},
    {.kind = kCohortKind, .resource = "cohorts", .extractor = Extract<PutCohort>(), .cluster_wide = true},
    {.kind = kFlavorKind, .resource = "resourceflavors", .short_name = "rf", .cluster_wide = true},
    {.kind = kWorkloadPriorityKind,
     .resource = "workloadpriorityclasses",
     .extractor = Extract<PutPriorityClass>(),
     .cluster_wide = true},
    {.kind = kResourceQuotaKind,
     .resource = "resourcequotas",
     .extractor = Extract<PutResourceQuota>(),
     .short_name = "quota"},
    {.kind = kSliceKind, .resource = "resourceslices", .extractor = Extract<PutResourceSlice>(), .cluster_wide = true},
    {.kind = kDeviceClassKind,
     .resource = "deviceclasses",
     .extractor = Extract<PutDeviceClass>(),
     .cluster_wide = true},
    {.kind = kResourceClaimKind, .resource = "resourceclaims", .extractor = Extract<PutResourceClaim>()},
    {.kind = kClaimTemplateKind, .resource = "resourceclaimtemplates", .extractor = Extract<PutClaimTemplate>()},
    {.kind = "DeviceTaintRule.resource.k8s.io", .resource = "devicetaintrules", .cluster_wide = true},
    {.kind = kCrdKind, .resource = "customresourcedefinitions", .short_name = "crd crds", .cluster_wide = true},
    {.kind = "ConfigMap",
     .resource = "configmaps",
     .extractor = Extract<PutGoals>(),
     .facts_version = 1,
     .short_name = "cm",
     .only_scope = waggle::kNamespace,
     .only_name = waggle::kGoalsConfigMap,
     .outlives_deletion = true},
});

}  // namespace

std::span<const ListedKind> ListedKinds() { return kListedKinds; }

const ListedKind* FindListedKind(std::string_view kind) {
  const auto* found = std::ranges::find(kListedKinds, kind, &ListedKind::kind);
  return found == kListedKinds.end() ? nullptr : found;
}

KindUse UseOf(std::string_view kind, const JobKinds& jobs) {
  if (jobs.KindsToWatch().contains(kind)) return jobs.IsOptional(kind) ? KindUse::kExplains : KindUse::kEssential;
  const ListedKind* listed = FindListedKind(kind);
  return listed != nullptr ? listed->use : KindUse::kOnRequest;
}

std::vector<std::string> KindsOfUse(KindUse use, const JobKinds& jobs) {
  std::set<std::string, std::less<>> kinds = jobs.KindsToWatch();
  for (const ListedKind& listed : kListedKinds) kinds.emplace(listed.kind);
  std::erase_if(kinds, [&](const std::string& kind) { return UseOf(kind, jobs) != use; });
  return {kinds.begin(), kinds.end()};
}

std::string ResourceName(std::string_view kind) {
  if (const ListedKind* listed = FindListedKind(kind)) return std::string(listed->resource);
  std::string word = Lowered(KindName(kind));
  if (word == "endpoints") return word;
  if (word.ends_with('s') || word.ends_with('x') || word.ends_with("ch") || word.ends_with("sh")) return word + "es";
  const bool ies = word.size() > 1 && word.ends_with('y') &&
                   std::string_view("aeiou").find(word[word.size() - 2]) == std::string_view::npos;
  return ies ? word.substr(0, word.size() - 1) + "ies" : word + 's';
}

}  // namespace reckon
