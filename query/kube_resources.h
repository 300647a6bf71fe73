// The kinds of a log as Kubernetes resources.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "projections/views/views.h"
#include "store/log.h"

namespace reckon {

// One of a CRD's additionalPrinterColumns.
struct PrinterColumn {
  std::string name;
  std::string type;
  std::string json_path;
  bool only_wide = false;
};

struct KubeResource {
  std::string kind;  // Kind.group
  std::string api_version;
  std::string plural;
  std::string singular;
  bool namespaced = true;
  std::vector<std::string> short_names;
  std::vector<std::string> categories;
  std::optional<std::vector<PrinterColumn>> columns;  // If its CRD is in the log.

  // Takes what kubectl does: a kind, plural or short name, in any case, with ".group" or without.
  bool IsCalled(std::string_view word) const;
};

// Every kind that has been logged, and always pods, nodes, events and namespaces. They are named as the cluster's CRDs
// and discovery named them, in `past` if that is given and knows, and else in `live`. The rest go by reckon's own list.
std::vector<KubeResource> ResourcesOf(const Log& log, const Views& live, const Views* past = nullptr);
// By reckon's own list, or by Kubernetes' convention.
KubeResource PresumedResource(std::string_view kind, const KindSummary& summary = {});
// "events, jobs.batch, nodes, pods"
std::string ListResources(const std::vector<KubeResource>& resources);

}  // namespace reckon
