#include "base/time.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace reckon {
namespace {

constexpr std::size_t kDateLength = 10;

std::optional<Time> Parse(const char* format, std::string_view text, absl::TimeZone zone) {
  constexpr absl::Time kLatest = absl::FromUnixSeconds(7'258'118'400);
  absl::Time time;
  // Abseil also reads "infinite-future".
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) == 0) return std::nullopt;
  if (!absl::ParseTime(format, {text.data(), text.size()}, zone, &time, nullptr)) return std::nullopt;
  return FromNanos(absl::ToUnixNanos(std::clamp(time, absl::UnixEpoch(), kLatest)));
}

// Kubernetes writes its times as 2026-03-02T09:00:00Z, some with a fraction. An event has several, and Abseil takes a
// microsecond for each.
std::optional<Time> ParseAsKubernetesWrites(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00.000000000";
  constexpr std::size_t kPointAt = kShape.find('.');
  if (!text.ends_with('Z') || text.size() <= kPointAt || text.size() == kPointAt + 2) return std::nullopt;
  text.remove_suffix(1);
  const auto fits = [](char byte, char shape) { return shape == '0' ? byte >= '0' && byte <= '9' : byte == shape; };
  if (!std::ranges::equal(text, kShape.substr(0, text.size()), fits)) return std::nullopt;
  std::int64_t nanos = 0;
  for (std::size_t at = kPointAt + 1; text.size() > kPointAt && at < kShape.size(); ++at)
    nanos = nanos * 10 + (at < text.size() ? text[at] - '0' : 0);
  const auto two = [text](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const std::chrono::year_month_day day = std::chrono::year(two(0) * 100 + two(2)) / two(5) / two(8);
  if (two(0) != 20 || !day.ok() || two(11) > 23 || two(14) > 59 || two(17) > 59) return std::nullopt;
  return std::chrono::sys_days(day) + std::chrono::seconds((two(11) * 60 + two(14)) * 60 + two(17)) + Duration(nanos);
}

std::string InTwoUnits(std::int64_t large, char large_unit, std::int64_t small, char small_unit) {
  return small == 0 ? fmt::format("{}{}", large, large_unit)
                    : fmt::format("{}{}{}{}", large, large_unit, small, small_unit);
}

}  // namespace

std::vector<Stretch> Merged(std::vector<Stretch> stretches) {
  std::ranges::sort(stretches, {}, &Stretch::from);
  std::vector<Stretch> merged;
  for (const Stretch& next : stretches) {
    if (merged.empty() || merged.back().to < next.from) merged.push_back(next);
    merged.back().to = std::max(merged.back().to, next.to);
  }
  return merged;
}

Time Now() { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); }

std::optional<Time> ParseTime(std::string_view text) {
  if (const auto time = ParseAsKubernetesWrites(text)) return time;
  const bool spaced = text.size() > kDateLength && text[kDateLength] == ' ';
  return Parse(spaced ? "%Y-%m-%d %H:%M:%E*S%Ez" : absl::RFC3339_full, text, absl::UTCTimeZone());
}

std::optional<Time> ParseLocalTime(std::string_view text) {
  for (const char* format :
       {"%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d%ET%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    if (const auto time = Parse(format, text, absl::LocalTimeZone())) return time;
  }
  return std::nullopt;
}

std::string FormatTime(Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixNanos(ToNanos(time)), absl::UTCTimeZone());
}

std::optional<Duration> ParseDuration(std::string_view text) {
  absl::Duration days;
  for (const auto& [letter, hours] : {std::pair('w', 7 * 24), std::pair('d', 24)}) {
    const std::size_t unit = text.find(letter);
    if (unit == std::string_view::npos) continue;
    const auto count = ParseNumber<std::uint32_t>(text.substr(0, unit));
    if (!count) return std::nullopt;
    days += absl::Hours(hours) * *count;
    text = unit + 1 == text.size() ? "0" : text.substr(unit + 1);
  }
  absl::Duration rest;
  if (!absl::ParseDuration({text.data(), text.size()}, &rest) || rest < absl::ZeroDuration()) return std::nullopt;
  return absl::ToChronoNanoseconds(std::min(days + rest, absl::Hours(24 * 36'500)));
}

std::string FormatAge(Duration age) {
  const std::int64_t seconds = std::max<std::int64_t>(std::chrono::floor<std::chrono::seconds>(age).count(), 0);
  const std::int64_t minutes = seconds / 60;
  const std::int64_t hours = minutes / 60;
  const std::int64_t days = hours / 24;
  if (seconds < 120) return fmt::format("{}s", seconds);
  if (hours < 3) return InTwoUnits(minutes, 'm', minutes < 10 ? seconds % 60 : 0, 's');
  if (days < 2) return InTwoUnits(hours, 'h', minutes % 60, 'm');
  return InTwoUnits(days, 'd', hours % 24, 'h');
}

std::string FormatAgeAsKubectl(Duration age) {
  if (age >= std::chrono::days(8)) return FormatAge(std::chrono::floor<std::chrono::days>(age));
  if (age >= std::chrono::hours(8)) return FormatAge(std::chrono::floor<std::chrono::hours>(age));
  return FormatAge(age);
}

}  // namespace reckon
