#include "ingest/facts/constraint_facts.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "ingest/facts/footprint.h"
#include "model/devices.h"

namespace reckon {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;
using StringOffset = flatbuffers::Offset<flatbuffers::String>;

std::vector<Json> RequiredTerms(const Json& spec, std::string_view affinity) {
  return spec["affinity"][affinity]["requiredDuringSchedulingIgnoredDuringExecution"].Items();
}

std::vector<Json> StrictSpread(const Json& spec) {
  std::vector<Json> rules = spec["topologySpreadConstraints"].Items();
  std::erase_if(rules, [](const Json& rule) { return rule["whenUnsatisfiable"].String() == "ScheduleAnyway"; });
  return rules;
}

// On the host's network, the API server gives each port of a template its own number on the host.
std::int64_t NumberOnHost(const Json& port, const Json& spec) {
  const std::int64_t number = port["hostPort"].Int().value_or(0);
  return number == 0 && spec["hostNetwork"].Bool() ? port["containerPort"].Int().value_or(0) : number;
}

// An init container's count only if it goes on running.
std::vector<Json> HostPortsOf(const Json& spec) {
  std::vector<Json> ports;
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Json& container : spec[list].EachItem()) {
      if (list == "initContainers" && container["restartPolicy"].String() != "Always") continue;
      for (const Json& port : container["ports"].EachItem()) {
        if (NumberOnHost(port, spec) > 0) ports.push_back(port);
      }
    }
  }
  return ports;
}

// The level that one of Kueue's annotations names, until Kueue has chosen a domain and put it in the node selector.
std::string_view UnassignedLevel(const Json& pod, std::string_view annotation) {
  const std::string_view level = pod["metadata"]["annotations"][annotation].String();
  if (level.empty()) return {};
  const Json selector = pod["spec"]["nodeSelector"];
  return selector[level] || selector["kubernetes.io/hostname"] ? "" : level;
}

bool IsHardTopology(const Json& topology) {
  return (topology["highestTierAllowed"] || topology["highestTierName"]) && topology["mode"].String() != "soft";
}

}  // namespace

StringOffset PutSorted(Builder& builder, const Json& value, Json::Type type) {
  if (value && value.type() != type) value.Complain(type == Json::Type::kArray ? "is not a list" : "is not an object");
  if (value.type() != type) return 0;
  std::string text;
  JsonWriter(text).Sorted(value);
  return PutText(builder, text);
}

// Only those that can rule a node out; preferences are no constraints.
flatbuffers::Offset<Strings> PutOtherConstraints(Builder& builder, const Json& pod, bool wants_shares) {
  const Json spec = pod["spec"];
  const Json annotations = pod["metadata"]["annotations"];
  std::vector<StringOffset> names;
  const auto add_if = [&](bool present, std::string_view name) {
    if (present) names.push_back(PutText(builder, name));
  };
  for (const std::string_view name : {"podAffinity", "podAntiAffinity"})
    add_if(!RequiredTerms(spec, name).empty(), name);
  add_if(!StrictSpread(spec).empty(), "topologySpreadConstraints");
  add_if(!HostPortsOf(spec).empty(), "hostPorts");
  const auto is_disk = [](const Json& volume) {
    return volume["awsElasticBlockStore"] || volume["gcePersistentDisk"] || volume["iscsi"] || volume["rbd"];
  };
  add_if(std::ranges::any_of(spec["volumes"].Items(), is_disk), "inlineDisks");
  add_if(!spec["resourceClaims"].Items().empty(), kClaimsConstraint);
  add_if(wants_shares, kSharesConstraint);
  if (!annotations) return PutVector(builder, names);
  add_if(!UnassignedLevel(pod, "kueue.x-k8s.io/podset-slice-required-topology").empty(), "topologySlices");
  add_if(annotations["kueue.x-k8s.io/podset-group-name"] &&
             !UnassignedLevel(pod, "kueue.x-k8s.io/podset-required-topology").empty(),
         "podSetGroup");
  add_if(annotations.Has("scheduling.koordinator.sh/reservation-affinity"), "reservationAffinity");
  return PutVector(builder, names);
}

StringOffset PutPlacementRules(Builder& builder, const Json& pod) {
  const Json spec = pod["spec"];
  const std::vector<Json> affinity = RequiredTerms(spec, "podAffinity");
  const std::vector<Json> spread = StrictSpread(spec);
  const std::vector<Json> ports = HostPortsOf(spec);
  const std::string_view level = UnassignedLevel(pod, "kueue.x-k8s.io/podset-required-topology");
  if (affinity.empty() && spread.empty() && ports.empty() && level.empty()) return 0;

  std::string text;
  JsonWriter json(text);
  const auto write_list = [&](std::string_view key, const std::vector<Json>& items, const auto& write) {
    if (items.empty()) return;
    json.Key(key).BeginArray();
    std::ranges::for_each(items, write);
    json.EndArray();
  };
  const auto as_it_is = [&](const Json& item) { json.Sorted(item); };
  json.BeginObject();
  write_list("hostPorts", ports, [&](const Json& port) {
    json.BeginObject().MemberOrNull("hostIP", port["hostIP"].String()).Member("hostPort", NumberOnHost(port, spec));
    json.Member("protocol", port["protocol"].String().empty() ? "TCP" : port["protocol"].String()).EndObject();
  });
  write_list("podAffinity", affinity, as_it_is);
  if (!level.empty()) json.Member("requiredTopology", level);
  write_list("topologySpreadConstraints", spread, as_it_is);
  json.EndObject();
  return PutText(builder, text);
}

StringOffset PutNetworkTopology(Builder& builder, const Json& job) {
  if (job["apiVersion"].String().find("volcano.sh/") == std::string_view::npos) return 0;
  const Json spec = job["spec"];
  const auto is_hard = [](const Json& part) { return IsHardTopology(part["networkTopology"]); };
  const bool has_subgroups =
      std::ranges::any_of(spec["subGroupPolicy"].Items(), is_hard) ||
      std::ranges::any_of(spec["tasks"].Items(), [&](const Json& task) { return is_hard(task["partitionPolicy"]); });
  if (!has_subgroups && !is_hard(spec)) return 0;
  const Json topology = is_hard(spec) ? spec["networkTopology"] : Json();
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Member("hasSubgroups", has_subgroups);
  if (const auto tier = topology["highestTierAllowed"].Int()) json.Member("highestTierAllowed", *tier);
  if (topology["highestTierName"]) json.Member("highestTierName", topology["highestTierName"].String());
  json.EndObject();
  return PutText(builder, text);
}

flatbuffers::Offset<fb::PlacementObject> PutNamespace(Builder& builder, const Json& /*object*/) {
  return fb::CreatePlacementObject(builder);
}

flatbuffers::Offset<fb::PlacementObject> PutTopology(Builder& builder, const Json& object) {
  if (!object["spec"]) object["spec"].Complain("is missing");
  return fb::CreatePlacementObject(builder, PutSorted(builder, object["spec"], Json::Type::kObject));
}

// It holds room while it is Available or Waiting, and can be used only while it is Available.
flatbuffers::Offset<fb::PlacementObject> PutKoordinatorReservation(Builder& builder, const Json& reservation) {
  const Json spec = reservation["spec"];
  const Json status = reservation["status"];
  const std::string_view phase = status["phase"].String();
  if (phase != "Available" && phase != "Waiting") return fb::CreatePlacementObject(builder);
  Resources left = status["allocatable"] ? ReadQuantities(status["allocatable"]) : TemplateFootprint(spec["template"]);
  left.Add(ReadQuantities(status["allocated"]), -1);
  std::vector<Resources::Entry> held(left.begin(), left.end());
  std::erase_if(held, [](const Resources::Entry& entry) { return entry.amount < 0; });

  const bool once = !spec["allocateOnce"] || spec["allocateOnce"].Bool();
  const bool usable = phase == "Available" && !spec["unschedulable"].Bool() &&
                      !reservation["metadata"]["deletionTimestamp"] &&
                      (!once || status["currentOwners"].Items().empty());
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Member("allocateOnce", once).MemberOrNull("allocatePolicy", spec["allocatePolicy"].String());
  json.Key("owners").BeginArray();
  for (const Json& owner : (usable ? spec["owners"] : Json()).Items()) json.Sorted(owner);
  json.EndArray().EndObject();
  const auto spec_offset = PutText(builder, text);
  const auto node = PutText(builder, status["nodeName"].String());
  return fb::CreatePlacementObject(builder, spec_offset, node, PutAmounts(builder, Resources(std::move(held))));
}

}  // namespace reckon
