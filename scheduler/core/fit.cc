#include "scheduler/core/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/assert.h"
#include "base/text.h"
#include "model/message.h"
#include "scheduler/core/fit_shape.h"

namespace reckon {
namespace {

constexpr std::size_t kCulpritsMax = 8;

}  // namespace

NodeCounts::Short NodeCounts::ShortOf(std::string_view resource) const {
  const auto found = short_of.find(resource);
  return found == short_of.end() ? Short() : found->second;
}

std::string NodeCounts::ToString() const {
  std::string text = with_room == 0 ? "no node has room"
                                    : fmt::format("{} {} room for {}", Counted(with_room, "node"),
                                                  with_room == 1 ? "has" : "have", seats);
  std::map<std::string, std::int64_t> by_words = ruled_out;
  for (const auto& [resource, lack] : short_of) by_words["short of " + resource] = lack.nodes;
  for (const auto& [words, count] : by_words)
    text += fmt::format(", {} {} {}", count, count == 1 ? "is" : "are", words);
  return text;
}

Fit::Fit(const ClusterState& state, Packing packing)
    : packing_(packing),
      domains_(state),
      neighbourhood_(state, domains_),
      holds_(state, resource_ids_),
      outlook_(state, domains_) {
  rooms_.reserve(nodes().size());
  for (const NodeInfo* node : nodes()) {
    rooms_.push_back(NodeRoom::Of(*node));
    holds_by_node_.push_back(holds_.On(node->name));
  }
  for (const auto& [uid, claim] : state.claims) claims_[{claim.reference.scope, claim.reference.name}] = &claim;
  for (const auto& [uid, volume] : state.volumes) volumes_[volume.name] = &volume;
}

Fit::~Fit() = default;

const VolumeInfo* Fit::VolumeOf(const TaskInfo& task, const std::string& claim) const {
  const auto held = claims_.find({task.pod.scope, claim});
  const auto volume = held == claims_.end() ? volumes_.end() : volumes_.find(held->second->volume);
  return volume == volumes_.end() ? nullptr : volume->second;
}

std::optional<Reason> Fit::Obstacle(const TaskInfo& task) {
  if (!task.gates.empty()) return Reason{ReasonCode::kGated, "it has the scheduling gate " + task.gates.front()};
  std::vector<std::string> unevaluated = task.other_constraints;
  std::erase_if(unevaluated, [&](const std::string& name) { return task.rules.Cover(name); });
  if (!unevaluated.empty())
    return Reason{ReasonCode::kUnknown,
                  fmt::format("it has {}, which reckon does not evaluate", Joined(unevaluated, " and "))};
  if (!task.rules.affinity.empty() && ShapeOf(task).checks.seeks_in_doubt)
    return Reason{ReasonCode::kUnknown, "its pod affinity selects namespaces by their labels, which are not watched"};
  for (const std::string& name : task.volume_claims) {
    const auto found = claims_.find({task.pod.scope, name});
    const ClaimInfo* claim = found == claims_.end() ? nullptr : found->second;
    const auto about = [&](std::string_view fault, ReasonCode code = ReasonCode::kUnknown) {
      return Reason{code,
                    fmt::format("its volume claim {} {}", name, fault),
                    {claim == nullptr ? Reference{std::string(kClaimKind), task.pod.scope, name} : claim->reference}};
    };
    if (claim == nullptr) return about("does not exist, or is not watched");
    const VolumeInfo* volume = VolumeOf(task, name);
    if (claim->terminating) return about("is being deleted", ReasonCode::kConstrained);
    if (claim->volume.empty()) return about("is not bound, and reckon does not bind claims");
    if (claim->exclusive) return about("is ReadWriteOncePod, which reckon does not evaluate");
    if (volume == nullptr) return about("has a volume that does not exist, or is not watched");
    if (volume->zoned_by_labels) return about("has a volume with zone labels, which reckon does not evaluate");
  }
  return std::nullopt;
}

Fit::Rules& Fit::RulesOf(const TaskInfo& task) {
  Rules rules{task.constraints};
  std::string key = task.constraints.key;
  for (const std::string& claim : task.volume_claims) {
    const VolumeInfo* volume = VolumeOf(task, claim);
    if (volume == nullptr) continue;
    rules.volumes.push_back(volume);
    (key += '\0') += volume->name;
  }
  std::unique_ptr<Rules>& shared = rules_[key];
  if (!shared) {
    rules.objections.resize(nodes().size());
    shared = std::make_unique<Rules>(std::move(rules));
  }
  return *shared;
}

Fit::Shape& Fit::ShapeOf(const TaskInfo& task) {
  Shape*& known = shape_by_task_[&task];
  if (known != nullptr) return *known;
  Rules& rules = RulesOf(task);
  Neighbourhood::Checks checks = neighbourhood_.ChecksOf(task);
  std::string key = std::to_string(reinterpret_cast<std::uintptr_t>(&rules)) + checks.key + holds_.KeyOf(task);
  for (const auto& [resource, amount] : task.requests)
    ((key += ' ') += resource) += '=' + std::to_string(Saturated(amount));
  std::unique_ptr<Shape>& shape = shapes_[key];
  if (!shape) {
    shape = std::make_unique<Shape>(Shape{rules, resource_ids_.NeedsOf(task.requests), task, std::move(checks)});
    std::ranges::stable_partition(shape->needs, IsExtendedResource, &Need::resource);
  }
  known = shape.get();
  return *known;
}

const Neighbourhood::Checks& Fit::ChecksOf(const Shape& shape) { return shape.checks; }

void Fit::Consider(std::span<const TaskInfo* const> tasks) {
  RECKON_ASSERT(changes_.empty());
  if (!holds_.WaiveFor(tasks)) return;
  ++releases_;
  ++keeps_;
}

std::string Fit::FirstObjection(const Rules& rules, const NodeInfo& node) {
  const NodeConstraints& constraints = rules.constraints;
  if (!node.ready) return "not ready";
  if (node.cordoned && !constraints.tolerations.Cover({"node.kubernetes.io/unschedulable", "", "NoSchedule"}))
    return "cordoned";
  for (const Taint& taint : node.taints) {
    if (!constraints.tolerations.Cover(taint)) return "tainted with " + taint.key;
  }
  if (!std::ranges::includes(node.labels, constraints.selector)) return "outside its nodeSelector";
  if (!constraints.affinity.Allow(node.name, node.labels)) return "outside its node affinity";
  for (const VolumeInfo* volume : rules.volumes) {
    if (!volume->node_affinity.Allow(node.name, node.labels)) return "out of reach of its volume";
  }
  return {};
}

std::string_view Fit::Objection(Rules& rules, std::size_t node) {
  const std::string*& known = rules.objections[node];
  if (known == nullptr) known = &*objections_.insert(FirstObjection(rules, *nodes()[node])).first;
  return *known;
}

bool Fit::MayUse(Shape& shape, std::size_t node) { return Objection(shape.rules, node).empty(); }

std::optional<Shortage> Fit::JudgeRoom(const Shape& shape, std::size_t node) const {
  const Holds::OnNode* holds = holds_by_node_[node];
  return holds == nullptr ? rooms_[node].Judge(shape.needs)
                          : Holds::Judge(rooms_[node], *holds, shape.sample, shape.needs);
}

std::int64_t Fit::Seats(const Shape& shape, std::size_t node) const {
  const Holds::OnNode* holds = holds_by_node_[node];
  if (holds == nullptr) return rooms_[node].Seats(shape.needs);
  return JudgeRoom(shape, node) ? 0 : Holds::RoomFor(rooms_[node], *holds, shape.sample).Seats(shape.needs);
}

std::vector<const Hold*> Fit::HoldsAgainst(const Shape& shape, std::size_t node) const {
  std::vector<const Hold*> against;
  if (holds_by_node_[node] == nullptr) return against;
  for (const Hold& hold : *holds_by_node_[node]) {
    if (hold.IsAgainst(shape.sample)) against.push_back(&hold);
  }
  return against;
}

// The node must do both with its nominated pods and without them, since they may yet go elsewhere.
Neighbourhood::Objection Fit::JudgeNeighbours(const Shape& shape, std::size_t node) {
  if (shape.checks.key.empty()) return {};
  const Neighbourhood::Objection objection = Neighbourhood::Judge(shape.checks, node);
  if (!objection.words.empty()) return objection;
  if (const std::string_view clash = ClashWithAside(shape, node); !clash.empty()) return {clash};
  if (holds_by_node_[node] == nullptr) return {};
  std::vector<const TaskInfo*> nominees;
  for (const Hold* hold : HoldsAgainst(shape, node)) {
    if (hold->nominee != nullptr) nominees.push_back(hold->nominee);
  }
  return neighbourhood_.JudgeBeside(nominees, shape.checks, node);
}

Fit::Verdict Fit::Judge(Shape& shape, std::size_t node) {
  std::string_view objection = Objection(shape.rules, node);
  if (objection.empty()) objection = JudgeNeighbours(shape, node).words;
  if (!objection.empty()) return {objection};
  const std::optional<Shortage> shortage = JudgeRoom(shape, node);
  if (shortage) objection = ObjectionOfAside(shape, node);
  return objection.empty() ? Verdict{.shortage = shortage} : Verdict{objection};
}

bool Fit::HasRoomSomewhere(Shape& shape) {
  RECKON_ASSERT(changes_.empty());
  shape.first_open.RewindUnless(releases_);
  return Search(shape, {.ignores_neighbours = true}).has_value();
}

const NodeCounts& Fit::Count(Shape& shape) {
  if (changes_.empty() && shape.counted_at == keeps_) return shape.counts;
  shape.counted_at = changes_.empty() ? std::optional(keeps_) : std::nullopt;
  NodeCounts& counts = shape.counts = {};
  // By address, so that no text is compared for each node.
  absl::flat_hash_map<const char*, std::int64_t> ruled_out;
  absl::flat_hash_map<const Need*, NodeCounts::Short> short_of;
  for (std::size_t node = 0; node < nodes().size(); ++node) {
    const Verdict verdict = Judge(shape, node);
    if (verdict.fits()) {
      ++counts.with_room;
      counts.seats += Seats(shape, node);
    } else if (verdict.shortage) {
      NodeCounts::Short& lack = short_of[verdict.shortage->need];
      ++lack.nodes;
      lack.free += std::max<Int128>(verdict.shortage->free, 0);
    } else {
      ++ruled_out[verdict.objection.data()];
    }
  }
  for (const auto& [objection, count] : ruled_out) counts.ruled_out[objection] += count;
  for (const auto& [need, lack] : short_of) counts.short_of.emplace(need->resource, lack);
  return counts;
}

ReasonCode Fit::WhyNot(Shape& shape, std::int64_t count) {
  std::int64_t seats = 0;
  for (std::size_t node = 0; !shape.checks.key.empty() && node < nodes().size(); ++node) {
    seats += MayUse(shape, node) ? Seats(shape, node) : 0;
    if (seats >= count) return shape.checks.avoids_in_doubt ? ReasonCode::kUnknown : ReasonCode::kConstrained;
  }
  return WhyNoRoom(shape, count);
}

std::vector<Reference> Fit::WhatRulesOut(Shape& shape) {
  std::vector<Reference> pods;
  std::vector<Reference> others;
  const auto add = [](Reference reference, std::vector<Reference>& list) {
    if (list.size() < kCulpritsMax && std::ranges::count(list, reference.uid, &Reference::uid) == 0)
      list.push_back(std::move(reference));
  };
  for (std::size_t node = 0; node < nodes().size() && pods.size() < kCulpritsMax; ++node) {
    if (JudgeRoom(shape, node)) continue;
    const NodeInfo& info = *nodes()[node];
    if (!MayUse(shape, node)) {
      for (const std::string& claim : shape.sample.volume_claims) {
        const VolumeInfo* volume = VolumeOf(shape.sample, claim);
        if (volume != nullptr && !volume->node_affinity.Allow(info.name, info.labels))
          add(claims_.at({shape.sample.pod.scope, claim})->reference, others);
      }
    } else if (const auto [words, witness] = JudgeNeighbours(shape, node); words.empty()) {
      continue;
    } else if (witness != nullptr) {
      add(witness->reference(), pods);
      continue;
    } else if (Neighbourhood::Judge(shape.checks, node).words.empty()) {
      for (const Hold* hold : HoldsAgainst(shape, node)) add(hold->holder, pods);
      continue;
    }
    add({"Node", "", info.name, info.uid}, others);
  }
  for (Reference& other : others) add(std::move(other), pods);
  return pods;
}

ReasonCode Fit::WhyNoRoom(Shape& shape, std::int64_t count) {
  const auto would_fit = [&](bool within_constraints) {
    std::int64_t seats = 0;
    for (std::size_t node = 0; node < nodes().size() && seats < count; ++node) {
      if (!within_constraints || Objection(shape.rules, node).empty()) seats += rooms_[node].SeatsIfEmpty(shape.needs);
    }
    return seats >= count;
  };
  if (!would_fit(false)) return ReasonCode::kTooLarge;
  return would_fit(true) ? ReasonCode::kNoRoom : ReasonCode::kConstrained;
}

std::optional<std::size_t> Fit::Search(Shape& shape, const Limits& limits) {
  const NodeSet* within = limits.within;
  const std::size_t size = within == nullptr ? nodes().size() : within->size();
  const auto node_at = [&](std::size_t at) { return within == nullptr ? at : (*within)[at]; };
  // Room is asked first, since it is the cheaper and most nodes of a busy cluster fail on it.
  const auto is_open = [&](std::size_t at) { return !JudgeRoom(shape, node_at(at)) && MayUse(shape, node_at(at)); };
  if (std::exchange(shape.within, within) != within) shape.first_open_within.at = shape.first_allowed.at = 0;
  shape.first_open_within.RewindUnless(releases_ + rounds_);
  std::size_t& open = (within == nullptr ? shape.first_open : shape.first_open_within).at;
  while (open < size && !is_open(open)) ++open;
  if (open == size) return std::nullopt;
  if (limits.ignores_neighbours || shape.checks.key.empty()) return node_at(open);

  shape.first_allowed.RewindUnless(releases_ + rounds_ + neighbourhood_.openings());
  std::size_t& allowed = shape.first_allowed.at;
  allowed = std::max(allowed, open);
  while (allowed < size && !(is_open(allowed) && JudgeNeighbours(shape, node_at(allowed)).words.empty())) ++allowed;
  return allowed < size ? std::optional(node_at(allowed)) : std::nullopt;
}

std::optional<std::size_t> Fit::Take(Shape& shape, const TaskInfo* task, const Limits& limits) {
  shape.first_open.RewindUnless(releases_);
  const std::size_t searched_from = shape.first_open.at;
  std::optional<std::size_t> node = looks_ahead() ? std::nullopt : Search(shape, limits);
  if (looks_ahead() || (node && packing_ == Packing::kTight)) node = SearchRanked(shape, limits);
  // What was passed over before any change stays full after an Undo.
  changes_.push_back({&shape, node, false, changes_.empty() ? shape.first_open.at : searched_from, holds_.mark()});
  if (!node) return node;
  const TaskInfo& placed = task == nullptr ? shape.sample : *task;
  changes_.back().task = &placed;
  if (looks_ahead()) {
    changes_.back().lack = Lack(shape, *node);
    outlook_.Promise(shape.sample.requests, *node, 1);
  }
  if (!holds_.empty() && holds_.NotePlaced(rooms_[*node], holds_by_node_[*node], placed, shape.needs)) ++releases_;
  rooms_[*node].Take(shape.needs);
  neighbourhood_.Add(placed, *node, 1);
  return node;
}

void Fit::Release(Shape& shape, std::size_t node, const TaskInfo* task) {
  RECKON_ASSERT(node < nodes().size());
  changes_.push_back({&shape, node, true, 0, holds_.mark(), task});
  rooms_[node].Release(shape.needs);
  if (task != nullptr) neighbourhood_.Add(*task, node, -1);
  ++releases_;
}

void Fit::Undo(std::size_t mark) {
  ++rounds_;
  for (; changes_.size() > mark; changes_.pop_back()) {
    const auto& [shape, node, released, first_open, holds_mark, task, lack] = changes_.back();
    shape->first_open.at = first_open;
    if (node) released ? rooms_[*node].Take(shape->needs) : rooms_[*node].Release(shape->needs);
    holds_.UndoTo(holds_mark);
    if (task != nullptr) neighbourhood_.UndoAdd();
    if (node && looks_ahead()) outlook_.Promise(shape->sample.requests, *node, -1);
  }
}

void Fit::Keep() {
  RECKON_ASSERT(!looks_ahead());
  for (const Change& change : changes_) {
    if (change.task != nullptr) outlook_.NoteMove(*change.task, *change.node, change.released ? -1 : 1);
  }
  if (std::ranges::any_of(changes_, [](const Change& change) { return change.node.has_value(); })) ++keeps_;
  changes_.clear();
  ++rounds_;
}

}  // namespace reckon
