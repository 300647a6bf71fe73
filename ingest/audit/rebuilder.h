// Turns an audit log's entries, in order of time, into the events that a watch would have given.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "ingest/audit/foresight.h"
#include "ingest/audit/object_ledger.h"

namespace reckon {

class AuditRebuilder {
 public:
  explicit AuditRebuilder(ObjectLedger& ledger) : ledger_(ledger) {}

  // What cannot be worked out is noted among the ledger's doubts.
  void Apply(const AuditEntry& entry, const AuditHint& hint);

  // How many writes to each resource that no view reads had too little to go by.
  const std::map<std::string, std::uint64_t>& unused() const { return unused_; }

 private:
  using Kind = ObjectLedger::Kind;
  using Known = ObjectLedger::Known;

  void Adopt(Kind& kind, const AuditEntry& entry);
  void Create(Kind& kind, const AuditEntry& entry, const AuditHint& hint);
  void Change(Kind& kind, const AuditEntry& entry, const AuditHint& hint);
  void DeleteSelected(Kind& kind, const AuditEntry& entry);
  void AdmitPriority(Tree& pod);
  void Doubt(const Kind& kind, const std::string& key, std::string_view reason);

  ObjectLedger& ledger_;
  std::map<std::string, std::uint64_t> unused_;
};

}  // namespace reckon
