#include "scheduler/simulate/fleet.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/string_map.h"
#include "base/text.h"
#include "scheduler/core/outlook.h"

namespace reckon {
namespace {

using NodeNames = std::set<std::string_view>;

// Those that exist at the first time when most of the `wanted` do. All are wanted if it is null.
NodeNames NodesAtPeak(const std::vector<NodeChange>& changes, const NodeNames* wanted) {
  NodeNames present;
  const auto apply = [&](const NodeChange& change) {
    if (wanted != nullptr && !wanted->contains(change.node.name)) return;
    if (change.node.exists) {
      present.insert(change.node.name);
    } else {
      present.erase(change.node.name);
    }
  };
  std::size_t most = 0;
  std::size_t changes_until_peak = 0;
  for (std::size_t next = 0; next < changes.size();) {
    apply(changes[next++]);
    if (present.size() <= most || (next < changes.size() && changes[next].at == changes[next - 1].at)) continue;
    most = present.size();
    changes_until_peak = next;
  }
  present.clear();
  for (std::size_t next = 0; next < changes_until_peak; ++next) apply(changes[next]);
  return present;
}

// Each at its best, and of equal versions the last. In the order of their names.
std::vector<NodeChange> SteadyVersions(const std::vector<NodeChange>& changes, const NodeNames& names) {
  // A node is without its GPUs while its device plugin is down, and an autoscaler taints it before it removes it.
  const auto fitness = [](const NodeChange& change) {
    return std::tuple(change.node.ready && !change.node.cordoned, change.milli_gpus, -std::ssize(change.node.taints));
  };
  std::map<std::string_view, const NodeChange*> best;
  for (const NodeChange& change : changes) {
    if (!change.node.exists || !names.contains(change.node.name)) continue;
    const NodeChange*& known = best[change.node.name];
    if (known == nullptr || fitness(change) >= fitness(*known)) known = &change;
  }
  std::vector<NodeChange> versions;
  versions.reserve(best.size());
  for (const auto& [name, change] : best) versions.push_back(*change);
  return versions;
}

Error TooManyNodes(std::string_view text) {
  return {ErrorCode::kBadInput, "nodes is {}, but a simulation has at most {} nodes; give a lower count", Quoted(text),
          kSimulatedNodesMax};
}

}  // namespace

NodeTarget NodeTarget::Parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view digits = colon == std::string_view::npos ? text : text.substr(colon + 1);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos)
    throw Error(ErrorCode::kBadInput, "nodes is {}, but must be a count such as 120, or pool=gpu:120", Quoted(text));
  const std::optional<std::size_t> count = ParseNumber<std::size_t>(digits);
  if (!count || *count > kSimulatedNodesMax) throw TooManyNodes(text);
  return {std::string(text), colon == std::string_view::npos ? Selector() : Selector::Parse(text.substr(0, colon)),
          *count};
}

void ResizeFleet(const NodeTarget& target, const Scenario& scenario, Fleet& fleet) {
  const std::vector<NodeChange> before = std::exchange(fleet.changes, {});
  NodeNames matching;
  StringSet taken;
  for (const NodeChange& change : before) {
    taken.insert(change.node.name);
    if (change.node.exists && target.selector.Matches(change.node.labels)) matching.insert(change.node.name);
  }
  std::vector<NodeChange> steady = SteadyVersions(before, NodesAtPeak(before, &matching));
  const std::size_t had = steady.size();
  if (had == 0)
    throw Error(ErrorCode::kBadInput,
                "nodes is {}, but no node of the period matches; see `reckon get nodes -o wide` for the labels",
                Quoted(target.text));

  StringMap<std::vector<std::string>> copies;
  const std::size_t copied = std::min(had, target.count - std::min(had, target.count));
  for (std::size_t number = 1; steady.size() < target.count; ++number) {
    NodeChange copy = steady[had - 1 - (steady.size() - had) % copied];
    const std::string original = std::exchange(copy.node.name, fmt::format("{}-copy-{}", copy.node.name, number));
    if (taken.contains(copy.node.name)) continue;
    if (const auto host = copy.node.labels.find("kubernetes.io/hostname"); host != copy.node.labels.end())
      host->second = copy.node.name;
    copies[original].push_back(copy.node.name);
    steady.push_back(std::move(copy));
  }
  steady.resize(target.count);
  StringSet kept;
  for (NodeChange& change : steady) {
    change.at = scenario.start;
    kept.insert(change.node.name);
  }
  fleet.changes = std::move(steady);
  for (const NodeChange& change : before) {
    if (!matching.contains(change.node.name)) fleet.changes.push_back(change);
  }
  if (target.count > had && NodesAtPeak(fleet.changes, nullptr).size() > kSimulatedNodesMax)
    throw TooManyNodes(target.text);

  for (Resident& resident : std::exchange(fleet.residents, {})) {
    const bool is_daemon = IsDaemon(scenario.samples[resident.pod.sample]);
    if (const auto names = copies.find(resident.node); is_daemon && names != copies.end()) {
      for (const std::string& name : names->second) fleet.residents.emplace_back(resident).node = name;
    }
    if (matching.contains(resident.node) && !kept.contains(resident.node)) {
      if (is_daemon) continue;
      resident.node.clear();
    }
    fleet.residents.push_back(std::move(resident));
  }
}

FleetCapacity CapacityOf(const Fleet& fleet, const Stretch& stretch) {
  FleetCapacity capacity{NodesAtPeak(fleet.changes, nullptr).size()};
  ViewMap<Time> next_change;
  for (auto change = fleet.changes.rbegin(); change != fleet.changes.rend(); ++change) {
    const Time until = std::exchange(next_change.try_emplace(change->node.name, stretch.to).first->second, change->at);
    const double hours = change->node.exists ? Hours(stretch.Within({change->at, until}).length()) : 0;
    capacity.gpu_hours += hours * static_cast<double>(change->milli_gpus) / 1000;
    capacity.core_hours += hours * static_cast<double>(Saturated(change->node.allocatable["cpu"])) / 1000;
  }
  return capacity;
}

}  // namespace reckon
