// The views as a function of the log. No I/O, no clock, no thread, and no way to fail.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/message.h"
#include "projections/core/book.h"
#include "projections/core/coverage_book.h"
#include "projections/core/object_table.h"
#include "projections/core/workload.h"
#include "projections/views/views.h"

namespace reckon {

// All that a fold cannot work out again. It shares only immutable data with the fold, so any thread may read it.
struct FoldState {
  Seq seq;
  Time time;
  std::map<std::string, KindHistory> kinds;
  std::vector<ObjectPtr> objects;
  std::vector<SavedGroup> forgotten;
  Coverage coverage;
  SavedBooks books;
};

// Is shown each record with the objects that it changes, before and after the graph takes them.
class FoldObserver {
 public:
  virtual ~FoldObserver() = default;
  virtual void BeforeStep(const Record& record, std::span<const ObjectChange> changes) = 0;
  virtual void AfterStep(const Record& record, std::span<const ObjectChange> changes) = 0;
};

class Fold {
 public:
  explicit Fold(FoldState state = {}, const BookList& books = AllBooks());
  Fold(const Fold&) = delete;
  Fold& operator=(const Fold&) = delete;

  // REQUIRES: `record` is the one after seq(), and its facts are well-formed and aligned to 8.
  void Apply(const Record& record, FoldObserver* observer = nullptr);
  // Takes the time of a record that bears on nothing that this fold holds. REQUIRES: it is the one after seq().
  void PassOver(const Record& record);
  // Costs what has changed since the last call. `extent` is the most that the views can be said to have.
  ViewsPtr Publish(Extent extent = Extent::kWhole);
  // Costs a pointer for each object.
  FoldState Save();
  // Publishes, works every sum out from scratch, and names those that differ. It costs all that the fold holds.
  std::vector<std::string> Recount();

  Seq seq() const { return seq_; }
  // How many objects it holds, those that are gone but remembered included.
  std::size_t size() const { return objects_.size(); }
  std::size_t existing() const { return objects_.size() - objects_.gone_count(); }

  // For an observer.
  const Books& books() const { return books_; }
  const std::shared_ptr<const Coverage>& coverage() const { return coverage_.coverage(); }
  bool AwaitsListOf(std::string_view kind) const { return coverage_.AwaitsListOf(kind); }
  bool HasSeen(std::string_view kind) const { return objects_.HasSeen(kind); }
  // In the current step.
  std::span<const Vertex* const> jobs_with_new_end() const { return workload_.jobs_with_new_end(); }

 private:
  void PassOnChanges();
  void ForgetWhatIsDue();

  Seq seq_;
  Time time_;
  CoverageBook coverage_;
  ObjectTable objects_;
  Workload workload_{objects_, books_};
  Books books_;
  std::vector<ObjectChange> changes_;
};

}  // namespace reckon
