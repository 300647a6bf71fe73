// The gaps that the log knows of: those that watchers note, and those that piped watches leave.
#pragma once

#include <memory>

#include "model/coverage.h"
#include "projections/core/object_table.h"

namespace reckon {

class CoverageBook {
 public:
  explicit CoverageBook(Coverage coverage) : coverage_(std::make_shared<const Coverage>(std::move(coverage))) {}

  // Takes any record. `objects` has seen it.
  void Apply(const Record& record, const ObjectTable& objects);
  // Whether a list of `kind` could close a gap, which depends on that kind's objects.
  bool AwaitsListOf(std::string_view kind) const;

  const std::shared_ptr<const Coverage>& coverage() const { return coverage_; }

 private:
  void Note(const GapNote& note, const Record& record);

  std::shared_ptr<const Coverage> coverage_;
};

}  // namespace reckon
