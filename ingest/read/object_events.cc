#include "ingest/read/object_events.h"

#include <algorithm>

#include "base/error.h"
#include "base/json_writer.h"
#include "ingest/read/crd_trim.h"
#include "ingest/read/credentials.h"
#include "ingest/read/redact.h"

namespace reckon {
namespace {

// `item` with a kind and an API version, and otherwise unchanged.
std::string WithKind(const Json& item, std::string_view text, std::string_view api_version, std::string_view kind) {
  std::string typed;
  JsonWriter json(typed);
  json.BeginObject();
  if (item["kind"].String().empty()) json.Member("kind", kind);
  if (item["apiVersion"].String().empty()) json.Member("apiVersion", api_version);
  const auto blank = [&](std::string_view key) { return item.Has(key) && item[key].String().empty(); };
  if (item.Has("metadata") && !blank("kind") && !blank("apiVersion")) {
    json.Raw(text.substr(1));
    return typed;
  }
  // Some client libraries write the two as null, and those must not stay beside the real ones.
  for (const Json& member : item.Members()) {
    const bool replaced = (member.key() == "kind" || member.key() == "apiVersion") && blank(member.key());
    if (!replaced) json.Key(member.key()).Raw(member.Serialized());
  }
  json.EndObject();
  return typed;
}

}  // namespace

Event EventMaker::FromObject(Message message, const Json& object, std::string_view text) {
  if (std::optional<std::string> trimmed = TrimmedCrd(object)) {
    message.body = std::move(*trimmed);
    return FromBody(std::move(message));
  }
  std::optional<std::string> redacted = Redacted(object, text);
  message.body = redacted ? std::move(*redacted) : std::string(text);
  Description description = redacted ? describer_.Describe(message) : describer_.Describe(message, object);
  return {std::move(message), std::move(description), HoldsCredentials(object)};
}

Event EventMaker::FromItem(Message message, std::string_view text, std::string& api_version, std::string& kind) {
  // A raw list's items never have a kind, and those of built-in kinds start this way. That saves parsing them twice.
  std::string typed;
  if (text.starts_with(R"({"metadata":)") && !kind.empty()) {
    JsonWriter(typed).BeginObject().Member("kind", kind).Member("apiVersion", api_version).Raw(text.substr(1));
    const Json item = parser_.Parse(typed);
    const auto names_type = [](const Json& member) { return member.key() == "kind" || member.key() == "apiVersion"; };
    if (std::ranges::count_if(item.Members(), names_type) == 2) return FromObject(std::move(message), item, typed);
  }
  Json item = parser_.Parse(text);
  if (item.type() != Json::Type::kObject)
    throw Error(ErrorCode::kBadInput, "a list's item is not an object; remove it");
  if (item["kind"].String().empty() || item["apiVersion"].String().empty()) {
    text = typed = WithKind(item, text, api_version, kind);
    item = parser_.Parse(text);
  }
  api_version = item["apiVersion"].String();
  kind = item["kind"].String();
  return FromObject(std::move(message), item, text);
}

Event EventMaker::FromListEnd(Message message, const ListEnd& end) {
  JsonWriter json(message.body);
  json.BeginObject().Member("kind", end.kind + "List").Member("apiVersion", end.api_version);
  json.Key("metadata").BeginObject().Member("resourceVersion", end.version.ToString()).EndObject();
  json.MemberOrNull("namespace", end.scope).Member("listedAt", end.listed_at);
  json.MemberArray("members", end.members).EndObject();
  return FromBody(std::move(message));
}

Event EventMaker::FromStranger(Message message) {
  const Json body = parser_.Parse(message.body);
  if (body.type() != Json::Type::kObject) throw Error(ErrorCode::kBadInput, "its body is not a JSON object");
  if (IsObject(message.type)) {
    const std::string text = std::move(message.body);
    return FromObject(std::move(message), body, text);
  }
  if (message.type == MessageType::JobKinds) static_cast<void>(JobKinds(message.body));
  if (IsListEnd(message.type) &&
      (!body["kind"].String().ends_with("List") || body["members"].type() != Json::Type::kArray)) {
    throw Error(ErrorCode::kBadInput, "the end of a list needs a kind such as PodList, and members");
  }
  return FromBody(std::move(message));
}

Event EventMaker::FromBody(Message message) {
  Description description = describer_.Describe(message);
  return {std::move(message), std::move(description)};
}

}  // namespace reckon
