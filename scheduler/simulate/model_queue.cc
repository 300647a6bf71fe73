#include "scheduler/simulate/model_queue.h"

#include <algorithm>
#include <limits>

namespace reckon {

bool ModelQueue::InOrder::operator()(const QueuedGang* a, const QueuedGang* b) const {
  return GoesBefore(a->gang, b->gang) || (!GoesBefore(b->gang, a->gang) && a->number < b->number);
}

void ModelQueue::Remove(const QueuedGang& queued) {
  const auto alike = by_kind_.find(queued.kind);
  alike->second.erase(&queued);
  if (alike->second.empty()) by_kind_.erase(alike);
}

std::vector<ModelQueue::Placed> ModelQueue::Offer(Placer& placer, Fit& fit) const {
  struct Line {
    Alike::const_iterator next;
    Alike::const_iterator end;
    bool may_fit;
    std::size_t passed_over = 0;
  };
  const auto has_room = [&](const TaskInfo* task) { return fit.HasRoomSomewhere(fit.ShapeOf(*task)); };
  std::vector<Line> lines;
  std::int64_t lowest_priority = std::numeric_limits<std::int64_t>::max();
  for (const auto& [kind, alike] : by_kind_) {
    const Gang& first = (*alike.begin())->gang;
    lines.push_back({alike.begin(), alike.end(), std::ranges::any_of(first.members, has_room)});
    if (lines.back().may_fit) lowest_priority = std::min(lowest_priority, first.priority);
  }
  const auto comes_later = [](const Line& a, const Line& b) { return InOrder()(*b.next, *a.next); };
  std::ranges::make_heap(lines, comes_later);
  std::vector<Placed> placed;
  for (auto hopeful = std::ranges::count(lines, true, &Line::may_fit); hopeful > 0;) {
    std::ranges::pop_heap(lines, comes_later);
    Line& line = lines.back();
    const QueuedGang& queued = **line.next++;
    if (line.may_fit) {
      std::vector<Decision::Seat> seats = placer.Place(queued.gang).placed;
      line.may_fit = !seats.empty();
      if (!line.may_fit || line.next == line.end) --hopeful;
      if (line.may_fit) placed.push_back({queued.number, std::move(seats)});
    } else {
      placer.PassOver(queued.gang);
    }
    if (line.next != line.end &&
        (line.may_fit || placer.MayHoldRoom((*line.next)->gang, ++line.passed_over, lowest_priority))) {
      std::ranges::push_heap(lines, comes_later);
    } else {
      lines.pop_back();
    }
  }
  return placed;
}

}  // namespace reckon
