// Sums the outcomes of a period's jobs, recorded or simulated.
#pragma once

#include <optional>
#include <vector>

#include "base/json_writer.h"
#include "query/simulate/recorded_period.h"

namespace reckon {

// Of the jobs that count and started, in ascending order.
std::vector<Duration> WaitsOf(const std::vector<RecordedJob>& jobs, const Outcomes& outcomes);
// By nearest rank.
std::optional<Duration> PercentileOf(const std::vector<Duration>& sorted, std::size_t percent);

// Writes one object. Utilisation is over the period, or up to the last pod's end if that is later.
void WriteResult(const std::vector<RecordedJob>& jobs, const Outcomes& outcomes, const Fleet& fleet,
                 const Stretch& period, JsonWriter& json);

}  // namespace reckon
