#include "model/point.h"

#include <absl/time/time.h>

#include <algorithm>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace reckon {
namespace {

// September 2001. Few logs have as many records.
constexpr std::uint64_t kUnixSecondsMin = 1'000'000'000;
constexpr std::uint64_t kUnixSecondsMax = 7'000'000'000;

// A time as a person writes it. The day or the clock may be missing, and so may the zone.
struct WrittenTime {
  std::string day;  // A date, "today" or "yesterday".
  std::string clock;
  std::optional<absl::TimeZone> zone;

  bool has_date() const { return day.find('-') != std::string::npos; }
};

// "z", "utc", "+01:00", or "+0100 cet" as Go prints it.
std::optional<absl::TimeZone> ReadZone(std::string_view text) {
  const std::vector<std::string_view> words = Split(text, ' ');
  if (words.size() == 1 && (words[0] == "z" || words[0] == "utc" || words[0] == "gmt")) return absl::UTCTimeZone();
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  if (words.empty() || words.size() > 2 || (words.size() == 2 && !std::ranges::all_of(words[1], is_letter)))
    return std::nullopt;
  std::string offset(words[0]);
  // The plus of an offset arrives as a space when it is pasted into a URL.
  if (text.starts_with(' ') && offset.size() >= 4 && offset[0] != '+' && offset[0] != '-') offset.insert(0, "+");
  absl::Time epoch;
  if (!absl::ParseTime("%Ez", offset, &epoch, nullptr) || (offset[0] != '+' && offset[0] != '-')) return std::nullopt;
  return absl::FixedTimeZone(-absl::ToUnixSeconds(epoch));
}

std::optional<WrittenTime> ReadWrittenTime(std::string_view given) {
  constexpr std::string_view kDate = "0000-00-00";
  const std::string lowered = Lowered(Trimmed(given));
  std::string_view text = lowered;
  WrittenTime written;
  if (text.size() >= kDate.size() && text[4] == '-' && text[7] == '-') written.day = text.substr(0, kDate.size());
  for (const char* word : {"today", "yesterday"}) {
    if (text.starts_with(word)) written.day = word;
  }
  text.remove_prefix(written.day.size());
  if (!written.day.empty() && (text.starts_with('t') || text.starts_with(' '))) text = Trimmed(text.substr(1));
  written.clock = text.substr(0, text.find_first_not_of("0123456789:."));
  text.remove_prefix(written.clock.size());
  if (written.clock.empty() ? written.day.empty() : written.clock.find(':') == std::string::npos) return std::nullopt;
  written.zone = ReadZone(text);
  return text.empty() || written.zone ? std::optional(std::move(written)) : std::nullopt;
}

std::optional<Time> TimeMeant(const WrittenTime& written, absl::TimeZone zone, Time now, const LogEnd& end) {
  zone = written.zone.value_or(zone);
  const auto on = [&](const std::string& date) -> std::optional<Time> {
    const std::string text = date + ' ' + (written.clock.empty() ? "00:00" : written.clock);
    for (const char* format : {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M"}) {
      if (absl::Time time; absl::ParseTime(format, text, zone, &time, nullptr))
        return ParseTime(absl::FormatTime(absl::RFC3339_full, time, absl::UTCTimeZone()));
    }
    return std::nullopt;
  };
  if (written.has_date()) return on(written.day);
  const Time base = written.day.empty() ? end.time.value_or(now) : now;
  const absl::CivilDay day = absl::ToCivilDay(absl::FromUnixNanos(ToNanos(base)), zone);
  const std::optional<Time> time = on(absl::FormatCivilTime(day));
  const bool day_before = written.day == "yesterday" || (written.day.empty() && time > std::max(now, base));
  return day_before ? on(absl::FormatCivilTime(day - 1)) : time;
}

// Seconds, perhaps with decimals, or milliseconds.
std::optional<Time> ReadUnixTime(std::string_view text) {
  const std::size_t dot = std::min(text.find('.'), text.size());
  const auto whole = ParseNumber<std::uint64_t>(text.substr(0, dot));
  const auto plausible = [](std::uint64_t seconds) { return seconds >= kUnixSecondsMin && seconds < kUnixSecondsMax; };
  if (whole && dot == text.size() && plausible(*whole / 1000)) return Time(std::chrono::milliseconds(*whole));
  if (!whole || !plausible(*whole)) return std::nullopt;
  if (text.find_first_not_of("0123456789", dot + 1) != std::string_view::npos) return std::nullopt;
  const auto since_epoch = absl::Seconds(*whole);
  const auto decimals = ParseDuration('0' + std::string(text.substr(dot)) + 's');
  return decimals ? std::optional(Time(absl::ToChronoNanoseconds(since_epoch)) + *decimals) : std::nullopt;
}

}  // namespace

Point ParsePoint(std::string_view text, Time now, const LogEnd& end) {
  const auto seq = ParseNumber<std::uint64_t>(text);
  // A log that has come halfway to a number may soon be asked for it.
  if (seq && *seq / 2 <= end.seq) return Seq(*seq);
  if (const auto time = ReadUnixTime(text.substr(text.starts_with('@') ? 1 : 0))) return *time;
  if (seq) return Seq(*seq);
  if (text == "now") return now;
  if (text.starts_with('-')) {
    if (const auto ago = ParseDuration(text.substr(1))) return std::max(now - *ago, kLogBegins);
  }
  const auto written = ReadWrittenTime(text);
  const auto time = written ? TimeMeant(*written, absl::UTCTimeZone(), now, end) : std::nullopt;
  if (!time) {
    throw Error(ErrorCode::kBadInput,
                "{} is not a point in time; give a time (2026-03-02T09:00Z, yesterday, or Unix seconds), a duration "
                "before now (-90s, -1w) or an event's seq (42)",
                Quoted(text));
  }
  if (!written->zone && (written->has_date() || !written->clock.empty())) {
    throw Error(ErrorCode::kBadInput, "the time {} has no zone; write it like 2026-03-02T09:00:00Z or ...+01:00",
                Quoted(text));
  }
  return *time;
}

std::string CompletedTime(std::string_view text, Time now, const LogEnd& end) {
  const auto written = ReadWrittenTime(text);
  if (!written) return std::string(text);
  const auto time = TimeMeant(*written, absl::LocalTimeZone(), now, end);
  if (!time) return std::string(text);
  std::string completed = FormatTime(*time);
  if (NamesWholeSecond(completed) && !NamesWholeSecond(text)) completed.insert(completed.size() - 1, ".0");
  return completed;
}

bool IsTimeOfDay(std::string_view text) {
  const auto written = ReadWrittenTime(text);
  return written && written->day.empty();
}

bool NamesWholeSecond(std::string_view text) {
  constexpr std::size_t kUnixSecondsLength = 10;
  if (text.find('.') != std::string_view::npos) return false;
  const std::string_view digits = text.substr(text.starts_with('@') ? 1 : 0);
  return ReadWrittenTime(text) || (digits.size() == kUnixSecondsLength && ReadUnixTime(digits));
}

}  // namespace reckon
