#include "projections/views/node_view.h"

#include <algorithm>

#include "projections/views/node_book.h"
#include "projections/views/rows_of.h"

namespace reckon {
namespace {

class NodeRows final : public RowsOf<NodeRow> {
  const Snapshot& In(const Views& views) const override { return views.nodes; }
  std::string KeyPrefix(const RowFilter& filter) const override {
    return filter.name.empty() ? filter.node : filter.name;
  }
  IdentityPtr Subject(const NodeRow& row) const override { return row.id; }
  bool Matches(const RowQuery& query, const NodeRow& row) const override {
    return Allows(query.filter.name, row.name) && Allows(query.filter.node, row.name) &&
           query.filter.labels.Matches(row.facts ? row.facts->labels() : nullptr);
  }
};

std::string NodeStatusText(const Json& row) {
  if (!row["exists"].Bool()) return "Missing";
  return std::string(row["ready"].Bool() ? "Ready" : "NotReady") +
         (row["unschedulable"].Bool() ? ",SchedulingDisabled" : "");
}

}  // namespace

void WriteJson(const NodeRow& row, JsonWriter& json) {
  const fb::Node* node = row.facts ? row.facts->detail_as_Node() : nullptr;
  const bool exists = node != nullptr;
  json.BeginObject().Member("name", row.name).MemberOrNull("uid", exists ? row.id->uid() : "");
  json.Member("exists", exists).Member("ready", exists && node->ready());
  json.Member("unschedulable", exists && node->unschedulable());
  WriteLabels(exists ? row.facts->labels() : nullptr, json);
  WriteStored("taints", exists ? node->taints() : nullptr, "[]", json);
  const auto is_listed = [&](std::string_view resource) { return !exists || AccountsFor(row, resource); };
  WriteRoom(row.allocatable, row.requested, row.reserved, is_listed, json);
  WriteGpus(row.gpus.total, row.gpus.used, json);
  json.Member("createdAt", StoredTime(exists ? row.facts->created_at() : 0)).EndObject();
}

std::string ScarcestResource(const NodeRow& node) {
  if (!node.exists() || node.requested == Resources()) return "cpu";
  const auto share = [&](const Resources::Entry& entry) {
    if (!AccountsFor(node, entry.name)) return 0.0;
    return static_cast<double>(entry.amount) / (static_cast<double>(node.allocatable[entry.name]) + 1e-9);
  };
  return std::ranges::max(node.requested, {}, share).name;
}

bool AccountsFor(const NodeRow& node, std::string_view resource) {
  return AccountsFor(node.facts, node.allocatable, resource);
}

bool AccountsFor(const SharedFacts& node, const Resources& allocatable, std::string_view resource) {
  if (resource.find('/') == std::string_view::npos || allocatable[resource] != 0) return true;
  const Strings& exhausted = Each(node->detail_as_Node()->exhausted());
  return std::any_of(exhausted.begin(), exhausted.end(),
                     [&](const flatbuffers::String* name) { return Text(name) == resource; });
}

View NodeView() {
  using namespace schema;
  using namespace column;
  return {.name = "nodes",
          .row_name = "Node",
          .summary = "Nodes, with what is requested, reserved and free",
          .key = {"name"},
          .fields = ObjectOf({{"name", String()},
                              {"uid", OrNull(String())},
                              {"exists", Boolean()},
                              {"ready", Boolean()},
                              {"unschedulable", Boolean()},
                              {"labels", LabelsSchema()},
                              {"taints", ArrayOf(AnyObject())},
                              {"allocatable", ResourcesSchema()},
                              {"requested", ResourcesSchema()},
                              {"reserved", ResourcesSchema()},
                              {"free", ResourcesSchema()},
                              {"milliGpus", GpusSchema()},
                              {"createdAt", OrNull(Timestamp())}}),
          .filters = {filters::Name(), filters::Node(), filters::LabelSelector()},
          .columns = {Value("NAME", "name"), Computed("STATUS", NodeStatusText), Share("CPU", "allocatable", "cpu"),
                      Share("MEMORY", "allocatable", "memory"), GpusOfTotal(), Share("PODS", "allocatable", "pods"),
                      Age("AGE", "createdAt"), Wide(Pairs("TAINTS", "taints", "key", ':', "effect")),
                      Wide(Value("UID", "uid"))},
          .in_feed = true,
          .extent = Extent::kSums,
          .new_book = MakeBook<NodeBook>,
          .rows = std::make_shared<NodeRows>()};
}

}  // namespace reckon
