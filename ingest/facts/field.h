// How the job-kind table points at a part of an object.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace reckon {

// An object, with the parts that most fields are in looked up once.
struct FieldSource {
  FieldSource(const Json& whole)
      : object(whole),
        labels(whole["metadata"]["labels"].Sifted()),
        annotations(whole["metadata"]["annotations"].Sifted()) {}

  Json object;
  Json labels;
  Json annotations;
};

// "spec.minMember", "label:KEY", "annotation:KEY", or "condition:TYPE", which is that condition if it is True.
// In a path, `*` stands for each entry of a list or map.
class Field {
 public:
  // Throws kBadInput.
  explicit Field(std::string_view text);

  const std::string& text() const { return text_; }
  // The result may point into this field.
  Json Read(const FieldSource& source) const;

  struct Match {
    Json value;
    Json outer;  // What the first `*` stood for.
    std::size_t outer_index = 0;
  };
  std::vector<Match> ReadAll(const Json& object) const;

 private:
  std::string text_;
  Json FieldSource::*start_ = &FieldSource::object;
  std::vector<std::string> path_;
  std::optional<std::string> condition_;
};

using Fields = std::vector<Field>;

// The first of `fields` that is present and not an empty string.
Json ReadFirst(const Fields& fields, const FieldSource& source);

// Clauses joined by " & ". Each is "FIELD=VALUE", "FIELD!=VALUE", or a FIELD that must be present and not false.
class FieldTest {
 public:
  // Throws kBadInput.
  explicit FieldTest(std::string_view text);

  const std::string& text() const { return text_; }
  // An absent value unless the test holds. Then the value of the first clause's field, or else `object`.
  Json Evidence(const Json& object) const;

 private:
  struct Clause {
    Field field;
    std::optional<std::string> value;
    bool negated = false;
  };

  std::string text_;
  std::vector<Clause> clauses_;
};

// The evidence of the first test that holds.
Json FirstEvidence(const std::vector<FieldTest>& tests, const Json& object);

// A number from 0 to kCountMax. Labels and annotations hold theirs as text.
inline constexpr std::int64_t kCountMax = std::numeric_limits<std::int32_t>::max();
std::optional<std::int64_t> ReadCount(const Json& value);

// The owner reference that is marked as the controller.
Json FindController(const Json& metadata);

// The entry of `status.conditions` with this type, whatever its status.
Json FindCondition(const Json& object, std::string_view type);

// When a Kubernetes Event last happened.
std::optional<Time> LastSeen(const Json& event);

}  // namespace reckon
