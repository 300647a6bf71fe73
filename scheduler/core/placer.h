// One pass over the queue: it places the gangs that fit, and holds room for those that must not be passed any longer.
//
// Nothing is remembered between passes. The nodes that are nearest to having room are held, nobody else gets that room,
// and so they are the nearest next time too.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "scheduler/core/placement.h"
#include "scheduler/core/policy.h"

namespace reckon {

// Begins what a pod is told of a node whose room is held for another.
inline constexpr std::string_view kHeldForWaiting = "held for waiting ";

// The sum, or the last time that there is. REQUIRES: neither is negative.
inline Time Later(Time time, Duration by) { return time + std::min(by, Time::max() - time); }

// Gangs are given to it in the order of the queue, and must outlive it. The room stays set aside in `fit`.
class Placer {
 public:
  struct HeldRoom {
    std::size_t position;  // Of the gang, among those that were given.
    NodeSet nodes;
  };

  Placer(const ClusterState& state, const Policy& policy, Time now, Fit& fit, WithReasons reasons)
      : state_(state), policy_(policy), now_(now), fit_(fit), reasons_(reasons) {}

  Decision Place(const Gang& gang);
  // The same for a gang that is known not to fit.
  void PassOver(const Gang& gang);
  // False if leaving the gang out makes no difference, where `alike_before` gangs with its pods and priority did not
  // fit.
  bool MayHoldRoom(const Gang& gang, std::size_t alike_before, std::int64_t lowest_priority) const;

  // Without reasons, only what was needed to judge a later gang.
  const std::vector<HeldRoom>& held() const { return held_; }
  // When the time alone may change what is held.
  std::optional<Time> changes_at() const { return changes_at_; }

 private:
  // A gang that did not fit, or what is left of one.
  struct Waiter {
    const Gang* gang;
    std::size_t position;
  };
  enum class Ground : std::uint8_t { kPatience, kPriority };

  bool IsOverdue(const Gang& gang) const;
  void NoteWaiter(const Gang& gang);
  // Holds all that is held against a gang of this priority that comes next.
  void HoldAgainst(std::int64_t priority);
  void HoldForPrioritiesAbove(std::int64_t priority);
  bool Hold(const Waiter& waiter, Ground ground);
  bool HasTooManyRivals(const std::vector<Candidate>& candidates);
  // Gives the candidates the nodes that will be the first to hold them all.
  bool SeatAhead(const Gang& gang, std::vector<Candidate>& candidates, const Stayers& stayers);
  // Pods from before this time have outlasted a whole round of the gang's wait.
  std::optional<Time> StartOfLastRound(const Gang& gang);
  void NoteChangeAt(Time time);

  const ClusterState& state_;
  const Policy& policy_;
  const Time now_;
  Fit& fit_;
  const WithReasons reasons_;

  std::size_t given_ = 0;
  std::deque<Gang> remainders_;
  std::vector<Waiter> unweighed_;
  std::multimap<std::int64_t, Waiter, std::greater<>> by_priority_;  // They hold room once a lower priority comes.
  std::set<std::tuple<const Fit::Shape*, std::size_t, Ground>> hopeless_;  // So many of a shape find no nodes.
  std::vector<HeldRoom> held_;
  std::vector<std::size_t> held_for_patience_;  // Indexes of `held_`.
  std::optional<Time> changes_at_;
};

}  // namespace reckon
