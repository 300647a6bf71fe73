// Audit logs as one stream of events, as docs/audit-logs.md describes them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "ingest/audit/baseline.h"
#include "ingest/facts/job_kinds.h"
#include "ingest/read/input_files.h"
#include "ingest/read/sorted_spool.h"
#include "model/message.h"

namespace reckon {

// All logs are added first, since their entries may be in any order. Those wait in a temporary file; memory holds the
// objects that exist at one time. One thread only.
class AuditTrail {
 public:
  // `kinds` and `baseline` may be null. `fail` is told of each entry or file that cannot be read, with its name and
  // line; the rest is still used.
  AuditTrail(JobKindsPtr kinds, BaselineReader baseline, std::function<void(const Error&)> fail);
  ~AuditTrail();

  // REQUIRES: IsAuditLog(file.head), and none of the calls below has been made.
  void Add(const InputFile& file);

  // Nothing at the end.
  std::optional<Time> NextTime();
  // The events of the next entry. REQUIRES: NextTime().
  std::vector<Event> Step();
  // Is shown each event of the other input, in its turn, since later entries may build on it. Returns those to put
  // before it.
  std::vector<Event> Notice(const Event& event);

  // What was passed over, and for which kinds the answers are blind. It is complete at the end.
  std::vector<std::string> Warnings() const;

 private:
  class Replay;

  // Keeps `reached` at the highest time of the file's entries. Returns whether its last one was lost.
  bool AddRecords(const std::string& name, ByteSource source, std::optional<Time>& reached);
  Replay& replay();

  const JobKindsPtr kinds_;
  const BaselineReader baseline_;
  const std::function<void(const Error&)> fail_;
  SortedSpool entries_;
  std::string cluster_;
  std::optional<Time> first_request_;
  std::optional<Time> last_request_;
  std::optional<Time> earliest_cut_;  // The earliest time at which a file broke off.
  std::map<std::string, std::uint64_t> passed_over_;
  std::unique_ptr<Replay> replay_;
};

}  // namespace reckon
