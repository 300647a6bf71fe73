#include "scheduler/core/room.h"

#include <algorithm>
#include <limits>

namespace reckon {
namespace {

template <typename Available>
std::int64_t TimesThatFit(std::span<const Need> needs, const Available& available) {
  Int128 times = std::numeric_limits<std::int32_t>::max();
  for (const Need& need : needs) {
    times = std::min(times, available(need) / need.amount);
    if (times <= 0) return 0;
  }
  return static_cast<std::int64_t>(times);
}

}  // namespace

std::vector<Need> ResourceIds::NeedsOf(const Resources& requests) {
  std::vector<Need> needs;
  for (const auto& [name, amount] : requests)
    needs.push_back({name, ids_.try_emplace(name, ids_.size()).first->second, amount});
  return needs;
}

std::optional<Shortage> NodeRoom::Judge(std::span<const Need> needs) const {
  for (const Need& need : needs) {
    if (const Int128 free = Free(need); free < need.amount) return Shortage{&need, free};
  }
  return std::nullopt;
}

double NodeRoom::Lack(std::span<const Need> needs) const {
  double lack = 0;
  for (const Need& need : needs) {
    if (const Int128 missing = need.amount - Free(need); missing > 0)
      lack += static_cast<double>(Saturated(missing)) / static_cast<double>(Saturated(need.amount));
  }
  return lack;
}

bool NodeRoom::IsDueToReservations(const Shortage& shortage) const {
  return shortage.lacking() <= (*reserved_)[shortage.need->resource];
}

bool NodeRoom::IsTooSmall(const Shortage& shortage) const {
  return (*allocatable_)[shortage.need->resource] < shortage.need->amount;
}

std::int64_t NodeRoom::Seats(std::span<const Need> needs) const {
  return TimesThatFit(needs, [&](const Need& need) { return Free(need); });
}

std::int64_t NodeRoom::SeatsIfEmpty(std::span<const Need> needs) const {
  return TimesThatFit(needs, [&](const Need& need) { return (*allocatable_)[need.resource]; });
}

Int128 NodeRoom::Free(const Need& need) const {
  const auto at_start = [&] {
    return (*allocatable_)[need.resource] - (*requested_)[need.resource] - (*reserved_)[need.resource];
  };
  if (need.id < first_.size()) {
    std::optional<Int128>& free = first_[need.id];
    if (!free) free = at_start();
    return *free;
  }
  const auto changed = others_.find(need.id);
  return changed == others_.end() ? at_start() : changed->second;
}

void NodeRoom::Add(std::span<const Need> needs, int sign) {
  for (const Need& need : needs) {
    const Int128 free = Free(need) + sign * need.amount;
    (need.id < first_.size() ? *first_[need.id] : others_[need.id]) = free;
  }
}

}  // namespace reckon
