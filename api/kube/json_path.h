// The JSONPath of a CRD's printer columns.
#pragma once

#include <string_view>

#include "base/json.h"

namespace reckon {

// The first value at `path`, which is all that the API server shows. It takes `.name`, `['name']`, `[INDEX]`,
// `[FROM:TO]`, `[*]`, `.*`, and `[?(@.path OP VALUE)]`. Absent if there is none, or if `path` has any other form.
Json FirstAtJsonPath(const Json& object, std::string_view path);

}  // namespace reckon
