// OTLP logs in JSON, as the OpenTelemetry Collector exports what its k8sobjects receiver saw.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/json.h"

namespace reckon {

struct OtlpRecord {
  std::string body;  // As plain JSON: a watch event, an object, or whatever another receiver logged.
  std::optional<Time> time;
};

inline bool IsOtlpBatch(const Json& value) { return value.Has("resourceLogs") && !value.Has("kind"); }
// Throws kBadInput.
std::vector<OtlpRecord> ReadOtlpBatch(const Json& batch);

// A stream of batches of any size, as batches of one record each. Those start on the lines where the records did.
ByteSource InSmallOtlpBatches(ByteSource source);

}  // namespace reckon
