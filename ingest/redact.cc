#include "ingest/redact.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "model/json_writer.h"

namespace reckon {
namespace {

constexpr std::string_view kLastApplied = "kubectl.kubernetes.io/last-applied-configuration";
// Shorter values turn up in unrelated text by chance.
constexpr std::size_t kTellingLengthMin = 8;

bool Contains(std::string_view text, std::string_view part) {
  return ::memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

bool IsSecret(const Json& value) {
  const std::string_view api_version = value["apiVersion"].String();
  return value["kind"].String() == "Secret" && (api_version == "v1" || api_version.empty()) &&
         (value.Has("metadata") || value.Has("data") || value.Has("stringData"));
}

bool HoldsValues(std::string_view key) { return key == "data" || key == "stringData"; }

std::vector<Json> Parts(const Json& value) {
  return value.type() == Json::Type::kArray ? value.Items() : value.Members();
}

class Redactor {
 public:
  // Returns whether there is a Secret in `value`.
  bool Collect(const Json& value) {
    const bool secret = IsSecret(value);
    bool found = secret;
    for (const Json& part : Parts(value)) {
      if (secret && HoldsValues(part.key())) {
        for (const Json& entry : part.Members()) values_.push_back(entry.String());
      }
      found |= part.type() >= Json::Type::kArray && Collect(part);
    }
    return found;
  }

  void Write(const Json& value, JsonWriter& json) const {
    if (value.type() == Json::Type::kArray) {
      json.BeginArray();
      for (const Json& item : value.Items()) Write(item, json);
      json.EndArray();
    } else if (value.type() == Json::Type::kObject) {
      WriteObject(value, json);
    } else {
      json.Raw(value.Serialized());
    }
  }

 private:
  void WriteObject(const Json& object, JsonWriter& json) const {
    const bool secret = IsSecret(object);
    json.BeginObject();
    for (const Json& member : object.Members()) {
      json.Key(member.key());
      if (secret && HoldsValues(member.key())) {
        json.BeginObject();
        for (const Json& entry : member.Members()) json.Member(entry.key(), "");
        json.EndObject();
      } else if (object.key() == "annotations" && Reveals(member)) {
        json.Value("");
      } else {
        Write(member, json);
      }
    }
    json.EndObject();
  }

  // Tools such as kapp keep a copy of the manifest too, and it may hold earlier values.
  bool Reveals(const Json& annotation) const {
    const std::string text = annotation.Scalar();
    const auto repeated = [&](std::string_view value) {
      return value.size() >= kTellingLengthMin && Contains(text, value);
    };
    return annotation.key() == kLastApplied || annotation.key().ends_with("token-secret.value") ||
           Contains(text, "\"data\"") || Contains(text, "\"stringData\"") || std::ranges::any_of(values_, repeated);
  }

  std::vector<std::string_view> values_;
};

}  // namespace

std::optional<std::string> Redacted(const Json& object, std::string_view text) {
  const std::string_view kind = object["kind"].String();
  if (kind != "Secret" && (kind == "Pod" || !Contains(text, "\"Secret\""))) return std::nullopt;
  Redactor redactor;
  if (!redactor.Collect(object)) return std::nullopt;
  std::string redacted;
  JsonWriter json(redacted);
  redactor.Write(object, json);
  return redacted;
}

}  // namespace reckon
