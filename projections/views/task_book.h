// The rows of tasks, made from the graph when they are published.
#pragma once

#include <memory>

#include "projections/core/book.h"
#include "projections/core/graph.h"
#include "projections/views/views.h"

namespace reckon {

class TaskBook final : public Book {
 public:
  using Book::Book;

  void CountTask(Vertex& task, int sign) override;
  void NotePlaced(Vertex& task) override { Touch(task); }
  void Unlist(const Vertex& vertex) override;
  void Publish(Views& views) override;
  void Recount(const Views& views, Audit& audit) const override;

  // Its row may have changed.
  void Touch(const Vertex& task);

 private:
  void Erase(const Vertex& task);
  Membership MembershipOf(const Vertex& task) const;
  IdentityPtr MissingJobOf(const Vertex& task) const;
  TaskRow RowOf(const Vertex& task) const;
  // Adds its row of the tasks, if it has one, to `rows`.
  void PublishTask(const Vertex& task, std::vector<RowMap<TaskRow>::RowPtr>& rows);

  Tally existing_;
  absl::flat_hash_set<const Vertex*> unpublished_;
  RowMap<TaskRow> tasks_;
  RowMap<WaitingRow> waiting_;
  RowMap<ForgottenRow> forgotten_;
  std::shared_ptr<TaskIndexes> indexes_ = NewTaskIndexes();
};

}  // namespace reckon
