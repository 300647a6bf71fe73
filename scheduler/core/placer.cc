#include "scheduler/core/placer.h"

#include <algorithm>
#include <utility>

namespace reckon {
namespace {

// If every overdue gang held room, a busy cluster would stand still for its whole queue.
constexpr std::size_t kRivalHoldersMax = 4;
// Each costs a look at every node.
constexpr std::size_t kPriorityHoldersMax = 256;
constexpr std::size_t kNamedHoldersMax = 4;
constexpr std::chrono::seconds kShortestRound{1};

// By its pods, since its job may have been suspended for long, or be replacing one.
std::optional<Time> WaitingSince(const Gang& gang) { return gang.members.front()->created_at; }

// The oldest that make the gang whole, or its next member if it is whole.
std::vector<Candidate> FewestOf(const Gang& gang, const std::vector<Candidate>& candidates) {
  std::map<std::string, std::int64_t> by_role = gang.open_seats_by_role;
  std::vector<Candidate> chosen;
  std::vector<Candidate> others;
  for (const Candidate& candidate : candidates) {
    const auto seats = by_role.find(candidate.task->role);
    (seats != by_role.end() && seats->second-- > 0 ? chosen : others).push_back(candidate);
  }
  for (const Candidate& other : others) {
    if (std::ssize(chosen) < std::max<std::int64_t>(gang.open_seats, 1)) chosen.push_back(other);
  }
  return chosen;
}

}  // namespace

Decision Placer::Place(const Gang& gang) {
  HoldAgainst(gang.priority);
  Decision decision = PlaceGang(state_, gang, fit_, reasons_);
  if (decision.placed.empty()) {
    NoteWaiter(gang);
  } else if (!decision.waiting.empty()) {
    Gang& rest = remainders_.emplace_back(Gang{gang.job, {}, 0, {}, gang.priority, gang.created_at});
    for (const Decision::Wait& wait : decision.waiting) rest.members.push_back(wait.task);
    std::ranges::stable_sort(rest.members, {}, &TaskInfo::created_at);
    NoteWaiter(rest);
  }
  ++given_;
  if (reasons_ == WithReasons::kYes) HoldAgainst(gang.priority);
  return decision;
}

void Placer::PassOver(const Gang& gang) {
  NoteWaiter(gang);
  ++given_;
}

bool Placer::MayHoldRoom(const Gang& gang, std::size_t alike_before, std::int64_t lowest_priority) const {
  return policy_.patience &&
         ((alike_before < kRivalHoldersMax && IsOverdue(gang)) ||
          (alike_before < kPriorityHoldersMax + kRivalHoldersMax && gang.priority > lowest_priority));
}

bool Placer::IsOverdue(const Gang& gang) const {
  const std::optional<Time> since = WaitingSince(gang);
  return since && now_ - *since >= *policy_.patience;
}

void Placer::NoteChangeAt(Time time) { changes_at_ = std::min(time, changes_at_.value_or(time)); }

void Placer::NoteWaiter(const Gang& gang) {
  if (!policy_.patience) return;
  unweighed_.push_back({&gang, given_});
  if (const std::optional<Time> since = WaitingSince(gang); since && !IsOverdue(gang))
    NoteChangeAt(Later(*since, *policy_.patience));
}

void Placer::HoldAgainst(std::int64_t priority) {
  for (const Waiter& waiter : unweighed_) {
    HoldForPrioritiesAbove(waiter.gang->priority);
    if (!IsOverdue(*waiter.gang) || !Hold(waiter, Ground::kPatience))
      by_priority_.emplace(waiter.gang->priority, waiter);
  }
  unweighed_.clear();
  HoldForPrioritiesAbove(priority);
}

void Placer::HoldForPrioritiesAbove(std::int64_t priority) {
  for (auto next = by_priority_.begin(); next != by_priority_.end() && next->first > priority;
       next = by_priority_.erase(next)) {
    if (held_.size() - held_for_patience_.size() < kPriorityHoldersMax) Hold(next->second, Ground::kPriority);
  }
}

bool Placer::HasTooManyRivals(const std::vector<Candidate>& candidates) {
  if (held_for_patience_.size() < kRivalHoldersMax) return false;
  std::set<Fit::Shape*> shapes;
  for (const Candidate& candidate : candidates) shapes.insert(candidate.shape);
  const auto is_wanted = [&](std::size_t node) {
    return std::ranges::any_of(shapes, [&](Fit::Shape* shape) { return fit_.CouldUse(*shape, node); });
  };
  std::size_t rivals = 0;
  return std::ranges::any_of(held_for_patience_, [&](std::size_t index) {
    return std::ranges::any_of(held_[index].nodes, is_wanted) && ++rivals == kRivalHoldersMax;
  });
}

// A round ends whenever the wait has doubled, so one comes that outlasts every pod that ends at all.
std::optional<Time> Placer::StartOfLastRound(const Gang& gang) {
  const std::optional<Time> since = WaitingSince(gang);
  if (!since || !IsOverdue(gang)) return std::nullopt;
  std::optional<Time> last;
  Duration began = std::max<Duration>(*policy_.patience, kShortestRound);
  for (; began <= (now_ - *since) / 2; began *= 2) last = *since + began;
  NoteChangeAt(Later(Later(*since, began), began));
  return last;
}

bool Placer::SeatAhead(const Gang& gang, std::vector<Candidate>& candidates, const Stayers& stayers) {
  fit_.LookAhead(stayers);
  // With nothing lacking, it waits for nothing that holding would bring.
  const bool found = SeatGang(gang, candidates, fit_).whole && fit_.LackSince() > 0;
  fit_.Undo();
  fit_.LookAhead(std::nullopt);
  return found;
}

bool Placer::Hold(const Waiter& waiter, Ground ground) {
  const Gang& gang = *waiter.gang;
  std::vector<Decision::Wait> blocked;
  const std::vector<Candidate> fewest = FewestOf(gang, CandidatesOf(state_, gang, fit_, blocked));
  // Nominations hold their room already.
  const auto is_nominated = [](const Candidate& candidate) { return !candidate.task->nominated_node.empty(); };
  if (std::ranges::all_of(fewest, is_nominated) || (ground == Ground::kPatience && HasTooManyRivals(fewest)))
    return false;
  const std::tuple kind(fewest.front().shape, fewest.size(), ground);
  const bool is_plain = std::ranges::count(fewest, fewest.front().shape, &Candidate::shape) == std::ssize(fewest) &&
                        fewest.front().task->rules.required_topology.empty() &&
                        (gang.job == nullptr || !gang.job->network_topology);
  if ((is_plain && hopeless_.contains(kind)) || !Shortfall(gang, TasksAmong(fewest)).empty()) return false;

  // Nodes that are likely to empty come first. Only a higher priority waits for a service to shrink.
  const Stayers likely{true, StartOfLastRound(gang)};
  const Stayers certain{ground == Ground::kPatience};
  std::vector<Candidate> seated = fewest;
  bool has_room_ahead = SeatAhead(gang, seated, likely);
  if (!has_room_ahead && likely != certain) {
    seated = fewest;
    has_room_ahead = SeatAhead(gang, seated, certain);
  }
  if (!has_room_ahead) {
    if (is_plain) hopeless_.insert(kind);
    return false;
  }

  const Reference holder = gang.job == nullptr ? gang.members.front()->reference() : gang.job->reference;
  const bool named = reasons_ == WithReasons::kYes && held_.size() < kNamedHoldersMax;
  const std::string objection = std::string(kHeldForWaiting) + (named ? holder.ToString() : "gangs");
  std::set<std::size_t> nodes;
  for (const Candidate& candidate : seated) {
    if (!candidate.node) continue;
    fit_.SetAside(*candidate.shape, *candidate.node, objection);
    nodes.insert(*candidate.node);
  }
  if (ground == Ground::kPatience) held_for_patience_.push_back(held_.size());
  held_.push_back({waiter.position, {nodes.begin(), nodes.end()}});
  return true;
}

}  // namespace reckon
