#include "ingest/facts/stamp.h"

#include <map>

#include "base/json_writer.h"
#include "base/text.h"
#include "ingest/facts/job_facts.h"
#include "ingest/facts/kinds.h"

namespace reckon {
namespace {

// A kind that has no entry has only the facts that all kinds share.
using StampsByKind = std::map<std::string, std::string, std::less<>>;

constexpr std::string_view kMixedStamp = "mixed";

std::string VersionAndHash(int version, std::string_view meaning) {
  return fmt::format("{}-{:x}", version, StableHash(meaning));
}

StampsByKind CurrentStamps(const JobKinds& jobs) {
  StampsByKind stamps{{"", std::to_string(kOtherMessagesFactsVersion)}};
  for (const ListedKind& listed : ListedKinds()) {
    if (listed.extractor.put == nullptr) continue;
    stamps[std::string(listed.kind)] = listed.extractor.reads_job_kinds
                                           ? VersionAndHash(listed.facts_version, jobs.MeaningForPods())
                                           : std::to_string(listed.facts_version);
  }
  for (const auto& [kind, meaning] : jobs.MeaningByKind())
    stamps[kind] = "job-" + VersionAndHash(kJobFactsVersion, meaning);
  return stamps;
}

std::string EncodeStamps(const StampsByKind& stamps) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Member("version", kFactsVersion).Key("kinds").BeginObject();
  for (const auto& [kind, stamp] : stamps) json.Member(kind, stamp);
  json.EndObject().EndObject();
  return text;
}

}  // namespace

std::string FactsStamp(const JobKinds& jobs) { return EncodeStamps(CurrentStamps(jobs)); }

StaleFacts::StaleFacts(std::string_view stored_stamp, JobKindsPtr jobs) : jobs_(std::move(jobs)) {
  JsonParser parser;
  const Json stored = parser.TryParse(stored_stamp).value_or(Json());
  all_ = stored["version"].Int() != kFactsVersion;
  const StampsByKind current = CurrentStamps(*jobs_);
  for (const auto& [kind, stamp] : current) {
    if (stored["kinds"][kind].String() != stamp) kinds_.insert(kind);
  }
  for (const Json& stamp : stored["kinds"].EachMember()) {
    if (!current.contains(stamp.key())) kinds_.emplace(stamp.key());
  }
}

bool StaleFacts::Includes(const Record& record) const {
  if (kinds_.contains(record.kind)) return true;
  const auto* facts = Verified<fb::Facts>(record.facts);
  if (facts == nullptr) return true;
  // An object of any kind notes whether its owner is a job.
  const fb::Owner* owner = facts->owner();
  return owner != nullptr && (owner->is_job() != (jobs_->Find(Text(owner->kind())) != nullptr) ||
                              owner->is_optional() != jobs_->IsOptional(Text(owner->kind())));
}

std::string StaleFacts::InterimStamp() const {
  StampsByKind stamps = CurrentStamps(*jobs_);
  for (const std::string& kind : kinds_) stamps[kind] = kMixedStamp;
  return EncodeStamps(stamps);
}

}  // namespace reckon
