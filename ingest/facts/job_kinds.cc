#include "ingest/facts/job_kinds.h"

#include <algorithm>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/settings.h"
#include "base/text.h"
#include "base/yaml.h"
#include "model/message.h"

namespace reckon {
namespace {

template <typename T>
std::vector<T> Parsed(Settings& settings, std::string_view key) {
  std::vector<T> parsed;
  for (const std::string& text : settings.Strings(key)) parsed.emplace_back(text);
  return parsed;
}

Json FindBase(const Json& row, const std::vector<Json>& bases) {
  if (!row["like"]) return {};
  std::vector<std::string> names;
  for (const Json& base : bases) {
    if (base.key() == row["like"].String()) return base;
    names.push_back(Quoted(base.key()));
  }
  throw Error(ErrorCode::kBadInput, "there is no base {}; the bases are {}", Quoted(row["like"].Scalar()),
              Joined(names, ", "));
}

PodSetRule ParsePodSet(const Json& entry, const std::vector<Json>& bases) {
  Settings settings(entry, FindBase(entry, bases));
  settings.Get("like");
  PodSetRule rule{
      .each = Field(settings.RequiredString("each")),
      .fallback = settings.Bool("fallback"),
      .role = Parsed<Field>(settings, "role"),
      .name = Lowered(settings.String("name")),
      .replicas = Parsed<Field>(settings, "replicas"),
      .default_replicas = std::clamp<std::int64_t>(settings.Int("defaultReplicas").value_or(1), 0, kCountMax),
      .at_least = Parsed<Field>(settings, "atLeast"),
      .at_most = Parsed<Field>(settings, "atMost"),
      .less = std::clamp<std::int64_t>(settings.Int("less").value_or(0), 0, kCountMax),
      .times = Parsed<Field>(settings, "times"),
      .suspended = Parsed<FieldTest>(settings, "suspended"),
      .minimum = Parsed<Field>(settings, "minimum"),
      .pod_template = Parsed<Field>(settings, "template"),
      .template_at = Parsed<Field>(settings, "templateAt"),
      .template_in = Parsed<Field>(settings, "templateIn"),
      .requests = Parsed<Field>(settings, "requests"),
      .limits = Parsed<Field>(settings, "limits"),
      .spark = settings.Bool("spark")};
  settings.RefuseOtherKeys();
  return rule;
}

LeaderRule ParseLeader(const Json& entry) {
  Settings settings(entry);
  LeaderRule rule{.role = Lowered(settings.String("role")),
                  .role_at = Parsed<Field>(settings, "roleAt"),
                  .index = settings.Int("index").value_or(-1),
                  .index_at = Parsed<Field>(settings, "indexAt"),
                  .all = settings.Bool("all"),
                  .when = Parsed<FieldTest>(settings, "when")};
  settings.RefuseOtherKeys();
  return rule;
}

fb::Proof ParseProof(const std::string& text) {
  if (text.empty()) return fb::Proof::None;
  if (text == "leader") return fb::Proof::Leader;
  if (text == "completions") return fb::Proof::Completions;
  if (text == "members") return fb::Proof::Members;
  if (text == "idle leader") return fb::Proof::IdleLeader;
  if (text == "volcano") return fb::Proof::Volcano;
  throw Error(ErrorCode::kBadInput, "{} is not a proof; write leader, idle leader, completions, members or volcano",
              Quoted(text));
}

// Leaves out what makes no difference: the order of keys, and the brackets around a single value.
void WriteMeaning(const Json& value, JsonWriter& json) {
  if (value.type() == Json::Type::kObject) {
    std::vector<Json> members = value.Members();
    std::ranges::stable_sort(members, {}, &Json::key);
    json.BeginObject();
    for (const Json& member : members) WriteMeaning(member, json.Key(member.key()));
    json.EndObject();
  } else if (value.type() != Json::Type::kArray) {
    json.Sorted(value);
  } else if (const std::vector<Json> items = value.Items(); items.size() == 1) {
    WriteMeaning(items.front(), json);
  } else {
    json.BeginArray();
    for (const Json& item : items) WriteMeaning(item, json);
    json.EndArray();
  }
}

// It takes every column but those named here, so that a new one cannot be forgotten.
std::string MeaningOfRow(const Json& entry, const Json& base) {
  std::map<std::string_view, Json> columns;
  for (const Json& row : {entry, base}) {
    for (const Json& column : row.EachMember()) columns.emplace(column.key(), column);
  }
  for (const std::string_view unread : {"like", "through", "optional", "role", "index"}) columns.erase(unread);
  std::string meaning;
  JsonWriter json(meaning);
  json.BeginObject();
  for (const auto& [key, column] : columns) {
    if (column) WriteMeaning(column, json.Key(key));
  }
  json.EndObject();
  return meaning;
}

std::string MeaningOfPodSetBase(const Json& base) {
  std::string meaning;
  JsonWriter json(meaning);
  WriteMeaning(base, json);
  return meaning;
}

JobKind ParseRow(const Json& entry, const std::vector<Json>& bases) {
  const Json base = FindBase(entry, bases);
  Settings settings(entry, base);
  settings.Get("like");
  JobKind row{.kind = settings.RequiredString("kind") + '.' + settings.RequiredString("apiGroup"),
              .versions = settings.Strings("versions"),
              .through = settings.Strings("through"),
              .optional = settings.Bool("optional"),
              .pod_group = settings.Bool("podGroup"),
              .named_by = Parsed<Field>(settings, "namedBy"),
              .role = Parsed<Field>(settings, "role"),
              .index = Parsed<Field>(settings, "index"),
              .min_member = Parsed<Field>(settings, "minMember"),
              .min_member_is_all = settings.Bool("minMemberIsAll"),
              .min_workers = Parsed<Field>(settings, "minWorkers"),
              .min_task_member = Parsed<Field>(settings, "minTaskMember"),
              .min_resources = Parsed<Field>(settings, "minResources"),
              .queue = Parsed<Field>(settings, "queue"),
              .default_queue = settings.String("defaultQueue"),
              .priority = Parsed<Field>(settings, "priority"),
              .priority_class = Parsed<Field>(settings, "priorityClass"),
              .succeeded = Parsed<FieldTest>(settings, "succeeded"),
              .failed = Parsed<FieldTest>(settings, "failed"),
              .suspended = Parsed<FieldTest>(settings, "suspended"),
              .suspending = Parsed<FieldTest>(settings, "suspending"),
              .stopping = Parsed<FieldTest>(settings, "stopping"),
              .drained = Parsed<FieldTest>(settings, "drained"),
              .disagrees = Parsed<FieldTest>(settings, "disagrees"),
              .reason = Parsed<Field>(settings, "reason"),
              .message = Parsed<Field>(settings, "message"),
              .proof = ParseProof(settings.String("proof")),
              .completions = Parsed<Field>(settings, "completions"),
              .indexed = Parsed<FieldTest>(settings, "indexed"),
              .succeeded_count = Parsed<Field>(settings, "succeededCount")};
  row.meaning = MeaningOfRow(entry, base);
  for (const Json& pod_set : settings.List("podSets")) {
    row.pod_sets.push_back(ParsePodSet(pod_set, bases));
    if (pod_set["like"]) row.meaning += MeaningOfPodSetBase(FindBase(pod_set, bases));
  }
  std::ranges::transform(settings.List("leaders"), std::back_inserter(row.leaders), ParseLeader);
  settings.RefuseOtherKeys();
  if (row.kind.find('/') != std::string::npos) {
    throw Error(ErrorCode::kBadInput, "\"apiGroup\" has a version in it; put that in \"versions\"");
  }
  if ((row.proof == fb::Proof::Leader || row.proof == fb::Proof::IdleLeader) && row.leaders.empty()) {
    throw Error(ErrorCode::kBadInput, "\"proof: leader\" needs \"leaders\"; add them");
  }
  return row;
}

// Adds the table's own bases to the front of `bases`.
std::vector<JobKind> ParseTable(const Json& table, std::vector<Json>& bases) {
  Settings settings(table);
  const std::vector<Json> entries = settings.List("kinds");
  const std::vector<Json> own_bases = settings.Get("bases").Members();
  settings.RefuseOtherKeys();
  bases.insert(bases.begin(), own_bases.begin(), own_bases.end());
  std::vector<JobKind> rows;
  for (const Json& entry : entries) {
    try {
      rows.push_back(ParseRow(entry, bases));
    } catch (const Error& error) {
      throw Error(error.code(), "job kind {} ({}): {}", rows.size() + 1, Quoted(entry["kind"].Scalar()), error.what());
    }
  }
  return rows;
}

// A key without a domain, such as job_type, is one that users pick for their own ends too.
void AddNew(const Fields& fields, const JobKind& row, bool built_in, std::vector<PlaceField>& all) {
  for (const Field& field : fields) {
    const auto same = [&](const PlaceField& held) { return held.field.text() == field.text(); };
    if (built_in && field.text().find('/') == std::string::npos) {
      // Beside its like, so that it keeps its rank.
      all.insert(std::ranges::find_if(all, same), {field, row.kind, row.versions, row.named_by});
    } else if (std::ranges::none_of(all, [&](const PlaceField& held) { return same(held) && held.kind.empty(); })) {
      all.push_back({field});
    }
  }
}

bool CountsOn(const PlaceField& place, const FieldSource& pod) {
  if (place.kind.empty() || ReadFirst(place.named_by, pod)) return true;
  const Json owner = FindController(pod.object["metadata"]);
  const std::string_view api_version = owner["apiVersion"].String();
  return QualifiedKind(api_version, owner["kind"].String()) == place.kind &&
         (place.versions.empty() ||
          std::ranges::count(place.versions, api_version.substr(api_version.find('/') + 1)) > 0);
}

Json ReadPlace(const std::vector<PlaceField>& places, const FieldSource& pod) {
  for (const PlaceField& place : places) {
    const Json value = place.field.Read(pod);
    if (value && !value.Scalar().empty() && CountsOn(place, pod)) return value;
  }
  return {};
}

}  // namespace

JobKinds::JobKinds(std::string user_table) : user_table_(std::move(user_table)) {
  JsonParser built_in_parser;
  JsonParser user_parser;
  std::vector<Json> bases;
  const std::vector<JobKind> built_in = ParseTable(built_in_parser.Parse(YamlDocumentAsJson(BuiltInJobKinds())), bases);
  if (!user_table_.empty()) rows_ = ParseTable(user_parser.Parse(user_table_), bases);
  // A user's label may be as common as "role", and must not hide the one that an operator sets.
  for (const JobKind& row : built_in) Collect(row, true);
  for (const JobKind& row : rows_) Collect(row, false);
  rows_.insert(rows_.end(), built_in.begin(), built_in.end());
  for (NameLink& link : name_links_) link.optional = IsOptional(link.kind);
}

void JobKinds::Collect(const JobKind& row, bool built_in) {
  kinds_to_watch_.insert(row.kind);
  kinds_to_watch_.insert(row.through.begin(), row.through.end());
  AddNew(row.role, row, built_in, role_fields_);
  AddNew(row.index, row, built_in, index_fields_);
  for (const Field& field : row.named_by) {
    const auto same = [&](const NameLink& link) { return link.field.text() == field.text(); };
    if (std::ranges::none_of(name_links_, same)) name_links_.push_back({field, row.kind, row.pod_group});
  }
}

const JobKindsPtr& JobKinds::BuiltIn() {
  static const JobKindsPtr kBuiltIn = std::make_shared<const JobKinds>("");
  return kBuiltIn;
}

const JobKind* JobKinds::Find(std::string_view kind, std::string_view api_version) const {
  const std::string_view version = api_version.substr(api_version.find('/') + 1);
  const JobKind* other_version = nullptr;
  for (const JobKind& row : rows_) {
    if (row.kind != kind) continue;
    if (row.versions.empty() || std::ranges::find(row.versions, version) != row.versions.end()) return &row;
    other_version = &row;
  }
  // An object is the same job through every version of its API.
  return other_version;
}

bool JobKinds::IsOptional(std::string_view kind) const {
  const auto row = std::ranges::find(rows_, kind, &JobKind::kind);
  return row != rows_.end() && row->optional;
}

Json JobKinds::RoleOf(const FieldSource& pod) const { return ReadPlace(role_fields_, pod); }

Json JobKinds::IndexOf(const FieldSource& pod) const { return ReadPlace(index_fields_, pod); }

std::map<std::string, std::string> JobKinds::MeaningByKind() const {
  std::map<std::string, std::string> meanings;
  for (const JobKind& row : rows_) meanings[row.kind] += row.meaning;
  return meanings;
}

std::string JobKinds::MeaningForPods() const {
  std::string meaning;
  JsonWriter json(meaning);
  json.BeginArray();
  for (const auto& [field, kind, gang, optional] : name_links_)
    json.Value(field.text()).Value(kind).Value(gang).Value(optional);
  for (const auto* places : {&role_fields_, &index_fields_}) {
    json.BeginArray();
    for (const PlaceField& place : *places) json.Value(place.field.text()).Value(place.kind);
    json.EndArray();
  }
  json.EndArray();
  return meaning;
}

JobKindsPtr LoadJobKinds(const std::string& path) {
  const std::string text = ReadFile(path);
  try {
    JsonParser parser;
    const Json table = parser.Parse(YamlDocumentAsJson(text));
    std::string sorted = table ? "" : "{}";
    if (table) JsonWriter(sorted).Sorted(table);
    return std::make_shared<const JobKinds>(std::move(sorted));
  } catch (const Error& error) {
    throw Error(error.code(), "{}: {}", Printable(path), error.what());
  }
}

}  // namespace reckon
