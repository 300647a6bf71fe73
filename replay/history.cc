#include "replay/history.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "model/audit_mark.h"

namespace reckon {
namespace {

bool Removes(const Record& list, const Identity& id, const Version& last) {
  if (list.type == MessageType::Reset && list.version.epoch > last.epoch) return true;
  if (list.version < last || (!list.scope.empty() && list.scope != id.scope())) return false;
  const auto& members = Each(fb::GetFacts(list.facts.data())->detail_as_List()->members());
  return std::none_of(members.begin(), members.end(), [&](const auto* member) { return Text(member) == id.uid(); });
}

// The earliest record that shows it gone: another UID under its name, or a list that lacks it.
Revision InferDeletion(const Log& log, Seq end, const std::vector<Incarnation>& all, const Incarnation& gone) {
  const Revision& last = gone.revisions.back();
  Revision cause{.seq = end + 1, .time = last.time, .type = MessageType::Deleted, .version = last.version};
  const auto consider = [&](Seq seq, Time time, std::string why) {
    if (seq < cause.seq) cause = {seq, time, cause.type, cause.version, false, 0, std::move(why)};
  };
  for (const Incarnation& other : all) {
    for (const Revision& revision : other.revisions) {
      if (other.id != gone.id && revision.inferred_from.empty() && revision.version >= last.version)
        consider(revision.seq, revision.time, fmt::format("the UID {} took its name", other.id->uid()));
    }
  }
  // Only an event that came late is removed by a list from before it.
  std::vector<Seq> lists = log.ListEnds(gone.id->kind());
  std::ranges::stable_partition(lists, [&](Seq seq) { return seq > last.seq; });
  for (const Seq seq : lists) {
    if (seq >= cause.seq || (seq < last.seq && !cause.inferred_from.empty())) continue;
    log.Visit(seq, [&](const Record& list) {
      if (Removes(list, *gone.id, last.version))
        consider(seq, list.time,
                 list.type == MessageType::Reset ? "a list after a restore lacked it" : "a complete list lacked it");
    });
  }
  if (cause.inferred_from.empty()) consider(last.seq, last.time, "a record that has been trimmed");
  if (cause.seq < last.seq) std::tie(cause.seq, cause.time) = std::pair(last.seq, last.time);
  return cause;
}

}  // namespace

std::vector<Incarnation> HistoryOf(const Log& log, const Views& views, std::string_view kind, std::string_view scope,
                                   std::string_view name, std::uint64_t limit) {
  std::map<std::string, Incarnation> by_uid;
  const Object* live = views.OfKind(kind).Find(scope, name);
  const NameChain chain = log.ChainOf(kind, scope, name);
  // A streak that a trim has cut into is of an unknown length.
  std::uint64_t streak_left = limit != 0 && chain.streak_from > log.base() ? chain.streak_length : 0;
  for (Seq seq = chain.latest; seq != 0;) {
    // A trim breaks the chain, but keeps the version that is live.
    const Seq after_break = live != nullptr && live->seq < seq ? live->seq : Seq();
    log.Visit(std::exchange(seq, after_break), [&](const Record& record) {
      seq = record.previous;
      if (streak_left > 0) --streak_left;
      if (record.seq > views.seq) return;
      Incarnation& incarnation = by_uid[std::string(record.uid)];
      if (!incarnation.id) incarnation.id = std::make_shared<const Identity>(kind, scope, name, record.uid);
      incarnation.revisions.push_back(
          {record.seq, record.time, record.type, record.version, record.outdated, StableHash(record.facts)});
      // The streak's first record is always read, since it may tell of the end of the one before.
      if (streak_left > 1 && incarnation.revisions.size() > limit) {
        incarnation.skipped = std::exchange(streak_left, 1) - 1;
        seq = chain.streak_from;
      }
    });
  }
  std::vector<Incarnation> all;
  all.reserve(by_uid.size());
  for (auto& [uid, incarnation] : by_uid) {
    std::ranges::sort(incarnation.revisions, {},
                      [](const Revision& revision) { return std::pair(revision.version, revision.type); });
    incarnation.exists = live != nullptr && live->id->uid() == uid;
    all.push_back(std::move(incarnation));
  }
  std::ranges::sort(all, {}, [](const Incarnation& incarnation) { return incarnation.revisions.back().version; });
  for (Incarnation& incarnation : all) {
    if (!incarnation.exists && incarnation.revisions.back().type != MessageType::Deleted)
      incarnation.revisions.push_back(InferDeletion(log, views.seq, all, incarnation));
  }
  return all;
}

std::vector<FieldChange> ChangesOf(const Incarnation& incarnation, std::size_t index, bool managed_fields,
                                   BodyReader& bodies) {
  if (index == 0 || !incarnation.revisions[index].inferred_from.empty()) return {};
  std::array<JsonParser, 2> parsers;
  const Json before = parsers[0].Parse(bodies.Read(incarnation.revisions[index - 1].seq));
  const Json after = parsers[1].Parse(bodies.Read(incarnation.revisions[index].seq));
  std::vector<std::string_view> ignored{"metadata.resourceVersion", kAuditMark};
  if (!managed_fields) ignored.emplace_back("metadata.managedFields");
  return FieldChanges(before, after, ignored);
}

}  // namespace reckon
