#include "api/openapi.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace reckon {
namespace {

constexpr std::string_view kAboutTheApi =
    "An event-sourced state store for Kubernetes batch schedulers. `x-scope` is what a token needs. The schema of "
    "application/x-ndjson is that of each line. Amounts of cpu are in millicores and all else in bytes or units, and a "
    "missing key is zero. Later releases may add members.";

std::vector<QueryParameter> SharedParameters() {
  using namespace schema;
  return {
      {"cluster", String(), "Which log; `default` unless given."},
      {"at", String(), "A seq, a time with its zone, Unix time, or a duration before now."},
      {"from", String(), "The point to start after."},
      {"to", String(), "The point to stop at."},
      {"minSeq", Integer(), "Wait until the log has reached this seq."},
      {"timeout", String(), "How long to wait for a seq."},
      {"limit", Integer(), "At most so many."},
      {"continue", String(), "The token of the page before."},
      {"name", String(), "Only this name."},
      {"namespace", String(), "Only this namespace."},
      {"kind", String(), "Kind, or Kind.group."},
      {"node", String(), "Only this node."},
      {"job", String(), "A job's UID."},
      {"queue", String(), "Only this queue."},
      {"phase", String(), "Only this phase."},
      {"type", String(), "Only findings of this type."},
      {"minAge", String(), "Only findings that have lasted this long."},
      {"labelSelector", String(), "As in Kubernetes."},
  };
}

class DocumentWriter {
 public:
  explicit DocumentWriter(std::string& out) : json_(out) {}

  void Write(const std::vector<Route>& routes) {
    json_.BeginObject().Member("openapi", "3.0.3").Key("info").BeginObject();
    json_.Member("title", "reckon").Member("version", "1").Member("description", kAboutTheApi).EndObject();
    json_.Key("security").Raw(R"([{"token":[]},{}])");
    json_.Key("paths").BeginObject();
    std::set<std::string_view> written;
    for (const Route& first : routes) {
      if (first.description.summary.empty() || !written.insert(first.path).second) continue;
      json_.Key(first.path).BeginObject();
      for (const Route& route : routes) {
        if (route.path == first.path) WriteOperation(route);
      }
      json_.EndObject();
    }
    json_.EndObject().Key("components").BeginObject();
    json_.Key("securitySchemes").Raw(R"({"token":{"type":"http","scheme":"bearer"}})");
    json_.Key("schemas").BeginObject();
    for (const auto& [name, text] : named_) json_.Key(name).Raw(text);
    json_.EndObject().EndObject().EndObject();
  }

 private:
  void WriteOperation(const Route& route) {
    const RouteDescription& description = route.description;
    json_.Key(route.method == "*" ? "get" : Lowered(route.method)).BeginObject();
    json_.Member("summary", description.summary).Member("x-scope", ScopeName(route.scope));
    WriteParameters(route);
    if (description.request_body)
      WriteContent("requestBody", "What to send", "application/json", description.request_body);
    json_.Key("responses").BeginObject();
    WriteContent(std::to_string(description.status), "Done", description.content_type, description.reply);
    WriteContent("default", "The cause and the remedy", "application/json", description.error);
    json_.EndObject().EndObject();
  }

  void WriteParameters(const Route& route) {
    json_.Key("parameters").BeginArray();
    for (const std::string_view segment : Split(route.path, '/')) {
      if (!segment.starts_with('{')) continue;
      json_.BeginObject().Member("name", segment.substr(1, segment.size() - 2)).Member("in", "path");
      WriteJson(schema::String(), json_.Member("required", true).Key("schema"));
      json_.EndObject();
    }
    for (const std::string_view name : Split(route.parameters, ' ')) {
      if (name == "*") continue;
      const QueryParameter& parameter = FindParameter(route, name);
      json_.BeginObject().Member("name", name).Member("in", "query").Member("description", parameter.purpose);
      WriteJson(parameter.schema, json_.Key("schema"));
      json_.EndObject();
    }
    json_.EndArray();
  }

  const QueryParameter& FindParameter(const Route& route, std::string_view name) const {
    for (const std::vector<QueryParameter>* known : {&route.description.parameters, &shared_parameters_}) {
      if (const auto found = std::ranges::find(*known, name, &QueryParameter::name); found != known->end())
        return *found;
    }
    throw Error(ErrorCode::kInternal, "the parameter {} of {} is not described; please report this", name, route.path);
  }

  void WriteContent(std::string_view key, std::string_view meaning, std::string_view content_type,
                    const std::optional<JsonSchema>& content) {
    json_.Key(key).BeginObject().Member("description", meaning).Key("content").BeginObject();
    json_.Key(content_type).BeginObject();
    if (content) WriteJson(*content, json_.Key("schema"), &named_);
    json_.EndObject().EndObject().EndObject();
  }

  const std::vector<QueryParameter> shared_parameters_ = SharedParameters();
  NamedSchemas named_;
  JsonWriter json_;
};

}  // namespace

std::string OpenApiDocument(const std::vector<Route>& routes) {
  std::string text;
  DocumentWriter(text).Write(routes);
  return text;
}

}  // namespace reckon
