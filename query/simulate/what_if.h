// A period as it was and as it would have been. docs/simulate.md says what the figures mean.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "query/simulate/recorded_period.h"
#include "scheduler/core/policy.h"
#include "scheduler/simulate/fleet.h"

namespace reckon {

struct WhatIfQuestion {
  std::vector<NodeTarget> nodes;  // One after the other.
  Policy policy;
};

// `step` is "reading", "simulating" or "checking". As StepProgress, it may throw.
using WhatIfProgress = std::function<void(std::string_view step, std::uint64_t done, std::uint64_t total)>;

class WhatIf {
 public:
  // Does all the work. Throws kBadInput, kGone, and kUnavailable if too many are under way.
  WhatIf(ClusterReader& cluster, const Period& period, WhatIfQuestion question, const WhatIfProgress& progress);

  // Adds to the open object.
  void WriteMembers(JsonWriter& json) const;

 private:
  Outcomes Play(const Fleet& fleet, const Policy& policy, std::string_view step, const WhatIfProgress& progress) const;
  void Reproduce(const WhatIfProgress& progress);
  // How many of the jobs start when they did, or like the record never.
  std::size_t JobsAsRecorded(const Outcomes& outcomes) const;
  std::size_t JobsThatCount() const;
  void WriteReproduction(JsonWriter& json) const;
  void WriteNotModelled(JsonWriter& json) const;

  const ReplayLimit::Turn turn_;
  const Stretch period_;
  const WhatIfQuestion question_;
  const Blindness blindness_;
  const RecordedPeriod recorded_;
  Fleet fleet_;
  Outcomes simulated_;
  Policy unchanged_policy_;
  Outcomes unchanged_;
};

}  // namespace reckon
