#include "ingest/audit/rebuilder.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "ingest/audit/server_rules.h"
#include "model/audit_mark.h"

namespace reckon {
namespace {

using Step = AuditEntry::Act;

constexpr std::string_view kNoBody = "writes were logged without their bodies";
constexpr std::string_view kNoResult = "writes were logged without their results, so they lack what admission added";
constexpr std::string_view kNoObject = "objects were changed that the log never shows whole";
constexpr std::string_view kNoSelector = "collections were deleted, and the log does not say with which selector";
constexpr std::string_view kUnreadable = "entries could not be read";
constexpr std::string_view kTimedOut = "writes timed out, and may have taken effect";
constexpr std::string_view kMadeUpUid = "unknown-";
constexpr std::string_view kKubeletPrefix = "system:node:";

std::uint64_t VersionOf(const Tree& object) {
  const Tree& version = TreeAt(object, {"metadata", "resourceVersion"});
  return ParseNumber<std::uint64_t>(version.is_string() ? version.get<std::string>() : version.dump()).value_or(0);
}

Tree RequestOf(const AuditEntry& entry) { return entry.request.empty() ? Tree() : Tree::parse(entry.request); }

// The same every time that the log is read.
std::string UidFor(const AuditEntry& entry, const AuditHint& hint) {
  if (!entry.uid.empty() || !hint.uid.empty()) return entry.uid.empty() ? hint.uid : entry.uid;
  return fmt::format("{}{:016x}", kMadeUpUid, StableHash(entry.id + entry.name) + ToNanos(entry.received));
}

void Identify(const AuditEntry& entry, std::string_view name, std::string_view uid, Tree& object) {
  Tree& metadata = object["metadata"];
  metadata["name"] = name;
  metadata["uid"] = uid;
  if (entry.scope.empty()) {
    metadata.erase("namespace");
  } else {
    metadata["namespace"] = entry.scope;
  }
}

// `before` is null if the object was not known. A kubelet only finishes a deletion that another has asked for.
void Mark(const AuditEntry& entry, const Tree& before, bool rebuilt, Tree& object) {
  Tree mark = Tree::object();
  if (entry.act != Step::kRead) mark = {{kAuditUser, entry.user}, {kAuditVerb, entry.verb}};
  if (rebuilt) mark[kAuditRebuilt] = true;
  const bool asks_first = entry.deletes() && !IsTerminating(before) && !entry.user.starts_with(kKubeletPrefix);
  if (const std::string_view user = asks_first ? entry.user : TextAt(before, {kAuditMark, kAuditDeletedBy});
      !user.empty())
    mark[kAuditDeletedBy] = user;
  object.erase(kAuditMark);
  if (!mark.empty()) object[kAuditMark] = std::move(mark);
}

// Without its request, nothing tells a deletion that removes from one that waits, but for what follows it.
bool EndsUnseen(const AuditEntry& entry, const AuditHint& hint, const Tree& object) {
  if (!hint.last || !IsTerminating(object)) return false;
  if (!entry.deletes()) return !entry.request_known;
  return !HasFinalizers(object) && (entry.act == Step::kDelete || !IsBoundPod(object));
}

// Returns why the result is in doubt, or nothing.
std::string_view Edit(const AuditEntry& entry, Tree& object) {
  const Tree request = RequestOf(entry);
  if (entry.act == Step::kBind) {
    ApplyBinding(request, entry.received, object);
  } else if (entry.deletes()) {
    if (entry.act == Step::kEvict && !IsTerminating(object)) MarkEvicted(entry.received, object);
    ApplyDeletion(entry, entry.act == Step::kEvict ? TreeAt(request, {"deleteOptions"}) : request, object);
  } else if (entry.request_known && entry.act == Step::kUpdate) {
    ApplyUpdate(entry, request, object);
  } else if (entry.request_known) {
    ApplyPatchRequest(entry, request, object);
  }
  // A kubelet may write only the status of its own pods.
  if (entry.resource == "pods" && entry.subresource == "status" && entry.user.starts_with(kKubeletPrefix))
    object["spec"]["nodeName"] = entry.user.substr(kKubeletPrefix.size());
  if (!entry.request_known) return kNoBody;
  return IsPodSketch(object) ? kNoObject : IsApply(entry, request) ? kNoResult : "";
}

}  // namespace

void AuditRebuilder::Apply(const AuditEntry& entry, const AuditHint& hint) {
  if (entry.act == Step::kLost) {
    for (const char* resource : {"pods", "nodes"}) Doubt(ledger_.KindOf("v1", resource), "", kUnreadable);
    return;
  }
  Kind& kind = ledger_.KindOf(entry.api_version, entry.resource);
  const std::string key = entry.name.empty() ? "" : ObjectLedger::KeyOf(entry.scope, entry.name);
  if (kind.name.empty() && !entry.object.empty()) kind.name = QualifiedKind(entry.api_version, entry.kind);
  const Known* known = kind.Find(key);
  if (!kind.read && (known == nullptr || !known->exists()) && entry.act != Step::kDeleteAll &&
      (entry.object.empty() || entry.act == Step::kRead)) {
    if (entry.act != Step::kRead) ++unused_[entry.QualifiedResource()];
    return;
  }
  try {
    if (entry.timed_out) return Doubt(kind, key, kTimedOut);
    if (!entry.object.empty()) return Adopt(kind, entry);
    if (entry.act == Step::kDeleteAll) return DeleteSelected(kind, entry);
    entry.created ? Create(kind, entry, hint) : Change(kind, entry, hint);
  } catch (const Tree::exception&) {
    Doubt(kind, key, kUnreadable);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBadInput && error.code() != ErrorCode::kTooLarge) throw;
    Doubt(kind, key, kUnreadable);
  }
}

void AuditRebuilder::Adopt(Kind& kind, const AuditEntry& entry) {
  const std::string key = ObjectLedger::KeyOf(entry.scope, entry.name);
  Tree object = Tree::parse(entry.object);
  const std::uint64_t version = VersionOf(object);
  // Some kinds answer a deletion with the object that they have just removed.
  const bool gone = IsRemovedAt(object) || (entry.act == Step::kDelete && !IsTerminating(object));
  const Known* known = kind.Find(key);
  const bool same = known != nullptr && known->uid == entry.uid;
  const bool overtaken = known != nullptr && (version < known->logged_version || (same && !known->exists()));
  if (entry.act == Step::kRead && known != nullptr) {
    // It may have come from a cache, or from before a request that has been applied here.
    const bool may_be_stale = known->rebuilt_until && (entry.received < *known->rebuilt_until ||
                                                       !ValueInQuery(entry.query, "resourceVersion").empty());
    if (overtaken || may_be_stale || version < known->version) return;
    if (same && version == known->version && !ledger_.doubts().InDoubt(kind.name, key)) return;
  }
  const Tree before = same && known->exists() ? Tree::parse(known->body) : Tree();
  Mark(entry, before, false, object);
  if (overtaken) {
    if (!same || known->exists() || version < known->version)
      ledger_.PutOvertaken(kind, std::move(object), gone, entry.time());
    return;
  }
  // A write that changed nothing keeps its version, and so does a dry run. Removing the last finalizer does too.
  const bool removes = gone && (IsTerminating(before) || !IsTerminating(object));
  if (same && version == known->logged_version && !removes && entry.act != Step::kRead) return;

  // Two requests ran at once, and the one without a result was stored second.
  const bool overlaps = same && known->rebuilt_until && entry.received < *known->rebuilt_until;
  const std::shared_ptr<const AuditEntry> redo = overlaps && !gone ? known->last_step : nullptr;
  Known& now = ledger_.Put(kind, std::move(object), version, gone, entry.time());
  now = {now.uid, std::move(now.body), now.version, version, now.written_at};
  ledger_.doubts().Settle(kind.name, key);
  if (!redo) return;
  AuditEntry again = *redo;
  again.received = entry.received;
  Change(kind, again, {});
}

void AuditRebuilder::Create(Kind& kind, const AuditEntry& entry, const AuditHint& hint) {
  const std::string& name = entry.name.empty() ? hint.name : entry.name;
  const bool is_pod = kind.name == "Pod";
  if (name.empty()) return Doubt(kind, "", entry.request_known ? kNoResult : kNoBody);
  const std::string key = ObjectLedger::KeyOf(entry.scope, name);
  const std::string uid = UidFor(entry, hint);
  // A snapshot has shown it already.
  if (const Known* known = kind.Find(key); known != nullptr && known->uid == uid) return;
  if (kind.name != "Event" || !entry.request_known) Doubt(kind, key, entry.request_known ? kNoResult : kNoBody);
  if (!entry.request_known && !is_pod) return;

  Tree object = Created(entry, entry.request_known ? RequestOf(entry) : PodSketch());
  if (!entry.request_known) object["status"]["phase"] = "Unknown";
  if (is_pod && entry.request_known) AdmitPriority(object);
  Identify(entry, name, uid, object);
  Mark(entry, Tree(), true, object);
  ledger_.Put(kind, std::move(object), 0, false, entry.time()).rebuilt_until = entry.finished;
}

void AuditRebuilder::Change(Kind& kind, const AuditEntry& entry, const AuditHint& hint) {
  if (entry.name.empty()) return Doubt(kind, "", kUnreadable);
  const std::string key = ObjectLedger::KeyOf(entry.scope, entry.name);
  const Known* known = kind.Find(key);
  const std::string& named_uid = entry.uid.empty() ? hint.uid : entry.uid;
  const bool same =
      known != nullptr && (named_uid.empty() || named_uid == known->uid || known->uid.starts_with(kMadeUpUid));
  if (same && !known->exists()) return;
  const bool replaces = entry.act == Step::kUpdate && entry.request_known && entry.subresource != "scale";
  const bool ends = entry.removed || (entry.deletes() && hint.last);
  if (!same && kind.name != "Pod" && !replaces && !ends)
    return kind.name == "Event" ? void() : Doubt(kind, key, kNoObject);

  const std::string uid = same ? known->uid : UidFor(entry, hint);
  const Tree before = same ? Tree::parse(known->body) : Tree();
  Tree object = same || replaces ? before : kind.name == "Pod" ? PodSketch() : Tree::object();
  const std::string_view doubt = Edit(entry, object);
  // The version that an update was based on is the server's word too.
  const std::uint64_t based_on = replaces ? VersionOf(RequestOf(entry)) : 0;
  if (same && based_on != 0 && based_on < known->logged_version) return;
  Identify(entry, entry.name, uid, object);

  const bool unsure = !doubt.empty() || (same && known->blurred);
  const bool surely_gone = entry.removed || IsRemovedAt(object);
  const bool gone = surely_gone || (unsure && EndsUnseen(entry, hint, object));
  // The first of two deletions waits for the kubelet. A lone one may have done either.
  const bool guessed = gone && !surely_gone && !IsTerminating(before);
  const bool shown_whole = based_on != 0 && !TextAt(object, {"metadata", "creationTimestamp"}).empty();
  if (guessed || (!gone && !doubt.empty())) {
    Doubt(kind, key, doubt.empty() ? kNoBody : doubt);
  } else if (gone || shown_whole) {
    ledger_.doubts().Settle(kind.name, key);
  } else if (!same) {
    Doubt(kind, key, kNoObject);
  }
  if (same) {
    object["metadata"]["resourceVersion"] = TreeAt(before, {"metadata", "resourceVersion"});
    if (before.contains(kAuditMark)) object[kAuditMark] = before.at(kAuditMark);
    if (object == before && !gone && entry.request_known) return;
  }
  Mark(entry, before, true, object);
  Known& now = ledger_.Put(kind, std::move(object), based_on == 0 ? 0 : based_on + 1, gone, entry.time());
  now.logged_version = std::max(now.logged_version, based_on);
  now.rebuilt_until = entry.finished;
  now.blurred = !shown_whole && (now.blurred || !entry.request_known);
  now.last_step = entry.act == Step::kBind || entry.deletes() ? std::make_shared<const AuditEntry>(entry) : nullptr;
}

void AuditRebuilder::DeleteSelected(Kind& kind, const AuditEntry& entry) {
  const std::string prefix = entry.scope.empty() ? "" : ObjectLedger::KeyOf(entry.scope, "");
  const bool selection_known = entry.query_known || entry.user.ends_with(":kube-system:namespace-controller");
  std::vector<std::pair<AuditEntry, AuditHint>> deletions;
  for (auto next = kind.objects.lower_bound(prefix); next != kind.objects.end() && next->first.starts_with(prefix);
       ++next) {
    const Tree object = next->second.exists() ? Tree::parse(next->second.body) : Tree();
    if (object.is_null() || !IsSelected(entry, object)) continue;
    if (!selection_known) {
      Doubt(kind, next->first, kNoSelector);
      continue;
    }
    AuditEntry& one =
        deletions.emplace_back(entry, AuditHint{.last = !entry.request_known && IsTerminating(object)}).first;
    one.act = Step::kDelete;
    one.scope = TextAt(object, {"metadata", "namespace"});
    one.name = TextAt(object, {"metadata", "name"});
    one.uid.clear();
  }
  for (const auto& [one, hint] : deletions) Change(kind, one, hint);
}

// Preemption cannot be explained without it.
void AuditRebuilder::AdmitPriority(Tree& pod) {
  const std::string_view name = TextAt(pod, {"spec", "priorityClassName"});
  const Known* known = ledger_.KindOf("scheduling.k8s.io/v1", "priorityclasses").Find(ObjectLedger::KeyOf("", name));
  if (known != nullptr && known->exists()) pod["spec"]["priority"] = TreeAt(Tree::parse(known->body), {"value"});
}

void AuditRebuilder::Doubt(const Kind& kind, const std::string& key, std::string_view reason) {
  if (!kind.name.empty()) ledger_.doubts().Doubt(kind.name, key, reason);
}

}  // namespace reckon
