// The objects as an audit log has shown them so far, and the events that say so.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/audit/audit_doubts.h"
#include "ingest/audit/audit_entry.h"
#include "ingest/audit/baseline.h"
#include "ingest/audit/patches.h"
#include "ingest/read/object_events.h"

namespace reckon {

// A change that the log gives no version for gets the next after the object's last. Every write takes a higher one than
// that, so the server's own versions, wherever they turn up later, still come after it.
class ObjectLedger {
 public:
  struct Known {
    std::string uid;
    std::string body;  // Empty once it is gone, after which it is remembered for an hour.
    std::uint64_t version = 0;
    std::uint64_t logged_version = 0;  // The last that the server gave.
    Time written_at;
    // Since that version: when the last request with no result finished, and whether one lacked even its request.
    std::optional<Time> rebuilt_until;
    bool blurred = false;
    // That request, if it was a binding or a deletion.
    std::shared_ptr<const AuditEntry> last_step;

    bool exists() const { return !body.empty(); }
  };
  struct Kind {
    std::string name;  // Kind.group. Empty until a body has named it.
    std::string api_version;
    bool read = false;  // By some view.
    std::uint64_t highest_version = 0;
    std::map<std::string, Known> objects;  // By KeyOf.

    Known* Find(const std::string& key);
  };
  static std::string KeyOf(std::string_view scope, std::string_view name);

  // `kinds` and `baseline` may be null. `start` is the time of the log's first entry.
  ObjectLedger(const JobKindsPtr& kinds, BaselineReader baseline, Time start);

  // "jobs.batch" for "Job.batch". Empty unless some view reads the kind.
  std::string ResourceOf(std::string_view kind) const;
  Kind& KindOf(const std::string& api_version, const std::string& resource);
  // Of an object that is in the store by other means. Returns whether it was news.
  bool Note(Kind& kind, const Json& object, bool gone, Time time);

  // Makes the event for the object's next version, which is at least `version`. Throws kBadInput.
  Known& Put(Kind& kind, Tree object, std::uint64_t version, bool gone, Time time);
  // Makes the event for a version that has been overtaken.
  void PutOvertaken(const Kind& kind, Tree object, bool gone, Time time);
  // Events get no deletion in an audit log: they go when the server's default time for them is up.
  void Expire(Time now);
  void AnnounceGaps(bool closed_too, Time time);

  AuditDoubts& doubts() { return doubts_; }
  std::deque<Event>& events() { return events_; }

 private:
  struct Expiry {
    Time written_at;
    Kind* kind;
    std::string key;
  };

  void Emit(MessageType type, const std::string& body, Time time);

  const BaselineReader baseline_;
  const Time start_;
  std::map<std::string, std::string, std::less<>> resource_by_kind_;
  std::map<std::string, Kind> kinds_;  // By resource.group.
  std::deque<Expiry> expiries_;
  AuditDoubts doubts_;
  EventMaker maker_;
  JsonParser parser_;
  std::deque<Event> events_;
};

}  // namespace reckon
