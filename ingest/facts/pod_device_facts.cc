#include "ingest/facts/pod_device_facts.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "ingest/facts/footprint.h"
#include "model/devices.h"
#include "model/gpus.h"

namespace reckon {
namespace {

using ShareBuilder = flatbuffers::FlatBufferBuilder;

struct PodShares {
  fb::Sharer sharer = fb::Sharer::None;
  std::vector<flatbuffers::Offset<fb::ShareRequest>> requests;
  std::vector<flatbuffers::Offset<fb::DeviceUse>> uses;
  std::string_view doubt;
};

flatbuffers::Offset<fb::DeviceUse> PutShareUse(ShareBuilder& builder, std::string_view driver, std::string_view device,
                                               const Resources& amounts) {
  const auto driver_offset = PutText(builder, driver);
  const auto device_offset = PutText(builder, device);
  return fb::CreateDeviceUse(builder, driver_offset, 0, device_offset, true, PutAmounts(builder, amounts));
}

// "UUID,TYPE,MiB,PERCENT", with ':' after each card.
std::map<std::string_view, Resources> HamiSharesOfContainer(std::string_view entry, const Json& allocated) {
  std::map<std::string_view, Resources> by_card;
  for (const std::string_view card : Split(entry, ':')) {
    if (card.starts_with(',')) continue;  // A container with no GPU.
    const std::vector<std::string_view> fields = Split(card, ',');
    const auto memory = fields.size() < 4 ? std::nullopt : ParseNumber<std::uint32_t>(fields[2]);
    const auto cores = fields.size() < 4 ? std::nullopt : ParseNumber<std::uint32_t>(fields[3]);
    if (!memory || !cores) {
      allocated.Complain("is not a list of HAMi's shares");
      continue;
    }
    // A MIG instance has its place in brackets after the card.
    by_card[fields[0].substr(0, fields[0].find('['))].Add(
        Resources({{std::string(kCardMemory), Int128{*memory} * kDeviceUnit},
                   {std::string(kCardCores), Int128{*cores} * kDeviceUnit},
                   {std::string(kCardSlots), kDeviceUnit}}));
  }
  return by_card;
}

// Each container's entry ends with ';', and may be empty. Init containers come first, where HAMi lists them at all.
// They run one at a time, beside the sidecars that began before them, so a card counts with the most at any time.
void ReadHamiUses(ShareBuilder& builder, const Json& spec, const Json& allocated, PodShares& shares) {
  std::vector<std::string_view> entries;
  for (std::string_view rest = allocated.String(); !rest.empty();) {
    entries.push_back(rest.substr(0, rest.find(';')));
    rest.remove_prefix(std::min(rest.size(), entries.back().size() + 1));
  }
  std::vector<Json> inits = spec["initContainers"].Items();
  if (entries.size() <= spec["containers"].Items().size()) inits.clear();
  struct CardUse {
    Resources lasting;
    Resources peak;
  };
  std::map<std::string_view, CardUse> cards;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const bool lasts = index >= inits.size() || inits[index]["restartPolicy"].String() == "Always";
    for (auto& [card, amounts] : HamiSharesOfContainer(entries[index], allocated)) {
      CardUse& use = cards[card];
      amounts.Add(use.lasting);
      use.peak.Max(amounts);
      if (lasts) use.lasting = amounts;
    }
  }
  for (const auto& [card, use] : cards) shares.uses.push_back(PutShareUse(builder, kHamiDriver, card, use.peak));
}

bool AsksForHamiShare(const Json& container) {
  Resources asked = ReadQuantities(container["resources"]["requests"]);
  asked.Max(ReadQuantities(container["resources"]["limits"]));
  return asked[kNvidiaGpu] + asked[kHamiMemory] + asked[kHamiMemoryPercent] + asked[kHamiCores] > 0;
}

void ReadHami(ShareBuilder& builder, const Json& pod, const Resources& requests, PodShares& shares) {
  const Json annotations = pod["metadata"]["annotations"];
  const Json allocated = annotations["hami.io/vgpu-devices-allocated"];
  const bool sized = requests[kHamiMemory] + requests[kHamiMemoryPercent] + requests[kHamiCores] > 0;
  if (!allocated && !sized &&
      (requests[kNvidiaGpu] == 0 || pod["spec"]["schedulerName"].String().find("hami") == std::string_view::npos))
    return;
  shares.sharer = fb::Sharer::Hami;
  ReadHamiUses(builder, pod["spec"], allocated, shares);
  for (const Json& container : pod["spec"]["containers"].EachItem()) {
    Resources asked = ReadQuantities(container["resources"]["requests"]);
    asked.Max(ReadQuantities(container["resources"]["limits"]));
    const auto amount = [&](std::string_view name) { return Saturated(std::min<Int128>(asked[name], INT32_MAX)); };
    const std::int64_t percent = amount(kHamiMemoryPercent);
    if (amount(kNvidiaGpu) + amount(kHamiMemory) + percent + amount(kHamiCores) == 0) continue;
    shares.requests.push_back(fb::CreateShareRequest(builder, std::max<std::int64_t>(amount(kNvidiaGpu), 1),
                                                     Saturated(FractionOfGpu(percent == 0 ? 100 : percent, 100)),
                                                     amount(kHamiMemory),
                                                     std::min<std::int64_t>(amount(kHamiCores), 100)));
  }
  if (shares.requests.empty() || std::ranges::any_of(pod["spec"]["initContainers"].Items(), AsksForHamiShare))
    shares.doubt = "HAMi's shares for init containers";
  for (const std::string_view choice : {"nvidia.com/use-gputype", "nvidia.com/nouse-gputype", "nvidia.com/use-gpuuuid",
                                        "nvidia.com/nouse-gpuuuid", "nvidia.com/numa-bind", "nvidia.com/vgpu-mode"}) {
    if (annotations[choice]) shares.doubt = "an annotation that chooses among HAMi's cards";
  }
}

// Nothing if it is absent, or is not a number above 0 and up to `most`.
std::optional<Int128> NanosInAnnotation(const Json& annotation, Int128 most) {
  if (!annotation) return std::nullopt;
  const std::optional<Int128> nanos = ParseQuantity(annotation.String());
  if (nanos && *nanos > 0 && *nanos <= most * 1'000'000'000) return nanos;
  annotation.Complain("is not an amount that KAI takes");
  return std::nullopt;
}

void ReadKai(ShareBuilder& builder, const Json& pod, const Resources& requests, PodShares& shares) {
  const Json metadata = pod["metadata"];
  const Json fraction = metadata["annotations"]["gpu-fraction"];
  const Json memory = metadata["annotations"]["gpu-memory"];
  const bool asks = fraction || memory;
  if (requests[kNvidiaGpu] == 0 && !asks) return;
  std::set<std::string_view> groups;
  for (const Json& label : metadata["labels"].EachMember()) {
    if ((label.key() == "runai-gpu-group" || label.key().starts_with("runai-gpu-group/")) && !label.String().empty())
      groups.insert(label.String());
  }
  const std::string_view scheduler = pod["spec"]["schedulerName"].String();
  const std::string_view scope = metadata["namespace"].String();
  // kube-scheduler passes over these annotations.
  const bool known = asks ? !scheduler.empty() && scheduler != "default-scheduler" && requests[kNvidiaGpu] == 0
                          : scope == "kai-resource-reservation" || scope == "runai-reservation";
  if (!known && groups.empty()) return;
  shares.sharer = asks ? fb::Sharer::Kai : fb::Sharer::KaiReservation;
  for (const std::string_view group : groups) shares.uses.push_back(PutShareUse(builder, kKaiDriver, group, {}));
  if (!asks) return;
  constexpr Int128 kOne = 1'000'000'000;
  const Int128 count = NanosInAnnotation(metadata["annotations"]["gpu-fraction-num-devices"], INT32_MAX).value_or(kOne);
  const std::optional<Int128> part = NanosInAnnotation(fraction, 1);
  const std::optional<Int128> mebibytes = fraction ? std::nullopt : NanosInAnnotation(memory, INT32_MAX);
  shares.doubt = "a place in KAI's queues";
  if (!part && !mebibytes) return;
  shares.requests.push_back(fb::CreateShareRequest(builder, Saturated(ToUnits("", count)),
                                                   Saturated(FractionOfGpu(part.value_or(0), kOne)),
                                                   Saturated(ToUnits("", mebibytes.value_or(0)))));
}

auto PutPodClaims(ShareBuilder& builder, const Json& pod) {
  std::vector<flatbuffers::Offset<fb::PodClaim>> claims;
  const std::vector<Json> entries = pod["spec"]["resourceClaims"].Items();
  std::map<std::string_view, std::string_view> made;
  for (const Json& status : entries.empty() ? entries : pod["status"]["resourceClaimStatuses"].Items())
    made.emplace(status["name"].String(), status["resourceClaimName"].String());
  std::set<std::string_view> named;
  for (const Json& entry : entries) {
    const Json source = entry["source"] ? entry["source"] : entry;
    std::string_view name = source["resourceClaimName"].String();
    const std::string_view template_name = source["resourceClaimTemplateName"].String();
    if (name.empty() && template_name.empty()) entry.Complain("names neither a claim nor a template");
    if (const auto status = made.find(entry["name"].String()); name.empty() && status != made.end()) {
      name = status->second;
      if (name.empty()) continue;  // None was needed.
    }
    if (!name.empty() && !named.insert(name).second) continue;
    const auto name_offset = PutText(builder, name);
    claims.push_back(fb::CreatePodClaim(builder, name_offset, PutText(builder, template_name)));
  }
  return PutVector(builder, claims);
}

}  // namespace

PodDevices PutPodDevices(ShareBuilder& builder, const Json& pod, const Resources& requests) {
  PodShares shares;
  ReadKai(builder, pod, requests, shares);
  if (shares.sharer == fb::Sharer::None) ReadHami(builder, pod, requests, shares);
  const auto claims = PutPodClaims(builder, pod);
  const Json extended = pod["status"]["extendedResourceClaimStatus"];
  if (shares.sharer == fb::Sharer::None && claims.IsNull() && !extended) return {};

  std::set<std::string> backed;
  for (const Json& mapping : extended["requestMappings"].EachItem()) backed.emplace(mapping["resourceName"].String());
  const auto resources = builder.CreateVectorOfStrings(std::vector(backed.begin(), backed.end()));
  const auto extended_claim = PutText(builder, extended["resourceClaimName"].String());
  const auto request_list = PutVector(builder, shares.requests);
  const auto uses = PutVector(builder, shares.uses);
  const auto doubt = PutText(builder, shares.doubt);
  return {fb::CreateTaskDevices(builder, claims, extended_claim, resources, shares.sharer, request_list, uses, doubt),
          shares.sharer == fb::Sharer::Hami || shares.sharer == fb::Sharer::Kai};
}

}  // namespace reckon
