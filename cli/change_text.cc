#include "cli/change_text.h"

#include <fmt/core.h>

#include "base/json_diff.h"
#include "base/text.h"
#include "model/quantity.h"

namespace reckon {
namespace {

// Rounded, unless that would hide the change.
FieldChange InQuantities(FieldChange change) {
  const std::string resource = change.path.substr(change.path.rfind('.') + 1);
  const auto from = ParseNumber<std::int64_t>(change.from);
  const auto to = ParseNumber<std::int64_t>(change.to);
  const bool alike = from && to && ReadableQuantity(resource, *from) == ReadableQuantity(resource, *to);
  const auto show = alike ? FormatQuantity : ReadableQuantity;
  if (from) change.from = show(resource, *from);
  if (to) change.to = show(resource, *to);
  return change;
}

}  // namespace

std::string KindAndName(const Json& item) {
  return Printable(fmt::format("{} {}{}{}", item["kind"].String(), item["namespace"].String(),
                               item["namespace"] ? "/" : "", item["name"].String()));
}

std::string ChangeLines(const Json& item) {
  std::string text;
  for (const FieldChange& change : ReadChanges(item)) text += "      " + Printable(change.ToString()) + '\n';
  return text;
}

std::string RowChangeLines(const Json& item) {
  std::string text;
  for (const FieldChange& change : ReadChanges(item))
    text += "      " + Printable(InQuantities(change).ToString()) + '\n';
  return text;
}

Table ChangeTable(std::vector<std::string> titles, const TableOptions& options) {
  titles.insert(titles.begin(), {"NAMESPACE", "NAME", "KIND", "UID"});
  titles.insert(titles.end(), {"FIELD", "FROM", "TO"});
  return Table::Titled(titles, options);
}

void AddChanges(const Json& item, std::vector<TableCell> cells, const Json& step, Table& table) {
  cells.insert(cells.begin(),
               {item["namespace"].Scalar(), item["name"].Scalar(), item["kind"].Scalar(), item["uid"].Scalar()});
  std::vector<Json> changes = step["changes"].Items();
  if (changes.empty()) changes.emplace_back();
  for (const Json& change : changes) {
    std::vector<TableCell> row = cells;
    for (const std::string_view key : {"path", "from", "to"}) row.push_back(TableCell::Of(change[key]));
    if (item["view"]) {
      const FieldChange shown = InQuantities({change["path"].Scalar(), change["from"].Scalar(), change["to"].Scalar()});
      if (TableCell& from = row[row.size() - 2]; from.is_number) from.readable = shown.from;
      if (TableCell& to = row.back(); to.is_number) to.readable = shown.to;
    }
    for (TableCell& cell : row) cell.FillIfEmpty();
    table.AddRow(std::move(row));
  }
}

}  // namespace reckon
