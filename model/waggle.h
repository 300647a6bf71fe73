// Waggle's goals are entries of one ConfigMap, not objects, so ingest and the fold share these names.
#pragma once

#include <string>
#include <string_view>

namespace reckon::waggle {

inline constexpr std::string_view kNamespace = "ses";
inline constexpr std::string_view kGoalsConfigMap = "waggle-plugin-scheduler-goals";
inline constexpr std::string_view kGoalKind = "Goal.sagecontinuum.org";

inline std::string GoalIdAlias(std::string_view id) { return std::string("goal=").append(id); }
inline std::string JobIdAlias(std::string_view job_id) { return std::string("goal-job=").append(job_id); }

}  // namespace reckon::waggle
