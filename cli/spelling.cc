#include "cli/spelling.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace reckon {
namespace {

// How many letters must be added, dropped, replaced or swapped with the next.
std::size_t SlipsBetween(std::string_view typed, std::string_view meant) {
  std::vector<std::size_t> row(meant.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= typed.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= meant.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (typed[i - 1] == meant[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && typed[i - 1] == meant[j - 2] && typed[i - 2] == meant[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string DidYouMean(std::string_view word, const std::vector<std::string>& known) {
  const std::string typed = Lowered(word);
  std::size_t fewest = typed.size() < 5 ? 2 : 3;
  const std::string* likest = nullptr;
  for (const std::string& name : known) {
    // The start of a name is as good as one slip.
    const std::size_t slips = typed.size() > 2 && name.starts_with(typed) ? 1 : SlipsBetween(typed, Lowered(name));
    if (slips >= fewest) continue;
    fewest = slips;
    likest = &name;
  }
  return likest == nullptr ? "" : " Did you mean " + Quoted(*likest) + '?';
}

}  // namespace reckon
