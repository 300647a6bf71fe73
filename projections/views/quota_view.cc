#include "projections/views/quota_view.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "base/text.h"
#include "model/quota_kinds.h"
#include "projections/views/quota_book.h"
#include "projections/views/rows_of.h"

namespace reckon {
namespace {

// Of one resource. Unlike in Resources, a zero is not the same as nothing.
struct QuotaFigures {
  std::optional<Int128> nominal;
  std::optional<Int128> limit;
  std::optional<Int128> used;
  std::optional<Int128> borrowed;
  std::optional<Int128> reported;
};

using FiguresByResource = std::map<std::string_view, QuotaFigures>;
using QuotaFigure = std::optional<Int128> QuotaFigures::*;

constexpr auto kQuotaFigures =
    std::to_array<std::pair<std::string_view, QuotaFigure>>({{"nominal", &QuotaFigures::nominal},
                                                             {"limit", &QuotaFigures::limit},
                                                             {"used", &QuotaFigures::used},
                                                             {"borrowed", &QuotaFigures::borrowed},
                                                             {"reported", &QuotaFigures::reported}});

std::map<std::string_view, FiguresByResource> FiguresByFlavor(const QuotaRow& row) {
  const fb::Quota& quota = row.quota();
  const bool of_kueue = quota.kind() == fb::QuotaKind::ClusterQueue || quota.kind() == fb::QuotaKind::Cohort;
  std::map<std::string_view, FiguresByResource> flavors;
  for (const auto& [flavor, amounts] : row.load.nominal) {
    for (const auto& [name, amount] : amounts) flavors[flavor][name].nominal = amount;
  }
  for (const fb::QuotaLine* line : Each(quota.lines())) {
    if (line->kind() != fb::LineKind::Resource) continue;
    QuotaFigures& figures = flavors[Text(line->flavor())][Text(line->resource())];
    if (!figures.nominal && line->nominal()) figures.nominal = *line->nominal();
    if (line->limit()) figures.limit = *line->limit();
    if (line->borrowing_limit()) figures.limit = figures.nominal.value_or(0) + *line->borrowing_limit();
    if (line->reported()) figures.reported = *line->reported();
  }
  for (const auto& [flavor, amounts] : row.load.used) {
    if (quota.kind() == fb::QuotaKind::ResourceQuota) break;  // It is only about what it names.
    for (const Resources::Entry& entry : amounts) flavors[flavor].try_emplace(entry.name);
  }
  const bool borrows = of_kueue || (quota.kind() == fb::QuotaKind::VolcanoQueue && row.id->name() != kRootQueue);
  for (auto& [flavor, resources] : flavors) {
    for (auto& [name, figures] : resources) {
      figures.used = row.load.used.Of(flavor, name);
      if (of_kueue && quota.parent() == nullptr) figures.limit = figures.nominal.value_or(0);
      if (borrows && (of_kueue || figures.nominal) && figures.used > figures.nominal.value_or(0))
        figures.borrowed = *figures.used - figures.nominal.value_or(0);
    }
  }
  return flavors;
}

FiguresByResource SumOverFlavors(const std::map<std::string_view, FiguresByResource>& flavors) {
  FiguresByResource sums;
  for (const auto& [flavor, resources] : flavors) {
    for (const auto& [name, figures] : resources) {
      const auto [sum, first] = sums.try_emplace(name, figures);
      if (first) continue;
      const bool limited = sum->second.limit && figures.limit;
      for (const auto& [key, figure] : kQuotaFigures) {
        if (figures.*figure) sum->second.*figure = (sum->second.*figure).value_or(0) + *(figures.*figure);
      }
      if (!limited) sum->second.limit.reset();
    }
  }
  return sums;
}

void WriteQuotaFigures(const FiguresByResource& resources, JsonWriter& json) {
  for (const auto& [key, figure] : kQuotaFigures) {
    json.Key(key).BeginObject();
    for (const auto& [name, figures] : resources) {
      if (figures.*figure) json.Member(name, Saturated(*(figures.*figure)));
    }
    json.EndObject();
  }
}

void WriteOtherLines(const QuotaRow& row, JsonWriter& json) {
  json.Key("others").BeginArray();
  for (const fb::QuotaLine* line : Each(row.quota().lines())) {
    if (line->kind() == fb::LineKind::Resource) continue;
    json.BeginObject().Member("name", Text(line->resource()));
    line->limit() ? json.Member("limit", *line->limit()) : json.Key("limit").Null();
    json.Key("used");
    line->kind() == fb::LineKind::OtherSummed ? json.Value(Saturated(row.load.used.Of("", Text(line->resource()))))
                                              : json.Null();
    line->reported() ? json.Member("reported", *line->reported()) : json.Key("reported").Null();
    json.EndObject();
  }
  json.EndArray();
}

// "3/8": what is used, of what is its own or else of its limit.
TableColumn QuotaShareColumn(const std::string& title, std::string_view resource) {
  const TableColumn used = column::Amount(title, "used", resource);
  const TableColumn nominal = column::Amount(title + "_NOMINAL", "nominal", resource);
  const TableColumn limit = column::Amount(title + "_LIMIT", "limit", resource);
  TableColumn share = column::Computed(title, [=](const Json& row) {
    TableCell cell = used.cell(row, {});
    TableCell whole = nominal.cell(row, {});
    if (whole.raw == "0") whole = limit.cell(row, {});
    if (whole.raw != "0") cell.readable += '/' + whole.readable;
    return cell;
  });
  share.csv_extras = {nominal};
  share.legend = "used / its own quota, or else its limit";
  return share;
}

class QuotaRows final : public RowsOf<QuotaRow> {
  std::string KeyPrefix(const RowFilter& filter) const override { return IdentityPrefix(filter); }
  bool Matches(const RowQuery& query, const QuotaRow& row) const override {
    return AllowsIdentity(query.filter, *row.id);
  }
  IdentityPtr Subject(const QuotaRow& row) const override { return row.id; }
};

}  // namespace

void WriteJson(const QuotaRow& row, JsonWriter& json) {
  WriteMembers(*row.id, json.BeginObject());
  json.MemberOrNull("parent", Text(row.quota().parent()));
  const auto flavors = FiguresByFlavor(row);
  WriteQuotaFigures(SumOverFlavors(flavors), json);
  WriteResources("enqueued", row.load.enqueued, json);
  json.Member("waiting", row.load.waiting).MemberOrNull("stopped", Text(row.quota().stopped()));
  json.Key("flavors").BeginArray();
  for (const auto& [flavor, resources] : flavors) {
    if (flavor.empty()) continue;
    WriteQuotaFigures(resources, json.BeginObject().Member("name", flavor));
    json.EndObject();
  }
  WriteOtherLines(row, json.EndArray());
  json.EndObject();
}

View QuotaView() {
  using namespace schema;
  using namespace column;
  const JsonSchema amounts = ResourcesSchema();
  const JsonSchema flavor = ObjectOf({{"name", String()},
                                      {"nominal", amounts},
                                      {"limit", amounts},
                                      {"used", amounts},
                                      {"borrowed", amounts},
                                      {"reported", amounts}});
  const JsonSchema other = ObjectOf(
      {{"name", String()}, {"limit", OrNull(Integer())}, {"used", OrNull(Integer())}, {"reported", OrNull(Integer())}});
  return {.name = "quotas",
          .row_name = "Quota",
          .summary = "Kueue's and Volcano's queues and ResourceQuotas, with what is used of each",
          .key = {"uid"},
          .fields = Extended(IdentitySchema(), {{"parent", OrNull(String())},
                                                {"nominal", amounts},
                                                {"limit", amounts},
                                                {"used", amounts},
                                                {"borrowed", amounts},
                                                {"reported", amounts},
                                                {"enqueued", amounts},
                                                {"waiting", Integer()},
                                                {"stopped", OrNull(String())},
                                                {"flavors", ArrayOf(flavor)},
                                                {"others", ArrayOf(other)}}),
          .filters = {filters::Name(), filters::Namespace(), filters::Kind()},
          .columns = {Value("NAMESPACE", "namespace"), Value("NAME", "name"), Value("KIND", "kind"),
                      Value("PARENT", "parent"), QuotaShareColumn("CPU", "cpu"), QuotaShareColumn("MEMORY", "memory"),
                      QuotaShareColumn("GPU", "gpu"), Value("WAITING", "waiting"),
                      Wide(Amount("GPU_BORROWED", "borrowed", "gpu")), Wide(Amount("GPU_ENQUEUED", "enqueued", "gpu")),
                      Wide(Amount("GPU_REPORTED", "reported", "gpu")), Wide(Value("STOPPED", "stopped"))},
          .new_book = MakeBook<QuotaBook>,
          .rows = std::make_shared<QuotaRows>()};
}

}  // namespace reckon
