// What reckon adds to an object that it took from an audit log. docs/audit-logs.md describes it.
#pragma once

#include <string_view>

namespace reckon {

// A member of the body, beside `metadata`. Unlike an annotation, it is not something that a pod's owner could write.
inline constexpr std::string_view kAuditMark = "reckonAudit";
// Its members: who sent the request, what that was, whether the result was worked out rather than logged, and who first
// asked for the object's deletion.
inline constexpr std::string_view kAuditUser = "user";
inline constexpr std::string_view kAuditVerb = "verb";
inline constexpr std::string_view kAuditRebuilt = "rebuilt";
inline constexpr std::string_view kAuditDeletedBy = "deletedBy";

// The watcher of a gap that says that an audit log is blind to a kind.
inline constexpr std::string_view kAuditWatcher = "audit log";

}  // namespace reckon
