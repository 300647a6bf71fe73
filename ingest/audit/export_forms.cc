#include "ingest/audit/export_forms.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace reckon {
namespace {

bool IsAuditEvent(const Json& value) {
  return value.Has("auditID") || value["apiVersion"].String().starts_with("audit.k8s.io/");
}

// The server writes the bodies after all that says what was asked and how it went.
std::optional<std::string> WithoutBodies(std::string_view event) {
  const std::size_t bodies = std::min(event.find(R"(,"requestObject":)"), event.find(R"(,"responseObject":)"));
  if (bodies == std::string_view::npos) return std::nullopt;
  return std::string(event.substr(0, bodies)) + R"(,"annotations":{"audit.k8s.io/truncated":"true"}})";
}

// Cloud Logging keeps a body as a protobuf Struct, with an "@type", and with doubles for numbers.
void WriteStruct(const Json& value, int depth, JsonWriter& json) {
  constexpr int kDeepestRewritten = 100;
  if (depth > kDeepestRewritten || value.type() < Json::Type::kArray) {
    const std::string text = value.Serialized();
    const bool whole_number = value.type() == Json::Type::kNumber && text.ends_with(".0");
    json.Raw(std::string_view(text).substr(0, text.size() - (whole_number ? 2 : 0)));
  } else if (value.type() == Json::Type::kArray) {
    json.BeginArray();
    for (const Json& item : value.Items()) WriteStruct(item, depth + 1, json);
    json.EndArray();
  } else {
    json.BeginObject();
    for (const Json& member : value.Members()) {
      if (depth > 0 || member.key() != "@type") WriteStruct(member, depth + 1, json.Key(member.key()));
    }
    json.EndObject();
  }
}

// From "core/v1/namespaces/ml/pods/a/binding" or "batch/v1/jobs".
void WriteObjectRef(std::string_view resource_name, JsonWriter& json) {
  std::vector<std::string_view> parts = Split(resource_name, '/');
  if (parts.size() < 3) return;
  json.Key("objectRef").BeginObject().Member("apiGroup", parts[0] == "core" ? "" : parts[0]);
  json.Member("apiVersion", parts[1]);
  parts.erase(parts.begin(), parts.begin() + 2);
  if (parts.size() > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize") {
    json.Member("namespace", parts[1]);
    parts.erase(parts.begin(), parts.begin() + 2);
  }
  parts.resize(3);
  json.Member("resource", parts[0]).Member("name", parts[1]).Member("subresource", parts[2]).EndObject();
}

std::string FromCloudLogging(const Json& entry) {
  constexpr std::int64_t kDeadlineExceeded = 4;
  const Json payload = entry["protoPayload"];
  const std::string_view method = payload["methodName"].String();
  const Json operation = entry["operation"];
  const bool under_way = operation["first"].Scalar() == "true" && operation["last"].Scalar() != "true";
  const std::int64_t code = ParseNumber<std::int64_t>(payload["status"]["code"].Scalar()).value_or(0);
  std::string event;
  JsonWriter json(event);
  json.BeginObject().Member("auditID", (operation["id"] ? operation["id"] : entry["insertId"]).String());
  json.Member("stage", under_way ? "ResponseStarted" : "ResponseComplete");
  json.Member("verb", method.substr(method.rfind('.') + 1)).Member("stageTimestamp", entry["timestamp"].String());
  const Json identity = payload["authenticationInfo"];
  json.Key("user").BeginObject();
  json.Member("username", identity[identity["principalEmail"] ? "principalEmail" : "principalSubject"].String());
  json.EndObject().Key("responseStatus").BeginObject();
  // Google's own codes have 0 for success.
  json.Member("code", code == 0 ? 200 : code == kDeadlineExceeded ? 504 : code < 100 ? 400 : code).EndObject();
  WriteObjectRef(payload["resourceName"].String(), json);
  // The URL is left out. Labels stand for its dryRun and for the event's annotations.
  const Json labels = entry["labels"];
  if (!labels["command.gke.io/dryRun"].String().empty()) json.Member("requestURI", "?dryRun=All");
  if (labels) json.Key("annotations").Raw(labels.Serialized());
  for (const auto& [from, to] : {std::pair("request", "requestObject"), std::pair("response", "responseObject")}) {
    const Json body = payload[from];
    if (body.type() == Json::Type::kArray || body.Members().size() > (body.Has("@type") ? 1U : 0U))
      WriteStruct(body, 0, json.Key(to));
  }
  json.EndObject();
  return event;
}

// A row of Log Analytics' AKSAudit or AKSAuditAdmin. `az` prints its structured columns as text.
std::string FromAksColumns(const Json& row) {
  constexpr auto kColumns =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"AuditId", "auditID"},
                                                                    {"Level", "level"},
                                                                    {"Stage", "stage"},
                                                                    {"RequestUri", "requestURI"},
                                                                    {"Verb", "verb"},
                                                                    {"User", "user"},
                                                                    {"ObjectRef", "objectRef"},
                                                                    {"ResponseStatus", "responseStatus"},
                                                                    {"RequestObject", "requestObject"},
                                                                    {"ResponseObject", "responseObject"},
                                                                    {"RequestReceivedTime", "requestReceivedTimestamp"},
                                                                    {"StageReceivedTime", "stageTimestamp"},
                                                                    {"Annotations", "annotations"}});
  std::string event;
  JsonWriter json(event);
  JsonParser parser;
  json.BeginObject();
  for (const auto& [column, key] : kColumns) {
    const std::string_view text = row[column].String();
    if (text == "None" || row[column].Scalar().empty()) continue;
    const bool structured = text.starts_with('{') || text.starts_with('[');
    json.Key(key).Raw((structured ? parser.TryParse(text).value_or(row[column]) : row[column]).Serialized());
  }
  json.EndObject();
  return event;
}

std::optional<Time> TimeOfWrapper(const Json& record) {
  constexpr std::int64_t kMillisMax = std::int64_t{1} << 42;
  if (const auto millis = record["timestamp"].Int(); millis > 0 && millis < kMillisMax)
    return Time(std::chrono::milliseconds(*millis));
  return record[record["time"] ? "time" : "TimeGenerated"].Timestamp();
}

}  // namespace

bool IsCloudLoggingYaml(std::string_view head) {
  const std::string_view content = SkipBlanks(head);
  return SkipBlanks(content.substr(content.starts_with("---") ? 3 : 0)).starts_with("insertId: ");
}

bool IsAuditLog(std::string_view head) {
  const std::string_view content = SkipBlanks(head);
  if (content.empty()) return false;
  if (IsCloudLoggingYaml(content)) return true;
  // An export's own keys come before any object's, whose text may hold anything.
  const std::string_view start = content.substr(0, std::min(content.find("\"metadata\""), content.find("\"v1\"")));
  const auto has = [&](std::string_view mark) { return start.find(mark) != std::string_view::npos; };
  const bool starts_with_time = content.front() >= '0' && content.front() <= '9';
  if (content.front() != '{' && content.front() != '[' && !starts_with_time && !content.starts_with("EVENTS\t"))
    return false;
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"\"audit.k8s.io/v1", "\"auditID\"", R"(\"auditID\")", "\"objectRef\"", "\"responseStatus\"", "\"requestObject\"",
       "\"responseObject\"", "\"AuditId\"", "\"protoPayload\"", "\"insertId\"", "\"logStreamName\"",
       "\"ingestionTime\"", "\"logEvents\"", "\"@message\"", "\"kube-audit", "\"Microsoft.ContainerService/"});
  return std::ranges::any_of(kMarks, has);
}

Json AuditUnwrapper::ParseEvent(std::string_view text, bool may_be_cut_off) {
  if (const auto whole = event_parser_.TryParse(text)) return *whole;
  return event_parser_.Parse((may_be_cut_off ? WithoutBodies(text) : std::nullopt).value_or(std::string(text)));
}

AuditUnwrapper::Unwrapped AuditUnwrapper::Unwrap(std::string_view record, bool cut_off) {
  if (cut_off) return {ParseEvent(record, true)};
  const Json root = record_parser_.Parse(record);
  if (IsAuditEvent(root)) return {root};
  if (const Json payload = root["protoPayload"]) {
    if (const Json service = payload["serviceName"]; service && service.String() != "k8s.io") return {};
    return {event_parser_.Parse(FromCloudLogging(root)), std::nullopt,
            root["resource"]["labels"]["cluster_name"].Scalar()};
  }
  Unwrapped unwrapped{.time = TimeOfWrapper(root),
                      .cluster = Lowered(root[root["resourceId"] ? "resourceId" : "_ResourceId"].String())};
  Json properties = root["properties"];
  if (properties.type() == Json::Type::kString)
    properties = properties_parser_.TryParse(properties.String()).value_or(Json());
  if (root.Has("AuditId")) {
    unwrapped.event = event_parser_.Parse(FromAksColumns(root));
    return unwrapped;
  }
  const Json insights_cell = root["field"].String() == "@message" ? root["value"] : Json();
  for (const Json& inner : {root["message"], root["@message"], insights_cell, properties["log"], root["log_s"],
                            root["log"], root["body"]["stringValue"]}) {
    const std::string_view text = Trimmed(inner.String());
    // CloudWatch and Azure Monitor cut long messages short.
    const bool is_event_text = text.starts_with('{') && text.find("audit") != std::string_view::npos;
    const Json event = is_event_text ? ParseEvent(text, true) : inner;
    if (IsAuditEvent(event)) unwrapped.event = event;
    if (inner) break;
  }
  return unwrapped;
}

}  // namespace reckon
