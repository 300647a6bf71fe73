// Instants and durations, and their text.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reckon {

using Duration = std::chrono::nanoseconds;
// A time that may be absent is an optional one, and so sorts before all others.
// Parsed times are clamped to the years 1970 to 2200, so arithmetic cannot overflow.
using Time = std::chrono::sys_time<Duration>;

inline std::int64_t ToNanos(Time time) { return time.time_since_epoch().count(); }
inline Time FromNanos(std::int64_t nanos) { return Time(Duration(nanos)); }
// The stored formats write an absent time as 0.
inline std::int64_t ToNanos(std::optional<Time> time) { return ToNanos(time.value_or(Time())); }
inline std::optional<Time> StoredTime(std::int64_t nanos) {
  return nanos == 0 ? std::nullopt : std::optional(FromNanos(nanos));
}

// From `from` up to, but not including, `to`.
struct Stretch {
  Time from;
  Time to;

  Duration length() const { return to - from; }
  // Of length 0 if they do not meet.
  Stretch Within(const Stretch& other) const {
    const Time start = std::max(from, other.from);
    return {start, std::max(start, std::min(to, other.to))};
  }
};

// In order, with those that overlap or touch made one.
std::vector<Stretch> Merged(std::vector<Stretch> stretches);
inline double Seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// The wall clock, to the microsecond, which is as much as most clients' date types hold.
Time Now();

// RFC 3339, with a zone. A space may stand for the T.
std::optional<Time> ParseTime(std::string_view text);
// "2026-03-02T09:00:10", "2026-03-02 09:00" or "2026-03-02", in this machine's zone.
std::optional<Time> ParseLocalTime(std::string_view text);
// RFC 3339 in UTC, with as many decimals as it takes.
std::string FormatTime(Time time);

// "90s", "1h30m", "30d" or "2w". Never negative, and at most 100 years.
std::optional<Duration> ParseDuration(std::string_view text);
// "45s", "3m12s", "95m", "10h37m", "12d3h".
std::string FormatAge(Duration age);
// The same, but "10h" and "12d".
std::string FormatAgeAsKubectl(Duration age);

}  // namespace reckon
