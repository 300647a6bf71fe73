// The replies of the routes about a period.
#pragma once

#include "base/json_schema.h"

namespace reckon {

JsonSchema CauseSchema();
JsonSchema RunsSchema();
JsonSchema UsageSchema();
JsonSchema TimelineSchema();
JsonSchema SimulationSchema();

}  // namespace reckon
