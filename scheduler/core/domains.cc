#include "scheduler/core/domains.h"

#include <regex.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>

#include "model/selector_index.h"
#include "scheduler/core/room.h"

namespace reckon {
namespace {

bool IsPlainNode(const NodeInfo* node) {
  return std::ranges::none_of(node->allocatable, IsExtendedResource, &Resources::Entry::name);
}

// "{3}", "{3,}" or "{3,9}", and what follows.
bool HasSmallCounts(std::string_view repeat) {
  const std::string_view counts = repeat.substr(1, repeat.find('}') - 1);
  return (counts.size() == 1 || (counts.size() <= 3 && counts.find(',') == 1)) && counts.front() >= '0' &&
         counts.front() <= '9';
}

// Volcano's patterns are Go's. This takes those that POSIX reads alike, and that cannot take long to compile.
std::optional<std::string> AsPosixPattern(std::string_view pattern) {
  constexpr std::size_t kPatternBytesMax = 1000;
  constexpr std::string_view kEndsOfCompounds = ")}*+?";
  if (pattern.size() > kPatternBytesMax || pattern.find("(?") != std::string_view::npos) return std::nullopt;
  std::string posix;
  bool in_brackets = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char letter = pattern[at];
    if (letter == '{' && !HasSmallCounts(pattern.substr(at))) return std::nullopt;
    // Compiling copies what these two repeat, so each must follow a single letter or class.
    if ((letter == '{' || letter == '+') &&
        (at == 0 || kEndsOfCompounds.find(pattern[at - 1]) != std::string_view::npos))
      return std::nullopt;
    if (letter == '[' || letter == ']') in_brackets = letter == '[';
    if (letter != '\\') {
      posix += letter;
      continue;
    }
    const std::string_view escaped = pattern.substr(++at, 1);
    if (escaped == "d") {
      posix += in_brackets ? "0-9" : "[0-9]";
    } else if (!in_brackets && (escaped == "." || escaped == "-")) {
      posix.append("[").append(escaped).append("]");
    } else {
      return std::nullopt;
    }
  }
  return posix;
}

// What every name that the pattern matches starts with.
std::string_view LiteralPrefix(std::string_view pattern) {
  if (!pattern.starts_with('^') || pattern.find('|') != std::string_view::npos) return {};
  pattern.remove_prefix(1);
  const std::size_t end = pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-");
  const bool last_is_optional =
      end != std::string_view::npos && end > 0 && std::string_view("?*{").find(pattern[end]) != std::string_view::npos;
  return pattern.substr(0, last_is_optional ? end - 1 : end);
}

}  // namespace

Domains::Domains(const ClusterState& state) : state_(state) {
  for (const auto& [name, node] : state.nodes) {
    if (node.exists) nodes_.push_back(&node);
  }
  plain_nodes_ = nodes_.size() - std::ranges::stable_partition(nodes_, IsPlainNode).size();
  index_by_name_.reserve(nodes_.size());
  for (std::size_t index = 0; index < nodes_.size(); ++index) index_by_name_[nodes_[index]->name] = index;
}

std::optional<std::size_t> Domains::IndexOf(std::string_view node) const {
  const auto found = index_by_name_.find(node);
  return found == index_by_name_.end() ? std::nullopt : std::optional(found->second);
}

const std::vector<NodeSet>& Domains::ByLabels(const std::vector<std::string>& keys) {
  const auto [known, added] = by_labels_.try_emplace(keys);
  if (added) {
    NodeSet all(nodes_.size());
    std::iota(all.begin(), all.end(), 0);
    known->second = ByLabels(keys, all);
  }
  return known->second;
}

std::vector<NodeSet> Domains::ByLabels(const std::vector<std::string>& keys, const NodeSet& within) const {
  std::vector<NodeSet> sets;
  StringMap<std::size_t> index_by_values;
  for (const std::size_t node : within) {
    std::string values;
    const bool has_all = std::ranges::all_of(keys, [&](const std::string& key) {
      const std::optional<std::string_view> value = AnyLabels(nodes_[node]->labels).Find(key);
      (values += value.value_or("")) += '\0';
      return value.has_value();
    });
    if (!has_all) continue;
    const auto [index, added] = index_by_values.try_emplace(values, sets.size());
    if (added) sets.emplace_back();
    sets[index->second].push_back(node);
  }
  return sets;
}

std::vector<std::string> Domains::LevelsDownTo(const std::string& level) const {
  std::vector<std::string> keys;
  state_.ForEach<TopologyInfo>([&](const Reference& /*reference*/, const TopologyInfo& topology) {
    const auto found = std::ranges::find(topology.levels, level);
    if (found == topology.levels.end()) return;
    // Of several topologies, the one with the widest domains refuses nothing that Kueue would allow.
    if (keys.empty() || found + 1 - topology.levels.begin() < std::ssize(keys))
      keys.assign(topology.levels.begin(), found + 1);
  });
  if (keys.empty()) keys.push_back(level);
  return keys;
}

bool Domains::AddMatching(const std::string& pattern, NodeSet& nodes) const {
  const std::optional<std::string> posix = AsPosixPattern(pattern);
  regex_t compiled;
  if (!posix || regcomp(&compiled, posix->c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const std::string_view prefix = LiteralPrefix(pattern);
  for (auto node = state_.nodes.lower_bound(prefix); node != state_.nodes.end() && node->first.starts_with(prefix);
       ++node) {
    if (node->second.exists && regexec(&compiled, node->first.c_str(), 0, nullptr, 0) == 0)
      nodes.push_back(*IndexOf(node->second.name));
  }
  regfree(&compiled);
  return true;
}

const std::vector<Domains::HyperNode>& Domains::HyperNodes() {
  if (hyper_nodes_) return *hyper_nodes_;
  std::vector<HyperNode>& all = hyper_nodes_.emplace();
  state_.ForEach<HyperNodeInfo>([&](const Reference& reference, const HyperNodeInfo& info) {
    all.push_back({&reference, &info});
  });
  std::ranges::sort(all, {}, [](const HyperNode& each) { return std::tie(each.info->tier, each.reference->name); });

  SelectorIndex<std::pair<const Selector*, NodeSet*>> selectors;
  for (HyperNode& each : all) {
    for (const Selector& selector : each.info->selectors) selectors.Add(selector, {&selector, &each.nodes});
  }
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    selectors.ForEachCandidate(nodes_[node]->labels, [&](const auto& member) {
      if (member.first->Matches(nodes_[node]->labels)) member.second->push_back(node);
    });
  }
  ViewMap<const HyperNode*> lower;
  for (HyperNode& each : all) {
    for (const std::string& name : each.info->names) {
      if (const auto node = IndexOf(name)) each.nodes.push_back(*node);
    }
    for (const std::string& pattern : each.info->patterns) each.known &= AddMatching(pattern, each.nodes);
    for (const std::string& name : each.info->hyper_nodes) {
      const auto member = lower.find(name);
      each.known &= member != lower.end() && member->second->known;
      if (member != lower.end())
        each.nodes.insert(each.nodes.end(), member->second->nodes.begin(), member->second->nodes.end());
    }
    std::ranges::sort(each.nodes);
    each.nodes.erase(std::unique(each.nodes.begin(), each.nodes.end()), each.nodes.end());
    lower[each.reference->name] = &each;
  }
  return all;
}

}  // namespace reckon
