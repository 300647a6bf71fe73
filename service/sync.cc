#include "service/sync.h"

#include <algorithm>

#include "model/audit_mark.h"

namespace reckon {
namespace {

void AddGap(const std::string& source, Time since, const JobKinds& kinds, Sync& sync) {
  Time& earliest = sync.gaps.try_emplace(source, since).first->second;
  earliest = std::min(earliest, since);
  if (!IsEssential(source, kinds)) return;
  sync.synced = false;
  sync.as_of = std::min(sync.as_of, since);
}

// The best that any of its watchers can show.
SyncEvidence::Proof BestProof(const std::string& source, const Coverage& coverage, const SyncEvidence& evidence) {
  if (const auto open = coverage.uncovered.find(source); open != coverage.uncovered.end())
    return {false, open->second.since};
  const auto own = evidence.own.find(source);
  SyncEvidence::Proof best;
  for (const auto& [watcher, in_gap] : coverage.in_gap.at(source)) {
    if (in_gap) continue;
    const auto proof =
        watcher == evidence.own_watcher && own != evidence.own.end() ? own->second : evidence.proof_of(watcher);
    if (std::tie(proof.current, proof.until) > std::tie(best.current, best.until)) best = proof;
  }
  return best;
}

}  // namespace

bool Sync::LacksKind(std::string_view kind) const {
  return std::ranges::any_of(gaps, [&](const auto& gap) {
    return KindOfSource(gap.first) == kind || gap.first == std::string(kPipedPrefix).append(kind);
  });
}

void WriteMembers(const Sync& sync, JsonWriter& json) {
  json.Member("synced", sync.synced).Member("partial", sync.partial).Member("currentAsOf", LogTimeIfAny(sync.as_of));
  json.Key("gaps").BeginArray();
  for (const auto& [source, since] : sync.gaps) json.Value(source);
  json.EndArray();
}

Sync JudgePresent(const SyncEvidence& evidence, const Views& live, const JobKinds& kinds) {
  const Coverage& coverage = *live.coverage;
  // A log that is only ever sent its events is as current as the last of them.
  const bool watched = !evidence.own.empty() || std::ranges::any_of(coverage.in_gap, [](const auto& source) {
    return source.second.size() > source.second.count(std::string(kAuditWatcher));
  });
  Sync sync{.partial = coverage.Partial(), .as_of = watched ? evidence.now : live.time};
  const auto weigh = [&](const std::string& source, const SyncEvidence::Proof& proof) {
    if (!proof.current) return AddGap(source, proof.until, kinds, sync);
    if (IsEssential(source, kinds)) sync.as_of = std::min(sync.as_of, proof.until);
  };
  for (const auto& [source, watchers] : coverage.in_gap) weigh(source, BestProof(source, coverage, evidence));
  for (const auto& [source, proof] : evidence.own) {
    if (!coverage.in_gap.contains(source)) weigh(source, proof);
  }
  if (watched && evidence.writer_behind_since) AddGap("writer", *evidence.writer_behind_since, kinds, sync);
  return sync;
}

Sync JudgePast(const Coverage& then, Time time, const Moment& present, const JobKinds& kinds) {
  Sync sync{.partial = then.Partial(), .as_of = std::min(time, present.sync.as_of)};
  for (const auto& [source, gap] : then.uncovered) AddGap(source, gap.since, kinds, sync);
  for (const auto& [source, from, to] : present.views->coverage->unnoticed) {
    if (from < time && time < to) AddGap(source, from, kinds, sync);
  }
  for (const auto& [source, since] : present.sync.gaps) {
    if (since < time) AddGap(source, since, kinds, sync);
  }
  return sync;
}

std::vector<Stretch> UnsyncedStretches(std::vector<Coverage::LateGap> closed, const Coverage& then,
                                       const Moment& present, const JobKinds& kinds) {
  for (const auto& [source, gap] : then.uncovered) closed.push_back({source, gap.since, Time::max()});
  // JudgePast counts the first instant of these as synced.
  for (const auto& [source, from, to] : present.views->coverage->unnoticed)
    closed.push_back({source, from + Duration(1), to});
  for (const auto& [source, since] : present.sync.gaps) closed.push_back({source, since + Duration(1), Time::max()});
  std::vector<Stretch> stretches;
  for (const auto& [source, from, to] : closed) {
    if (IsEssential(source, kinds) && from < to) stretches.push_back({from, to});
  }
  return Merged(std::move(stretches));
}

}  // namespace reckon
