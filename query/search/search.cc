#include "query/search/search.h"

#include <absl/strings/ascii.h>

namespace reckon {
namespace {

bool SameLetter(char a, char b) { return absl::ascii_tolower(a) == absl::ascii_tolower(b); }

}  // namespace

bool HasInAnyCase(std::string_view text, std::string_view part) {
  return std::search(text.begin(), text.end(), part.begin(), part.end(), SameLetter) != text.end();
}

bool AllowsInAnyCase(std::string_view wanted, std::string_view value) {
  return wanted.empty() || std::ranges::equal(wanted, value, SameLetter);
}

}  // namespace reckon
