// The queue in a simulation. It gives the planner its gangs in the order that `reckon schedule` does, but leaves out
// those that can make no difference: room only shrinks during a pass, so once a gang does not fit, none that is alike
// will.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "scheduler/core/placer.h"

namespace reckon {

struct QueuedGang {
  Gang gang;
  std::string kind;        // Equal only for gangs that fit alike.
  std::size_t number = 0;  // Tells apart those that are equal in the queue's order.
};

class ModelQueue {
 public:
  struct Placed {
    std::size_t number;
    std::vector<Decision::Seat> seats;
  };

  // It must stay as it is until it is removed.
  void Add(const QueuedGang& queued) { by_kind_[queued.kind].insert(&queued); }
  void Remove(const QueuedGang& queued);
  bool empty() const { return by_kind_.empty(); }

  // `fit` is the placer's.
  std::vector<Placed> Offer(Placer& placer, Fit& fit) const;

 private:
  struct InOrder {
    bool operator()(const QueuedGang* a, const QueuedGang* b) const;
  };
  using Alike = std::set<const QueuedGang*, InOrder>;

  std::map<std::string, Alike> by_kind_;  // Invariant: none is empty.
};

}  // namespace reckon
