// `kubectl cluster-info dump` prints containers' logs between its lists.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace reckon {

inline constexpr std::string_view kContainerLogStart = "==== START logs for container ";

// `source` with each log blanked, so that lines keep their numbers. `passed_over` is told "NAME of pod NAMESPACE/POD"
// for each. It throws kBadInput if the stream ends inside a log. Compact JSON is passed through unread.
ByteSource WithoutContainerLogs(ByteSource source, std::function<void(std::string_view container)> passed_over);

}  // namespace reckon
