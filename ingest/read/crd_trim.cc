#include "ingest/read/crd_trim.h"

#include "base/json_writer.h"
#include "model/definition_kinds.h"
#include "model/message.h"

namespace reckon {
namespace {

bool IsBulkOfCrd(std::string_view key) {
  // Before apiextensions.k8s.io/v1, the schema was `validation`.
  return key == "schema" || key == "validation" || key == "managedFields" ||
         key == "kubectl.kubernetes.io/last-applied-configuration";
}

void WriteWithoutBulk(const Json& value, int depth, JsonWriter& json) {
  if (depth == 0 || value.type() < Json::Type::kArray || value.key() == "labels") {
    json.Raw(value.Serialized());
  } else if (value.type() == Json::Type::kArray) {
    json.BeginArray();
    for (const Json& item : value.Items()) WriteWithoutBulk(item, depth - 1, json);
    json.EndArray();
  } else {
    json.BeginObject();
    for (const Json& member : value.Members()) {
      if (!IsBulkOfCrd(member.key())) WriteWithoutBulk(member, depth - 1, json.Key(member.key()));
    }
    json.EndObject();
  }
}

}  // namespace

std::optional<std::string> TrimmedCrd(const Json& object) {
  constexpr int kDepthOfSchemas = 4;  // spec.versions[].schema
  const std::string_view kind = object["kind"].String();
  if (kind != KindName(kCrdKind) || QualifiedKind(object["apiVersion"].String(), kind) != kCrdKind) return std::nullopt;
  std::string text;
  JsonWriter json(text);
  WriteWithoutBulk(object, kDepthOfSchemas, json);
  return text;
}

}  // namespace reckon
