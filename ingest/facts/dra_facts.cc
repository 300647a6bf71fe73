#include "ingest/facts/dra_facts.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "ingest/facts/footprint.h"
#include "model/devices.h"
#include "model/gpus.h"

namespace reckon {
namespace {

using DraBuilder = flatbuffers::FlatBufferBuilder;

// Far above what the API server lets one claim have.
constexpr std::int64_t kRequestCountMax = 1'000'000;

std::string_view RequiredText(const Json& value) {
  if (value.String().empty() && (!value || value.type() == Json::Type::kString)) value.Complain("is missing");
  return value.String();
}

std::string_view WithoutDomain(std::string_view name, std::string_view driver) {
  const bool own = name.size() > driver.size() && name.starts_with(driver) && name[driver.size()] == '/';
  return own ? name.substr(driver.size() + 1) : name;
}

// `pick` finds the quantity in a member of `amounts`. One that is not there is left out.
template <typename Pick>
auto PutDeviceAmounts(DraBuilder& builder, const Json& amounts, std::string_view driver, const Pick& pick) {
  constexpr Int128 kNanosPerUnit = 1'000'000'000 / kDeviceUnit;
  std::vector<Resources::Entry> entries;
  for (const Json& member : amounts.EachMember()) {
    const Json quantity = pick(member);
    if (!quantity) continue;
    if (const std::optional<Int128> nanos = ParseQuantity(quantity.Scalar()); nanos && *nanos >= 0) {
      entries.push_back(
          {std::string(WithoutDomain(member.key(), driver)), (*nanos + kNanosPerUnit - 1) / kNanosPerUnit});
    } else {
      member.Complain("is not a quantity");
    }
  }
  return PutAmounts(builder, Resources(std::move(entries)));
}

Json QuantityOrValue(const Json& member) { return member.type() == Json::Type::kObject ? member["value"] : member; }

auto PutReach(DraBuilder& builder, const Json& node_selector) {
  std::string text;
  if (node_selector) JsonWriter(text).Sorted(node_selector);
  return PutText(builder, text);
}

// Empty unless the selector allows just one node, by its name.
std::string_view OnlyNodeOf(const Json& node_selector) {
  const std::vector<Json> terms = node_selector["nodeSelectorTerms"].Items();
  if (terms.size() != 1) return {};
  for (const Json& field : terms.front()["matchFields"].EachItem()) {
    const std::vector<Json> values = field["values"].Items();
    if (field["key"].String() == "metadata.name" && field["operator"].String() == "In" && values.size() == 1)
      return values.front().String();
  }
  return {};
}

auto PutAttributes(DraBuilder& builder, const Json& attributes, std::string_view driver) {
  std::vector<flatbuffers::Offset<fb::DeviceAttribute>> all;
  for (const Json& attribute : attributes.EachMember()) {
    const std::optional<std::int64_t> number = attribute["int"].Int();
    fb::AttributeType type = fb::AttributeType::Other;
    if (attribute["string"].type() == Json::Type::kString) type = fb::AttributeType::Text;
    if (attribute["bool"].type() == Json::Type::kBool) type = fb::AttributeType::Truth;
    if (number) type = fb::AttributeType::Number;
    const auto name = PutText(builder, WithoutDomain(attribute.key(), driver));
    all.push_back(fb::CreateDeviceAttribute(builder, name, type, PutText(builder, attribute["string"].String()),
                                            number.value_or(attribute["bool"].Bool() ? 1 : 0)));
  }
  return PutVector(builder, all);
}

std::string_view DoubtAboutDevice(const Json& device, const Json& place) {
  const auto rounds_up = [](const Json& capacity) {
    if (capacity.type() != Json::Type::kObject) return false;
    return capacity["requestPolicy"]["validValues"] || capacity["requestPolicy"]["validRange"];
  };
  if (!place["nodeName"] && !place["nodeSelector"] && !place["allNodes"].Bool()) {
    place["nodeName"].Complain("is missing");
    return "a device that names no node";
  }
  if (!device["consumesCounters"].Items().empty()) return "partitions of a device";
  if (!device["bindingConditions"].Items().empty()) return "a device's binding conditions";
  return std::ranges::any_of(device["capacity"].Members(), rounds_up) ? "a capacity's request policy" : "";
}

flatbuffers::Offset<fb::Device> PutSliceDevice(DraBuilder& builder, const Json& entry, const Json& slice) {
  const Json device = entry["basic"] ? entry["basic"] : entry;
  const Json place = slice["perDeviceNodeSelection"].Bool() ? device : slice;
  const std::string_view driver = slice["driver"].String();
  const std::vector<Json> consumed = device["consumesCounters"].Items();
  const Json counted = consumed.empty() ? Json() : consumed.front();
  const GpuParts mig = MigParts(device["attributes"]["profile"]["string"].String());
  const auto keeps_off = [](const Json& taint) {
    return taint["effect"].String() == "NoSchedule" || taint["effect"].String() == "NoExecute";
  };
  const auto default_of = [](const Json& capacity) {
    return capacity.type() == Json::Type::kObject ? capacity["requestPolicy"]["default"] : Json();
  };

  const auto name = PutText(builder, entry["name"].String());
  const auto node =
      PutText(builder, place["nodeName"] ? place["nodeName"].String() : OnlyNodeOf(place["nodeSelector"]));
  const auto reach = PutReach(builder, place["nodeSelector"]);
  const auto capacity = PutDeviceAmounts(builder, device["capacity"], driver, QuantityOrValue);
  const auto defaults = PutDeviceAmounts(builder, device["capacity"], driver, default_of);
  const auto counter_set = PutText(builder, counted["counterSet"].String());
  const auto counters = PutDeviceAmounts(builder, counted["counters"], driver, QuantityOrValue);
  const auto attributes = PutAttributes(builder, device["attributes"], driver);
  const auto doubt = PutText(builder, DoubtAboutDevice(device, place));
  const std::int64_t parts = mig > 0 ? Saturated(mig) : kWholeGpu;
  return fb::CreateDevice(builder, name, node, reach, capacity, defaults, device["allowMultipleAllocations"].Bool(),
                          std::ranges::any_of(device["taints"].Items(), keeps_off), NamesGpus(driver) ? parts : 0,
                          counter_set, counters, attributes, doubt);
}

// One that is not CEL stays as an empty expression, which nothing can evaluate.
auto PutDeviceSelectors(DraBuilder& builder, const Json& selectors) {
  std::vector<std::string> expressions;
  for (const Json& selector : selectors.EachItem())
    expressions.emplace_back(RequiredText(selector["cel"]["expression"]));
  return expressions.empty() ? 0 : builder.CreateVectorOfStrings(expressions);
}

// Notes in `doubt` what it leaves out.
auto PutDeviceRequests(DraBuilder& builder, const Json& devices, std::string_view& doubt) {
  std::vector<flatbuffers::Offset<fb::DeviceRequest>> requests;
  if (!devices["constraints"].Items().empty()) doubt = "a claim's constraints";
  for (const Json& entry : devices["requests"].EachItem()) {
    if (entry["firstAvailable"]) {
      doubt = "a request with firstAvailable";
      continue;
    }
    const Json request = entry["exactly"] ? entry["exactly"] : entry;
    const std::string_view class_name = RequiredText(request["deviceClassName"]);
    const std::string_view mode = request["allocationMode"].String();
    const std::int64_t count = mode == "All" ? 0 : request["count"].Int().value_or(1);
    if (mode != "All" && (count < 1 || count > kRequestCountMax)) {
      request["count"].Complain("is not a number of devices");
    } else if (!mode.empty() && mode != "All" && mode != "ExactCount") {
      doubt = "a request's allocationMode";
    } else if (request["adminAccess"].Bool()) {
      doubt = "a request for admin access";
    } else {
      const auto name = PutText(builder, class_name);
      const auto selectors = PutDeviceSelectors(builder, request["selectors"]);
      const auto capacity = PutDeviceAmounts(builder, request["capacity"]["requests"], "", QuantityOrValue);
      requests.push_back(
          fb::CreateDeviceRequest(builder, name, count, selectors, capacity, !request["tolerations"].Items().empty()));
    }
  }
  return PutVector(builder, requests);
}

auto PutAllocatedDevices(DraBuilder& builder, const Json& results) {
  std::vector<flatbuffers::Offset<fb::DeviceUse>> uses;
  for (const Json& result : results.EachItem()) {
    const std::string_view driver = RequiredText(result["driver"]);
    const std::string_view pool = RequiredText(result["pool"]);
    const std::string_view device = RequiredText(result["device"]);
    if (driver.empty() || pool.empty() || device.empty() || result["adminAccess"].Bool()) continue;
    const auto amounts = PutDeviceAmounts(builder, result["consumedCapacity"], driver, QuantityOrValue);
    const auto driver_offset = PutText(builder, driver);
    const auto pool_offset = PutText(builder, pool);
    uses.push_back(fb::CreateDeviceUse(builder, driver_offset, pool_offset, PutText(builder, device),
                                       static_cast<bool>(result["shareID"]), amounts));
  }
  return PutVector(builder, uses);
}

auto PutConsumers(DraBuilder& builder, const Json& reserved_for) {
  std::vector<flatbuffers::Offset<fb::Owner>> consumers;
  for (const Json& consumer : reserved_for.EachItem()) {
    const std::string_view resource = RequiredText(consumer["resource"]);
    const auto kind = PutText(builder, resource == "pods" ? "Pod" : resource);
    const auto name = PutText(builder, RequiredText(consumer["name"]));
    consumers.push_back(fb::CreateOwner(builder, kind, name, PutText(builder, RequiredText(consumer["uid"]))));
  }
  return PutVector(builder, consumers);
}

flatbuffers::Offset<fb::ResourceClaim> PutClaimOrTemplate(DraBuilder& builder, const Json& object, const Json& spec) {
  if (!spec) spec.Complain("is missing");
  const Json allocation = object["status"]["allocation"];
  std::string_view doubt;
  const auto requests = PutDeviceRequests(builder, spec["devices"], doubt);
  const auto doubt_offset = PutText(builder, doubt);
  const auto node = PutText(builder, OnlyNodeOf(allocation["nodeSelector"]));
  const auto reach = PutReach(builder, allocation["nodeSelector"]);
  const auto uses = PutAllocatedDevices(builder, allocation["devices"]["results"]);
  const auto consumers = PutConsumers(builder, object["status"]["reservedFor"]);
  const bool scheduled = std::ranges::count(object["metadata"]["finalizers"].Items(),
                                            "resource.kubernetes.io/delete-protection", &Json::String) > 0;
  return fb::CreateResourceClaim(builder, requests, doubt_offset,
                                 static_cast<bool>(object["metadata"]["deletionTimestamp"]),
                                 static_cast<bool>(allocation), node, reach, uses, consumers, scheduled);
}

}  // namespace

flatbuffers::Offset<fb::ResourceSlice> PutResourceSlice(DraBuilder& builder, const Json& slice) {
  const Json spec = slice["spec"];
  const std::string_view driver = RequiredText(spec["driver"]);
  const std::string_view pool = RequiredText(spec["pool"]["name"]);
  std::vector<flatbuffers::Offset<fb::Device>> devices;
  for (const Json& device : spec["devices"].EachItem()) {
    if (!RequiredText(device["name"]).empty() && !driver.empty() && !pool.empty())
      devices.push_back(PutSliceDevice(builder, device, spec));
  }
  std::vector<flatbuffers::Offset<fb::CounterSet>> sets;
  for (const Json& set : spec["sharedCounters"].EachItem()) {
    const auto name = PutText(builder, RequiredText(set["name"]));
    sets.push_back(
        fb::CreateCounterSet(builder, name, PutDeviceAmounts(builder, set["counters"], driver, QuantityOrValue)));
  }
  const auto device_list = PutVector(builder, devices);
  const auto set_list = PutVector(builder, sets);
  const auto driver_offset = PutText(builder, driver);
  return fb::CreateResourceSlice(builder, driver_offset, PutText(builder, pool),
                                 spec["pool"]["generation"].Int().value_or(0),
                                 spec["pool"]["resourceSliceCount"].Int().value_or(0), device_list, set_list);
}

flatbuffers::Offset<fb::DeviceClass> PutDeviceClass(DraBuilder& builder, const Json& device_class) {
  const auto selectors = PutDeviceSelectors(builder, device_class["spec"]["selectors"]);
  return fb::CreateDeviceClass(builder, selectors,
                               PutText(builder, device_class["spec"]["extendedResourceName"].String()));
}

flatbuffers::Offset<fb::ResourceClaim> PutResourceClaim(DraBuilder& builder, const Json& claim) {
  return PutClaimOrTemplate(builder, claim, claim["spec"]);
}

flatbuffers::Offset<fb::ResourceClaim> PutClaimTemplate(DraBuilder& builder, const Json& claim_template) {
  return PutClaimOrTemplate(builder, claim_template, claim_template["spec"]["spec"]);
}

}  // namespace reckon
