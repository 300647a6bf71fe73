// The one judge of whether a node has room. Reservations and the extenders ask it about the nodes that they are given,
// and `Fit` asks it for explain and the planner.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/string_map.h"
#include "model/resources.h"

namespace reckon {

// One that Kubernetes does not define itself, such as nvidia.com/gpu.
inline bool IsExtendedResource(std::string_view name) { return name.find('/') != std::string_view::npos; }

struct Need {
  std::string_view resource;
  std::size_t id = 0;
  Int128 amount = 0;
};

// Numbers resource names, so that judging a node compares no text.
class ResourceIds {
 public:
  // In the order of their names. REQUIRES: `requests` outlives this and the result.
  std::vector<Need> NeedsOf(const Resources& requests);

 private:
  ViewMap<std::size_t> ids_;
};

struct Shortage {
  const Need* need;
  Int128 free;  // Negative on a node that is overcommitted.

  Int128 lacking() const { return need->amount - free; }
};

// What is free on one node, as room is taken and released. Making one costs nothing, and a judgement stops at the first
// need that is not met, so neither grows with names that the node does not have. One thread only.
// REQUIRES: all needs that it is given come from one ResourceIds.
class NodeRoom {
 public:
  // `node` is a NodeInfo or a NodeRow, and must outlive this.
  template <typename Node>
  static NodeRoom Of(const Node& node) {
    return {node.allocatable, node.requested, node.reserved};
  }

  Int128 Free(const Need& need) const;
  // How far it is from meeting the needs: the sum of the missing share of each.
  double Lack(std::span<const Need> needs) const;
  // The first need that is not met, if any.
  std::optional<Shortage> Judge(std::span<const Need> needs) const;
  // Whether there would be enough without the node's reservations.
  bool IsDueToReservations(const Shortage& shortage) const;
  // Whether there would not be enough even on the empty node.
  bool IsTooSmall(const Shortage& shortage) const;

  // How many times the needs fit: now, and if the node were empty.
  std::int64_t Seats(std::span<const Need> needs) const;
  std::int64_t SeatsIfEmpty(std::span<const Need> needs) const;

  // Neither checks anything.
  void Take(std::span<const Need> needs) { Add(needs, -1); }
  void Release(std::span<const Need> needs) { Add(needs, 1); }

 private:
  NodeRoom(const Resources& allocatable, const Resources& requested, const Resources& reserved)
      : allocatable_(&allocatable), requested_(&requested), reserved_(&reserved) {}

  void Add(std::span<const Need> needs, int sign);

  const Resources* allocatable_;
  const Resources* requested_;
  const Resources* reserved_;
  // What is free, by id. The first few ids are kept once they are read, and the others only once they change.
  mutable std::array<std::optional<Int128>, 6> first_;
  std::map<std::size_t, Int128> others_;
};

}  // namespace reckon
