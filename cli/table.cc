#include "cli/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <tuple>

#include "base/assert.h"
#include "base/text.h"
#include "cli/time_zone.h"

namespace reckon {
namespace {

constexpr std::size_t kColumnGap = 3;

std::optional<long double> NumberIn(const TableCell& cell) {
  if (!cell.is_number || cell.raw.empty()) return std::nullopt;
  char* end = nullptr;
  const long double number = std::strtold(cell.raw.c_str(), &end);
  return end == cell.raw.c_str() + cell.raw.size() && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

bool StartsFormula(std::string_view text) {
  // Spreadsheets in East Asian locales take the full-width forms too.
  constexpr auto kSigns = std::to_array<std::string_view>({"=", "+", "-", "@", "＝", "＋", "－", "＠"});
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return Trimmed(text).starts_with(sign); });
}

std::string CsvField(const TableCell& cell) {
  if (NumberIn(cell)) return cell.raw;
  const std::string text = Printable(cell.raw);
  std::string field = StartsFormula(text) ? "'" : "";
  for (std::size_t at = 0; at < text.size(); ++at) {
    field.append(text[at] == '"' ? 2 : 1, text[at]);
    // Where the decimal mark is a comma, a spreadsheet starts a cell at each semicolon.
    if (text[at] == ';' &&
        StartsFormula(std::string_view(text).substr(std::min(text.find_first_not_of("\" ", at + 1), text.size()))))
      field += '\'';
  }
  return field.find_first_of(",\";") == std::string::npos ? field : '"' + field + '"';
}

void WidenFor(const std::vector<std::string>& cells, std::vector<std::size_t>& widths) {
  widths.resize(cells.size());
  for (std::size_t i = 0; i + 1 < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size() + kColumnGap);
}

std::string AlignedLine(const std::vector<std::string>& cells, const std::vector<std::size_t>& widths) {
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) line += fmt::format("{:{}}", cells[i], widths[i]);
  return line + '\n';
}

}  // namespace

std::vector<CLI::Option*> AddTableOptions(CLI::App& command, TableOptions& options) {
  // CLI11 checks options in the order in which they were added, so `output` is set by then.
  const auto needs_table = [&options](const std::string& /*value*/) -> std::string {
    return options.output == "json" || options.output == "yaml"
               ? "it goes with a table or -o csv, not with -o " + options.output
               : "";
  };
  return {
      command
          .add_option("-o,--output", options.output,
                      "More columns, all columns as CSV with raw numbers, or the whole reply")
          ->check(CLI::IsMember({"wide", "csv", "json", "yaml"})),
      command.add_option("--sort-by", options.sort_by, "Sort by this column; --sort-by=-COLUMN puts the largest first")
          ->type_name("COLUMN")
          ->check(needs_table),
      command.add_flag("--no-headers", options.no_headers, "Print only the table's rows")->check(needs_table)};
}

Table::Table(const TableColumns& columns, const TableOptions& options)
    : csv_(options.csv()), header_due_(!options.no_headers), descending_(options.sort_by.starts_with('-')) {
  for (const TableColumn& column : columns) {
    if (csv_ || !column.only_wide || options.output == "wide") shown_.push_back(columns_.size());
    columns_.push_back(column);
    for (const TableColumn& extra : column.csv_extras) {
      if (csv_) shown_.push_back(columns_.size());
      columns_.push_back(extra);
    }
  }
  if (options.sort_by.empty()) return;
  const std::string wanted = options.sort_by.substr(descending_ ? 1 : 0);
  std::vector<std::string> titles;
  titles.reserve(columns_.size());
  for (const TableColumn& column : columns_) titles.push_back(column.title);
  auto found = std::ranges::find(titles, wanted);
  if (found == titles.end()) found = std::ranges::find(titles, Lowered(wanted), Lowered);
  if (found == titles.end()) {
    throw CLI::ValidationError("--sort-by", fmt::format("there is no column {}; the columns are {}", Quoted(wanted),
                                                        Printable(Joined(titles, ", "))));
  }
  sort_column_ = found - titles.begin();
}

Table Table::Titled(const std::vector<std::string>& titles, const TableOptions& options) {
  TableColumns columns;
  columns.reserve(titles.size());
  for (const std::string& title : titles) columns.push_back({title});
  return {columns, options};
}

void Table::AddJson(const Json& row, Time now) {
  std::vector<TableCell> cells(columns_.size());
  const auto fill = [&](std::size_t index) {
    cells[index] = columns_[index].cell(row, now);
    cells[index].FillIfEmpty();
  };
  std::ranges::for_each(shown_, fill);
  if (sort_column_) fill(*sort_column_);
  AddRow(std::move(cells));
}

void Table::AddRow(std::vector<TableCell> cells) { rows_.push_back(RowOf(std::move(cells))); }

Table::Row Table::RowOf(std::vector<TableCell> cells) const {
  RECKON_ASSERT(cells.size() == columns_.size());
  Row row;
  for (const std::size_t index : shown_)
    row.shown.push_back(csv_ ? CsvField(cells[index]) : InChosenZone(Printable(cells[index].readable)));
  if (sort_column_) {
    row.sort_number = NumberIn(cells[*sort_column_]);
    row.sort_text = std::move(cells[*sort_column_].raw);
  }
  return row;
}

// Empty cells come last either way, and equal ones keep their order.
void Table::Sort() {
  std::ranges::stable_sort(rows_, [&](const Row& a, const Row& b) {
    if (a.sort_text.empty() || b.sort_text.empty()) return !a.sort_text.empty();
    const auto order = [](const Row& row) { return std::tie(row.sort_number, row.sort_text); };
    return descending_ ? order(b) < order(a) : order(a) < order(b);
  });
}

std::string Table::TakePart() { return sort_column_ ? "" : Take(); }

std::string Table::Finish() {
  if (sort_column_) Sort();
  return Take();
}

std::string Table::Legend() const {
  std::map<std::string_view, std::vector<std::string>> titles;
  for (const std::size_t index : shown_) titles[columns_[index].legend].push_back(columns_[index].title);
  titles.erase("");
  std::string text;
  for (const auto& [legend, its_titles] : titles) text += fmt::format("{}: {}.\n", Joined(its_titles, ", "), legend);
  return text;
}

std::string Table::Take() {
  if (header_due_ && (csv_ || !rows_.empty())) {
    std::vector<TableCell> titles;
    titles.reserve(columns_.size());
    for (const TableColumn& column : columns_) titles.emplace_back(column.title);
    rows_.insert(rows_.begin(), RowOf(std::move(titles)));
    header_due_ = false;
  }
  for (const Row& row : rows_) WidenFor(row.shown, widths_);
  std::string text;
  for (const Row& row : std::exchange(rows_, {}))
    text += csv_ ? Joined(row.shown, ",") + "\r\n" : AlignedLine(row.shown, widths_);
  return text;
}

std::string LabelledLines(const std::vector<std::pair<std::string, std::string>>& lines) {
  Table table = Table::Titled({"", ""}, {.no_headers = true});
  for (const auto& [label, value] : lines) table.AddRow({label + ':', value});
  return table.Finish();
}

}  // namespace reckon
