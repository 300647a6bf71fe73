#include "model/waggle.h"

#include <algorithm>

namespace reckon::waggle {

std::optional<GoalName> GoalNamedBy(std::string_view pod_name, const Json& labels) {
  if (const std::string_view id = labels["sagecontinuum.org/plugin-goal-id"].String(); !id.empty())
    return GoalName{id, true};
  const std::string prefix = labels["sagecontinuum.org/plugin-task"].Scalar() + '-';
  if (prefix.size() == 1 || !pod_name.starts_with(prefix)) return std::nullopt;
  return GoalName{pod_name.substr(prefix.size()), false};
}

std::optional<std::vector<Json>> ReadGoals(const Json& text, JsonParser& parser) {
  const auto list = parser.TryParse(text.String());
  // Go writes an empty list as null.
  if (!list || (*list && list->type() != Json::Type::kArray)) return std::nullopt;
  std::vector<Json> goals = list->Items();
  if (std::ranges::any_of(goals, [](const Json& goal) { return goal["id"].String().empty(); })) return std::nullopt;
  return goals;
}

}  // namespace reckon::waggle
