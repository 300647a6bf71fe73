// The replies of the routes about a period.
#pragma once

#include "base/json_schema.h"

namespace reckon {

JsonSchema CauseSchema();
JsonSchema JobSpanSchema();
JsonSchema RunSchema();
// The members that every page of an answer about a period has, and then `more`.
JsonSchema PeriodPageSchema(const SchemaMembers& more);
JsonSchema RunsSchema();
JsonSchema UsageSchema();
JsonSchema TimelineSchema();
JsonSchema SimulationSchema();

}  // namespace reckon
