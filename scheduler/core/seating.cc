#include "scheduler/core/seating.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "base/text.h"

namespace reckon {
namespace {

// A member may need another to be placed first. Chains longer than this are left waiting.
constexpr int kSeatingRoundsMax = 4;

// Each role's own minimum is seated first, so that other members cannot take its room. If it fails, it undoes all.
bool Seat(const Gang& gang, std::vector<Candidate>& candidates, Fit& fit, bool ignores_neighbours) {
  std::map<std::string, std::int64_t> by_role = gang.open_seats_by_role;
  std::int64_t seated = 0;
  for (Candidate& candidate : candidates) candidate.node.reset();
  const auto seat_each = [&](bool only_for_roles) {
    for (Candidate& candidate : candidates) {
      const auto seats = by_role.find(candidate.task->role);
      if (candidate.node || (only_for_roles && (seats == by_role.end() || seats->second <= 0))) continue;
      candidate.node = fit.Take(*candidate.shape, candidate.task, {candidate.within, ignores_neighbours});
      seated += candidate.node ? 1 : 0;
      if (candidate.node && seats != by_role.end()) --seats->second;
    }
  };
  const auto may_yet_fit = [](const Candidate& candidate) {
    return !candidate.node && !Fit::ChecksOf(*candidate.shape).key.empty();
  };
  for (int round = 0; round < kSeatingRoundsMax; ++round) {
    const std::int64_t before = seated;
    seat_each(true);
    seat_each(false);
    if (seated == before || std::ranges::none_of(candidates, may_yet_fit)) break;
  }
  const bool whole =
      seated >= gang.open_seats && std::ranges::all_of(by_role, [](const auto& role) { return role.second <= 0; });
  if (!whole) fit.Undo();
  return whole;
}

// Greedy: the largest first, then those that found no room first, then the smallest first.
bool SeatInSomeOrder(const Gang& gang, std::vector<Candidate>& candidates, Fit& fit, bool ignores_neighbours = false) {
  const bool alike =
      std::ranges::count(candidates, candidates.front().shape, &Candidate::shape) == std::ssize(candidates);
  if (!alike) std::ranges::stable_sort(candidates, std::greater(), &Candidate::size);
  if (Seat(gang, candidates, fit, ignores_neighbours)) return true;
  if (alike) return false;
  std::ranges::stable_partition(candidates, [](const Candidate& candidate) { return !candidate.node; });
  if (Seat(gang, candidates, fit, ignores_neighbours)) return true;
  std::ranges::stable_sort(candidates, std::less(), &Candidate::size);
  return Seat(gang, candidates, fit, ignores_neighbours);
}

// Members that go into one domain together.
struct SeatingCohort {
  std::vector<std::string> keys;  // The node labels that tell the domains apart.
  std::string confinement;
  bool by_affinity = false;  // Then the judge of each node keeps the rule, and the domain only guides the search.
  std::vector<std::pair<Fit::Shape*, std::vector<const TaskInfo*>>> by_shape;
  absl::flat_hash_map<const Fit::Shape*, std::size_t> index_of_shape;
  std::int64_t size = 0;

  void Add(const Candidate& member) {
    const auto [index, added] = index_of_shape.try_emplace(member.shape, by_shape.size());
    if (added) by_shape.emplace_back().first = member.shape;
    by_shape[index->second].second.push_back(member.task);
    ++size;
  }

  // Returns for how many it has taken room.
  std::int64_t Take(const NodeSet& within, Fit& fit, bool ignores_neighbours = false) const {
    std::int64_t taken = 0;
    for (const auto& [shape, tasks] : by_shape) {
      for (const TaskInfo* task : tasks) {
        if (!fit.Take(*shape, task, {&within, ignores_neighbours})) break;
        ++taken;
      }
    }
    return taken;
  }

  struct Trial {
    std::int64_t taken = 0;
    double lack = 0;  // Only while the fit looks ahead.
  };

  Trial Try(const NodeSet& within, Fit& fit, bool ignores_neighbours = false) const {
    const std::size_t mark = fit.mark();
    const Trial trial{Take(within, fit, ignores_neighbours), fit.LackSince(mark)};
    fit.Undo(mark);
    return trial;
  }
};

class GangSeater {
 public:
  GangSeater(const Gang& gang, std::vector<Candidate>& candidates, Fit& fit)
      : gang_(gang), candidates_(candidates), fit_(fit) {}

  Seating Run() {
    GroupByRequiredTopology();
    GroupByAffinity();
    const bool in_hyper_node = gang_.job != nullptr && gang_.job->network_topology;
    seating_.whole = in_hyper_node ? SeatInSomeHyperNode(*gang_.job->network_topology) : SeatWithin(nullptr);
    if (seating_.whole && !fit_.looks_ahead()) fit_.Keep();
    return std::move(seating_);
  }

 private:
  // Kueue confines each pod set apart.
  void GroupByRequiredTopology() {
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> by_set;
    for (Candidate& candidate : candidates_) {
      const std::string& level = candidate.task->rules.required_topology;
      if (level.empty()) continue;
      const auto [index, added] = by_set.try_emplace({candidate.task->role, level}, cohorts_.size());
      if (added)
        cohorts_.push_back(
            {fit_.domains().LevelsDownTo(level), fmt::format("one {}, by Kueue's required topology", level)});
      Join(candidate, index->second);
    }
  }

  // The first pod that others have affinity to decides the domain for them all.
  void GroupByAffinity() {
    for (const Candidate& seeker : candidates_) {
      const Neighbourhood::Checks& checks = Fit::ChecksOf(*seeker.shape);
      if (seeker.cohort || !Neighbourhood::SeeksTheUnplaced(checks)) continue;
      SeatingCohort& cohort = cohorts_.emplace_back();
      for (const AffinityTerm& term : seeker.task->rules.affinity) cohort.keys.push_back(term.topology_key());
      cohort.by_affinity = true;
      for (Candidate& other : candidates_) {
        if (!other.cohort && Neighbourhood::Seeks(checks, *other.task)) Join(other, cohorts_.size() - 1);
      }
      if (cohort.size > 0) cohort.confinement = fmt::format("one {}, by pod affinity", Joined(cohort.keys, " and "));
      for (Candidate& other : candidates_) {
        if (!other.cohort && Fit::ChecksOf(*other.shape).sought == checks.sought) Join(other, cohorts_.size() - 1);
      }
    }
  }

  void Join(Candidate& candidate, std::size_t cohort) {
    candidate.cohort = cohort;
    cohorts_[cohort].Add(candidate);
  }

  // By tier. While the fit looks ahead, those that are nearest to having room come first.
  std::vector<const Domains::HyperNode*> HyperNodesToTry(std::int64_t highest_tier, const SeatingCohort& everyone) {
    std::multimap<double, const Domains::HyperNode*> by_lack;
    for (const Domains::HyperNode& each : fit_.domains().HyperNodes()) {
      if (each.info->tier <= highest_tier)
        by_lack.emplace(fit_.looks_ahead() ? everyone.Try(each.nodes, fit_, true).lack : 0, &each);
    }
    std::vector<const Domains::HyperNode*> order;
    order.reserve(by_lack.size());
    for (const auto& [lack, each] : by_lack) order.push_back(each);
    return order;
  }

  bool SeatInSomeHyperNode(const NetworkTopology& topology) {
    const auto give_up = [&](std::string_view why) {
      seating_.doubt = {ReasonCode::kUnknown, std::string(why)};
      return false;
    };
    const std::vector<Domains::HyperNode>& all = fit_.domains().HyperNodes();
    if (topology.has_subgroups) return give_up("has subgroups with a network topology, which reckon does not evaluate");
    std::optional<std::int64_t> tier = topology.highest_tier;
    for (const Domains::HyperNode& each : all) {
      if (!tier && each.info->tier_name == topology.highest_tier_name) tier = each.info->tier;
    }
    if (all.empty() || !tier) return give_up("has a network topology, and no HyperNode of its tier is known");

    const NodeSet occupied = gang_.job->seated > 0 || gang_.open_seats < gang_.job->min_member
                                 ? fit_.NodesOfJob(gang_.job->reference.uid)
                                 : NodeSet();
    SeatingCohort everyone;
    for (const Candidate& candidate : candidates_) everyone.Add(candidate);
    const std::int64_t needed = std::max<std::int64_t>(gang_.open_seats, 1);
    std::int64_t most = 0;
    bool whole = false;
    for (const Domains::HyperNode* next : HyperNodesToTry(*tier, everyone)) {
      if (whole) break;
      const Domains::HyperNode& each = *next;
      if (!each.known)
        give_up(
            fmt::format("has a network topology, and not all members of the {} are known", each.reference->ToString()));
      if (!std::ranges::includes(each.nodes, occupied)) continue;
      const std::int64_t together = everyone.Try(each.nodes, fit_, true).taken;
      most = std::max(most, together);
      // The trial is exact only for members that are alike.
      if (together >= needed || (together > 0 && everyone.by_shape.size() > 1)) whole = SeatWithin(&each.nodes);
    }
    if (most < needed || seating_.confinement.empty()) {
      seating_.confinement =
          fmt::format("one HyperNode of tier {} or lower{}", *tier, occupied.empty() ? "" : " with its placed pods");
      seating_.most_together = most;
    }
    if (whole) return true;
    for (Candidate& candidate : candidates_) candidate.node.reset();
    if (*tier > all.back().info->tier)
      return give_up("allows a tier above every HyperNode's, which Volcano may take for the whole cluster");
    return false;
  }

  // The first domain that holds them all, or is nearest to that, else the one that holds the most.
  NodeSet ChooseDomain(const SeatingCohort& cohort, const NodeSet* outer) {
    const std::vector<NodeSet> of_outer =
        outer == nullptr ? std::vector<NodeSet>() : fit_.domains().ByLabels(cohort.keys, *outer);
    const NodeSet* best = nullptr;
    double least_lack = 0;
    std::int64_t most = 0;
    for (const NodeSet& domain : outer == nullptr ? fit_.domains().ByLabels(cohort.keys) : of_outer) {
      if (const auto [together, lack] = cohort.Try(domain, fit_);
          together > most || (together == most && lack < least_lack)) {
        most = together;
        least_lack = lack;
        best = &domain;
      }
      if (most == cohort.size && least_lack == 0) break;
    }
    if (most < cohort.size && !cohort.confinement.empty() && (cohort.size > 1 || !cohort.by_affinity)) {
      seating_.confinement = cohort.confinement;
      seating_.most_together = most;
    }
    return best == nullptr ? NodeSet() : *best;
  }

  bool SeatWithin(const NodeSet* outer) {
    std::vector<NodeSet> chosen;
    chosen.reserve(cohorts_.size());
    for (const SeatingCohort& cohort : cohorts_) cohort.Take(chosen.emplace_back(ChooseDomain(cohort, outer)), fit_);
    fit_.Undo();
    const auto seat = [&](bool guided) {
      for (Candidate& candidate : candidates_) {
        const bool confined = candidate.cohort && (guided || !cohorts_[*candidate.cohort].by_affinity);
        candidate.within = confined ? &chosen[*candidate.cohort] : outer;
      }
      return SeatInSomeOrder(gang_, candidates_, fit_);
    };
    return seat(true) || (std::ranges::any_of(cohorts_, &SeatingCohort::by_affinity) && seat(false));
  }

  const Gang& gang_;
  std::vector<Candidate>& candidates_;
  Fit& fit_;
  std::vector<SeatingCohort> cohorts_;
  Seating seating_;
};

}  // namespace

TaskSize SizeOf(const Resources& requests) {
  Int128 extended = 0;
  for (const auto& [name, amount] : requests) extended += IsExtendedResource(name) ? amount : 0;
  return {extended, requests["cpu"], requests["memory"]};
}

Seating SeatGang(const Gang& gang, std::vector<Candidate>& candidates, Fit& fit) {
  return GangSeater(gang, candidates, fit).Run();
}

bool HasRoomFor(const Gang& gang, std::vector<Candidate> candidates, Fit& fit) {
  for (Candidate& candidate : candidates) candidate.within = nullptr;
  const bool whole = SeatInSomeOrder(gang, candidates, fit, true);
  fit.Undo();
  return whole &&
         std::ranges::any_of(candidates, [](const Candidate& candidate) { return candidate.node.has_value(); });
}

}  // namespace reckon
