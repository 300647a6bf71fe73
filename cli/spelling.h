// What a mistyped word may have meant.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reckon {

// ` Did you mean "get"?` for the likest of `known`, or nothing if none is a few slips away.
std::string DidYouMean(std::string_view word, const std::vector<std::string>& known);

}  // namespace reckon
