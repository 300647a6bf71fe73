#include "projections/core/coverage_book.h"

#include <algorithm>

#include "model/audit_mark.h"

namespace reckon {
namespace {

std::string PipedSource(std::string_view kind) { return std::string(kPipedPrefix).append(kind); }

// A list of one namespace, or an old one that is sent again, leaves objects that may have changed unseen.
bool AccountsForAll(const Record& record, const fb::List& list, const ObjectTable& objects, Seq broke_at) {
  ViewSet members;
  for (const flatbuffers::String* member : Each(list.members())) members.insert(Text(member));
  return std::ranges::none_of(objects.Objects(), [&](const ObjectPtr& object) {
    return !object->gone && object->id->kind() == record.kind && object->seq < broke_at &&
           (object->rank.version > record.version || !members.contains(object->id->uid()));
  });
}

}  // namespace

void CoverageBook::Apply(const Record& record, const ObjectTable& objects) {
  const fb::Facts& facts = *fb::GetFacts(record.facts.data());
  if (const fb::Gap* gap = facts.detail_as_Gap()) {
    Note({.source = std::string(Text(gap->source())),
          .watcher = std::string(Text(gap->watcher())),
          .open = gap->open(),
          .retired = gap->retired(),
          .since = StoredTime(gap->since()),
          .whole = gap->whole()},
         record);
  } else if (const fb::BrokenWatch* broken = facts.detail_as_BrokenWatch()) {
    for (const flatbuffers::String* kind : Each(broken->kinds())) {
      // A watcher of the whole kind misses nothing when a pipe beside it breaks.
      if (!coverage_->ScopesOf(Text(kind)).contains(""))
        Note({.source = PipedSource(Text(kind)), .open = true}, record);
    }
  } else if (const fb::List* list = facts.detail_as_List()) {
    const auto open = coverage_->uncovered.find(PipedSource(record.kind));
    if (open != coverage_->uncovered.end() && AccountsForAll(record, *list, objects, open->second.seq))
      Note({.source = open->first, .retired = true}, record);
    const GapNote seen{.source = std::string(record.kind), .watcher = std::string(kAuditWatcher), .retired = true};
    if (record.scope.empty() && coverage_->InGap(seen.source, seen.watcher) &&
        AccountsForAll(record, *list, objects, record.seq))
      Note(seen, record);
  }
}

bool CoverageBook::AwaitsListOf(std::string_view kind) const {
  return coverage_->uncovered.contains(PipedSource(kind)) ||
         coverage_->InGap(std::string(kind), std::string(kAuditWatcher)).has_value();
}

void CoverageBook::Note(const GapNote& note, const Record& record) {
  auto next = std::make_shared<Coverage>(*coverage_);
  next->Apply(note, record.seq, record.time);
  coverage_ = std::move(next);
}

}  // namespace reckon
