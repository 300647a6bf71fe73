// How rows of JSON are shown in a table.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace reckon {

struct TableCell {
  TableCell() = default;
  // Text is the same in both forms.
  TableCell(std::string text) : readable(text), raw(std::move(text)) {}
  TableCell(const char* text) : TableCell(std::string(text)) {}
  TableCell(std::string readable_form, std::string raw_form)
      : readable(std::move(readable_form)), raw(std::move(raw_form)) {}
  // `raw_form` is a JSON number, or empty for none.
  static TableCell Number(std::string readable_form, std::string raw_form);
  // Any value as it is.
  static TableCell Of(const Json& value);

  // So that a line keeps its number of fields.
  void FillIfEmpty() {
    if (readable.empty()) readable = "<none>";
  }

  std::string readable;  // "1.5Gi", "3m12s"
  std::string raw;       // "1610612736", "192": for CSV and sorting.
  bool is_number = false;
};

// "0.5" for 500 milliGpus.
TableCell InWholeGpus(std::int64_t milli_gpus);
TableCell InWholeGpus(const Json& milli_gpus);

struct TableColumn {
  std::string title;
  // Ages count from `now`.
  std::function<TableCell(const Json& row, Time now)> cell;
  bool only_wide = false;
  // In CSV these follow it, for the other numbers of a cell that shows several.
  std::vector<TableColumn> csv_extras;
  // What such a cell's numbers are.
  std::string_view legend;
};

using TableColumns = std::vector<TableColumn>;

// A `path` is "name" or "tasks.pending". It must last as long as the column.
namespace column {

// A string, number or truth value as it is.
TableColumn Value(std::string title, std::string_view path);
TableColumn Computed(std::string title, std::function<TableCell(const Json& row)> cell);
// From a resource map. "gpu" stands for all the GPUs that its names tell of.
TableColumn Amount(std::string title, std::string_view path, std::string_view resource);
// "3/8": the row's "requested", of the resource map `whole`.
TableColumn Share(std::string title, std::string_view whole, std::string_view resource);
// The row's "milliGpus" in whole GPUs: alone, as "0.25/8" of its total, or of what the resource map "demand" names.
TableColumn Gpus();
TableColumn GpusOfTotal();
TableColumn GpusOfDemand();
// The time since a timestamp. Raw, in seconds.
TableColumn Age(std::string title, std::string_view path);
// A timestamp, to the second.
TableColumn When(std::string title, std::string_view path);
// A number of seconds, as "3m12s".
TableColumn Lasted(std::string title, std::string_view path);
// "a=1,b=2", from two members of each item of a list.
TableColumn Pairs(std::string title, std::string_view path, std::string_view first, char between,
                  std::string_view second);
// Only with `-o wide` and in CSV.
TableColumn Wide(TableColumn column);

}  // namespace column

}  // namespace reckon
