#include "api/kube/implied_namespaces.h"

#include <utility>

#include "base/json_writer.h"

namespace reckon {

std::set<std::string> ImpliedNamespaces(const ObjectViews& views) {
  std::set<std::string> names;
  for (const auto& [kind, rows] : views.kinds) {
    // Keys start with the namespace and a zero byte, so each scan skips one namespace.
    for (std::string from = "\1"; !from.empty();) {
      rows.objects.Scan(std::exchange(from, ""), [&](const ObjectPtr& object) {
        from = *names.emplace(object->id->scope()).first + '\1';
        return false;
      });
    }
  }
  std::erase_if(names, [&](const std::string& name) { return views.OfKind("Namespace").Find("", name) != nullptr; });
  return names;
}

std::string ImpliedNamespaceBody(const std::string& name, const std::string& resource_version) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Member("apiVersion", "v1").Member("kind", "Namespace").Key("metadata").BeginObject();
  json.Member("name", name).Member("uid", "implied/" + name).Member("resourceVersion", resource_version);
  json.Key("labels").BeginObject().Member("kubernetes.io/metadata.name", name).EndObject();
  json.Key("annotations").BeginObject().Member("reckon/implied", "The log has objects in it, but not the Namespace.");
  json.EndObject().EndObject().Key("status").BeginObject().Member("phase", "Active").EndObject().EndObject();
  return text;
}

}  // namespace reckon
