#include "replay/remarks.h"

#include <algorithm>

namespace reckon {
namespace {

// An owner would put it in the graph, a problem makes a finding, and a job-kind table can call any kind a job.
bool IsMereRemark(const fb::Facts& facts) {
  return facts.detail_type() == fb::Detail::Remark && facts.owner() == nullptr && facts.problems() == nullptr;
}

}  // namespace

std::optional<FoldState> TakeRemarks(FoldState& state) {
  const auto is_other = [](const ObjectPtr& object) { return !IsRemarkKind(object->id->kind()); };
  const auto taken = std::ranges::stable_partition(state.objects, is_other);
  if (!std::ranges::all_of(taken, [](const ObjectPtr& object) { return IsMereRemark(*object->facts.operator->()); }))
    return std::nullopt;
  FoldState remarks{.seq = state.seq,
                    .time = state.time,
                    .objects = {std::make_move_iterator(taken.begin()), std::make_move_iterator(taken.end())}};
  state.objects.erase(taken.begin(), taken.end());
  // The rest keeps its copy, since a pod may name such a kind as its owner's.
  for (const auto& history : state.kinds) {
    if (IsRemarkKind(history.first)) remarks.kinds.insert(history);
  }
  return remarks;
}

bool BearsOnRest(const Record& record, const Fold& rest) {
  const fb::Facts& facts = *fb::GetFacts(record.facts.data());
  const fb::List* list = facts.detail_as_List();
  return list == nullptr ? !IsMereRemark(facts) : list->of_jobs() || rest.AwaitsListOf(record.kind);
}

ViewsPtr WithRemarks(const Views& rest, const Views& remarks) {
  RECKON_ASSERT(rest.seq == remarks.seq && rest.extent == Extent::kRows);
  auto whole = std::make_shared<Views>(rest);
  whole->extent = Extent::kWhole;
  for (const auto& [kind, rows] : remarks.kinds) whole->kinds.insert_or_assign(kind, rows);
  return whole;
}

}  // namespace reckon
