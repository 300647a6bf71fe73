#include "ingest/audit/foresight.h"

#include <fmt/core.h>

#include "base/packed.h"

namespace reckon {
namespace {

constexpr std::chrono::hours kDeletedNameKept{1};
// The server cuts a prefix to this length, and adds five characters.
constexpr std::size_t kNamePrefixBytesMax = 58;
constexpr std::size_t kNameSuffixBytes = 5;

std::string LifeKey(std::string_view resource, std::string_view scope, std::string_view name) {
  return fmt::format("{}/{}/{}", resource, scope, name);
}

}  // namespace

void Foresight::Show(std::uint64_t ordinal, const AuditEntry& entry) {
  using Act = AuditEntry::Act;
  if (entry.time() >= next_forgetting_) Forget(entry.time());
  for (const auto& [kind, name, uid] : Packed<3>{entry.mentions}) {
    const std::string resource = resource_of_(kind);
    if (uid.empty() && !lives_.contains(LifeKey(resource, "", name))) older_.insert(resource);
    for (const std::string_view scope : {std::string_view(entry.scope), std::string_view()}) {
      if (const auto life = lives_.find(LifeKey(resource, scope, name)); life != lives_.end())
        LearnUid(uid, life->second);
    }
  }
  // Nothing refers to an Event, and nothing deletes one.
  if (entry.resource == "events" || entry.timed_out) return;
  const std::string resource = entry.QualifiedResource();
  if (entry.created) made_.insert(resource);
  if (entry.name.empty()) {
    if (entry.created && entry.name_prefix.empty()) ++nameless_[resource];
    if (entry.created && !entry.name_prefix.empty())
      unnamed_[LifeKey(resource, entry.scope, entry.name_prefix.substr(0, kNamePrefixBytesMax))].push_back(ordinal);
    return;
  }
  const auto [found, is_new] = lives_.try_emplace(LifeKey(resource, entry.scope, entry.name));
  Life& life = found->second;
  if (!entry.uid.empty() && entry.uid == life.former_uid) return;
  if (is_new || entry.created || (!entry.uid.empty() && !life.uid.empty() && entry.uid != life.uid))
    Begin(ordinal, entry, is_new, life);
  LearnUid(entry.uid, life);
  life.last_seen = entry.time();
  life.deleting |= entry.deletes();
  const bool may_end = entry.deletes() || (entry.subresource.empty() && entry.act != Act::kRead);
  life.ending = life.deleting && may_end ? std::optional(ordinal) : std::nullopt;
}

void Foresight::Begin(std::uint64_t ordinal, const AuditEntry& entry, bool is_new, Life& life) {
  End(life);
  life = {.awaits_uid = ordinal, .former_uid = life.uid};
  if (!entry.object.empty() && entry.created) life.awaits_uid.reset();
  if (entry.created || !is_new) return;
  if (const auto creation = TakeUnnamed(entry)) {
    Record(*creation, {.name = entry.name});
    life.awaits_uid = creation;
  } else if (std::uint64_t& nameless = nameless_[entry.QualifiedResource()]; nameless > 0) {
    --nameless;
  } else {
    older_.insert(entry.QualifiedResource());
  }
}

// Objects with one prefix come from one template, so it matters little which creation is whose.
std::optional<std::uint64_t> Foresight::TakeUnnamed(const AuditEntry& entry) {
  if (entry.name.size() <= kNameSuffixBytes) return std::nullopt;
  const std::string prefix = entry.name.substr(0, entry.name.size() - kNameSuffixBytes);
  const auto found = unnamed_.find(LifeKey(entry.QualifiedResource(), entry.scope, prefix));
  if (found == unnamed_.end()) return std::nullopt;
  const std::uint64_t ordinal = found->second.front();
  found->second.pop_front();
  if (found->second.empty()) unnamed_.erase(found);
  return ordinal;
}

void Foresight::LearnUid(std::string_view uid, Life& life) {
  if (uid.empty() || !life.uid.empty() || uid == life.former_uid) return;
  life.uid = uid;
  if (life.awaits_uid) Record(*std::exchange(life.awaits_uid, std::nullopt), {.uid = life.uid});
}

void Foresight::End(const Life& life) {
  if (life.ending) Record(*life.ending, {.last = true});
}

void Foresight::Record(std::uint64_t ordinal, const AuditHint& hint) {
  std::string record;
  Pack(hint.name, record);
  Pack(hint.uid, record);
  Pack(hint.last ? "last" : "", record);
  hints_.Add(ordinal, std::move(record));
}

void Foresight::Forget(Time now) {
  next_forgetting_ = now + kDeletedNameKept;
  std::erase_if(lives_, [&](const auto& entry) {
    const bool over = entry.second.deleting && entry.second.last_seen + kDeletedNameKept < now;
    if (over) End(entry.second);
    return over;
  });
}

AuditHint Foresight::About(std::uint64_t ordinal) {
  if (!cursor_) {
    for (const auto& [key, life] : std::exchange(lives_, {})) End(life);
    unnamed_.clear();
    cursor_.emplace(hints_);
  }
  AuditHint hint;
  while (cursor_->key() == ordinal) {
    const std::string record = cursor_->Take();
    const auto [name, uid, last] = Packed<3>{record}[0];
    if (!name.empty()) hint.name = name;
    if (!uid.empty()) hint.uid = uid;
    hint.last |= !last.empty();
  }
  return hint;
}

}  // namespace reckon
