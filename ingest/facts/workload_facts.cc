#include "ingest/facts/workload_facts.h"

#include <algorithm>
#include <limits>
#include <map>
#include <string_view>

#include "base/string_map.h"
#include "ingest/facts/field.h"
#include "ingest/facts/footprint.h"
#include "ingest/facts/stop_facts.h"

namespace reckon {
namespace {

std::int64_t ReadPodCount(const Json& count, std::int64_t otherwise) {
  if (count.Int().value_or(0) < 0) count.Complain("is negative");
  return std::clamp<std::int64_t>(count.Int().value_or(otherwise), 0, std::numeric_limits<std::int32_t>::max());
}

struct PodSetCounts {
  std::int64_t all = 0;
  std::int64_t left = 0;  // Without those that have finished, whose quota Kueue has taken back.
};

ViewMap<PodSetCounts> CountsByPodSet(const Json& workload) {
  ViewMap<PodSetCounts> counts;
  for (const Json& set : workload["spec"]["podSets"].EachItem()) {
    const std::int64_t all = ReadPodCount(set["count"], 1);
    counts[set["name"].String()] = {all, all};
  }
  for (const Json& done : workload["status"]["reclaimablePods"].EachItem()) {
    if (const auto set = counts.find(done["name"].String()); set != counts.end())
      set->second.left = std::max<std::int64_t>(set->second.all - ReadPodCount(done["count"], 0), 0);
  }
  return counts;
}

// `amounts` are those of `from` pods.
Resources ForPodCount(const Resources& amounts, std::int64_t from, std::int64_t to) {
  if (from == to || from == 0) return amounts;
  std::vector<Resources::Entry> scaled;
  for (const auto& [name, amount] : amounts) scaled.push_back({name, Int128{Saturated(amount)} / from * to});
  return Resources(std::move(scaled));
}

auto PutHeldQuota(flatbuffers::FlatBufferBuilder& builder, const Json& workload) {
  const ViewMap<PodSetCounts> counts = CountsByPodSet(workload);
  std::map<std::string_view, std::vector<Resources::Entry>> by_flavor;
  for (const Json& assignment : workload["status"]["admission"]["podSetAssignments"].EachItem()) {
    Resources usage = ReadQuantities(assignment["resourceUsage"]);
    if (const auto set = counts.find(assignment["name"].String()); set != counts.end()) {
      const std::int64_t admitted = ReadPodCount(assignment["count"], set->second.all);
      usage = ForPodCount(usage, admitted, std::min(admitted, set->second.left));
    }
    ViewMap<std::string_view> flavors;
    for (const Json& flavor : assignment["flavors"].EachMember()) flavors[flavor.key()] = flavor.String();
    for (const Resources::Entry& entry : usage) {
      const auto flavor = flavors.find(entry.name);
      if (flavor == flavors.end()) assignment["flavors"].Complain("lacks a resource that is used");
      by_flavor[flavor == flavors.end() ? "" : flavor->second].push_back(entry);
    }
  }
  std::vector<flatbuffers::Offset<fb::FlavorAmounts>> held;
  held.reserve(by_flavor.size());
  for (auto& [flavor, entries] : by_flavor) {
    const auto name = PutText(builder, flavor);
    held.push_back(fb::CreateFlavorAmounts(builder, name, PutAmounts(builder, Resources(std::move(entries)))));
  }
  return PutVector(builder, held);
}

}  // namespace

flatbuffers::Offset<fb::Workload> PutWorkload(flatbuffers::FlatBufferBuilder& builder, const Json& workload) {
  const Json spec = workload["spec"];
  const Json admission = workload["status"]["admission"];
  const bool finished = FindCondition(workload, "Finished")["status"].String() == "True";
  const bool reserved = admission && FindCondition(workload, "QuotaReserved")["status"].String() != "False";
  const bool holds = reserved && !finished;
  if (holds && admission["clusterQueue"].String().empty()) admission["clusterQueue"].Complain("is missing");
  const bool waits = !reserved && !finished && (!spec["active"] || spec["active"].Bool());

  const auto stop = PutWorkloadStop(builder, workload);
  const auto queue = PutText(builder, spec["queueName"].String());
  const auto cluster_queue = PutText(builder, holds ? admission["clusterQueue"].String() : "");
  return fb::CreateWorkload(builder, stop, queue, waits, cluster_queue, holds ? PutHeldQuota(builder, workload) : 0,
                            !workload["status"]["clusterName"].String().empty());
}

std::vector<PodSetNeed> NeedsOfWorkload(const Json& workload) {
  ViewMap<PodSetCounts> counts = CountsByPodSet(workload);
  // Kueue's own sums have its LimitRanges, exclusions and transformations applied.
  ViewMap<Json> stated;
  for (const Json& set : workload["status"]["resourceRequests"].EachItem())
    stated[set["name"].String()] = set["resources"];
  std::vector<PodSetNeed> needs;
  for (const Json& set : workload["spec"]["podSets"].EachItem()) {
    const std::string_view name = set["name"].String();
    const std::int64_t left = counts[name].left;
    const std::int64_t least = std::min(ReadPodCount(set["minCount"], left), left);
    if (least == 0) continue;
    Resources amounts = stated.contains(name) ? ForPodCount(ReadQuantities(stated[name]), left, least)
                                              : ForPodCount(TemplateFootprint(set["template"]), 1, least);
    amounts.Set("pods", least);
    needs.push_back({set["template"]["spec"], std::move(amounts), least < left});
  }
  return needs;
}

}  // namespace reckon
