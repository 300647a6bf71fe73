// The command line's tables: in columns, as kubectl prints them, or as CSV.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/table_columns.h"

namespace reckon {

struct TableOptions {
  std::string output;   // Empty, "wide", "csv", "json" or "yaml".
  std::string sort_by;  // A column's title in any case, after a '-' for the largest first.
  bool no_headers = false;

  bool csv() const { return output == "csv"; }
  // Then nothing but the table goes to stdout.
  bool only_table() const { return csv() || no_headers; }
  // Whether a command that prints no table by default is asked for one.
  bool any() const { return only_table() || output == "wide" || !sort_by.empty(); }
};

// Adds -o, --sort-by and --no-headers, and returns them.
std::vector<CLI::Option*> AddTableOptions(CLI::App& command, TableOptions& options);

// Cells may come from a cluster. Control characters in them are spelled out, and in CSV none can be a formula.
class Table {
 public:
  // Both throw CLI::ValidationError if `options` sort by a column that is not there.
  Table(const TableColumns& columns, const TableOptions& options);
  static Table Titled(const std::vector<std::string>& titles, const TableOptions& options);

  // By the columns' own rules. Ages count from `now`, and an empty cell reads <none>.
  void AddJson(const Json& row, Time now = {});
  // REQUIRES: a cell for each column.
  void AddRow(std::vector<TableCell> cells);

  // The text of the rows so far, which it then forgets; none while they have to be sorted. Columns may widen after it.
  std::string TakePart();
  // The text of all that is left. Without rows, only CSV has a header.
  std::string Finish();
  // Lines that say what the columns with two numbers show.
  std::string Legend() const;

 private:
  struct Row {
    std::vector<std::string> shown;
    std::string sort_text;
    std::optional<long double> sort_number;
  };

  Row RowOf(std::vector<TableCell> cells) const;
  void Sort();
  std::string Take();

  bool csv_;
  bool header_due_;
  TableColumns columns_;
  std::vector<std::size_t> shown_;  // Indexes of `columns_`.
  std::optional<std::size_t> sort_column_;
  bool descending_;
  std::vector<std::size_t> widths_;
  std::vector<Row> rows_;
};

// Lines of "Label:   value", for above a table.
std::string LabelledLines(const std::vector<std::pair<std::string, std::string>>& lines);

}  // namespace reckon
