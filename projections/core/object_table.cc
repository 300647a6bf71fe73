#include "projections/core/object_table.h"

#include <algorithm>

#include "base/assert.h"

namespace reckon {
namespace {

constexpr std::chrono::hours kRemembered{1};

// Calls `visit(epoch, lists)` for the lists of the namespace `scope`, or for those of all namespaces if it is empty.
template <typename Visit>
void ForListsOf(const KindHistory& history, std::string_view scope, const Visit& visit) {
  auto entry = history.lists.lower_bound({std::string(scope), 0});
  for (; entry != history.lists.end() && entry->first.first == scope; ++entry)
    visit(entry->first.second, entry->second);
}

std::optional<Version> HighestListOf(const KindHistory& history, std::string_view scope) {
  std::optional<Version> highest;
  ForListsOf(history, scope, [&](Epoch epoch, const KindHistory::Lists& lists) {
    highest = Version{epoch, lists.version};
  });
  return highest;
}

std::optional<Version> HighestListCovering(const KindHistory& history, std::string_view scope) {
  return std::max(HighestListOf(history, ""), HighestListOf(history, scope));
}

// While a member's namespace is unknown, only cluster-wide lists can have named it. So when the namespace is learnt,
// every list of just that namespace so far has lacked it.
void LearnScope(const KindHistory& history, std::string_view scope, KindHistory::Awaited& member) {
  if (scope.empty() || !member.scope.empty()) return;
  member.scope = scope;
  member.absent_through = std::max(member.absent_through, HighestListOf(history, scope));
}

// Call it before `list` is added to the history.
void UpdateAwaited(KindHistory& history, const Record& list, const ViewSet& members) {
  for (auto entry = history.awaited.begin(); entry != history.awaited.end();) {
    KindHistory::Awaited& member = entry->second;
    const bool named = members.contains(entry->first);
    const bool lacked = !named && (list.scope.empty() || list.scope == member.scope);
    if (named) LearnScope(history, list.scope, member);
    if (lacked) member.absent_through = std::max(member.absent_through, std::optional(list.version));
    // Once the highest list lacks it, it is like any object that has not been seen.
    const bool settled = lacked && list.version >= HighestListCovering(history, member.scope);
    entry = settled ? history.awaited.erase(entry) : std::next(entry);
  }
}

void NoteVersion(const Record& record, KindSummary& summary) {
  summary.last_seq = record.seq;
  if (IsObject(record.type)) summary.namespaced = !record.scope.empty();
  if (summary.highest_seq != 0 && record.version <= summary.highest) return;
  summary.highest = record.version;
  summary.highest_seq = record.seq;
  const std::string_view api_version = Text(fb::GetFacts(record.facts.data())->api_version());
  if (summary.api_version != api_version) summary.api_version = api_version;
}

IdentityPtr IdentityOf(const Record& record) {
  return std::make_shared<const Identity>(record.kind, record.scope, record.name, record.uid);
}

}  // namespace

void ObjectTable::ApplyObject(const Record& record, Changes& changes) {
  Kind& kind = KindNamed(record.kind);
  NoteVersion(record, kind.history.summary);
  const auto known = kind.by_uid.find(record.uid);
  ObjectPtr before = known == kind.by_uid.end() ? nullptr : known->second;
  if (record.version.epoch < (before ? before->rank.version.epoch : kind.history.epoch)) return;
  std::optional<Object> after = before ? *before : FirstSight(kind, record);
  if (!after) return;

  const Rank rank{record.version, record.type == MessageType::Deleted};
  if (!before || rank > before->rank) AdoptVersion(record, rank, *after);
  // The log takes the same version again only to mend an object that was cut off.
  if (Exists(before) && rank == before->rank && !record.outdated) AdoptVersion(record, rank, *after);
  Ending ending = after->ending();
  if (const fb::Facts& facts = *fb::GetFacts(record.facts.data()); facts.detail_type() == fb::Detail::Task) {
    ending.Observe(rank, *facts.detail_as_Task());
    after->times.Observe(facts, record.time);
  } else if (const fb::Job* job = facts.detail_as_Job()) {
    ending.Observe(rank, *job);
  }
  after->SetEnding(ending);

  // The log marks every record that is not the highest of its name, so this one takes the name from its holder.
  if (!record.outdated && !(Exists(before) && before->id == after->id)) {
    if (const auto holder = kind.live_by_name.find(after->id->name_key()); holder != kind.live_by_name.end()) {
      const ObjectPtr replaced = kind.by_uid.at((*holder)->uid());
      Object gone = *replaced;
      gone.gone = true;
      Change(kind, replaced, std::move(gone), record.time, changes);
    }
  }
  Change(kind, std::move(before), std::move(*after), record.time, changes);
}

// Nothing for a late record of an object that has been forgotten: it has been counted already.
std::optional<Object> ObjectTable::FirstSight(Kind& kind, const Record& record) {
  // Every list so far has lacked it, unless one has named it.
  std::optional<Version> absent_through = HighestListCovering(kind.history, record.scope);
  if (const auto awaited = kind.history.awaited.find(record.uid); awaited != kind.history.awaited.end()) {
    LearnScope(kind.history, record.scope, awaited->second);
    if (!record.uid_logged) absent_through = awaited->second.absent_through;
    kind.history.awaited.erase(awaited);
  }
  const bool gone = record.outdated || record.type == MessageType::Deleted || record.version <= absent_through;
  if (record.uid_logged && gone) return std::nullopt;
  return Object{.id = IdentityOf(record), .absent_through = absent_through};
}

void ObjectTable::AdoptVersion(const Record& record, const Rank& rank, Object& object) {
  if (rank.version.epoch != object.rank.version.epoch) object.SetEnding({});
  if (object.id->name() != record.name || object.id->scope() != record.scope) object.id = IdentityOf(record);
  if (object.facts.bytes() != record.facts) object.facts = SharedFacts(record.facts);
  object.rank = rank;
  object.seq = record.seq;
  object.owner_logged_in = record.owner_logged_in;
  object.gone = rank.deleted || record.outdated || rank.version <= object.absent_through;
}

void ObjectTable::ApplyListEnd(const Record& record, const fb::List& list, Changes& changes) {
  Kind& kind = KindNamed(record.kind);
  KindHistory& history = kind.history;
  NoteVersion(record, history.summary);
  if (record.version.epoch < history.epoch) return;
  if (record.type == MessageType::Reset) {
    history.epoch = record.version.epoch;
    std::erase_if(history.lists, [&](const auto& entry) { return entry.first.second < history.epoch; });
  }
  ViewSet members;
  for (const flatbuffers::String* member : Each(list.members())) {
    const std::string_view uid = *members.insert(Text(member)).first;
    if (!kind.by_uid.contains(uid))
      history.awaited.try_emplace(std::string(uid), KindHistory::Awaited{std::string(record.scope),
                                                                         HighestListCovering(history, record.scope)});
  }
  UpdateAwaited(history, record, members);
  KindHistory::Lists& lists = history.lists[{std::string(record.scope), record.version.epoch}];
  lists.version = std::max(lists.version, record.version.resource_version);
  lists.listed_at = std::max(lists.listed_at, StoredTime(list.listed_at()));

  std::vector<ObjectPtr> touched;
  for (const auto& [uid, object] : kind.by_uid) {
    const bool lacked = (record.scope.empty() || record.scope == object->id->scope()) && !members.contains(uid);
    if (lacked || object->rank.version.epoch < history.epoch) touched.push_back(object);
  }
  // The runs that end here are listed in this order, which must not be a hash table's.
  std::ranges::sort(touched, {}, &Object::seq);
  for (const ObjectPtr& before : touched) {
    if (before->rank.version.epoch < history.epoch) {
      Store(kind, before, nullptr);
      changes.push_back({before, nullptr});
    } else if (record.version > before->absent_through) {
      Object after = *before;
      after.absent_through = record.version;
      after.gone |= after.rank.version <= record.version;
      Change(kind, before, std::move(after), record.time, changes);
    }
  }
}

void ObjectTable::Change(Kind& kind, ObjectPtr before, Object after, Time now, Changes& changes) {
  if (!before || !before->gone) after.review_at = now + kRemembered;
  if (after.task() != nullptr && (after.Status().active || !before || before->Status().active))
    after.times.SeeEnd(after.Status().active ? std::nullopt : std::optional(now));
  auto shared = std::make_shared<const Object>(std::move(after));
  Store(kind, before, shared);
  // Kubernetes never renames an object, but input can.
  if (before && before->id != shared->id) changes.push_back({std::exchange(before, nullptr), nullptr});
  changes.push_back({std::move(before), std::move(shared)});
}

void ObjectTable::Store(Kind& kind, const ObjectPtr& before, const ObjectPtr& after) {
  RECKON_ASSERT(!before || kind.by_uid.at(before->id->uid()) == before);
  const bool same_identity = before && after && before->id == after->id;
  const bool keeps_name = same_identity && Exists(before) && Exists(after);
  if (kind.published && Exists(before) && !keeps_name) kind.rows.Erase(before->key());
  if (kind.published && Exists(after)) kind.rows.Put(after);
  if (before) {
    if (!same_identity) kind.by_uid.erase(before->id->uid());
    if (before->gone) gone_by_review_.erase({before->review_at, before->seq});
    if (!before->gone && !keeps_name) kind.live_by_name.erase(before->id->name_key());
  }
  if (after) {
    kind.by_uid[after->id->uid()] = after;
    if (after->gone) gone_by_review_[{after->review_at, after->seq}] = after;
    if (!after->gone && !keeps_name) kind.live_by_name.insert(after->id.get());
  }
}

ObjectPtr ObjectTable::NextToReview(Time now) const {
  const bool due = !gone_by_review_.empty() && gone_by_review_.begin()->first.first < now;
  return due ? gone_by_review_.begin()->second : nullptr;
}

void ObjectTable::Keep(const ObjectPtr& object, Time now) {
  auto kept = std::make_shared<Object>(*object);
  kept->review_at = now + kRemembered;
  Store(KindNamed(object->id->kind()), object, kept);
}

void ObjectTable::Forget(const ObjectPtr& object) { Store(KindNamed(object->id->kind()), object, nullptr); }

Epoch ObjectTable::EpochOf(std::string_view kind) const {
  const auto found = kinds_.find(kind);
  return found == kinds_.end() ? 0 : found->second.history.epoch;
}

std::optional<Time> ObjectTable::ListedAt(std::string_view kind, std::string_view scope) const {
  std::optional<Time> latest;
  if (const auto found = kinds_.find(kind); found != kinds_.end()) {
    for (const std::string_view covering : {std::string_view(), scope}) {
      ForListsOf(found->second.history, covering,
                 [&](Epoch /*epoch*/, const KindHistory::Lists& lists) { latest = std::max(latest, lists.listed_at); });
    }
  }
  return latest;
}

void ObjectTable::Publish(ObjectViews& views) {
  for (auto& [name, kind] : kinds_) {
    if (views.extent >= ExtentWith(name) && !std::exchange(kind.published, true)) {
      std::vector<ObjectPtr> existing;
      for (const auto& [uid, object] : kind.by_uid) {
        if (!object->gone) existing.push_back(object);
      }
      kind.rows.PutAll(std::move(existing));
    }
    views.kinds.emplace(name, KindRows{kind.history.summary, kind.rows.Freeze()});
  }
}

void ObjectTable::Recount(const ObjectViews& views, Audit& audit) const {
  std::size_t gone = 0;
  for (const auto& [name, kind] : kinds_) {
    const auto& rows = views.OfKind(name).objects;
    std::size_t live = 0;
    for (const auto& [uid, object] : kind.by_uid) {
      ++(object->gone ? gone : live);
      const auto holder = kind.live_by_name.find(object->id->name_key());
      const bool holds_name = holder != kind.live_by_name.end() && (*holder)->uid() == uid;
      const bool indexed = object->gone ? !holds_name && gone_by_review_.contains({object->review_at, object->seq})
                                        : holds_name && rows.Find(object->key()) == object.get();
      audit.Expect(indexed && uid == object->id->uid(), "the index entries", uid);
    }
    audit.Expect(live == kind.live_by_name.size() && live == rows.size(), "the number of objects", name);
  }
  audit.Expect(gone == gone_by_review_.size(), "the number of objects that are gone");
}

std::size_t ObjectTable::size() const {
  std::size_t count = 0;
  for (const auto& [name, kind] : kinds_) count += kind.by_uid.size();
  return count;
}

std::map<std::string, KindHistory> ObjectTable::Histories() const {
  std::map<std::string, KindHistory> histories;
  for (const auto& [name, kind] : kinds_) histories.emplace(name, kind.history);
  return histories;
}

std::vector<ObjectPtr> ObjectTable::Objects() const {
  std::vector<ObjectPtr> objects;
  objects.reserve(size());
  for (const auto& [name, kind] : kinds_) {
    for (const auto& [uid, object] : kind.by_uid) objects.push_back(object);
  }
  return objects;
}

void ObjectTable::Restore(const std::map<std::string, KindHistory>& histories, const std::vector<ObjectPtr>& objects) {
  for (const auto& [name, history] : histories) KindNamed(name).history = history;
  ViewMap<std::size_t> counts;
  for (const ObjectPtr& object : objects) ++counts[object->id->kind()];
  for (const auto& [name, count] : counts) {
    KindNamed(name).by_uid.reserve(count);
    KindNamed(name).live_by_name.reserve(count);
  }
  for (const ObjectPtr& object : objects) Store(KindNamed(object->id->kind()), nullptr, object);
}

ObjectTable::Kind& ObjectTable::KindNamed(std::string_view name) { return kinds_[name]; }

}  // namespace reckon
