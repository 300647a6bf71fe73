#include "api/kube/selection.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ingest/facts/field.h"

namespace reckon {
namespace {

// Those that the API server takes.
std::vector<std::string_view> FieldsOf(std::string_view kind) {
  static const std::map<std::string_view, std::string_view> kByKind{
      {"Pod",
       "spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName spec.hostNetwork status.phase "
       "status.podIP status.nominatedNodeName"},
      {"Node", "spec.unschedulable"},
      {"Event",
       "involvedObject.kind involvedObject.namespace involvedObject.name involvedObject.uid involvedObject.apiVersion "
       "involvedObject.resourceVersion involvedObject.fieldPath reason reportingComponent source type"},
      {"Job.batch", "status.successful"},
      {"Namespace", "status.phase"},
      {"ReplicaSet.apps", "status.replicas"},
      {"Secret", "type"}};
  std::vector<std::string_view> fields = Split(kByKind.contains(kind) ? kByKind.at(kind) : "", ' ');
  fields.insert(fields.begin(), {"metadata.name", "metadata.namespace"});
  return fields;
}

std::optional<std::string_view> FromFacts(const Object& object, std::string_view field) {
  if (field == "metadata.name") return object.id->name();
  if (field == "metadata.namespace") return object.id->scope();
  if (const fb::Task* task = object.task()) {
    if (field == "spec.nodeName") return Text(task->node());
    if (field == "status.phase") return fb::EnumNamePhase(task->phase());
  } else if (const fb::Remark* remark = object.facts->detail_as_Remark()) {
    if (field == "involvedObject.name") return Text(remark->name());
    if (field == "involvedObject.uid") return Text(remark->uid());
  }
  return std::nullopt;
}

std::string FromBody(const Json& body, std::string_view field) {
  const Field path(field == "source" ? "source.component" : field == "status.successful" ? "status.succeeded" : field);
  if (const Json value = path.Read(body)) return value.Scalar();
  if (field == "spec.hostNetwork" || field == "spec.unschedulable") return "false";
  return field == "status.successful" || field == "status.replicas" ? "0" : "";
}

}  // namespace

Selection::Selection(std::string_view kind, std::string scope, std::string_view labels, std::string_view fields)
    : scope_(std::move(scope)), labels_(Selector::Parse(labels)) {
  const std::vector<std::string_view> known = FieldsOf(kind);
  for (const std::string_view term : Split(fields, ',')) {
    const std::size_t sign = std::min(term.find_first_of("!="), term.size());
    const std::string_view field = term.substr(0, sign);
    const std::string_view rest = term.substr(sign);
    const bool negated = rest.starts_with("!=");
    if ((!negated && !rest.starts_with('=')) || std::ranges::find(known, field) == known.end()) {
      throw Error(ErrorCode::kBadInput,
                  "{} is not a field selector of {}; write FIELD=VALUE or FIELD!=VALUE, with one of {}", Quoted(term),
                  Printable(kind), Joined({known.begin(), known.end()}, ", "));
    }
    fields_.push_back(
        {std::string(field), std::string(rest.substr(negated || rest.starts_with("==") ? 2 : 1)), !negated});
  }
}

bool Selection::MatchesBody(std::string_view text) {
  const Json body = parser_.Parse(text);
  LabelMap labels;
  for (const Json& label : body["metadata"]["labels"].Members()) labels.emplace(label.key(), label.String());
  return labels_.Matches(labels) && std::ranges::all_of(fields_, [&](const Requirement& requirement) {
           return (FromBody(body, requirement.field) == requirement.value) == requirement.equal;
         });
}

bool Selection::Matches(const Object& object, BodyReader& bodies) {
  if ((!scope_.empty() && object.id->scope() != scope_) || !labels_.Matches(object.facts->labels())) return false;
  bool needs_body = false;
  for (const auto& [field, value, equal] : fields_) {
    const auto known = FromFacts(object, field);
    if (known && (*known == value) != equal) return false;
    needs_body |= !known;
  }
  if (!needs_body) return true;
  const Json body = parser_.Parse(bodies.Read(object.seq));
  return std::ranges::all_of(fields_, [&](const Requirement& requirement) {
    return FromFacts(object, requirement.field) ||
           (FromBody(body, requirement.field) == requirement.value) == requirement.equal;
  });
}

}  // namespace reckon
