// Keeps a log within an age and a size.
#pragma once

#include <optional>

#include "service/cluster.h"

namespace reckon {

struct Retention {
  std::optional<Duration> age;
  std::optional<std::uint64_t> bytes;
  bool in_kafka = false;  // Also delete the topic's messages from before the log's start.
};

// The TRIM that makes the point of `start` the first one retained.
Message TrimMessage(const Views& start);

// Logs a TRIM if one is due, and carries out any that the log holds, whichever replica logged it.
void ReviewRetention(Cluster& cluster, const Retention& retention, Time now);

}  // namespace reckon
