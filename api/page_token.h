// The `continue` token. It names its seq, so every page of an answer is of the same state.
#pragma once

#include <string>

#include "api/api.h"

namespace reckon {

struct Page {
  Moment moment;
  std::string from;  // The first key.
};

// What the request's token says, or else the first page at `at`.
Page ChoosePage(const Call& call, const std::optional<Point>& at, Extent extent);
// The token of the page that starts at `key`.
std::string NextPage(const Call& call, const Moment& moment, std::string_view key);

}  // namespace reckon
