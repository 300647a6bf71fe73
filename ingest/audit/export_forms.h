// The forms in which EKS, GKE and AKS export an API server's audit events.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace reckon {

// Whether a file that starts this way is an audit log, in any form.
bool IsAuditLog(std::string_view head);
// Whether it is as `gcloud logging read` prints it by default.
bool IsCloudLoggingYaml(std::string_view head);

// Unwraps the records of an export. One thread only.
class AuditUnwrapper {
 public:
  struct Unwrapped {
    Json event;  // An audit.k8s.io Event. Absent for a record of some other log. It lasts until the next call.
    std::optional<Time> time;  // The export's own.
    std::string cluster;       // Where the export names it.
  };

  // If `record` or the event in it is cut off among its bodies, the event is given without them. Throws kBadInput.
  Unwrapped Unwrap(std::string_view record, bool cut_off);

 private:
  Json ParseEvent(std::string_view text, bool may_be_cut_off);

  JsonParser record_parser_;
  JsonParser properties_parser_;
  JsonParser event_parser_;
};

}  // namespace reckon
