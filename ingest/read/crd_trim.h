// Keeps the bulk of CustomResourceDefinitions out of the log.
#pragma once

#include <optional>
#include <string>

#include "base/json.h"

namespace reckon {

// Without its schemas, which can be a megabyte, and without what repeats them. Nothing if `object` is not a CRD.
std::optional<std::string> TrimmedCrd(const Json& object);

}  // namespace reckon
