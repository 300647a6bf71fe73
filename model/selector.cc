#include "model/selector.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace reckon {
namespace {

bool Take(std::string_view& rest, std::string_view token) {
  rest = Trimmed(rest);
  if (!rest.starts_with(token)) return false;
  rest.remove_prefix(token.size());
  return true;
}

std::string TakeWord(std::string_view& rest) {
  constexpr std::string_view kWordLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
  rest = Trimmed(rest);
  const std::string_view word = rest.substr(0, rest.find_first_not_of(kWordLetters));
  rest.remove_prefix(word.size());
  return std::string(word);
}

}  // namespace

Selector Selector::Parse(std::string_view text) {
  Selector selector;
  std::string_view rest = Trimmed(text);
  for (bool more = !rest.empty(); more;) {
    auto requirement = TakeRequirement(rest);
    more = Take(rest, ",");
    if (!requirement || (!more && !rest.empty())) {
      throw Error(ErrorCode::kBadInput,
                  "{} is not a label selector; write key=value, key!=value, key, !key, key in (a,b) or key notin "
                  "(a,b), with commas between them",
                  Quoted(text));
    }
    selector.requirements_.push_back(std::move(*requirement));
  }
  return selector;
}

std::optional<Selector::Requirement> Selector::TakeRequirement(std::string_view& rest) {
  const bool negated = Take(rest, "!");
  const std::string key = TakeWord(rest);
  if (key.empty()) return std::nullopt;
  if (negated) return Requirement{key, Operator::kAbsent};
  if (Take(rest, "==") || Take(rest, "=")) return Requirement{key, Operator::kIn, {TakeWord(rest)}};
  if (Take(rest, "!=")) return Requirement{key, Operator::kNotIn, {TakeWord(rest)}};
  if (const bool above = Take(rest, ">"); above || Take(rest, "<")) {
    const std::string bound = TakeWord(rest);
    if (!ParseNumber<std::int64_t>(bound)) return std::nullopt;
    return Requirement{key, above ? Operator::kAbove : Operator::kBelow, {bound}};
  }
  const std::string word = TakeWord(rest);
  if (word.empty()) return Requirement{key, Operator::kExists};
  if ((word != "in" && word != "notin") || !Take(rest, "(")) return std::nullopt;
  Requirement set{key, word == "in" ? Operator::kIn : Operator::kNotIn, {TakeWord(rest)}};
  while (Take(rest, ",")) set.values.push_back(TakeWord(rest));
  return Take(rest, ")") ? std::optional(set) : std::nullopt;
}

bool Selector::Requirement::Allows(std::optional<std::string_view> value) const {
  if (!value) return op == Operator::kAbsent || op == Operator::kNotIn;
  if (op == Operator::kIn || op == Operator::kNotIn) {
    return (std::ranges::find(values, *value) != values.end()) == (op == Operator::kIn);
  }
  if (op == Operator::kAbove || op == Operator::kBelow) {
    const auto number = ParseNumber<std::int64_t>(*value);
    const auto bound = ParseNumber<std::int64_t>(values.front());
    return number && (op == Operator::kAbove ? number > bound : number < bound);
  }
  return op == Operator::kExists;
}

Selector Selector::FromObject(const Json& selector) {
  Selector all = FromExpressions(selector["matchExpressions"]);
  for (const Json& label : selector["matchLabels"].EachMember())
    all.requirements_.push_back({std::string(label.key()), Operator::kIn, {label.Scalar()}});
  return all;
}

Selector Selector::FromExpressions(const Json& expressions) {
  // In the order of Operator.
  constexpr auto kNames = std::to_array<std::string_view>({"Exists", "DoesNotExist", "In", "NotIn", "Gt", "Lt"});
  Selector all;
  for (const Json& expression : expressions.EachItem()) {
    const auto* name = std::ranges::find(kNames, expression["operator"].String());
    Requirement requirement{expression["key"].Scalar(), static_cast<Operator>(name - kNames.begin())};
    for (const Json& value : expression["values"].EachItem()) requirement.values.push_back(value.Scalar());
    const bool compares = requirement.op == Operator::kAbove || requirement.op == Operator::kBelow;
    if (name == kNames.end() ||
        (compares && (requirement.values.size() != 1 || !ParseNumber<std::int64_t>(requirement.values.front()))))
      requirement = {requirement.key, Operator::kIn};
    all.requirements_.push_back(std::move(requirement));
  }
  return all;
}

Selector Selector::Nothing() {
  Selector none;
  none.requirements_.push_back({"", Operator::kIn});
  return none;
}

bool Selector::Matches(Packed<2> labels) const {
  return std::ranges::all_of(requirements_, [labels](const Requirement& requirement) {
    const auto label = labels.Find(0, requirement.key);
    return requirement.Allows(label ? std::optional(label->back()) : std::nullopt);
  });
}

void Selector::Require(std::string key, std::string_view value, bool present) {
  requirements_.push_back({std::move(key), present ? Operator::kIn : Operator::kNotIn, {std::string(value)}});
}

bool Selector::Matches(AnyLabels labels) const {
  return std::ranges::all_of(
      requirements_, [&](const Requirement& requirement) { return requirement.Allows(labels.Find(requirement.key)); });
}

std::vector<std::string_view> Selector::Keys() const {
  std::vector<std::string_view> keys(requirements_.size());
  std::ranges::transform(requirements_, keys.begin(), &Requirement::key);
  return keys;
}

std::optional<Selector::Anchor> Selector::FindAnchor() const {
  const auto found = std::ranges::find(requirements_, Operator::kIn, &Requirement::op);
  if (found == requirements_.end()) return std::nullopt;
  const std::set<std::string> distinct(found->values.begin(), found->values.end());
  return Anchor{found->key, {distinct.begin(), distinct.end()}};
}

std::optional<std::string_view> AnyLabels::Find(const std::string& key) const {
  if (map_ != nullptr) {
    const auto label = map_->find(key);
    return label == map_->end() ? std::nullopt : std::optional<std::string_view>(label->second);
  }
  const fb::Label* label = Each(stored_).LookupByKey(key.c_str());
  return label == nullptr ? std::nullopt : std::optional(Text(label->value()));
}

LabelMap LabelMapOf(const Labels* labels) {
  LabelMap map;
  for (const fb::Label* label : Each(labels)) map.emplace_hint(map.end(), Text(label->key()), Text(label->value()));
  return map;
}

}  // namespace reckon
