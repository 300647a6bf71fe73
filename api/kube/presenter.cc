#include "api/kube/presenter.h"

#include "base/text.h"
#include "model/message.h"

namespace reckon {
namespace {

constexpr std::string_view kMetaVersion = "meta.k8s.io/v1";

void WriteMetadata(const Json& object, JsonWriter& json) {
  json.BeginObject().Member("kind", "PartialObjectMetadata").Member("apiVersion", kMetaVersion);
  json.Key("metadata").Raw(object["metadata"].Serialized()).EndObject();
}

}  // namespace

Presenter::Presenter(const KubeResource& resource, std::string_view accept, std::string include_object, Time now)
    : resource_(resource), include_object_(std::move(include_object)) {
  if (accept.find("as=PartialObjectMetadata") != std::string_view::npos) form_ = Form::kMetadata;
  if (accept.find("as=Table") != std::string_view::npos) form_ = Form::kTable;
  SetNow(now);
}

void Presenter::SetNow(Time now) {
  if (form_ == Form::kTable) columns_ = KubeColumnsOf(resource_, now);
}

void Presenter::BeginList(JsonWriter& json) const {
  json.BeginObject().Member("apiVersion", form_ == Form::kWhole ? resource_.api_version : kMetaVersion);
  if (form_ != Form::kTable) {
    json.Member("kind",
                std::string(form_ == Form::kWhole ? KindName(resource_.kind) : "PartialObjectMetadata") + "List")
        .Key("items")
        .BeginArray();
    return;
  }
  json.Member("kind", "Table").Key("columnDefinitions").BeginArray();
  for (const KubeColumn& column : columns_) {
    json.BeginObject()
        .Member("name", column.name)
        .Member("type", "string")
        .Member("format", column.name == "Name" ? "name" : "");
    json.Member("description", "").Member("priority", column.only_wide ? 1 : 0).EndObject();
  }
  json.EndArray().Key("rows").BeginArray();
}

void Presenter::Item(std::string_view body, JsonWriter& json) {
  if (form_ == Form::kWhole) {
    json.OneLine(body);
    return;
  }
  const Json object = parser_.Parse(body);
  if (form_ == Form::kMetadata) return WriteMetadata(object, json);
  json.BeginObject().Key("cells").BeginArray();
  for (const KubeColumn& column : columns_) json.Value(Printable(column.cell(object)));
  json.EndArray().Key("object");
  if (include_object_ == "Object") {
    json.OneLine(body);
  } else if (include_object_ == "None") {
    json.Null();
  } else {
    WriteMetadata(object, json);
  }
  json.EndObject();
}

void Presenter::EndList(std::string_view version, std::string_view next_page, JsonWriter& json) {
  json.EndArray().Key("metadata").BeginObject().Member("resourceVersion", version);
  if (!next_page.empty()) json.Member("continue", next_page);
  json.EndObject().EndObject();
}

void Presenter::One(std::string_view body, JsonWriter& json) {
  if (form_ != Form::kTable) return Item(body, json);
  BeginList(json);
  Item(body, json);
  EndList(parser_.Parse(body)["metadata"]["resourceVersion"].Scalar(), "", json);
}

void Presenter::Bookmark(std::string_view version, bool ends_initial_events, JsonWriter& json) const {
  json.BeginObject().Member("apiVersion", form_ == Form::kWhole ? resource_.api_version : kMetaVersion);
  json.Member("kind", form_ == Form::kWhole   ? KindName(resource_.kind)
                      : form_ == Form::kTable ? "Table"
                                              : "PartialObjectMetadata");
  json.Key("metadata").BeginObject().Member("resourceVersion", version);
  if (ends_initial_events) json.Key("annotations").Raw(R"({"k8s.io/initial-events-end":"true"})");
  json.EndObject().EndObject();
}

void WriteStatus(int code, std::string_view message, JsonWriter& json) {
  static const std::map<int, std::string_view> kReasons{
      {400, "BadRequest"},       {401, "Unauthorized"}, {403, "Forbidden"},  {404, "NotFound"},
      {405, "MethodNotAllowed"}, {410, "Expired"},      {416, "BadRequest"}, {503, "ServiceUnavailable"}};
  json.BeginObject()
      .Member("kind", "Status")
      .Member("apiVersion", "v1")
      .Key("metadata")
      .Raw("{}")
      .Member("status", "Failure");
  json.Member("message", message)
      .Member("reason", kReasons.contains(code) ? kReasons.at(code) : "InternalError")
      .Member("code", code)
      .EndObject();
}

}  // namespace reckon
