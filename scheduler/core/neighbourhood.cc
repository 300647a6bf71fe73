#include "scheduler/core/neighbourhood.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "scheduler/core/bound_tasks.h"

namespace reckon {

// The pods that one rule is about, by domain.
struct Neighbourhood::Census {
  struct Crowd {
    std::int64_t size = 0;
    Neighbour first;
  };

  std::string_view objection;
  const DomainOfNode* domain_of;
  PodTest test;
  enum class Use : std::uint8_t { kAvoid, kSeek, kSpread } use = Use::kAvoid;
  std::int64_t domain_count = 0;  // For kSpread only, as is `crowds_by_size`.
  std::map<std::int64_t, std::int64_t> crowds_by_size;
  absl::flat_hash_map<std::int32_t, Crowd> crowds;  // Invariant: none is empty.
  bool in_doubt = false;

  const Crowd* At(std::size_t node) const {
    const auto found = crowds.find((*domain_of)[node]);
    return found == crowds.end() ? nullptr : &found->second;
  }

  std::int64_t Least() const {
    return crowds.empty() || std::ssize(crowds) < domain_count ? 0 : crowds_by_size.begin()->first;
  }

  bool Counts(const Neighbour& pod) {
    const std::optional<bool> passes = test(pod);
    in_doubt |= !passes;
    return passes.value_or(use == Use::kAvoid);
  }

  // Returns whether one more pod has let others in.
  bool Add(const Neighbour& pod, std::size_t node, int sign) {
    const std::int32_t domain = (*domain_of)[node];
    if (domain < 0) return false;
    const std::int64_t least = use == Use::kSpread ? Least() : 0;
    Crowd& crowd = crowds.try_emplace(domain, Crowd{0, pod}).first->second;
    const std::int64_t before = std::exchange(crowd.size, crowd.size + sign);
    const std::int64_t after = crowd.size;
    if (after == 0) crowds.erase(domain);
    if (use != Use::kSpread) return use == Use::kSeek && before == 0;
    if (before != 0 && --crowds_by_size[before] == 0) crowds_by_size.erase(before);
    if (after != 0) ++crowds_by_size[after];
    return Least() > least;
  }
};

// A term of anti-affinity, and the pods that have it.
struct Neighbourhood::Repeller {
  const AffinityTerm* term;
  Census owners;
};

Neighbourhood::Neighbourhood(const ClusterState& state, Domains& domains)
    : state_(state), domains_(domains), bound_(BoundTasksOf(state)) {
  state.ForEach<NamespaceInfo>(
      [&](const Reference& reference, const NamespaceInfo& info) { namespaces_[reference.name] = info.labels; });
  for (const auto& [uid, task] : state.tasks) {
    if (!task.waits()) continue;
    for (const AffinityTerm& term : task.rules.anti_affinity) RepellerOf(term);
  }
  for (const Neighbour& pod : bound_->WithAntiAffinity()) {
    if (const auto node = domains.IndexOf(pod.node)) Count(pod, *node, 1);
  }
  for (const auto& [id, reservation] : state.reservations) {
    for (const auto& [uid, name] : reservation.placements) {
      const TaskInfo* task = FindRow(state.tasks, uid);
      if (const auto node = domains.IndexOf(name); node && task != nullptr && task->active) Add(*task, *node, 1);
    }
  }
}

Neighbourhood::~Neighbourhood() = default;

const Neighbourhood::DomainOfNode& Neighbourhood::DomainsOf(const std::string& topology_key) {
  const auto [known, added] = by_topology_key_.try_emplace(topology_key);
  if (!added) return known->second;
  known->second.resize(domains_.nodes().size(), -1);
  std::int32_t domain = 0;
  for (const NodeSet& nodes : domains_.ByLabels({topology_key})) {
    for (const std::size_t node : nodes) known->second[node] = domain;
    ++domain;
  }
  return known->second;
}

const Neighbourhood::DomainOfNode& Neighbourhood::DomainsForSpread(const TaskInfo& task, const SpreadRule& rule,
                                                                   const std::string& key) {
  const auto [known, added] = for_spread_.try_emplace(key);
  DomainOfNode& domain_of = known->second;
  if (!added) return domain_of;
  domain_of = DomainsOf(rule.term.topology_key());
  const NodeConstraints& constraints = task.constraints;
  for (std::size_t index = 0; index < domain_of.size(); ++index) {
    const NodeInfo& node = *domains_.nodes()[index];
    const auto has_label = [&](const SpreadRule& each) { return node.labels.contains(each.term.topology_key()); };
    const auto tolerated = [&](const Taint& taint) { return constraints.tolerations.Cover(taint); };
    const bool counts = std::ranges::all_of(task.rules.spread, has_label) &&
                        (!rule.honors_affinity || (std::ranges::includes(node.labels, constraints.selector) &&
                                                   constraints.affinity.Allow(node.name, node.labels))) &&
                        (!rule.honors_taints || std::ranges::all_of(node.taints, tolerated));
    if (!counts) domain_of[index] = -1;
  }
  return domain_of;
}

Neighbourhood::Repeller& Neighbourhood::RepellerOf(const AffinityTerm& term) {
  std::unique_ptr<Repeller>& repeller = repellers_[term.key()];
  if (!repeller) {
    repeller = std::make_unique<Repeller>(
        Repeller{&term, {"barred by another pod's anti-affinity", &DomainsOf(term.topology_key())}});
    repeller_index_.Add(term.pods(), repeller.get());
  }
  return *repeller;
}

void Neighbourhood::ForEachBound(const Selector& pods, const std::function<void(const Neighbour&)>& visit) {
  const std::optional<Selector::Anchor> anchor = pods.FindAnchor();
  if (!anchor) return static_cast<void>(std::ranges::for_each(bound_->All(), visit));
  const auto [known, added] = bound_by_label_.try_emplace(anchor->key);
  if (added) {
    for (const Neighbour& pod : bound_->All()) {
      if (const auto value = pod.labels.Find(anchor->key)) known->second[*value].push_back(&pod);
    }
  }
  for (const std::string& value : anchor->values) {
    const auto having = known->second.find(value);
    if (having == known->second.end()) continue;
    for (const Neighbour* pod : having->second) visit(*pod);
  }
}

const Neighbourhood::Census& Neighbourhood::CensusOf(const std::string& key, const Selector& pods,
                                                     const std::function<Census()>& make) {
  std::unique_ptr<Census>& known = censuses_[key];
  if (known) return *known;
  known = std::make_unique<Census>(make());
  Census& census = *known;
  census_index_.Add(pods, &census);
  ForEachBound(pods, [&](const Neighbour& pod) {
    if (const auto node = census.Counts(pod) ? domains_.IndexOf(pod.node) : std::nullopt) census.Add(pod, *node, 1);
  });
  for (const auto& [pod, node, sign] : arrivals_) {
    if (census.Counts(pod)) census.Add(pod, node, sign);
  }
  return census;
}

void Neighbourhood::AddAvoided(const TaskInfo& task, Checks& checks) {
  for (const HostPort& port : task.rules.ports) {
    checks.avoided.push_back(
        &CensusOf(fmt::format("port {} {} {}", port.port, port.protocol, port.address), Selector(), [&] {
          each_node_.resize(domains_.nodes().size());
          std::iota(each_node_.begin(), each_node_.end(), 0);
          return Census{"using its host port", &each_node_, [&port](const Neighbour& pod) {
                          return pod.rules != nullptr &&
                                 std::ranges::any_of(pod.rules->ports,
                                                     [&](const HostPort& used) { return used.ConflictsWith(port); });
                        }};
        }));
  }
  for (const AffinityTerm& term : task.rules.anti_affinity) {
    const Census& census = CensusOf("avoid " + term.key(), term.pods(), [&] {
      return Census{"barred by its anti-affinity", &DomainsOf(term.topology_key()),
                    [this, &term](const Neighbour& pod) { return term.Matches(pod.scope, pod.labels, namespaces_); }};
    });
    checks.avoided.push_back(&census);
    checks.avoids_in_doubt |= census.in_doubt;
  }
  checks.repelled_from = checks.avoided.size();
  checks.has_own_terms = !task.rules.affinity.empty() || !task.rules.anti_affinity.empty();
  repeller_index_.ForEachCandidate(task.labels, [&](const Repeller* repeller) {
    const std::optional<bool> matches = repeller->term->Matches(task.pod.scope, task.labels, namespaces_);
    if (matches.value_or(true)) checks.avoided.push_back(&repeller->owners);
    checks.avoids_in_doubt |= !matches;
  });
}

// Only a pod that matches all the terms counts for any of them.
void Neighbourhood::AddSought(const TaskInfo& task, Checks& checks) {
  const std::vector<AffinityTerm>& terms = task.rules.affinity;
  if (terms.empty()) return;
  const PodTest test = [this, &terms](const Neighbour& pod) {
    std::optional<bool> all = true;
    for (const AffinityTerm& term : terms) {
      const std::optional<bool> matches = term.Matches(pod.scope, pod.labels, namespaces_);
      if (matches == false) return matches;
      if (!matches) all.reset();
    }
    return all;
  };
  std::string key = "seek ";
  for (const AffinityTerm& term : terms) (key += term.key()) += '\1';
  for (const AffinityTerm& term : terms) {
    const Census& census = CensusOf(key + term.topology_key(), term.pods(), [&] {
      return Census{"outside its pod affinity", &DomainsOf(term.topology_key()), test, Census::Use::kSeek};
    });
    checks.sought.push_back(&census);
    checks.seeks_in_doubt |= census.in_doubt;
  }
  const std::optional<bool> matches_itself = test(AsNeighbour(task));
  checks.may_be_first = matches_itself.value_or(false);
  checks.seeks_in_doubt |= !matches_itself;
}

void Neighbourhood::AddSpread(const TaskInfo& task, Checks& checks) {
  for (const SpreadRule& rule : task.rules.spread) {
    const AffinityTerm& term = rule.term;
    std::string nodes_key =
        fmt::format("{} {} {} {}", rule.honors_affinity, rule.honors_taints, task.constraints.key, term.topology_key());
    for (const SpreadRule& each : task.rules.spread) (nodes_key += '\0') += each.term.topology_key();
    const Census& census = CensusOf("spread " + nodes_key + term.key(), term.pods(), [&] {
      // kube-scheduler counts no pods for an empty selector.
      const bool counts = !term.pods().empty();
      Census made{"outside its topology spread", &DomainsForSpread(task, rule, nodes_key),
                  [this, &term, counts](const Neighbour& pod) {
                    return counts && !pod.terminating && term.Matches(pod.scope, pod.labels, namespaces_) == true;
                  },
                  Census::Use::kSpread};
      absl::flat_hash_set<std::int32_t> distinct(made.domain_of->begin(), made.domain_of->end());
      distinct.erase(-1);
      made.domain_count = std::ssize(distinct);
      return made;
    });
    checks.spread.push_back({&census, rule.max_skew - (term.pods().Matches(task.labels) ? 1 : 0), rule.min_domains});
  }
}

Neighbourhood::Checks Neighbourhood::ChecksOf(const TaskInfo& task) {
  Checks checks;
  AddAvoided(task, checks);
  AddSought(task, checks);
  AddSpread(task, checks);
  const auto note = [&](const Census* census, std::int64_t detail) {
    checks.key += fmt::format(" {}:{}", static_cast<const void*>(census), detail);
  };
  for (const Census* census : checks.avoided) note(census, checks.avoids_in_doubt ? 1 : 0);
  for (const Census* census : checks.sought) note(census, checks.seeks_in_doubt ? -1 : checks.may_be_first ? 1 : 0);
  for (const Checks::Spread& spread : checks.spread) note(spread.census, spread.allowed_lead);
  return checks;
}

Neighbourhood::Objection Neighbourhood::JudgeClashes(const Checks& checks, std::size_t node) {
  for (const Census* census : checks.avoided) {
    if (const Census::Crowd* crowd = census->At(node)) return {census->objection, &crowd->first};
  }
  return {};
}

Neighbourhood::Objection Neighbourhood::Judge(const Checks& checks, std::size_t node) {
  if (const Objection clash = JudgeClashes(checks, node); !clash.words.empty()) return clash;
  const bool is_first = checks.may_be_first && SeeksTheUnplaced(checks);
  for (const Census* census : checks.sought) {
    if ((*census->domain_of)[node] < 0 || (!is_first && census->At(node) == nullptr)) return {census->objection};
  }
  for (const auto& [census, allowed_lead, min_domains] : checks.spread) {
    if ((*census->domain_of)[node] < 0) return {census->objection};
    const Census::Crowd* crowd = census->At(node);
    const std::int64_t least = census->domain_count < min_domains ? 0 : census->Least();
    if (crowd != nullptr && crowd->size - least > allowed_lead) return {census->objection, &crowd->first};
  }
  return {};
}

Neighbourhood::Objection Neighbourhood::JudgeBeside(const std::vector<const TaskInfo*>& visitors, const Checks& checks,
                                                    std::size_t node) {
  const std::uint64_t openings = openings_;
  // kube-scheduler skips all affinity for a pod that has none and that no placed pod repels, before it adds visitors.
  const bool repel =
      checks.has_own_terms || std::ranges::any_of(std::span(checks.avoided).subspan(checks.repelled_from),
                                                  [](const Census* census) { return !census->crowds.empty(); });
  for (const TaskInfo* visitor : visitors) Count(AsNeighbour(*visitor), node, 1, repel);
  const std::string_view words = Judge(checks, node).words;
  for (const TaskInfo* visitor : visitors) Count(AsNeighbour(*visitor), node, -1, repel);
  openings_ = openings;
  return {words};
}

bool Neighbourhood::Supposing(const std::vector<const TaskInfo*>& tasks, std::size_t node, int sign,
                              const std::function<bool()>& test) {
  const std::uint64_t openings = openings_;
  for (const TaskInfo* task : tasks) Count(AsNeighbour(*task), node, sign);
  const bool passes = test();
  for (const TaskInfo* task : tasks) Count(AsNeighbour(*task), node, -sign);
  openings_ = openings;
  return passes;
}

bool Neighbourhood::SeeksTheUnplaced(const Checks& checks) {
  return !checks.sought.empty() &&
         std::ranges::all_of(checks.sought, [](const Census* census) { return census->crowds.empty(); });
}

bool Neighbourhood::Seeks(const Checks& checks, const TaskInfo& other) {
  return !checks.sought.empty() && checks.sought.front()->test(AsNeighbour(other)) == true;
}

void Neighbourhood::Count(const Neighbour& pod, std::size_t node, int sign, bool repels) {
  if (sign < 0) ++openings_;
  census_index_.ForEachCandidate(pod.labels, [&](Census* census) {
    if (census->Counts(pod) && census->Add(pod, node, sign)) ++openings_;
  });
  if (!repels) return;
  for (const AffinityTerm& term : pod.rules->anti_affinity) RepellerOf(term).owners.Add(pod, node, sign);
}

void Neighbourhood::Add(const TaskInfo& task, std::size_t node, int sign) {
  arrivals_.push_back({AsNeighbour(task), node, sign});
  Count(arrivals_.back().pod, node, sign);
}

void Neighbourhood::UndoAdd() {
  const auto& [pod, node, sign] = arrivals_.back();
  Count(pod, node, -sign);
  arrivals_.pop_back();
}

NodeSet Neighbourhood::NodesOfJob(std::string_view uid) {
  NodeSet nodes;
  for (const std::string_view name : bound_->NodesOfJob(uid)) {
    if (const auto node = domains_.IndexOf(name)) nodes.push_back(*node);
  }
  for (const auto& [pod, node, sign] : arrivals_) {
    const TaskInfo* task = FindRow(state_.tasks, pod.uid);
    if (task != nullptr && sign > 0 && std::ranges::count(task->job_uids, uid) > 0) nodes.push_back(node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

}  // namespace reckon
