// What only later entries of an audit log say of an earlier one.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "ingest/audit/audit_entry.h"
#include "ingest/read/sorted_spool.h"

namespace reckon {

struct AuditHint {
  // Of the object that the entry is the first to show. Without a response, a creation has neither.
  std::string name;
  std::string uid;
  // The object's deletion has been asked for, and nothing touches it after this entry.
  bool last = false;
};

// Is shown all entries in order, and then asked about them in that order. It holds the names of the objects that exist
// at one time.
class Foresight {
 public:
  // `resource_of` gives "jobs.batch" for "Job.batch", and nothing for a kind that does not matter.
  explicit Foresight(std::function<std::string(std::string_view kind)> resource_of)
      : resource_of_(std::move(resource_of)) {}

  void Show(std::uint64_t ordinal, const AuditEntry& entry);
  AuditHint About(std::uint64_t ordinal);

  // Whether the log has objects of the resource, and the creation of each, also of those that it only names.
  bool SawAllMade(const std::string& resource) const { return made_.contains(resource) && !older_.contains(resource); }

 private:
  // One object, from its first entry on.
  struct Life {
    std::optional<std::uint64_t> awaits_uid;  // That entry, until the UID is known.
    std::string uid;
    std::string former_uid;  // Of the name.
    std::optional<std::uint64_t>
        ending;  // The latest entry since its deletion was asked for, if that may have ended it.
    bool deleting = false;
    Time last_seen;
  };

  void Begin(std::uint64_t ordinal, const AuditEntry& entry, bool is_new, Life& life);
  std::optional<std::uint64_t> TakeUnnamed(const AuditEntry& entry);
  void LearnUid(std::string_view uid, Life& life);
  void End(const Life& life);
  void Record(std::uint64_t ordinal, const AuditHint& hint);
  void Forget(Time now);

  std::function<std::string(std::string_view)> resource_of_;
  std::map<std::string, Life> lives_;
  // The creations that left the name to the server, by their prefix.
  std::map<std::string, std::deque<std::uint64_t>> unnamed_;
  // For each resource, how many of those did not even log that.
  std::map<std::string, std::uint64_t> nameless_;
  std::set<std::string> made_;
  std::set<std::string> older_;
  Time next_forgetting_;
  SortedSpool hints_;
  std::optional<SortedSpool::Cursor> cursor_;
};

}  // namespace reckon
