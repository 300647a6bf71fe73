#include <limits>
#include <map>

#include "query/search/search.h"

namespace reckon {
namespace {

std::vector<std::string_view> OvercommittedResources(const NodeRow& node) {
  std::vector<std::string_view> names;
  for (const auto& [name, amount] : node.requested) {
    if (node.exists() && amount > node.allocatable[name] && AccountsFor(node, name)) names.emplace_back(name);
  }
  return names;
}

std::vector<std::string_view> StatesOfNode(const NodeRow& node) {
  if (!node.exists()) return {"Missing"};
  const fb::Node& facts = *node.facts->detail_as_Node();
  std::vector<std::string_view> states{facts.ready() ? "Ready" : "NotReady"};
  if (facts.unschedulable()) states.emplace_back("Cordoned");
  if (!OvercommittedResources(node).empty()) states.emplace_back("Overcommitted");
  return states;
}

// Infinite if something is requested of nothing. Nothing if the node has no dealings with the resource.
std::optional<double> LoadPercentOf(const NodeRow& node, std::string_view resource) {
  const auto requested = static_cast<double>(node.requested[resource]);
  const auto allocatable = static_cast<double>(node.allocatable[resource]);
  if (allocatable > 0) return 100 * requested / allocatable;
  if (requested == 0 || (node.exists() && !AccountsFor(node, resource))) return std::nullopt;
  return std::numeric_limits<double>::infinity();
}

bool NodeHasWord(const NodeRow& node, std::string_view word) {
  if (HasInAnyCase(node.name, word)) return true;
  const Labels& labels = Each(node.exists() ? node.facts->labels() : nullptr);
  return std::any_of(labels.begin(), labels.end(),
                     [&](const auto* label) { return HasInAnyCase(Text(label->value()), word); });
}

bool LoadIsWithin(const NodeSearchTerms& terms, std::optional<double> load) {
  return (!terms.min_load_percent || (load && *load >= static_cast<double>(*terms.min_load_percent))) &&
         (!terms.max_load_percent || (load && *load <= static_cast<double>(*terms.max_load_percent)));
}

SortValue NodeSortValue(std::string_view field, const NodeRow& node, std::string_view resource) {
  if (field == "name") return SortByText(node.name);
  if (field == "pods") return SortByNumber(node.requested["pods"]);
  if (field == "createdAt") return SortByTime(StoredTime(node.exists() ? node.facts->created_at() : 0));
  const std::optional<double> load = LoadPercentOf(node, resource);
  if (!load) return std::nullopt;
  return field == "load" ? SortByNumber(*load) : SortByNumber(node.Free(resource));
}

}  // namespace

void SearchNodes(const Views& views, const SearchTerms& terms, const NodeSearchTerms& node_terms, const PageWish& page,
                 JsonWriter& json) {
  Ranking<const NodeRow*> ranking(page);
  std::map<std::string_view, std::size_t> counts;
  views.nodes.ForEach([&](const NodeRow& node) {
    if ((!terms.node.empty() && terms.node != node.name) ||
        !terms.labels.Matches(node.exists() ? node.facts->labels() : nullptr) ||
        !terms.EachWord([&](std::string_view word) { return NodeHasWord(node, word); }))
      return;
    const std::string resource = node_terms.resource.empty() ? ScarcestResource(node) : node_terms.resource;
    if (!LoadIsWithin(node_terms, LoadPercentOf(node, resource))) return;
    const std::vector<std::string_view> states = StatesOfNode(node);
    for (const std::string_view state : states) ++counts[state];
    if (node_terms.state.empty() || std::ranges::count(states, node_terms.state) > 0)
      ranking.Add(NodeSortValue(page.sort, node, resource), node.name, &node);
  });
  json.Key("states").BeginObject();
  for (const std::string_view state : kNodeStates) json.Member(state, counts[state]);
  json.EndObject().Member("total", ranking.total()).Key("items").BeginArray();
  for (const NodeRow* node : ranking.TakePage()) {
    WriteJson(*node, json.BeginObject().Key("node"));
    json.MemberArray("states", StatesOfNode(*node)).MemberArray("overcommitted", OvercommittedResources(*node));
    json.Member("scarcest", ScarcestResource(*node)).EndObject();
  }
  json.EndArray();
}

}  // namespace reckon
