#include "scheduler/policy_text.h"

#include "base/error.h"
#include "base/text.h"

namespace reckon {

Packing ParsePacking(std::string_view text) {
  for (const Packing packing : {Packing::kFirst, Packing::kTight}) {
    if (text == PackingName(packing)) return packing;
  }
  throw Error(ErrorCode::kBadInput, "there is no packing {}; use first or tight", Quoted(text));
}

std::optional<Duration> ParsePatience(std::string_view text) {
  if (text == "never") return std::nullopt;
  if (text == "0") return Duration();
  if (const std::optional<Duration> patience = ParseDuration(text)) return patience;
  throw Error(ErrorCode::kBadInput, "patience is {}, but must be a duration such as 30m or 2d, or never", Quoted(text));
}

}  // namespace reckon
