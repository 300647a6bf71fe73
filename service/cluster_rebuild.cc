// The part of ClusterWriter that derives and folds the log again.
#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "base/error.h"
#include "base/text.h"
#include "ingest/facts/describe.h"
#include "ingest/facts/stamp.h"
#include "replay/base.h"
#include "replay/checkpoint.h"
#include "replay/rehearsal.h"
#include "service/cluster_writer.h"

namespace reckon {
namespace {

constexpr std::chrono::seconds kProgressEvery{5};

// Of every record. It logs its progress.
Derivation DerivationBy(Describer& describer) {
  return {.describe = [&describer](const Message& message) { return describer.Describe(message); },
          .facts_stamp = describer.Stamp(),
          .fold_stamp = fmt::format("{} {}", kFoldVersion, kViewsVersion),
          .progress =
              [due = Now() + kProgressEvery](std::uint64_t done, std::uint64_t all) mutable {
                if (Now() < due) return;
                due = Now() + kProgressEvery;
                spdlog::info("{} of {} are derived", done, Counted(all, "record"));
              }};
}

}  // namespace

void ClusterWriter::Rebuild() {
  const MutexLock alone(reader_.maintenance_mutex_);
  reader_.rehearsing_ = true;
  const absl::Cleanup done = [this] { reader_.rehearsing_ = false; };
  {
    const MutexLock lock(mutex_);
    log_.Recover();
  }
  const JobKindsPtr kinds = job_kinds();
  Describer describer(kinds);
  Derivation derivation = DerivationBy(describer);
  derivation.progress = [this, tell = derivation.progress](std::uint64_t done, std::uint64_t all) {
    // The writer would wait for all of this.
    if (reader_.rebuilding())
      throw Error(ErrorCode::kUnavailable, "the views have had to be made again meanwhile; rebuild again");
    tell(done, all);
  };
  auto rehearsal = reader_.ReadDerived([&](const Log&) { return std::make_unique<Rehearsal>(log_, derivation); });
  {
    // So that writes do not wait for the past reads that are under way too.
    const ExclusiveLock drained(reader_.derived_mutex_);
  }
  std::unique_ptr<Follower> replaced;  // Freed after the lock is.
  {
    const MutexLock lock(mutex_);
    log_.Recover();
    if (!rehearsal->found_log_sound() || kinds != job_kinds() || log_.job_kinds() != kinds->user_table()) {
      // Its disk may be needed.
      rehearsal.reset();
      Reload(true);
      return log_.VerifyFiles();
    }
    replaced = std::move(follower_);
    if (replaced) replaced->AwaitCheckpoint();
    Refollow(kinds, [&] { return rehearsal->Install(); });
  }
  stats_.derived += rehearsal->described();
  log_.ReclaimFolded();
}

void ClusterWriter::Reload(bool rebuild) {
  JobKindsPtr kinds = job_kinds();
  if (std::string table = log_.job_kinds(); table != kinds->user_table())
    kinds = std::make_shared<const JobKinds>(std::move(table));
  follower_.reset();
  sources().Interrupt(Now(), "the views are being rebuilt");
  Refollow(kinds, [&] {
    DeriveIfStale(rebuild, kinds);
    return nullptr;
  });
}

void ClusterWriter::Refollow(const JobKindsPtr& kinds, const std::function<std::unique_ptr<Fold>()>& prepare) {
  std::unique_ptr<Follower> follower;
  reader_.Replace(kinds, [&] {
    follower = std::make_unique<Follower>(log_, reader_.journal_, log_.checkpoints(), prepare());
    follower->CatchUp();
    return follower->Publish();
  });
  follower_ = std::move(follower);
}

void ClusterWriter::DeriveIfStale(bool rebuild, const JobKindsPtr& kinds) {
  Describer describer(kinds);
  Derivation derivation = DerivationBy(describer);
  const bool same_fold = log_.fold_stamp() == derivation.fold_stamp;
  if (!rebuild && same_fold && log_.facts_stamp() == derivation.facts_stamp) return;
  const StaleFacts stale(log_.facts_stamp(), kinds);
  if (!rebuild && !stale.all()) {
    // A trim that was logged first comes first, whenever this replica gets to it.
    if (same_fold && log_.horizon() > log_.base()) MoveBase(log_, log_.horizon());
    derivation.is_stale = [&](const Record& record) { return stale.Includes(record); };
    derivation.interim_stamp = stale.InterimStamp();
  }
  const bool has_history = log_.last_seq() > 1;
  if (has_history)
    spdlog::info("bringing the facts of {} up to date", Counted(log_.last_seq() - log_.base(), "record"));
  const std::uint64_t derived = log_.Rederive(derivation);
  stats_.derived += derived;
  if (has_history) spdlog::info("derived the facts of {} again", Counted(derived, "record"));
}

}  // namespace reckon
