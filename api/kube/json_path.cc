#include "api/kube/json_path.h"

#include <algorithm>
#include <compare>
#include <string>
#include <vector>

#include "base/text.h"

namespace reckon {
namespace {

// Each step is a call, and a log may hold any path.
constexpr std::size_t kJsonPathLengthMax = 1024;

bool IsQuoted(std::string_view text) {
  return text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front();
}

// The first of `marks` that is outside quotes and brackets, or the end.
std::size_t FindOutermost(std::string_view text, std::string_view marks) {
  char quote = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (quote != 0 || text[at] == '"' || text[at] == '\'') {
      quote = quote == 0 ? text[at] : quote == text[at] ? '\0' : quote;
    } else if (depth == 0 && marks.find(text[at]) != std::string_view::npos) {
      return at;
    } else {
      depth += text[at] == '[' ? 1 : text[at] == ']' ? -1 : 0;
    }
  }
  return text.size();
}

// A backslash keeps a dot in the name.
std::vector<Json> MembersNamed(const Json& value, std::string_view escaped) {
  std::string name(escaped);
  std::erase(name, '\\');
  std::vector<Json> members = value.Members();
  if (name != "*") std::erase_if(members, [&](const Json& member) { return member.key() != name; });
  return members;
}

// `test` is "@.path", or that, an operator and a value.
bool PassesFilter(const Json& item, std::string_view test) {
  const std::size_t sign = FindOutermost(test, "!=<>");
  const std::string_view path = Trimmed(test.substr(0, sign));
  const Json left = path.starts_with('@') ? FirstAtJsonPath(item, path.substr(1)) : Json();
  if (!left || sign == test.size()) return static_cast<bool>(left);
  const std::string_view operation = test.substr(sign, test.substr(sign + 1).starts_with('=') ? 2 : 1);
  const std::string_view right = Trimmed(test.substr(sign + operation.size()));
  const auto number = ParseNumber<double>(right);
  const std::partial_ordering order =
      number && left.type() == Json::Type::kNumber
          ? ParseNumber<double>(left.Scalar()).value_or(0) <=> *number
          : left.Scalar().compare(IsQuoted(right) ? right.substr(1, right.size() - 2) : right) <=> 0;
  if (operation == "!=") return std::is_neq(order);
  return (std::is_eq(order) && operation.ends_with('=')) || (std::is_lt(order) && operation[0] == '<') ||
         (std::is_gt(order) && operation[0] == '>');
}

// `subscript` is what stands between the brackets.
std::vector<Json> ItemsChosen(const Json& value, std::string_view subscript) {
  if (IsQuoted(subscript)) return MembersNamed(value, subscript.substr(1, subscript.size() - 2));
  std::vector<Json> items = value.Items();
  if (subscript.starts_with("?(") && subscript.ends_with(')')) {
    std::erase_if(items,
                  [&](const Json& item) { return !PassesFilter(item, subscript.substr(2, subscript.size() - 3)); });
    return items;
  }
  if (subscript == "*") return items;
  const auto size = std::ssize(items);
  const auto index = [&](std::string_view text, std::ptrdiff_t otherwise) {
    const std::ptrdiff_t number = text.empty() ? otherwise : ParseNumber<int>(text).value_or(size);
    return number < 0 ? number + size : number;
  };
  const std::size_t colon = subscript.find(':');
  const std::ptrdiff_t from = index(subscript.substr(0, colon), 0);
  const std::ptrdiff_t to = colon == std::string_view::npos ? from + 1 : index(subscript.substr(colon + 1), size);
  if (from < 0 || from > to || to > size) return {};
  return {items.begin() + from, items.begin() + to};
}

}  // namespace

Json FirstAtJsonPath(const Json& object, std::string_view path) {
  if (path.empty()) return object;
  if (path.size() > kJsonPathLengthMax) return {};
  std::vector<Json> next;
  std::size_t end = 1;
  if (path[0] == '[') {
    end += FindOutermost(path.substr(1), "]");
    if (end < path.size()) next = ItemsChosen(object, path.substr(1, end++ - 1));
  } else if (path[0] == '.') {
    while (end < path.size() && path[end] != '.' && path[end] != '[') end += path[end] == '\\' ? 2 : 1;
    end = std::min(end, path.size());
    next = path.starts_with(".[") ? std::vector{object} : MembersNamed(object, path.substr(1, end - 1));
  }
  for (const Json& value : next) {
    if (const Json found = FirstAtJsonPath(value, path.substr(end))) return found;
  }
  return {};
}

}  // namespace reckon
