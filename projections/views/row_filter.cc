#include "projections/views/row_filter.h"

#include "base/text.h"
#include "model/message.h"
#include "projections/views/rows.h"

namespace reckon {

bool RowFilter::AllowsIn(std::string_view filter_name, std::string_view value) const {
  const auto wanted = given.find(filter_name);
  return wanted == given.end() || wanted->second == value;
}

bool AllowsIdentity(const RowFilter& filter, const Identity& id) {
  if (!Allows(filter.name, id.name()) || !Allows(filter.scope, id.scope())) return false;
  return filter.kind.empty() || NamesKind(filter.kind, id.kind());
}

std::string IdentityPrefix(const RowFilter& filter) {
  return filter.scope.empty() ? "" : filter.scope + '\0' + filter.name;
}

namespace filters {

ViewFilter Name() { return {"name", "Only rows of this name"}; }
ViewFilter Namespace() { return {"namespace", "Only this namespace"}; }
ViewFilter Kind() { return {"kind", "Only jobs, quotas, or findings about objects, of this kind"}; }
ViewFilter Node() { return {"node", "Only what is on this node"}; }
ViewFilter Job() { return {"job", "Only the job with this UID, its tasks, deleted ones too, or its findings"}; }
ViewFilter Queue() { return {"queue", "Only what is in this queue"}; }
ViewFilter Phase() { return {"phase", "Only tasks or jobs in this phase", PhaseSchema().choices}; }
ViewFilter TaskStatus() {
  ViewFilter filter = Phase();
  filter.choices.insert(filter.choices.end(), {"Terminating", "Interrupted", "Deleted"});
  return filter;
}
ViewFilter LabelSelector() { return {"labelSelector", "A label selector"}; }

}  // namespace filters

}  // namespace reckon
