// The part of Fit that ranks nodes, looks ahead, and sets room aside.
#include <algorithm>
#include <utility>

#include "base/assert.h"
#include "scheduler/core/fit_shape.h"

namespace reckon {

bool Fit::CouldUse(Shape& shape, std::size_t node) {
  return MayUse(shape, node) && rooms_[node].SeatsIfEmpty(shape.needs) > 0;
}

double Fit::Lack(const Shape& shape, std::size_t node) const {
  const Holds::OnNode* holds = holds_by_node_[node];
  const double room = holds == nullptr ? rooms_[node].Lack(shape.needs)
                                       : Holds::RoomFor(rooms_[node], *holds, shape.sample).Lack(shape.needs);
  return Neighbourhood::JudgeClashes(shape.checks, node).words.empty() ? room : room + 1;
}

// It waits for pods on the node itself to go, but not for any to come, or to go elsewhere.
bool Fit::NeighboursWillAllow(const Shape& shape, std::size_t node) {
  const auto allow = [&] { return JudgeNeighbours(shape, node).words.empty(); };
  if (Neighbourhood::JudgeClashes(shape.checks, node).words.empty()) return allow();
  return looks_ahead() && neighbourhood_.Supposing(outlook_.Leavers(node, *stayers_), node, -1, allow);
}

// Koordinator's Reservations do not end with any pod.
bool Fit::WillHaveRoom(const Shape& shape, std::size_t node) {
  if (holds_by_node_[node] == nullptr) return outlook_.WillHaveRoom(node, shape.needs, *stayers_);
  std::vector<Need> needs = shape.needs;
  for (const Hold* hold : HoldsAgainst(shape, node)) {
    for (Need& need : needs) need.amount += hold->reservation == nullptr ? 0 : hold->Of(need.resource);
  }
  return outlook_.WillHaveRoom(node, needs, *stayers_);
}

std::optional<NodeRanking::Rank> Fit::RankOf(Shape& shape, std::size_t node) {
  if (!MayUse(shape, node)) return std::nullopt;
  if (looks_ahead()) return NodeRanking::Rank{Lack(shape, node)};
  if (JudgeRoom(shape, node)) return std::nullopt;
  NodeRanking::Rank rank{domains_.HasExtendedResources(node) ? 1.0 : 0.0};
  for (std::size_t at = 0; at < std::min(shape.needs.size(), rank.size() - 1); ++at)
    rank.at(at + 1) = static_cast<double>(Saturated(rooms_[node].Free(shape.needs[at])));
  return rank;
}

std::optional<std::size_t> Fit::SearchRanked(Shape& shape, const Limits& limits) {
  const NodeSet* within = limits.within;
  const bool by_neighbours = !limits.ignores_neighbours && !shape.checks.key.empty();
  const std::uint64_t stamp = releases_ + rounds_ + (by_neighbours ? neighbourhood_.openings() : 0);
  if (shape.ranked_at != stamp || shape.ranked_within != within || shape.ranked_by_neighbours != by_neighbours) {
    shape.ranked_at = stamp;
    shape.ranked_within = within;
    shape.ranked_by_neighbours = by_neighbours;
    shape.ranking.Clear();
    for (std::size_t at = 0; at < (within == nullptr ? nodes().size() : within->size()); ++at) {
      const std::size_t node = within == nullptr ? at : (*within)[at];
      if (const auto rank = RankOf(shape, node)) shape.ranking.Add(*rank, node);
    }
  }
  // These two cost more, so only the best nodes are put to them.
  return shape.ranking.Best([&](std::size_t node) {
    const bool allowed =
        (!looks_ahead() || WillHaveRoom(shape, node)) && (!by_neighbours || NeighboursWillAllow(shape, node));
    return allowed ? RankOf(shape, node) : std::nullopt;
  });
}

void Fit::LookAhead(const std::optional<Stayers>& stayers) {
  RECKON_ASSERT(changes_.empty());
  stayers_ = stayers;
  ++rounds_;
}

double Fit::LackSince(std::size_t mark) const {
  double lack = 0;
  for (const Change& change : std::span(changes_).subspan(mark)) lack += change.lack;
  return lack;
}

void Fit::SetAside(Shape& shape, std::size_t node, const std::string& objection) {
  RECKON_ASSERT(changes_.empty());
  Aside& aside = asides_[node];
  if (aside.shapes.empty()) aside.objection = *objections_.insert(objection).first;
  aside.shapes.push_back(&shape);
  aside.samples.push_back(&shape.sample);
  rooms_[node].Take(shape.needs);
  outlook_.Promise(shape.sample.requests, node, 1);
  ++keeps_;
}

void Fit::ReturnWhatIsSetAside() {
  if (asides_.empty()) return;
  for (const auto& [node, aside] : std::exchange(asides_, {})) {
    for (const Shape* shape : aside.shapes) {
      rooms_[node].Release(shape->needs);
      outlook_.Promise(shape->sample.requests, node, -1);
    }
  }
  ++keeps_;
  ++releases_;
}

std::string_view Fit::ClashWithAside(const Shape& shape, std::size_t node) {
  const auto aside = shape.checks.avoided.empty() ? asides_.end() : asides_.find(node);
  if (aside == asides_.end()) return {};
  const bool clashes = neighbourhood_.Supposing(
      aside->second.samples, node, 1, [&] { return !Neighbourhood::JudgeClashes(shape.checks, node).words.empty(); });
  return clashes ? aside->second.objection : std::string_view();
}

std::string_view Fit::ObjectionOfAside(const Shape& shape, std::size_t node) const {
  const auto aside = asides_.find(node);
  if (aside == asides_.end()) return {};
  NodeRoom room = rooms_[node];
  for (const Shape* other : aside->second.shapes) room.Release(other->needs);
  const Holds::OnNode* holds = holds_by_node_[node];
  const bool is_short =
      (holds == nullptr ? room.Judge(shape.needs) : Holds::Judge(room, *holds, shape.sample, shape.needs)).has_value();
  return is_short ? std::string_view() : aside->second.objection;
}

}  // namespace reckon
