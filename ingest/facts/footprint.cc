#include "ingest/facts/footprint.h"

#include "base/string_map.h"
#include "ingest/facts/field.h"

namespace reckon {
namespace {

// Billionths by resource name. The names point into the document.
using NanoMap = ViewMap<Int128>;

void SetNanos(const Json& quantities, NanoMap& nanos) {
  for (const Json& quantity : quantities.EachMember()) {
    const bool is_text = quantity.type() == Json::Type::kString;
    const auto value = is_text ? ParseQuantity(quantity.String()) : quantity ? ParseQuantity(quantity.Scalar()) : 0;
    if (value >= 0) {
      nanos[quantity.key()] = value.value_or(0);
    } else {
      quantity.Complain(value ? "is negative" : "is not a quantity");
    }
  }
}

NanoMap Nanos(const Json& quantities) {
  NanoMap nanos;
  SetNanos(quantities, nanos);
  return nanos;
}

void AddCapped(const NanoMap& more, NanoMap& sum) {
  for (const auto& [name, amount] : more) {
    Int128& total = sum[name];
    total = std::min(total + amount, kNanosMax);
  }
}

void RaiseTo(const NanoMap& floor, NanoMap& nanos) {
  for (const auto& [name, amount] : floor) {
    Int128& larger = nanos[name];
    larger = std::max(larger, amount);
  }
}

Resources Rounded(const NanoMap& nanos) {
  std::vector<Resources::Entry> units;
  units.reserve(nanos.size());
  for (const auto& [name, amount] : nanos) units.push_back({std::string(name), ToUnits(name, amount)});
  return Resources(std::move(units));
}

NanoMap RequestsOrLimits(const Json& requests, const Json& limits) {
  NanoMap requested = Nanos(limits);
  SetNanos(requests, requested);
  return requested;
}

bool IsPodLevel(std::string_view name) { return name == "cpu" || name == "memory" || name.starts_with("hugepages-"); }

// What a pod's containers need at the peak, if each needs `amounts_of(container)`.
template <typename AmountsOf>
NanoMap PeakOfContainers(const Json& spec, const AmountsOf& amounts_of) {
  NanoMap running;
  NanoMap init_peak;
  for (const Json& container : spec["initContainers"].EachItem()) {
    NanoMap amounts = amounts_of(container);
    if (container["restartPolicy"].String() == "Always") {
      AddCapped(amounts, running);
    } else {
      // `running` only grows, so it covers the names that this container does not ask for.
      for (auto& [name, amount] : amounts) {
        if (const auto beside = running.find(name); beside != running.end())
          amount = std::min(amount + beside->second, kNanosMax);
      }
      RaiseTo(amounts, init_peak);
    }
  }
  for (const Json& container : spec["containers"].EachItem()) {
    if (running.empty()) {
      running = amounts_of(container);
    } else {
      AddCapped(amounts_of(container), running);
    }
  }
  RaiseTo(init_peak, running);
  return running;
}

// The largest of the sums of what was asked for, allocated and applied. What it can never get is left out.
NanoMap HeldByContainers(const Json& spec, const Json& status, bool infeasible) {
  const auto asked = [&](const Json& container) {
    return infeasible ? NanoMap() : Nanos(container["resources"]["requests"]);
  };
  NanoMap held = PeakOfContainers(spec, asked);
  if (status["allocatedResources"] && status["resources"]["requests"]) {
    RaiseTo(Nanos(status["allocatedResources"]), held);
    RaiseTo(Nanos(status["resources"]["requests"]), held);
    return held;
  }
  ViewMap<Json> statuses;
  for (const std::string_view list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Json& entry : status[list].EachItem()) {
      if (entry["allocatedResources"] || entry["resources"]["requests"])
        statuses.emplace(entry["name"].String(), entry);
    }
  }
  if (statuses.empty()) return held;
  for (const bool applied : {false, true}) {
    // Each status is taken out as it is read, so that containers of one name cannot multiply the work.
    ViewMap<Json> unread = statuses;
    const auto reported = [&](const Json& container) {
      const auto found = unread.extract(container["name"].String());
      const Json entry = found ? found.mapped() : Json();
      if (applied && entry["resources"]["requests"]) return Nanos(entry["resources"]["requests"]);
      return entry["allocatedResources"] ? Nanos(entry["allocatedResources"]) : asked(container);
    };
    RaiseTo(PeakOfContainers(spec, reported), held);
  }
  return held;
}

Resources WithPodLevel(NanoMap total, const NanoMap& pod_level, const Json& spec) {
  for (const auto& [name, amount] : pod_level) {
    if (IsPodLevel(name)) total[name] = amount;
  }
  AddCapped(Nanos(spec["overhead"]), total);
  return Rounded(total);
}

}  // namespace

Resources PodFootprint(const Json& pod) {
  const Json spec = pod["spec"];
  const bool bound = !spec["nodeName"].String().empty();
  const Json status = bound ? pod["status"] : Json();
  const bool infeasible = bound && FindCondition(pod, "PodResizePending")["reason"].String() == "Infeasible";
  NanoMap pod_level = Nanos(spec["resources"]["requests"]);
  if (!pod_level.empty() && status["resources"]) {
    if (infeasible) pod_level.clear();
    RaiseTo(Nanos(status["resources"]["requests"]), pod_level);
    RaiseTo(Nanos(status["allocatedResources"]), pod_level);
  }
  return WithPodLevel(HeldByContainers(spec, status, infeasible), pod_level, spec);
}

Resources TemplateFootprint(const Json& pod_template) {
  const Json spec = pod_template["spec"];
  NanoMap total = PeakOfContainers(spec, [](const Json& container) {
    return RequestsOrLimits(container["resources"]["requests"], container["resources"]["limits"]);
  });
  // The pod's own limit stands in only for what no container asks for. Huge pages cannot be overcommitted.
  NanoMap pod_level;
  for (const auto& [name, limit] : Nanos(spec["resources"]["limits"])) {
    if (!total.contains(name) || name.starts_with("hugepages-")) pod_level[name] = limit;
  }
  SetNanos(spec["resources"]["requests"], pod_level);
  return WithPodLevel(std::move(total), pod_level, spec);
}

Resources ReadRequests(const Json& requests, const Json& limits) { return Rounded(RequestsOrLimits(requests, limits)); }

Resources ReadPlainQuantities(const Json& quantities) {
  constexpr std::string_view kRequests = "requests.";
  NanoMap plain;
  for (const auto& [name, amount] : Nanos(quantities)) {
    if (name.starts_with("limits.") || name.starts_with("count/")) continue;
    Int128& larger = plain[name.substr(name.starts_with(kRequests) ? kRequests.size() : 0)];
    larger = std::max(larger, amount);
  }
  return Rounded(plain);
}

Resources ReadQuantities(const Json& quantities) { return Rounded(Nanos(quantities)); }

}  // namespace reckon
