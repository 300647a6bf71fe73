// Why an answer is empty, where the cause is the question and not the cluster.
#pragma once

#include <map>
#include <string>

#include "base/json.h"
#include "client/reckon_api.h"

namespace reckon {

// "at 2026-03-02T09:00:00Z", or "now" if `at` is empty. `reply` answers for that point.
std::string WhenShown(const std::string& at, const Json& reply);
// "from ... to ...", of a reply about a period.
std::string PeriodShown(const Json& reply);

// A sentence or two, each after a space, if the log is empty, begins after `at`, or does not know the namespace, node
// or queue that `filters` name. Otherwise nothing, also if the server cannot say.
std::string WhyEmpty(ReckonApi& api, const std::string& at = "",
                     const std::map<std::string, std::string>& filters = {});

}  // namespace reckon
