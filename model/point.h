// A point in a log: the state after every record at or before it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/time.h"
#include "model/version.h"

namespace reckon {

using Point = std::variant<Seq, Time>;

// Where a log ends. It tells a seq from Unix seconds, and gives a time of day its date.
struct LogEnd {
  Seq seq;
  std::optional<Time> time;
};

// Reads the forms that docs/commands.md lists. A time needs a zone, and "yesterday" is UTC's. Throws kBadInput.
Point ParsePoint(std::string_view text, Time now, const LogEnd& end = {});

// A written time in RFC 3339, in this machine's zone and on the log's date where it names none. Other text stays.
std::string CompletedTime(std::string_view text, Time now, const LogEnd& end = {});
bool IsTimeOfDay(std::string_view text);

// Whether `text`, which is a point, is a time without decimals.
bool NamesWholeSecond(std::string_view text);

}  // namespace reckon
