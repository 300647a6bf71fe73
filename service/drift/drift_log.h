// The lasting differences between a scheduler's cache and the views. They are in the log as objects of reckon's own,
// one for each pod's name, so replicas and past points show them like any other.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "model/pod_name.h"
#include "service/cluster_reader.h"
#include "service/cluster_writer.h"

namespace reckon {

inline constexpr std::string_view kDriftKind = "CacheDrift.reckon.internal";
// One that nobody has confirmed for this long no longer counts: its scheduler has stopped sending its cache.
inline constexpr std::chrono::minutes kDriftLapsesAfter{10};

struct Drift {
  std::string scheduler;
  PodName pod;
  std::string node;
  bool lacks = false;  // Else the cache keeps the pod there, and should not.
  std::string message;
  Time since;
  Time confirmed_at;

  // Equal for the same difference.
  std::string Key() const;
};

void WriteJson(const Drift& drift, JsonWriter& json);

// Those that have not lapsed at `now`, by namespace and name.
std::vector<Drift> OpenDrifts(const Log& log, const Views& views, Time now);

// Logs what it takes for the drifts of `views` to become `drifts`, and waits until that is visible.
void LogDrifts(ClusterWriter& writer, const Log& log, const Views& views, const std::vector<Drift>& drifts);

}  // namespace reckon
