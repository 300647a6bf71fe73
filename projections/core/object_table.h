// Which objects exist, and at which version: the rules under "Objects" in docs/views.md.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/string_map.h"
#include "model/message.h"
#include "model/object.h"
#include "model/object_views.h"
#include "projections/core/audit.h"

namespace reckon {

// What one kind's complete lists have said.
struct KindHistory {
  struct Lists {
    ResourceVersion version;        // The highest.
    std::optional<Time> listed_at;  // The latest time that one of them carried.
  };

  Epoch epoch = 0;
  KindSummary summary;
  // By namespace (empty for all) and epoch.
  std::map<std::pair<std::string, Epoch>, Lists> lists;

  // A member of a list whose own record has not arrived yet.
  struct Awaited {
    std::string scope;  // Of that list.
    std::optional<Version> absent_through;
  };
  std::map<std::string, Awaited, std::less<>> awaited;
};

class ObjectTable {
 public:
  using Changes = std::vector<ObjectChange>;

  // Each adds to `changes` every object that it changes, inferred deletions included.
  void ApplyObject(const Record& record, Changes& changes);
  void ApplyListEnd(const Record& record, const fb::List& list, Changes& changes);

  // An object that has been gone for an hour at `now`, or null. Call Keep or Forget for it before asking again.
  ObjectPtr NextToReview(Time now) const;
  void Keep(const ObjectPtr& object, Time now);
  void Forget(const ObjectPtr& object);

  bool HasSeen(std::string_view kind) const { return kinds_.contains(kind); }
  // Whether it would know of the job that an fb::Owner or fb::Link refers to. A log may lack an optional kind.
  template <typename Reference>
  bool WouldKnow(const Reference& job) const {
    return !job.is_optional() || HasSeen(Text(job.kind()));
  }
  Epoch EpochOf(std::string_view kind) const;
  // The latest time carried by a list of `kind` that covers the namespace `scope`.
  std::optional<Time> ListedAt(std::string_view kind, std::string_view scope) const;
  // The first call that has a kind in its extent costs a step for each of its objects; later ones, one step.
  void Publish(ObjectViews& views);
  // Checks its indexes, and what it has just published, against its objects.
  void Recount(const ObjectViews& views, Audit& audit) const;
  std::size_t size() const;
  std::size_t gone_count() const { return gone_by_review_.size(); }

  std::map<std::string, KindHistory> Histories() const;
  std::vector<ObjectPtr> Objects() const;
  void Restore(const std::map<std::string, KindHistory>& histories, const std::vector<ObjectPtr>& objects);

 private:
  // Takes identities, and names as Identity::name_key gives them.
  struct ByName {
    using is_transparent = void;
    static std::string_view Name(std::string_view name_key) { return name_key; }
    static std::string_view Name(const Identity* id) { return id->name_key(); }
    std::size_t operator()(const auto& one) const { return StringHash()(Name(one)); }
    bool operator()(const auto& one, const auto& other) const { return Name(one) == Name(other); }
  };

  struct Kind {
    KindHistory history;
    ViewMap<ObjectPtr> by_uid;
    absl::flat_hash_set<const Identity*, ByName, ByName> live_by_name;
    RowMap<Object> rows;  // Kept only once they have been published, which a replay spares itself.
    bool published = false;
  };

  Kind& KindNamed(std::string_view name);
  static std::optional<Object> FirstSight(Kind& kind, const Record& record);
  static void AdoptVersion(const Record& record, const Rank& rank, Object& object);
  void Change(Kind& kind, ObjectPtr before, Object after, Time now, Changes& changes);
  void Store(Kind& kind, const ObjectPtr& before, const ObjectPtr& after);

  StringMap<Kind> kinds_;
  std::map<std::pair<Time, Seq>, ObjectPtr> gone_by_review_;
};

}  // namespace reckon
