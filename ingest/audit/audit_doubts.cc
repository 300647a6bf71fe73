#include "ingest/audit/audit_doubts.h"

#include <utility>

#include "model/audit_mark.h"

namespace reckon {

void AuditDoubts::Doubt(const std::string& kind, std::string_view subject, std::string_view reason) {
  constexpr std::size_t kSubjectsMax = 200'000;
  OfKind& doubts = kinds_[kind];
  if (doubts.subjects.empty()) doubts.reason = reason;
  doubts.subjects.emplace(doubts.subjects.size() < kSubjectsMax ? subject : "");
}

void AuditDoubts::Settle(const std::string& kind, std::string_view subject) {
  if (const auto found = kinds_.find(kind); found != kinds_.end()) found->second.subjects.erase(std::string(subject));
}

bool AuditDoubts::InDoubt(const std::string& kind, std::string_view subject) const {
  const auto found = kinds_.find(kind);
  return found != kinds_.end() && found->second.subjects.contains(std::string(subject));
}

std::vector<GapNote> AuditDoubts::TakeNotes(bool closed_too) {
  std::vector<GapNote> notes;
  for (auto& [kind, doubts] : kinds_) {
    const bool open = !doubts.subjects.empty();
    if (open == doubts.open || (!open && !closed_too)) continue;
    doubts.open = open;
    if (!std::exchange(doubts.ever_open, true)) kinds_by_reason_[doubts.reason].push_back(kind);
    notes.push_back({.source = kind,
                     .watcher = std::string(kAuditWatcher),
                     .open = open,
                     .retired = !open,
                     .reason = open ? doubts.reason : ""});
  }
  return notes;
}

}  // namespace reckon
