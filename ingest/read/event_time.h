// The time that an event carries.
#pragma once

#include <optional>

#include "base/json.h"
#include "base/time.h"

namespace reckon {

// RFC 3339 with a zone, and with a space or a T after the date. Nothing if it is absent. Throws kBadInput.
std::optional<Time> ReadEventTime(const Json& field);
// Throws kBadInput if it is too far ahead of the clock.
Time RequireNotAhead(Time time);

}  // namespace reckon
