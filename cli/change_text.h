#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "cli/table.h"

namespace reckon {

// "Pod team/train-0", for an item of a history or a diff.
std::string KindAndName(const Json& item);
// The fields that changed in such an item, indented, one to a line.
std::string ChangeLines(const Json& item);
// The same for a row of a view, with millicores and bytes as quantities.
std::string RowChangeLines(const Json& item);

// A table with a row for each changed field. `titles` stand between the object's columns and the field's.
Table ChangeTable(std::vector<std::string> titles, const TableOptions& options);
// Adds the "changes" of `step`, or one row if it has none. `item` names the object, and `cells` go under `titles`.
void AddChanges(const Json& item, std::vector<TableCell> cells, const Json& step, Table& table);

}  // namespace reckon
