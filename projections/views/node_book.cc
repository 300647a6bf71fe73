#include "projections/views/node_book.h"

#include <map>
#include <tuple>

#include "projections/views/device_book.h"
#include "projections/views/finding_book.h"
#include "projections/views/views.h"

namespace reckon {
namespace {

void AddPod(const Amounts* requests, int sign, Resources& sum) {
  sum.Add(requests, sign);
  sum.Add("pods", sign);
}

}  // namespace

void NodeBook::Apply(const ObjectChange& change) {
  if (change.either().facts->detail_type() != fb::Detail::Node) return;
  NodeAccount& node = Touch(change.either().id->name());
  const bool exists = reckon::Exists(change.after);
  // News of an earlier node of this name leaves its successor alone.
  if (!exists && (!node.object || node.object->id != change.either().id)) return;
  if (node.object && (!exists || node.object->id != change.after->id))
    books().Get<FindingBook>().Withdraw(node.object->id, node.findings);
  if (exists != (node.object != nullptr)) {
    for (Vertex* task : node.tasks) books().Recheck(*task);
  }
  CountInTotals(node, -1);
  node.object = exists ? change.after : nullptr;
  node.allocatable = Resources(exists ? node.object->facts->detail_as_Node()->allocatable() : nullptr);
  CountInTotals(node, 1);
}

void NodeBook::CountTask(Vertex& task, int sign) {
  const fb::Task& facts = *task.object->task();
  if (facts.node() == nullptr || !task.object->Status().active) return;
  NodeAccount& node = Touch(Text(facts.node()));
  AddPod(facts.requests(), sign, node.requested);
  RECKON_ASSERT(node.tasks.contains(&task) == (sign < 0));
  if (sign > 0) {
    node.tasks.insert(&task);
  } else {
    node.tasks.erase(&task);
  }
}

void NodeBook::CountReserved(const fb::Placement& placement, int sign) {
  AddPod(placement.requests(), sign, Touch(Text(placement.node())).reserved);
  AddPod(placement.requests(), sign, totals_.reserved);
}

bool NodeBook::Exists(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found != nodes_.end() && found->second->object;
}

void NodeBook::Settle() {
  for (NodeAccount* node : unsettled_) {
    node->unsettled = false;
    if (node->object) books().Get<FindingBook>().Check(*node, node->object->id, node->findings);
    if (node->object || !node->tasks.empty()) {
      unpublished_.insert(node);
    } else {
      unpublished_.erase(node);
      rows_.Erase(node->name);
      if (node->reserved == Resources()) nodes_.erase(nodes_.find(node->name));
    }
  }
  unsettled_.clear();
}

void NodeBook::Publish(Views& views) {
  RECKON_ASSERT(unsettled_.empty());
  for (const NodeAccount* node : std::exchange(unpublished_, {})) {
    rows_.Put(
        std::make_shared<const NodeRow>(NodeRow{.name = node->name,
                                                .id = node->object ? node->object->id : nullptr,
                                                .facts = node->object ? node->object->facts : SharedFacts(),
                                                .allocatable = node->allocatable,
                                                .requested = node->requested,
                                                .reserved = node->reserved,
                                                .gpus = books().Get<DeviceBook>().AccountOf(node->name).settled}));
  }
  ClusterTotals& totals = views.totals;
  totals.nodes = totals_.nodes;
  totals.ready_nodes = totals_.ready_nodes;
  totals.unschedulable_nodes = totals_.unschedulable_nodes;
  totals.allocatable = totals_.allocatable;
  totals.listed_as_zero = totals_.listed_as_zero;
  totals.reserved = totals_.reserved;
  views.nodes = rows_.Freeze();
}

void NodeBook::Recount(const Views& views, Audit& audit) const {
  std::map<std::string_view, NodeRow> expected;
  ClusterTotals totals;
  for (const auto& [kind, rows] : views.kinds) {
    rows.objects.ForEach([&](const Object& object) {
      if (const fb::Node* node = object.facts->detail_as_Node()) {
        expected[object.id->name()].allocatable = Resources(node->allocatable());
        totals.allocatable.Add(node->allocatable());
        ++totals.nodes;
        totals.ready_nodes += node->ready() ? 1 : 0;
        totals.unschedulable_nodes += node->unschedulable() ? 1 : 0;
      } else if (object.task() != nullptr && object.task()->node() != nullptr && object.Status().active) {
        AddPod(object.task()->requests(), 1, expected[Text(object.task()->node())].requested);
      }
    });
  }
  views.reservations.ForEach([&](const ReservationRow& row) {
    for (std::size_t index = 0; index < row.open.size(); ++index) {
      if (!row.open[index]) continue;
      const fb::Placement& placement = row.placement(index);
      AddPod(placement.requests(), 1, totals.reserved);
      if (const auto node = expected.find(Text(placement.node())); node != expected.end())
        AddPod(placement.requests(), 1, node->second.reserved);
    }
  });
  audit.Expect(expected.size() == views.nodes.size(), "the number of nodes' rows");
  for (const auto& [name, sums] : expected) {
    const NodeRow* row = views.nodes.Find(name);
    audit.Expect(row != nullptr && row->allocatable == sums.allocatable && row->requested == sums.requested &&
                     row->reserved == sums.reserved,
                 "the room", name);
  }
  const auto of_nodes = [](const ClusterTotals& all) {
    return std::tie(all.nodes, all.ready_nodes, all.unschedulable_nodes, all.allocatable, all.reserved);
  };
  audit.Expect(of_nodes(totals) == of_nodes(views.totals), "the nodes' totals");
}

NodeAccount& NodeBook::Touch(std::string_view name) {
  auto found = nodes_.find(name);
  if (found == nodes_.end()) {
    auto added = std::make_unique<NodeAccount>(NodeAccount{.name = std::string(name)});
    const std::string_view key = added->name;
    found = nodes_.emplace(key, std::move(added)).first;
  }
  NodeAccount& node = *found->second;
  if (!std::exchange(node.unsettled, true)) unsettled_.push_back(&node);
  return node;
}

void NodeBook::CountInTotals(const NodeAccount& node, int sign) {
  if (!node.object) return;
  const fb::Node& facts = *node.object->facts->detail_as_Node();
  totals_.nodes += sign;
  totals_.ready_nodes += facts.ready() ? sign : 0;
  totals_.unschedulable_nodes += facts.unschedulable() ? sign : 0;
  totals_.allocatable.Add(node.allocatable, sign);
  for (const flatbuffers::String* name : Each(facts.exhausted())) totals_.listed_as_zero.Add(Text(name), sign);
}

}  // namespace reckon
