// Which rows a request asks for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/identity.h"
#include "model/selector.h"

namespace reckon {

// An empty field matches everything.
struct RowFilter {
  std::string name;
  std::string scope;
  std::string kind;  // Kind or Kind.group, in any case.
  std::string node;
  std::string job;  // A UID.
  std::string queue;
  std::string phase;
  std::string type;
  Selector labels;
  std::optional<Time> since_at_most;
  // Only rows with a key at or after this.
  std::string from;
  // By name, each of the view's filters that the request has. So a filter of one view needs no field above.
  std::map<std::string_view, std::string> given;

  bool AllowsIn(std::string_view filter_name, std::string_view value) const;
};

inline bool Allows(const std::string& wanted, std::string_view value) { return wanted.empty() || wanted == value; }
// By name, namespace and kind.
bool AllowsIdentity(const RowFilter& filter, const Identity& id);
// What the key of every Identity that `filter` allows starts with.
std::string IdentityPrefix(const RowFilter& filter);

// A parameter of a view's route, and an option of `reckon get`.
struct ViewFilter {
  std::string_view name;
  std::string_view purpose;
  std::vector<std::string_view> choices;  // If it takes only these, in any case.
};

// Those that several views have.
namespace filters {

ViewFilter Name();
ViewFilter Namespace();
ViewFilter Kind();
ViewFilter Node();
ViewFilter Job();
ViewFilter Queue();
ViewFilter Phase();
// The phases, and the other words of a task's STATUS.
ViewFilter TaskStatus();
ViewFilter LabelSelector();

}  // namespace filters

}  // namespace reckon
