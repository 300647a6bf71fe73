#include "ingest/read/credentials.h"

#include <unordered_map>
#include <utility>
#include <vector>

#include "base/json_writer.h"
#include "base/string_map.h"
#include "base/text.h"
#include "ingest/read/credential_names.h"
#include "ingest/read/credential_text.h"

namespace reckon {
namespace {

// JSON in a string in JSON, and so on. What lies deeper is scanned as text.
constexpr int kCopiesDeepMax = 3;

// What a member holds, by its key.
enum class Holding : std::uint8_t {
  kParts,     // Only its parts can tell.
  kNothing,   // No credential, and too common to search.
  kSettings,  // Names with values, as a map or a list.
  kCommand,   // Arguments, or text.
  kAnnotations,
};

Holding HoldingOf(std::string_view key) {
  static const auto kByKey = [] {
    ViewMap<Holding> table;
    const auto add = [&](Holding holding, std::string_view keys) {
      for (const std::string_view one : Split(keys, ' ')) table.emplace(one, holding);
    };
    add(Holding::kNothing,
        "managedFields ownerReferences labels matchLabels nodeSelector affinity tolerations volumes volumeMounts ports "
        "requests limits conditions "
        "valueFrom openAPIV3Schema");
    add(Holding::kSettings,
        "env envs envVars env_vars extraEnv environment runtimeEnv runtimeEnvYAML serveConfigV2 rayStartParams "
        "sparkConf hadoopConf flinkConfiguration httpHeaders headers parameters params");
    add(Holding::kCommand,
        "command commands args arguments entrypoint script source javaOptions path url uri working_dir");
    add(Holding::kAnnotations, "annotations");
    return table;
  }();
  const auto found = kByKey.find(key);
  return found != kByKey.end() ? found->second : key.starts_with("spark.") ? Holding::kSettings : Holding::kParts;
}

// An annotation that is named for a secret nearly always holds a Secret's name or checksum.
bool AnnotatesCredential(std::string_view key) {
  const std::string_view name = key.substr(key.rfind('/') + 1);
  if (key.starts_with("checksum/") || !NamesCredential(name)) return false;
  const std::string lowered = Lowered(name);
  return lowered.find("secret") == std::string::npos || lowered.find("client") != std::string::npos ||
         lowered.ends_with("key");
}

// Objects may nest too deeply for recursion, so both the search and the writing keep stacks of their own.
class CredentialSearch {
 public:
  explicit CredentialSearch(const Json& root, int copies_deep = 0) : root_(root), copies_deep_(copies_deep) {
    constexpr std::size_t kPendingAsARule = 15;
    pending_.reserve(kPendingAsARule);
    // JSON inside a setting is made of settings, unless it is a copy of an object.
    Queue(root, copies_deep > 0 && !IsCopy(root) ? Holding::kSettings : Holding::kParts);
    while (!pending_.empty()) {
      const auto [value, holding] = pending_.back();
      pending_.pop_back();
      if (value.type() == Json::Type::kArray) {
        SearchList(value, holding);
      } else {
        SearchMap(value, holding);
      }
    }
    // A compressed copy of the object holds what the object does.
    if (!found()) return;
    for (const Json& copy : packed_copies_) edits_[PlaceOf(copy)].clear();
  }

  bool found() const { return !edits_.empty(); }

  std::optional<std::string> Result() const {
    if (!found()) return std::nullopt;
    struct Level {
      bool is_map;
      std::vector<Json> parts;
      std::size_t written = 0;
    };
    std::string text;
    JsonWriter json(text);
    std::vector<Level> levels;
    const auto write = [&](const Json& value) {
      if (value.type() >= Json::Type::kArray) {
        const bool is_map = value.type() == Json::Type::kObject;
        is_map ? json.BeginObject() : json.BeginArray();
        levels.push_back({is_map, is_map ? value.Members() : value.Items()});
      } else if (const auto edit = edits_.find(PlaceOf(value)); edit != edits_.end()) {
        json.Value(edit->second);
      } else {
        json.Raw(value.Serialized());
      }
    };
    write(root_);
    while (!levels.empty()) {
      Level& level = levels.back();
      if (level.written == level.parts.size()) {
        level.is_map ? json.EndObject() : json.EndArray();
        levels.pop_back();
        continue;
      }
      const Json part = level.parts[level.written++];
      if (level.is_map) json.Key(part.key());
      write(part);
    }
    return text;
  }

 private:
  static bool IsCopy(const Json& value) {
    return value.Has("metadata") || value.Has("spec") || value.Has("containers");
  }

  // Their status is long and, unlike some jobs', repeats nothing of a spec.
  static bool IsPodOrNode(const Json& value) {
    const std::string_view kind = value["kind"].String();
    return kind == "Pod" || kind == "Node";
  }

  // Tells a string, or a map's other value, from all others in its document.
  static const char* PlaceOf(const Json& value) {
    return value.type() == Json::Type::kString ? value.String().data() : value.key().data();
  }

  void Queue(const Json& value, Holding holding) {
    if (value.type() >= Json::Type::kArray && holding != Holding::kNothing) pending_.emplace_back(value, holding);
  }

  void SearchMap(const Json& map, Holding holding) {
    const bool of_settings = holding == Holding::kSettings;
    const std::string_view entry_name = of_settings ? map["name"].String() : "";
    const bool entry = !entry_name.empty() && map.Has("value");
    for (const Json& member : map.EachMember()) {
      const std::string_view key = member.key();
      if (member.type() >= Json::Type::kArray) {
        if (key == "status" && IsPodOrNode(map)) continue;
        const Holding inner = HoldingOf(key);
        Queue(member, inner == Holding::kParts && of_settings && !IsCopy(member) ? holding : inner);
      } else if (holding == Holding::kAnnotations) {
        if (member.String().starts_with("H4sI") || member.String().starts_with("UEsD"))
          packed_copies_.push_back(member);
        SearchValue(member, AnnotatesCredential(key));
      } else if (of_settings || key.starts_with("spark.")) {
        SearchValue(member, NamesCredential(entry && key == "value" ? entry_name : key));
      } else if (member.type() != Json::Type::kString || IsSettingName(member.String())) {
        continue;  // A single word holds nothing, and most values are one.
      } else if (const Holding inner = HoldingOf(key); inner == Holding::kSettings || inner == Holding::kCommand) {
        SearchValue(member, false);
      }
    }
  }

  void SearchList(const Json& list, Holding holding) {
    bool after_flag = false;
    for (const Json& item : list.EachItem()) {
      Queue(item, holding == Holding::kCommand ? Holding::kParts : holding);
      const std::string_view text = item.String();
      const bool is_value = std::exchange(after_flag, false) && !text.starts_with('-');
      if (holding == Holding::kParts || text.empty()) continue;
      const std::size_t sign = text.find('=');
      const std::string_view name = text.substr(0, sign);
      const bool named = !is_value && IsSettingName(name) && NamesCredential(name);
      if (named && sign == std::string_view::npos) {
        after_flag = name.starts_with('-');
      } else if (named && (name.starts_with('-') || holding == Holding::kSettings ||
                           text.find_first_of(" \n") == std::string_view::npos)) {
        // No shell splits this one, so all that follows the sign is the value.
        if (!IsHarmless(text.substr(sign + 1))) edits_[PlaceOf(item)] = text.substr(0, sign + 1);
      } else {
        SearchValue(item, is_value);
      }
    }
  }

  void SearchValue(const Json& value, bool is_credential) {
    if (is_credential) {
      if (!IsHarmless(value.Scalar())) edits_[PlaceOf(value)].clear();
    } else if (auto blanked = BlankedText(value.String())) {
      edits_[PlaceOf(value)] = std::move(*blanked);
    }
  }

  std::optional<std::string> BlankedText(std::string_view text) const {
    const std::string_view content = Trimmed(text);
    if (copies_deep_ < kCopiesDeepMax && (content.starts_with('{') || content.starts_with('['))) {
      JsonParser parser;
      if (const auto copy = parser.TryParse(content)) {
        auto blanked = CredentialSearch(*copy, copies_deep_ + 1).Result();
        if (blanked && text.ends_with('\n')) *blanked += '\n';
        return blanked;
      }
    }
    return TextWithoutCredentials(text);
  }

  const Json root_;
  const int copies_deep_;
  std::vector<std::pair<Json, Holding>> pending_;
  std::vector<Json> packed_copies_;
  std::unordered_map<const char*, std::string> edits_;  // What each value is to be, by its place.
};

}  // namespace

bool HoldsCredentials(const Json& object) { return CredentialSearch(object).found(); }

std::optional<std::string> WithoutCredentials(const Json& object) { return CredentialSearch(object).Result(); }

}  // namespace reckon
