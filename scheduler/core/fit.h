// Which nodes one task may use, and how much room they have.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/string_map.h"
#include "scheduler/core/domains.h"
#include "scheduler/core/holds.h"
#include "scheduler/core/neighbourhood.h"
#include "scheduler/core/outlook.h"
#include "scheduler/core/policy.h"
#include "scheduler/core/ranking.h"
#include "scheduler/core/room.h"
#include "scheduler/core/state.h"

namespace reckon {

// How all the nodes answer one shape of task. Each counts once, for its first reason.
struct NodeCounts {
  struct Short {
    std::int64_t nodes = 0;
    Int128 free = 0;  // What those nodes have left, each too little.
  };

  std::int64_t with_room = 0;
  std::int64_t seats = 0;                              // How many such tasks those hold.
  std::map<std::string, std::int64_t> ruled_out;       // By objection.
  std::map<std::string, Short, std::less<>> short_of;  // By resource.

  Short ShortOf(std::string_view resource) const;
  // "2 nodes have room for 2, 3 are cordoned, 1 is short of cpu".
  std::string ToString() const;
};

// The nodes that exist, with the room that is left as tasks are put on them and taken off. Nodes go by their index in
// nodes(). REQUIRES: the state, and each task that is passed in, stays as it is meanwhile.
class Fit {
 public:
  // What the tasks with equal requests and constraints share.
  struct Shape;

  // What Take may leave out, and what it must keep to.
  struct Limits {
    const NodeSet* within = nullptr;  // All nodes, if null. It must last until the next Keep or Undo.
    bool ignores_neighbours = false;
  };

  struct Verdict {
    std::string_view objection;        // "cordoned". Empty if the task may use the node, room aside.
    std::optional<Shortage> shortage;  // Only without an objection.

    bool fits() const { return objection.empty() && !shortage; }
  };

  explicit Fit(const ClusterState& state, Packing packing = Packing::kFirst);
  ~Fit();

  // What about the task is not evaluated here, or rules out every node.
  std::optional<Reason> Obstacle(const TaskInfo& task);
  Shape& ShapeOf(const TaskInfo& task);
  static const Neighbourhood::Checks& ChecksOf(const Shape& shape);
  // Says which tasks are being placed together, so that they are not kept from the room that they are nominated to.
  // REQUIRES: nothing is left to undo.
  void Consider(std::span<const TaskInfo* const> tasks);

  // By the rules that do not depend on other pods.
  bool MayUse(Shape& shape, std::size_t node);
  // The same, and the node is large enough.
  bool CouldUse(Shape& shape, std::size_t node);
  Verdict Judge(Shape& shape, std::size_t node);
  // Whether any node that it may use has room for one.
  bool HasRoomSomewhere(Shape& shape);
  // The result lasts until room is next taken or released.
  const NodeCounts& Count(Shape& shape);
  // For tasks that do not all fit: kNoRoom, kConstrained, kTooLarge, or kUnknown if a rule was applied in doubt.
  ReasonCode WhyNot(Shape& shape, std::int64_t count);
  // The same, were there no rules about other pods.
  ReasonCode WhyNoRoom(Shape& shape, std::int64_t count);
  // A few of the pods, nodes and volumes' claims that keep the shape off nodes that have room for it.
  std::vector<Reference> WhatRulesOut(Shape& shape);
  // Those on the node that are against the shape.
  std::vector<const Hold*> HoldsAgainst(const Shape& shape, std::size_t node) const;

  // Takes room on the node that the packing picks of those that allow it, and returns that node. Other pods' rules see
  // `task` there, or without one the first task that had the shape.
  std::optional<std::size_t> Take(Shape& shape) { return Take(shape, nullptr, {}); }
  std::optional<std::size_t> Take(Shape& shape, const TaskInfo* task, const Limits& limits);
  // Gives back the room of one task on the node, whether it was taken here or in the state. Other pods' rules go on
  // seeing the task there, unless it is named.
  void Release(Shape& shape, std::size_t node, const TaskInfo* task = nullptr);
  // Undoes the calls of Take and Release since the last Keep, or since a later mark().
  void Undo(std::size_t mark = 0);
  std::size_t mark() const { return changes_.size(); }
  void Keep();

  // While it looks ahead, Take picks the node that is nearest to having room, of those that will allow the task once
  // all but the stayers have ended. REQUIRES: nothing is left to undo when it begins or ends.
  void LookAhead(const std::optional<Stayers>& stayers);
  bool looks_ahead() const { return stayers_.has_value(); }
  // How much of the room that was taken since the mark is not free yet, as NodeRoom::Lack has it. A pod in the way
  // adds 1.
  double LackSince(std::size_t mark = 0) const;
  // Keeps the shape's room on the node from all that is judged later, whether it is free yet or not. Pods whose
  // ports or anti-affinity clash with it are kept off the node too. `objection` is what they are told. REQUIRES:
  // nothing is left to undo.
  void SetAside(Shape& shape, std::size_t node, const std::string& objection);
  void ReturnWhatIsSetAside();

  const std::vector<const NodeInfo*>& nodes() const { return domains_.nodes(); }
  std::optional<std::size_t> IndexOf(std::string_view node) const { return domains_.IndexOf(node); }
  Domains& domains() { return domains_; }
  // Where the job's pods are bound or reserved.
  NodeSet NodesOfJob(std::string_view uid) { return neighbourhood_.NodesOfJob(uid); }

 private:
  // What the shapes with equal constraints share.
  struct Rules;
  struct Change {
    Shape* shape;
    std::optional<std::size_t> node;  // None if a Take found no room.
    bool released;
    std::size_t first_open;  // What Undo sets the shape's to.
    std::size_t holds_mark;
    const TaskInfo* task;  // Null unless other pods' rules saw it move.
    double lack = 0;
  };
  struct Aside {
    std::string_view objection;
    std::vector<const Shape*> shapes;
    std::vector<const TaskInfo*> samples;  // Of the shapes.
  };

  const VolumeInfo* VolumeOf(const TaskInfo& task, const std::string& claim) const;
  Rules& RulesOf(const TaskInfo& task);
  static std::string FirstObjection(const Rules& rules, const NodeInfo& node);
  std::string_view Objection(Rules& rules, std::size_t node);
  std::optional<Shortage> JudgeRoom(const Shape& shape, std::size_t node) const;
  std::int64_t Seats(const Shape& shape, std::size_t node) const;
  Neighbourhood::Objection JudgeNeighbours(const Shape& shape, std::size_t node);
  std::optional<std::size_t> Search(Shape& shape, const Limits& limits);
  std::optional<std::size_t> SearchRanked(Shape& shape, const Limits& limits);
  std::optional<NodeRanking::Rank> RankOf(Shape& shape, std::size_t node);
  bool WillHaveRoom(const Shape& shape, std::size_t node);
  bool NeighboursWillAllow(const Shape& shape, std::size_t node);
  double Lack(const Shape& shape, std::size_t node) const;
  // Empty unless its ports or anti-affinity clash with a pod that room is set aside for.
  std::string_view ClashWithAside(const Shape& shape, std::size_t node);
  // Empty unless the shape would have room but for what is set aside.
  std::string_view ObjectionOfAside(const Shape& shape, std::size_t node) const;

  const Packing packing_;
  ResourceIds resource_ids_;
  Domains domains_;
  Neighbourhood neighbourhood_;
  Holds holds_;
  Outlook outlook_;
  std::optional<Stayers> stayers_;
  absl::flat_hash_map<std::size_t, Aside> asides_;
  std::vector<NodeRoom> rooms_;
  std::vector<Holds::OnNode*> holds_by_node_;
  std::map<std::pair<std::string_view, std::string_view>, const ClaimInfo*> claims_;
  ViewMap<const VolumeInfo*> volumes_;

  std::set<std::string> objections_;
  StringMap<std::unique_ptr<Rules>> rules_;
  StringMap<std::unique_ptr<Shape>> shapes_;
  absl::flat_hash_map<const TaskInfo*, Shape*> shape_by_task_;

  std::vector<Change> changes_;  // Since the last Keep.
  std::uint64_t keeps_ = 0;
  std::uint64_t releases_ = 0;
  std::uint64_t rounds_ = 0;  // Calls of Keep and Undo.
};

}  // namespace reckon
