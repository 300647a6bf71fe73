#include "ingest/facts/quota_facts.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace reckon {
namespace {

// In the units of `resource`. What cannot be read is noted, and counts as absent.
std::optional<std::int64_t> ReadQuotaAmount(std::string_view resource, const Json& quantity) {
  if (!quantity) return std::nullopt;
  const std::optional<Int128> nanos = ParseQuantity(quantity.Scalar());
  if (nanos >= 0) return Saturated(ToUnits(resource, nanos.value_or(0)));
  quantity.Complain(nanos ? "is negative" : "is not a quantity");
  return std::nullopt;
}

struct QuotaDraft {
  struct Line {
    std::optional<std::int64_t> nominal;
    std::optional<std::int64_t> limit;
    std::optional<std::int64_t> borrowing_limit;
    std::optional<std::int64_t> lending_limit;
    std::int64_t guarantee = 0;
    std::optional<std::int64_t> reported;
  };

  Line& At(std::string_view flavor, std::string_view resource, fb::LineKind line_kind = fb::LineKind::Resource) {
    return lines[{flavor, resource, line_kind}];
  }

  flatbuffers::Offset<fb::Quota> Put(flatbuffers::FlatBufferBuilder& builder) const {
    const auto stored = [](std::optional<std::int64_t> amount) {
      return amount ? flatbuffers::Optional<std::int64_t>(*amount) : flatbuffers::nullopt;
    };
    std::vector<flatbuffers::Offset<fb::QuotaLine>> offsets;
    offsets.reserve(lines.size());
    for (const auto& [key, line] : lines) {
      const auto flavor = PutText(builder, std::get<0>(key));
      offsets.push_back(fb::CreateQuotaLine(builder, flavor, PutText(builder, std::get<1>(key)), std::get<2>(key),
                                            stored(line.nominal), stored(line.limit), stored(line.borrowing_limit),
                                            stored(line.lending_limit), line.guarantee, stored(line.reported)));
    }
    const auto parent_offset = PutText(builder, parent);
    const auto lines_offset = PutVector(builder, offsets);
    const auto stopped_offset = PutText(builder, stopped);
    return fb::CreateQuota(builder, kind, parent_offset, lines_offset, reports, stopped_offset,
                           PutVector(builder, scopes));
  }

  fb::QuotaKind kind;
  std::string_view parent;
  std::map<std::tuple<std::string_view, std::string_view, fb::LineKind>, Line> lines;
  bool reports = false;
  std::string stopped;
  std::vector<flatbuffers::Offset<fb::QuotaScope>> scopes;
};

std::string_view RequiredQuotaText(const Json& value) {
  if (value.String().empty()) value.Complain("is missing");
  return value.String();
}

// The field has another name in each version of Kueue.
std::string_view ReadParentName(const Json& spec, std::string_view newer, std::string_view older) {
  return (spec[newer] ? spec[newer] : spec[older]).String();
}

// What ClusterQueues, LocalQueues and Cohorts share.
QuotaDraft ReadKueueQuota(fb::QuotaKind kind, std::string_view parent, const Json& object) {
  QuotaDraft draft{kind, parent};
  for (const Json& group : object["spec"]["resourceGroups"].EachItem()) {
    for (const Json& flavor : group["flavors"].EachItem()) {
      for (const Json& resource : flavor["resources"].EachItem()) {
        const std::string_view name = RequiredQuotaText(resource["name"]);
        QuotaDraft::Line& line = draft.At(RequiredQuotaText(flavor["name"]), name);
        if (line.nominal) resource["name"].Complain("is given twice for one flavor");
        if (!resource["nominalQuota"]) resource["nominalQuota"].Complain("is missing");
        line.nominal = ReadQuotaAmount(name, resource["nominalQuota"]).value_or(0);
        line.borrowing_limit = ReadQuotaAmount(name, resource["borrowingLimit"]);
        line.lending_limit = ReadQuotaAmount(name, resource["lendingLimit"]);
      }
    }
  }
  const Json reserved = object["status"]["flavorsReservation"];
  draft.reports = static_cast<bool>(reserved);
  for (const Json& flavor : reserved.EachItem()) {
    for (const Json& resource : flavor["resources"].EachItem()) {
      const std::string_view name = RequiredQuotaText(resource["name"]);
      draft.At(RequiredQuotaText(flavor["name"]), name).reported = ReadQuotaAmount(name, resource["total"]).value_or(0);
    }
  }
  if (const std::string_view policy = object["spec"]["stopPolicy"].String(); !policy.empty() && policy != "None")
    draft.stopped = std::string("its stopPolicy is ").append(policy);
  if (kind == fb::QuotaKind::ClusterQueue && object["metadata"]["deletionTimestamp"])
    draft.stopped = "it is being deleted";
  return draft;
}

// "requests.cpu" and "cpu" are one line. Kubernetes ignores an extended resource that lacks the prefix.
std::pair<std::string_view, fb::LineKind> LineOfEntry(std::string_view entry) {
  constexpr std::string_view kRequests = "requests.";
  if (entry == kPodObjects || std::ranges::count(PodCharge::kLimitNames, entry) > 0)
    return {entry, fb::LineKind::OtherSummed};
  const bool prefixed = entry.starts_with(kRequests);
  const std::string_view name = entry.substr(prefixed ? kRequests.size() : 0);
  const bool of_pods = name == "cpu" || name == "memory" || name == "ephemeral-storage" || entry == "pods" ||
                       name.starts_with("hugepages-") || (prefixed && name.find('/') != std::string_view::npos);
  return of_pods ? std::pair(name, fb::LineKind::Resource) : std::pair(entry, fb::LineKind::OtherUnsummed);
}

// Volcano counts volumes, DRA devices and shares of GPUs in its own way, which is not the sum of the pods' requests.
fb::LineKind KindOfVolcanoLine(std::string_view name) {
  const bool its_own = name.starts_with("attachable-volumes-") || name.starts_with("deviceclass/") ||
                       name.find(".deviceclass/") != std::string_view::npos || name.starts_with("volcano.sh/vgpu-") ||
                       name.starts_with("volcano.sh/gpu-");
  return its_own ? fb::LineKind::OtherUnsummed : fb::LineKind::Resource;
}

std::optional<std::int64_t> ReadEntryAmount(const Json& entry) {
  return ReadQuotaAmount(entry.key() == "limits.cpu" ? "cpu" : LineOfEntry(entry.key()).first, entry);
}

flatbuffers::Offset<fb::QuotaScope> PutQuotaScope(flatbuffers::FlatBufferBuilder& builder, const Json& name,
                                                  std::string_view test, const Json& values) {
  constexpr auto kKnown =
      std::to_array<std::string_view>({"Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass",
                                       "CrossNamespacePodAffinity", "VolumeAttributesClass"});
  if (std::ranges::count(kKnown, name.String()) == 0) name.Complain("is not a known scope");
  std::vector<flatbuffers::Offset<flatbuffers::String>> texts;
  for (const Json& value : values.EachItem()) texts.push_back(builder.CreateString(value.Scalar()));
  const auto name_offset = PutText(builder, name.String());
  const auto test_offset = PutText(builder, test);
  return fb::CreateQuotaScope(builder, name_offset, test_offset, PutVector(builder, texts));
}

bool ReachesOtherNamespaces(const Json& affinity) {
  const auto reaches = [](const Json& term) {
    return !term["namespaces"].Items().empty() || term["namespaceSelector"];
  };
  return std::ranges::any_of(affinity["requiredDuringSchedulingIgnoredDuringExecution"].Items(), reaches) ||
         std::ranges::any_of(affinity["preferredDuringSchedulingIgnoredDuringExecution"].Items(),
                             [&](const Json& weighted) { return reaches(weighted["podAffinityTerm"]); });
}

using PodLimits = std::array<Int128, PodCharge::kLimitNames.size()>;

// A pod's limits have no bearing on where it fits, so odd ones count as zero and are not noted.
PodLimits ReadPodLimits(const Json& limits) {
  PodLimits amounts{};
  if (limits.type() != Json::Type::kObject) return amounts;
  for (std::size_t i = 0; i < amounts.size(); ++i) {
    const std::string_view name = PodCharge::kLimitNames.at(i).substr(std::string_view("limits.").size());
    if (const Json limit = limits[name])
      amounts.at(i) = ToUnits(name, std::max<Int128>(ParseQuantity(limit.Scalar()).value_or(0), 0));
  }
  return amounts;
}

bool AsksForCompute(const Json& resources) {
  return std::ranges::any_of(std::array{resources["requests"], resources["limits"]}, [](const Json& amounts) {
    return amounts.type() == Json::Type::kObject &&
           (ParseQuantity(amounts["cpu"].Scalar()) > 0 || ParseQuantity(amounts["memory"].Scalar()) > 0);
  });
}

}  // namespace

flatbuffers::Offset<fb::Quota> PutClusterQueue(flatbuffers::FlatBufferBuilder& builder, const Json& queue) {
  return ReadKueueQuota(fb::QuotaKind::ClusterQueue, ReadParentName(queue["spec"], "cohortName", "cohort"), queue)
      .Put(builder);
}

flatbuffers::Offset<fb::Quota> PutLocalQueue(flatbuffers::FlatBufferBuilder& builder, const Json& queue) {
  return ReadKueueQuota(fb::QuotaKind::LocalQueue, RequiredQuotaText(queue["spec"]["clusterQueue"]), queue)
      .Put(builder);
}

flatbuffers::Offset<fb::Quota> PutCohort(flatbuffers::FlatBufferBuilder& builder, const Json& cohort) {
  return ReadKueueQuota(fb::QuotaKind::Cohort, ReadParentName(cohort["spec"], "parentName", "parent"), cohort)
      .Put(builder);
}

flatbuffers::Offset<fb::Quota> PutVolcanoQueue(flatbuffers::FlatBufferBuilder& builder, const Json& queue) {
  const Json spec = queue["spec"];
  const Json allocated = queue["status"]["allocated"];
  QuotaDraft draft{
      .kind = fb::QuotaKind::VolcanoQueue, .parent = spec["parent"].String(), .reports = static_cast<bool>(allocated)};
  const auto line_of = [&](const Json& entry) -> QuotaDraft::Line& {
    return draft.At("", entry.key(), KindOfVolcanoLine(entry.key()));
  };
  const auto read = [](const Json& entry) { return ReadQuotaAmount(entry.key(), entry); };
  for (const Json& entry : spec["deserved"].EachMember()) line_of(entry).nominal = read(entry);
  for (const Json& entry : spec["capability"].EachMember()) {
    // Volcano takes a zero of these two as no limit.
    if (read(entry) != 0 || (entry.key() != "cpu" && entry.key() != "memory")) line_of(entry).limit = read(entry);
  }
  for (const Json& entry : spec["guarantee"]["resource"].EachMember())
    line_of(entry).guarantee = read(entry).value_or(0);
  for (const Json& entry : allocated.EachMember()) line_of(entry).reported = read(entry);
  if (const std::string_view state = queue["status"]["state"].String(); !state.empty() && state != "Open")
    draft.stopped = std::string("its state is ").append(state);
  return draft.Put(builder);
}

flatbuffers::Offset<fb::Quota> PutResourceQuota(flatbuffers::FlatBufferBuilder& builder, const Json& quota) {
  const Json spec = quota["spec"];
  const Json used = quota["status"]["used"];
  QuotaDraft draft{.kind = fb::QuotaKind::ResourceQuota, .reports = static_cast<bool>(used)};
  for (const Json& entry : spec["hard"].EachMember()) {
    const std::optional<std::int64_t> hard = ReadEntryAmount(entry);
    if (!hard) continue;
    const auto [name, kind] = LineOfEntry(entry.key());
    QuotaDraft::Line& line = draft.At("", name, kind);
    line.nominal = line.limit = std::min(*hard, line.limit.value_or(*hard));
  }
  for (const Json& entry : used.EachMember()) {
    const auto [name, kind] = LineOfEntry(entry.key());
    if (const auto line = draft.lines.find({"", name, kind}); line != draft.lines.end())
      line->second.reported = std::max(line->second.reported, ReadEntryAmount(entry));
  }
  for (const Json& scope : spec["scopes"].EachItem())
    draft.scopes.push_back(PutQuotaScope(builder, scope, "Exists", {}));
  for (const Json& scope : spec["scopeSelector"]["matchExpressions"].EachItem()) {
    const std::string_view test = scope["operator"].String();
    if (test != "In" && test != "NotIn" && test != "Exists" && test != "DoesNotExist")
      scope["operator"].Complain("is not a known operator");
    draft.scopes.push_back(PutQuotaScope(builder, scope["scopeName"], test, scope["values"]));
  }
  return draft.Put(builder);
}

PodCharge ReadPodCharge(const Json& spec) {
  PodLimits running{};
  PodLimits init_peak{};
  bool asks = spec["resources"] && AsksForCompute(spec["resources"]);
  for (const bool init : {true, false}) {
    for (const Json& container : spec[init ? "initContainers" : "containers"].Items()) {
      const Json resources = container["resources"];
      asks = asks || AsksForCompute(resources);
      const PodLimits own = ReadPodLimits(resources["limits"]);
      const bool stays = !init || container["restartPolicy"].String() == "Always";
      for (std::size_t i = 0; i < own.size(); ++i) {
        init_peak.at(i) = std::max(init_peak.at(i), running.at(i) + own.at(i));
        if (stays) running.at(i) += own.at(i);
      }
    }
  }
  PodCharge charge{.priority_class = std::string(spec["priorityClassName"].String())};
  const PodLimits pod_level = ReadPodLimits(spec["resources"]["limits"]);
  const PodLimits overhead = ReadPodLimits(spec["overhead"]);
  for (std::size_t i = 0; i < running.size(); ++i) {
    const Int128 limit = pod_level.at(i) > 0 ? pod_level.at(i) : init_peak.at(i);
    charge.limits.at(i) = limit == 0 ? 0 : Saturated(limit + overhead.at(i));
  }
  if (spec["activeDeadlineSeconds"].Int() >= 0) charge.traits |= PodCharge::kHasDeadline;
  if (!asks) charge.traits |= PodCharge::kBestEffort;
  if (const Json affinity = spec["affinity"]; affinity && (ReachesOtherNamespaces(affinity["podAffinity"]) ||
                                                           ReachesOtherNamespaces(affinity["podAntiAffinity"])))
    charge.traits |= PodCharge::kCrossNamespaceAffinity;
  return charge;
}

fb::GroupState ReadGroupState(const Json& job) {
  if (job["kind"].String() != "PodGroup" || !job["apiVersion"].String().starts_with("scheduling.volcano.sh/"))
    return fb::GroupState::None;
  const std::string_view phase = job["status"]["phase"].String();
  if (phase.empty()) return fb::GroupState::Unstated;
  if (phase == "Pending") return fb::GroupState::Pending;
  if (phase == "Inqueue") return fb::GroupState::Inqueue;
  // In the phase Unknown, a part of it runs.
  return phase == "Completed" ? fb::GroupState::Completed : fb::GroupState::Running;
}

}  // namespace reckon
