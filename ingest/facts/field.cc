#include "ingest/facts/field.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace reckon {

Field::Field(std::string_view text) : text_(text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) {
    for (const std::string_view key : Split(text, '.')) path_.emplace_back(key);
  } else if (const std::string prefix(text.substr(0, colon)); prefix == "label" || prefix == "annotation") {
    start_ = prefix == "label" ? &FieldSource::labels : &FieldSource::annotations;
    path_.emplace_back(text.substr(colon + 1));
  } else if (prefix == "condition") {
    condition_ = text.substr(colon + 1);
  }
  if ((path_.empty() && !condition_) || text.ends_with(':') || text.find_first_of(" []") != std::string_view::npos) {
    throw Error(
        ErrorCode::kBadInput,
        "{} is not a field; write a path such as spec.minMember, or label:KEY, annotation:KEY or condition:TYPE",
        Quoted(text));
  }
}

Json Field::Read(const FieldSource& source) const {
  if (condition_) {
    const Json condition = FindCondition(source.object, *condition_);
    return condition["status"].String() == "True" ? condition : Json();
  }
  Json value = source.*start_;
  for (const std::string& key : path_) {
    if (value) value = value[key];
  }
  return value;
}

std::vector<Field::Match> Field::ReadAll(const Json& object) const {
  std::vector<Match> matches{{FieldSource(object).*start_}};
  for (const std::string& key : path_) {
    std::vector<Match> next;
    for (const auto& [value, outer, outer_index] : matches) {
      if (key != "*") {
        if (value[key]) next.push_back({value[key], outer, outer_index});
        continue;
      }
      std::size_t index = 0;
      for (const Json& entry : value.type() == Json::Type::kObject ? value.Members() : value.Items()) {
        next.push_back({entry, outer ? outer : entry, outer ? outer_index : index++});
      }
    }
    matches = std::move(next);
  }
  return matches;
}

Json ReadFirst(const Fields& fields, const FieldSource& source) {
  for (const Field& field : fields) {
    const Json value = field.Read(source);
    if (value && (value.type() != Json::Type::kString || !value.String().empty())) return value;
  }
  return {};
}

FieldTest::FieldTest(std::string_view text) : text_(text) {
  for (const std::string_view clause : Split(text, '&')) {
    const std::size_t equals = clause.find('=');
    const bool negated = equals != std::string_view::npos && clause.substr(0, equals).ends_with('!');
    clauses_.push_back({.field = Field(Trimmed(clause.substr(0, negated ? equals - 1 : equals))), .negated = negated});
    if (equals != std::string_view::npos) clauses_.back().value = Trimmed(clause.substr(equals + 1));
  }
  if (clauses_.empty()) throw Error(ErrorCode::kBadInput, "a test is empty; write FIELD or FIELD=VALUE");
}

Json FieldTest::Evidence(const Json& object) const {
  for (const auto& [field, wanted, negated] : clauses_) {
    const Json value = field.Read(object);
    const bool holds =
        value && (wanted ? value.Scalar() == *wanted : value.type() != Json::Type::kBool || value.Bool());
    if (holds == negated) return {};
  }
  return clauses_.front().negated ? object : clauses_.front().field.Read(object);
}

Json FirstEvidence(const std::vector<FieldTest>& tests, const Json& object) {
  for (const FieldTest& test : tests) {
    if (const Json evidence = test.Evidence(object)) return evidence;
  }
  return {};
}

std::optional<std::int64_t> ReadCount(const Json& value) {
  auto count = value.type() == Json::Type::kString ? ParseNumber<std::int64_t>(value.String()) : std::nullopt;
  if (!count) count = value.Int();
  if (!count) return std::nullopt;
  if (*count < 0) value.Complain("is negative");
  return std::clamp<std::int64_t>(*count, 0, kCountMax);
}

Json FindController(const Json& metadata) {
  for (const Json& reference : metadata["ownerReferences"].EachItem()) {
    if (reference["controller"].Bool() && !reference["uid"].String().empty()) return reference;
  }
  return {};
}

Json FindCondition(const Json& object, std::string_view type) {
  for (const Json& condition : object["status"]["conditions"].EachItem()) {
    if (condition["type"].String() == type) return condition;
  }
  return {};
}

std::optional<Time> LastSeen(const Json& event) {
  return std::max({event["lastTimestamp"].Timestamp(), event["eventTime"].Timestamp(),
                   event["series"]["lastObservedTime"].Timestamp(), event["firstTimestamp"].Timestamp()});
}

}  // namespace reckon
