#include "ingest/audit/object_ledger.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "ingest/facts/kinds.h"
#include "model/audit_mark.h"

namespace reckon {
namespace {

// The default of the API server's --event-ttl.
constexpr std::chrono::hours kLedgerKeeps{1};

void SetKind(const ObjectLedger::Kind& kind, Tree& object) {
  object["kind"] = KindName(kind.name);
  if (TextAt(object, {"apiVersion"}).empty()) object["apiVersion"] = kind.api_version;
}

}  // namespace

ObjectLedger::Known* ObjectLedger::Kind::Find(const std::string& key) {
  const auto found = objects.find(key);
  return found == objects.end() ? nullptr : &found->second;
}

std::string ObjectLedger::KeyOf(std::string_view scope, std::string_view name) {
  return fmt::format("{}/{}", scope, name);
}

ObjectLedger::ObjectLedger(const JobKindsPtr& kinds, BaselineReader baseline, Time start)
    : baseline_(std::move(baseline)), start_(start), maker_(kinds) {
  for (const KindUse use : {KindUse::kEssential, KindUse::kExplains}) {
    for (const std::string& kind : KindsOfUse(use, kinds ? *kinds : *JobKinds::BuiltIn())) {
      const ListedKind* listed = FindListedKind(kind);
      if (listed == nullptr || listed->only_name.empty())
        resource_by_kind_[kind] = ResourceName(kind) + kind.substr(KindName(kind).size());
    }
  }
}

std::string ObjectLedger::ResourceOf(std::string_view kind) const {
  const auto found = resource_by_kind_.find(kind);
  return found == resource_by_kind_.end() ? "" : found->second;
}

ObjectLedger::Kind& ObjectLedger::KindOf(const std::string& api_version, const std::string& resource) {
  const auto [entry, added] = kinds_.try_emplace(QualifiedKind(api_version, resource));
  Kind& kind = entry->second;
  kind.api_version = api_version;
  if (!added) return kind;
  for (const auto& [name, its_resource] : resource_by_kind_) {
    if (its_resource == entry->first) kind.name = name;
  }
  kind.read = !kind.name.empty();
  if (!kind.read || !baseline_) return kind;
  // Just before the log, so that loading it again gives the same events.
  const KindBaseline baseline = baseline_({kind.name, api_version, resource, start_ - Duration(1)},
                                          [&](const Json& object) { Note(kind, object, false, start_); });
  kind.highest_version = std::max(kind.highest_version, baseline.highest_version);
  if (baseline.in_gap) doubts_.Doubt(kind.name, "", "the store had a gap where the log begins");
  return kind;
}

bool ObjectLedger::Note(Kind& kind, const Json& object, bool gone, Time time) {
  const Json metadata = object["metadata"];
  const std::uint64_t version = ParseNumber<std::uint64_t>(metadata["resourceVersion"].Scalar()).value_or(0);
  const std::string key = KeyOf(metadata["namespace"].String(), metadata["name"].String());
  if (const Known* known = kind.Find(key); (known != nullptr && known->version > version) || !FitsInTree(object))
    return false;
  kind.objects[key] = {metadata["uid"].Scalar(), gone ? "" : object.Serialized(), version, version, time};
  kind.highest_version = std::max(kind.highest_version, version);
  if (gone) expiries_.push_back({time, &kind, key});
  return true;
}

ObjectLedger::Known& ObjectLedger::Put(Kind& kind, Tree object, std::uint64_t version, bool gone, Time time) {
  const std::string key = KeyOf(TextAt(object, {"metadata", "namespace"}), TextAt(object, {"metadata", "name"}));
  const std::string uid(TextAt(object, {"metadata", "uid"}));
  const Known* before = kind.Find(key);
  const bool is_new = before == nullptr || !before->exists() || before->uid != uid;
  if (version == 0 && is_new) version = kind.highest_version + 1;
  if (before != nullptr) version = std::max(version, before->version + 1);
  SetKind(kind, object);
  object["metadata"]["resourceVersion"] = std::to_string(version);
  std::string body = object.dump();
  Emit(gone ? MessageType::Deleted : is_new ? MessageType::Added : MessageType::Modified, body, time);

  Known& known = kind.objects[key];
  if (is_new) known = {.uid = uid, .logged_version = known.logged_version};
  known.body = gone ? std::string() : std::move(body);
  known.body.shrink_to_fit();
  known.version = version;
  known.written_at = time;
  kind.highest_version = std::max(kind.highest_version, version);
  if (gone || kind.name == "Event") expiries_.push_back({time, &kind, key});
  return known;
}

void ObjectLedger::PutOvertaken(const Kind& kind, Tree object, bool gone, Time time) {
  SetKind(kind, object);
  Emit(gone ? MessageType::Deleted : MessageType::Modified, object.dump(), time);
}

void ObjectLedger::Expire(Time now) {
  for (; !expiries_.empty() && expiries_.front().written_at + kLedgerKeeps < now; expiries_.pop_front()) {
    const auto& [written_at, kind, key] = expiries_.front();
    const Known* known = kind->Find(key);
    if (known == nullptr || known->written_at != written_at || (known->exists() && kind->name != "Event")) continue;
    if (known->exists()) {
      Tree event = Tree::parse(known->body);
      event.erase(kAuditMark);
      Emit(MessageType::Deleted, event.dump(), now);
    }
    kind->objects.erase(key);
  }
}

void ObjectLedger::AnnounceGaps(bool closed_too, Time time) {
  for (const GapNote& note : doubts_.TakeNotes(closed_too)) events_.push_back(maker_.FromBody(note.AsMessage(time)));
}

void ObjectLedger::Emit(MessageType type, const std::string& body, Time time) {
  events_.push_back(maker_.FromObject({.type = type, .time = time}, parser_.Parse(body), body));
}

}  // namespace reckon
