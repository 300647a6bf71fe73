#include "ingest/facts/node_device_facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"
#include "ingest/facts/footprint.h"
#include "model/devices.h"
#include "model/gpus.h"

namespace reckon {
namespace {

struct HamiCard {
  std::string name;
  std::optional<std::int64_t> slots;
  std::optional<std::int64_t> memory;
  std::optional<std::int64_t> cores;
  bool healthy = false;
  bool mig = false;
};

// A list in JSON, or before that "UUID,SLOTS,MiB,PERCENT,TYPE,NUMA,HEALTHY[,INDEX,MODE]" with ':' after each.
std::vector<HamiCard> ReadHamiCards(const Json& annotation) {
  std::vector<HamiCard> cards;
  const std::string_view text = annotation.String();
  if (text.starts_with('[')) {
    JsonParser parser;
    const std::optional<Json> list = parser.TryParse(text);
    if (!list) cards.emplace_back();
    for (const Json& card : list.value_or(Json()).EachItem()) {
      cards.push_back({std::string(card["id"].String()), card["count"].Int(), card["devmem"].Int(),
                       card["devcore"].Int().value_or(0), card["health"].Bool(), card["mode"].String() == "mig"});
    }
  } else {
    for (const std::string_view card : Split(text, ':')) {
      std::vector<std::string_view> fields = Split(card, ',');
      if (fields.size() < 7) fields.clear();
      fields.resize(9);
      cards.push_back({std::string(fields[0]), ParseNumber<std::int64_t>(fields[1]),
                       ParseNumber<std::int64_t>(fields[2]), ParseNumber<std::int64_t>(fields[3]), fields[6] == "true",
                       fields[8] == "mig"});
    }
  }
  const auto odd = [](const HamiCard& card) {
    return card.name.empty() || card.slots < 1 || card.memory < 1 || card.cores < 0;
  };
  if (std::erase_if(cards, odd) > 0) annotation.Complain("is not a list of HAMi's cards");
  return cards;
}

flatbuffers::Offset<fb::Device> PutHamiCard(flatbuffers::FlatBufferBuilder& builder, const HamiCard& card,
                                            std::string_view node) {
  const auto name = PutText(builder, card.name);
  const auto node_offset = PutText(builder, node);
  const auto capacity =
      PutAmounts(builder, Resources({{std::string(kCardMemory), Int128{card.memory.value_or(0)} * kDeviceUnit},
                                     {std::string(kCardCores), Int128{card.cores.value_or(0)} * kDeviceUnit},
                                     {std::string(kCardSlots), Int128{card.slots.value_or(0)} * kDeviceUnit}}));
  const auto doubt = PutText(builder, card.mig ? "HAMi's MIG templates" : "");
  return fb::CreateDevice(builder, name, node_offset, 0, capacity, 0, true, !card.healthy, kWholeGpu, 0, 0, 0, doubt);
}

// 0 unless it is a number above that.
std::int64_t CountInLabel(const Json& labels, std::string_view key) {
  return std::max(ParseNumber<int>(labels[key].String()).value_or(0), 0);
}

// By the labels of NVIDIA's feature discovery, or of GKE.
GpuParts NvidiaUnit(std::string_view resource, const Json& labels, const Resources& allocatable) {
  constexpr std::string_view kMigResource = "nvidia.com/mig-";
  constexpr std::string_view kRenamed = ".shared";
  const bool renamed = resource.ends_with(kRenamed);
  const std::string base(resource.substr(0, resource.size() - (renamed ? kRenamed.size() : 0)));
  const std::string_view product = labels["nvidia.com/gpu.product"].String();
  const std::int64_t slices = product.find("A30") == std::string_view::npos ? 7 : 4;
  GpuParts unit = kWholeGpu;
  if (base.starts_with(kMigResource)) {
    unit = MigParts(std::string_view(base).substr(kMigResource.size()), slices,
                    CountInLabel(labels, "nvidia.com/gpu.memory"));
  } else if (base != kNvidiaGpu) {
    return 0;
  } else if (const std::size_t mig = product.find("-MIG-"); mig != std::string_view::npos) {
    unit = MigParts(product.substr(mig + 5), slices);
  } else if (const Json partition = labels["cloud.google.com/gke-gpu-partition-size"]) {
    unit = MigParts(partition.String());
  }
  // Beside slices under another name, the plain name is for those that are not sliced.
  if (!renamed && allocatable[base + std::string(kRenamed)] > 0) return unit;
  Int128 replicas = std::max(CountInLabel(labels, base + ".replicas"),
                             CountInLabel(labels, "cloud.google.com/gke-max-shared-clients-per-gpu"));
  if (const std::int64_t count = CountInLabel(labels, base + ".count"); replicas == 0 && count > 0)
    replicas = allocatable[resource] / count;
  return unit / std::max<Int128>(replicas, 1);
}

}  // namespace

flatbuffers::Offset<fb::NodeGpus> PutNodeGpus(flatbuffers::FlatBufferBuilder& builder, const Json& node,
                                              const Resources& allocatable) {
  const Json labels = node["metadata"]["labels"];
  const Json registered = node["metadata"]["annotations"]["hami.io/node-nvidia-register"];
  std::vector<flatbuffers::Offset<fb::Device>> cards;
  for (const HamiCard& card : ReadHamiCards(registered))
    cards.push_back(PutHamiCard(builder, card, node["metadata"]["name"].String()));
  std::vector<Resources::Entry> entries;
  bool mig = false;
  // With those listed as 0, which pods may still hold.
  for (const Json& resource : node["status"]["allocatable"].EachMember()) {
    const std::string_view name = resource.key();
    if (!name.starts_with("nvidia.com/") || !cards.empty()) continue;
    mig |= name.starts_with("nvidia.com/mig-") && allocatable[name] > 0;
    if (const GpuParts unit = NvidiaUnit(name, labels, allocatable); unit != PartsPerUnit(name, nullptr))
      entries.push_back({std::string(name), unit});
  }
  const Resources units(std::move(entries));
  const std::int64_t memory = CountInLabel(labels, "nvidia.com/gpu.memory");
  const std::int64_t parts_max = mig ? CountInLabel(labels, "nvidia.com/gpu.count") * kWholeGpu : 0;
  if (cards.empty() && units == Resources() && memory == 0 && parts_max == 0) return 0;
  const std::uint64_t layout =
      StableHash(fmt::format("{} {} {} {}", units.ToString(), memory, parts_max, registered.String()));
  const auto unit_list = PutAmounts(builder, units);
  return fb::CreateNodeGpus(builder, unit_list, PutVector(builder, cards), memory, parts_max, layout);
}

}  // namespace reckon
