#include "ingest/read/event_time.h"

#include "base/error.h"
#include "base/text.h"
#include "ingest/limits.h"

namespace reckon {

std::optional<Time> ReadEventTime(const Json& field) {
  if (!field) return std::nullopt;
  const auto time = ParseTime(field.String());
  if (!time) {
    throw Error(ErrorCode::kBadInput, "the time {} is not RFC 3339 with a zone; write it like 2026-03-02T09:00:00Z",
                Quoted(field.Scalar()));
  }
  return RequireNotAhead(*time);
}

Time RequireNotAhead(Time time) {
  if (time <= Now() + kClockSkewMax) return time;
  throw Error(ErrorCode::kBadInput,
              "the time \"{}\" is more than five minutes ahead of the clock; correct the sender's clock or zone",
              FormatTime(time));
}

}  // namespace reckon
