// Counts what waits by its decisive cause.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/core/reason.h"
#include "service/cluster_reader.h"

namespace reckon {

struct WaitCensus {
  // Jobs and bare pods. One that has not been looked at for five minutes is Unknown.
  std::map<std::string_view, std::size_t> by_cause;
  // The longest that one has fitted at every look, while its scheduler said that it does not.
  Duration longest_refusal{};
};

// Looks at as many as it can within `budget`, at least one: first those that were refused, then those that have gone
// longest without a look. For the rest it keeps what it found before.
WaitCensus TakeWaitCensus(ClusterReader& cluster, const Moment& present, Duration budget);

struct WaitGroup {
  struct Member {
    IdentityPtr id;
    std::optional<Time> created_at;
    std::string message;
    std::vector<Reference> about;
  };

  std::string_view cause;       // Empty for those that were not looked at.
  std::vector<Member> members;  // The oldest first.
};

// The jobs and bare pods that wait at any moment, the largest group first. It looks at as many as it can within
// `budget`, the oldest first, and at least at one.
std::vector<WaitGroup> GroupWaits(ClusterReader& cluster, const Moment& moment, Duration budget);

}  // namespace reckon
