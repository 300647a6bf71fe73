#include "model/table_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <utility>

#include "base/text.h"
#include "model/gpus.h"
#include "model/quantity.h"

namespace reckon {

TableCell TableCell::Number(std::string readable_form, std::string raw_form) {
  TableCell cell(std::move(readable_form), std::move(raw_form));
  cell.is_number = true;
  return cell;
}

TableCell TableCell::Of(const Json& value) {
  TableCell cell(value.Scalar());
  cell.is_number = value.type() == Json::Type::kNumber;
  return cell;
}

TableCell InWholeGpus(const Json& milli_gpus) { return InWholeGpus(milli_gpus.Int().value_or(0)); }

TableCell InWholeGpus(std::int64_t milli_gpus) {
  const std::string gpus = fmt::format("{}", static_cast<double>(milli_gpus) / 1000);
  return TableCell::Number(gpus, gpus);
}

namespace column {
namespace {

Json At(const Json& row, std::string_view path) {
  const std::size_t dot = path.find('.');
  return dot == std::string_view::npos ? row[path] : At(row[path.substr(0, dot)], path.substr(dot + 1));
}

TableCell AmountIn(const Json& resources, std::string_view name) {
  if (name == "gpu") return InWholeGpus(MilliGpus(Resources(resources)));
  const std::int64_t units = resources[name].Int().value_or(0);
  return TableCell::Number(ReadableQuantity(name, units), std::to_string(units));
}

std::string_view LegendOfShare(std::string_view whole) {
  return whole == "demand" ? "requested by pods that have a node / needed to run"
                           : "requested by its pods / allocatable";
}

TableColumn GpusOf(std::string_view used, TableColumn whole, std::string_view legend) {
  TableColumn share{"GPU", [used, cell_of_whole = whole.cell](const Json& row, Time now) {
                      TableCell cell = InWholeGpus(At(row, used));
                      cell.readable += '/' + cell_of_whole(row, now).readable;
                      return cell;
                    }};
  share.csv_extras.push_back(std::move(whole));
  share.legend = legend;
  return share;
}

}  // namespace

TableColumn Computed(std::string title, std::function<TableCell(const Json& row)> cell) {
  return {std::move(title), [cell = std::move(cell)](const Json& row, Time /*now*/) { return cell(row); }};
}

TableColumn Value(std::string title, std::string_view path) {
  return Computed(std::move(title), [path](const Json& row) { return TableCell::Of(At(row, path)); });
}

TableColumn Amount(std::string title, std::string_view path, std::string_view resource) {
  return Computed(std::move(title), [=](const Json& row) { return AmountIn(At(row, path), resource); });
}

TableColumn Share(std::string title, std::string_view whole, std::string_view resource) {
  TableColumn share = Computed(std::move(title), [=](const Json& row) {
    TableCell cell = AmountIn(row["requested"], resource);
    cell.readable += '/' + AmountIn(row[whole], resource).readable;
    return cell;
  });
  std::string whole_title = (share.title + '_').append(whole);
  std::ranges::transform(whole_title, whole_title.begin(), [](unsigned char letter) { return std::toupper(letter); });
  share.csv_extras.push_back(Amount(std::move(whole_title), whole, resource));
  share.legend = LegendOfShare(whole);
  return share;
}

TableColumn Gpus() {
  return Computed("GPU", [](const Json& row) { return InWholeGpus(row["milliGpus"]); });
}

TableColumn GpusOfTotal() {
  return GpusOf("milliGpus.used",
                Computed("GPU_ALLOCATABLE", [](const Json& row) { return InWholeGpus(row["milliGpus"]["total"]); }),
                LegendOfShare("allocatable"));
}

TableColumn GpusOfDemand() {
  return GpusOf("milliGpus", Amount("GPU_DEMAND", "demand", "gpu"), LegendOfShare("demand"));
}

TableColumn Age(std::string title, std::string_view path) {
  return {std::move(title), [path](const Json& row, Time now) {
            const auto time = At(row, path).Timestamp();
            if (!time) return TableCell();
            const Duration age = now - *time;
            return TableCell::Number(FormatAge(age), std::to_string(age / std::chrono::seconds(1)));
          }};
}

TableColumn When(std::string title, std::string_view path) {
  return Computed(std::move(title), [path](const Json& row) {
    const auto time = At(row, path).Timestamp();
    return time ? FormatTime(std::chrono::floor<std::chrono::seconds>(*time)) : "";
  });
}

TableColumn Lasted(std::string title, std::string_view path) {
  return Computed(std::move(title), [path](const Json& row) {
    const Json seconds = At(row, path);
    if (seconds.type() != Json::Type::kNumber) return TableCell();
    return TableCell::Number(FormatAge(ParseDuration(seconds.Scalar() + 's').value_or(Duration())), seconds.Scalar());
  });
}

TableColumn Pairs(std::string title, std::string_view path, std::string_view first, char between,
                  std::string_view second) {
  return Computed(std::move(title), [=](const Json& row) {
    std::vector<std::string> entries;
    for (const Json& entry : At(row, path).Items())
      entries.push_back(entry[first].Scalar() + between + entry[second].Scalar());
    return Joined(entries, ",");
  });
}

TableColumn Wide(TableColumn column) {
  column.only_wide = true;
  return column;
}

}  // namespace column

}  // namespace reckon
