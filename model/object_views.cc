#include "model/object_views.h"

#include "base/assert.h"

namespace reckon {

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

const KindRows& ObjectViews::OfKind(std::string_view kind) const {
  static const KindRows kNone;
  RECKON_ASSERT(extent >= ExtentWith(kind));
  const auto found = kinds.find(kind);
  return found == kinds.end() ? kNone : found->second;
}

}  // namespace reckon
