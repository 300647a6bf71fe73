#include "projections/core/fold.h"

namespace reckon {

Fold::Fold(FoldState state, const BookList& books)
    : seq_(state.seq),
      time_(state.time),
      coverage_(std::move(state.coverage)),
      books_(books, objects_, workload_, time_, coverage_) {
  objects_.Restore(state.kinds, state.objects);
  for (ObjectPtr& object : state.objects) workload_.Apply({nullptr, std::move(object)});
  for (SavedGroup& group : state.forgotten) workload_.RestoreForgotten(std::move(group));
  books_.Restore(state.books, changes_);
  PassOnChanges();
  changes_.clear();
  workload_.Settle();
}

void Fold::Apply(const Record& record, FoldObserver* observer) {
  RECKON_ASSERT(record.seq == seq_ + 1 && record.time >= time_);
  RECKON_ASSERT(Verified<fb::Facts>(record.facts) != nullptr);
  seq_ = record.seq;
  time_ = record.time;
  const fb::List* list = fb::GetFacts(record.facts.data())->detail_as_List();
  const bool of_jobs =
      list != nullptr ? list->of_jobs() : fb::GetFacts(record.facts.data())->detail_type() == fb::Detail::Job;
  const bool new_job_kind = of_jobs && !objects_.HasSeen(record.kind);
  if (IsObject(record.type)) objects_.ApplyObject(record, changes_);
  if (list != nullptr) objects_.ApplyListEnd(record, *list, changes_);
  coverage_.Apply(record, objects_);
  for (const auto& book : books_) book->ApplyRecord(record, changes_);
  workload_.BeginStep();
  if (observer != nullptr) observer->BeforeStep(record, changes_);
  PassOnChanges();
  if (new_job_kind) workload_.NoteNewJobKind(record.kind);
  if (list != nullptr) workload_.ApplyListEnd(record.kind, *list);
  workload_.Settle();
  if (observer != nullptr) observer->AfterStep(record, changes_);
  changes_.clear();
  ForgetWhatIsDue();
}

void Fold::PassOver(const Record& record) {
  RECKON_ASSERT(record.seq == seq_ + 1 && record.time >= time_);
  seq_ = record.seq;
  time_ = record.time;
  workload_.Settle();
  ForgetWhatIsDue();
}

void Fold::PassOnChanges() {
  for (const ObjectChange& change : changes_) workload_.Apply(change);
}

void Fold::ForgetWhatIsDue() {
  while (const ObjectPtr gone = objects_.NextToReview(time_)) {
    if (workload_.Needs(*gone)) {
      objects_.Keep(gone, time_);
    } else {
      objects_.Forget(gone);
      workload_.Forget(gone);
      workload_.Settle();
    }
  }
}

ViewsPtr Fold::Publish(Extent extent) {
  auto views = std::make_shared<Views>();
  views->extent = extent;
  views->seq = seq_;
  views->time = time_;
  views->coverage = coverage_.coverage();
  objects_.Publish(*views);
  for (const auto& book : books_) book->Publish(*views);
  return views;
}

FoldState Fold::Save() {
  return {
      seq_,         time_, objects_.Histories(), objects_.Objects(), workload_.SaveForgotten(), *coverage_.coverage(),
      books_.Save()};
}

std::vector<std::string> Fold::Recount() {
  const ViewsPtr views = Publish();
  Audit audit;
  objects_.Recount(*views, audit);
  workload_.Recount(audit);
  for (const auto& book : books_) book->Recount(*views, audit);
  return std::move(audit.faults);
}

}  // namespace reckon
