// From an audit.k8s.io Event to what it says of objects.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "ingest/audit/audit_entry.h"

namespace reckon {

struct ReadRequest {
  std::vector<AuditEntry> entries;
  // If there are none for a reason that is worth counting: "dry runs".
  std::string_view passed_over_as;
  Time time;
};

// `time_otherwise` is for an event that has lost its own. No part of a Secret or a token is in the result. Throws
// kBadInput.
ReadRequest ReadAuditEvent(const Json& event, std::optional<Time> time_otherwise);

}  // namespace reckon
