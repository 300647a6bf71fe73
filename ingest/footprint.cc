#include "ingest/footprint.h"

#include "ingest/field.h"
#include "model/facts.h"

namespace reckon {
namespace {

// Until Rounded(), every Resources here is in billionths.
void SetNanos(const Json& quantities, Resources& nanos) {
  for (const Json& quantity : quantities.Members()) {
    const auto value = quantity ? ParseQuantity(quantity.Scalar()) : 0;
    if (value >= 0) {
      nanos.Set(quantity.key(), value.value_or(0));
    } else {
      quantity.Complain(value ? "is negative" : "is not a quantity");
    }
  }
}

Resources Nanos(const Json& quantities) {
  Resources nanos;
  SetNanos(quantities, nanos);
  return nanos;
}

void AddCapped(const Resources& more, Resources& sum) {
  for (const auto& [name, amount] : more) sum.Set(name, std::min(sum[name] + amount, kNanosMax));
}

Resources Rounded(const Resources& nanos) {
  Resources units;
  for (const auto& [name, amount] : nanos) units.Add(name, ToUnits(name, amount));
  return units;
}

class Footprint {
 public:
  Footprint(const Json& spec, bool is_template) : spec_(spec), is_template_(is_template) {}

  // A pod that is being resized holds the larger of what it has and what it asks for, unless it can never get that.
  void UseStatusOf(const Json& pod) {
    status_ = pod["status"];
    infeasible_ = FindCondition(pod, "PodResizePending")["reason"].String() == "Infeasible";
  }

  Resources Total() const {
    Resources total = OfContainers();
    const Json pod_level = spec_["resources"]["requests"];
    const Resources held = pod_level ? Resized(Nanos(pod_level), status_) : Resources();
    for (const Json& request : pod_level.Members()) {
      const std::string_view name = request.key();
      if (name == "cpu" || name == "memory" || name.starts_with("hugepages-")) total.Set(name, held[name]);
    }
    AddCapped(Nanos(spec_["overhead"]), total);
    return Rounded(total);
  }

 private:
  Resources OfContainers() const {
    Resources running;
    Resources init_peak;
    for (const Json& container : spec_["initContainers"].Items()) {
      if (container["restartPolicy"].String() == "Always") {
        AddCapped(Held(container, status_["initContainerStatuses"]), running);
      } else {
        Resources beside_sidecars = running;
        AddCapped(Requested(container), beside_sidecars);
        init_peak.Max(beside_sidecars);
      }
    }
    for (const Json& container : spec_["containers"].Items()) {
      AddCapped(Held(container, status_["containerStatuses"]), running);
    }
    running.Max(init_peak);
    return running;
  }

  Resources Requested(const Json& container) const {
    const Json resources = container["resources"];
    Resources requested = is_template_ ? Nanos(resources["limits"]) : Resources();
    SetNanos(resources["requests"], requested);
    return requested;
  }

  Resources Held(const Json& container, const Json& statuses) const {
    for (const Json& status : statuses.Items()) {
      if (status["name"].String() == container["name"].String()) return Resized(Requested(container), status);
    }
    return Requested(container);
  }

  Resources Resized(Resources requested, const Json& status) const {
    if (!status["resources"]) return requested;
    if (infeasible_) requested = {};
    requested.Max(Nanos(status["resources"]["requests"]));
    requested.Max(Nanos(status["allocatedResources"]));
    return requested;
  }

  Json spec_;
  bool is_template_;
  Json status_;
  bool infeasible_ = false;
};

}  // namespace

Resources PodFootprint(const Json& pod) {
  Footprint footprint(pod["spec"], false);
  if (!pod["spec"]["nodeName"].String().empty()) footprint.UseStatusOf(pod);
  return footprint.Total();
}

Resources TemplateFootprint(const Json& pod_template) { return Footprint(pod_template["spec"], true).Total(); }

Resources ReadQuantities(const Json& quantities) { return Rounded(Nanos(quantities)); }

flatbuffers::Offset<Amounts> PutAmounts(flatbuffers::FlatBufferBuilder& builder, const Resources& resources) {
  std::vector<flatbuffers::Offset<fb::Amount>> amounts;
  for (const auto& [name, amount] : resources) {
    amounts.push_back(fb::CreateAmount(builder, PutText(builder, name), static_cast<std::uint64_t>(amount),
                                       static_cast<std::int64_t>(amount >> 64)));
  }
  return PutVector(builder, amounts);
}

}  // namespace reckon
