#include "model/views.h"

#include <fmt/core.h>

#include "model/text.h"

namespace reckon {
namespace {

template <typename Row>
void WriteForDigest(const Row& row, JsonWriter& json) {
  WriteJson(row, json);
}

void WriteForDigest(const TaskRow& row, JsonWriter& json) {
  if (row.exists) WriteJson(row, json);
}

void WriteForDigest(FindingRow row, JsonWriter& json) {
  row.since = {};
  WriteJson(row, json);
}

template <typename Snapshot>
std::uint64_t SumOfHashes(const Snapshot& rows) {
  std::uint64_t sum = 0;
  std::string text;
  rows.Scan({}, [&](const auto& row) {
    if (row->memo.hash == 0) {
      text.clear();
      JsonWriter json(text);
      WriteForDigest(*row, json);
      row->memo.hash = text.empty() ? 0 : StableHash(text);
    }
    sum += row->memo.hash;
    return true;
  });
  return sum;
}

}  // namespace

std::vector<ObjectPtr> KindRows::In(std::string_view scope) const {
  std::vector<ObjectPtr> found;
  objects.Scan(scope, [&](const ObjectPtr& object) {
    if (!scope.empty() && object->id->scope() != scope) return false;
    found.push_back(object);
    return true;
  });
  return found;
}

const Object* KindRows::Find(std::string_view scope, std::string_view name) const {
  const Identity wanted("", scope, name, "");
  const Object* found = nullptr;
  objects.Scan(wanted.name_key(), [&](const ObjectPtr& object) {
    if (object->id->name_key() == wanted.name_key()) found = object.get();
    return false;
  });
  return found;
}

const KindRows& Views::OfKind(std::string_view kind) const {
  static const KindRows kNone;
  const auto found = kinds.find(kind);
  return found == kinds.end() ? kNone : found->second;
}

std::string Digest(const Views& views) {
  return fmt::format("{:016x}", SumOfHashes(views.nodes) + SumOfHashes(views.tasks) + SumOfHashes(views.jobs) +
                                    SumOfHashes(views.queues) + SumOfHashes(views.findings) +
                                    SumOfHashes(views.reservations));
}

}  // namespace reckon
