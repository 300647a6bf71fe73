// Picks one page of sorted rows, in memory that grows with the page's end and not with the rows.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/time.h"

namespace reckon {

// What a row is sorted by. A row without one comes last in either direction.
using SortValue = std::optional<std::variant<double, Time, std::string>>;

struct PageWish {
  std::string sort;  // The name of a field.
  bool descending = false;
  std::size_t offset = 0;
  std::size_t limit = 0;
};

template <typename Row>
class Ranking {
 public:
  explicit Ranking(const PageWish& wish) : wish_(wish) {}

  // `tie` orders rows of equal value. REQUIRES: no other row has it.
  void Add(SortValue value, std::string_view tie, Row row) {
    ++total_;
    entries_.push_back({std::move(value), std::string(tie), std::move(row)});
    if (entries_.size() / 2 > end() + kSlack) KeepBest();
  }

  std::size_t total() const { return total_; }

  std::vector<Row> TakePage() {
    KeepBest();
    std::ranges::sort(entries_, Order());
    std::vector<Row> rows;
    for (std::size_t index = wish_.offset; index < entries_.size(); ++index)
      rows.push_back(std::move(entries_[index].row));
    return rows;
  }

 private:
  static constexpr std::size_t kSlack = 256;

  struct Entry {
    SortValue value;
    std::string tie;
    Row row;
  };

  std::size_t end() const { return wish_.offset + wish_.limit; }

  auto Order() const {
    return [descending = wish_.descending](const Entry& a, const Entry& b) {
      if (a.value == b.value) return a.tie < b.tie;
      if (!a.value || !b.value) return a.value.has_value();
      return descending ? *b.value < *a.value : *a.value < *b.value;
    };
  }

  void KeepBest() {
    if (entries_.size() <= end()) return;
    const auto last = entries_.begin() + static_cast<std::ptrdiff_t>(end());
    std::nth_element(entries_.begin(), last, entries_.end(), Order());
    entries_.erase(last, entries_.end());
  }

  const PageWish& wish_;
  std::vector<Entry> entries_;
  std::size_t total_ = 0;
};

// Nothing for an empty text.
inline SortValue SortByText(std::string_view text) { return text.empty() ? SortValue() : SortValue(std::string(text)); }
inline SortValue SortByTime(std::optional<Time> time) { return time ? SortValue(*time) : SortValue(); }
inline SortValue SortByNumber(auto number) { return SortValue(static_cast<double>(number)); }

}  // namespace reckon
