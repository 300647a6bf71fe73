// Where an audit log leaves the state of a kind's objects in doubt.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/coverage.h"

namespace reckon {

// A kind has a gap while anything about it is in doubt.
class AuditDoubts {
 public:
  // Stands for the objects that were there before the log began.
  static constexpr std::string_view kEarlierObjects = "earlier";

  // `subject` is an object's key, or the above. With an empty one, nothing can settle the doubt.
  void Doubt(const std::string& kind, std::string_view subject, std::string_view reason);
  void Settle(const std::string& kind, std::string_view subject);
  bool InDoubt(const std::string& kind, std::string_view subject) const;

  // The gaps that have opened since the last call, and with `closed_too` those that have closed.
  std::vector<GapNote> TakeNotes(bool closed_too);
  // The kinds that have had a gap, by the reason for their first.
  const std::map<std::string, std::vector<std::string>>& kinds_by_reason() const { return kinds_by_reason_; }

 private:
  struct OfKind {
    absl::flat_hash_set<std::string> subjects;
    std::string reason;
    bool open = false;
    bool ever_open = false;
  };

  std::map<std::string, OfKind> kinds_;
  std::map<std::string, std::vector<std::string>> kinds_by_reason_;
};

}  // namespace reckon
