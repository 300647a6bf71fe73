#include "cli/time_zone.h"

#include <absl/time/time.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace reckon {

void ChooseTimeZone(const std::string& name) {
  if (Lowered(name) == "local") return;
  const std::string known = Lowered(name) == "utc" ? "UTC" : name;
  if (absl::TimeZone zone; !absl::LoadTimeZone(known, &zone)) {
    throw Error(ErrorCode::kBadInput, "there is no time zone {}; give local, UTC, or a name such as Europe/Paris",
                Quoted(name));
  }
  setenv("TZ", known.c_str(), 1);
}

std::string InChosenZone(std::string_view text) {
  constexpr std::string_view kToTheSecond = "0000-00-00T00:00:00";
  std::string shown;
  std::size_t copied = 0;
  for (std::size_t t = text.find('T', kToTheSecond.find('T')); t != std::string_view::npos; t = text.find('T', t + 1)) {
    const std::size_t start = t - kToTheSecond.find('T');
    const std::size_t decimals = start + kToTheSecond.size();
    const std::size_t end = text.find_first_not_of(".0123456789", decimals);
    if (end == std::string_view::npos || text[end] != 'Z' || start < copied || (start > 0 && text[start - 1] == '"'))
      continue;
    const auto time = ParseTime(text.substr(start, end + 1 - start));
    if (!time) continue;
    const absl::TimeZone zone = absl::LocalTimeZone();
    const absl::Time instant = absl::FromUnixNanos(ToNanos(*time));
    if (zone.At(instant).offset == 0) continue;
    shown.append(text.substr(copied, start - copied)).append(absl::FormatTime("%Y-%m-%dT%H:%M:%S", instant, zone));
    shown.append(text.substr(decimals, end - decimals)).append(absl::FormatTime("%Ez", instant, zone));
    copied = end + 1;
  }
  return shown.append(text.substr(copied));
}

}  // namespace reckon
