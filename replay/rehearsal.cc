#include "replay/rehearsal.h"

#include <spdlog/spdlog.h>

#include "base/error.h"
#include "replay/base.h"
#include "replay/follower.h"

namespace reckon {

Rehearsal::Rehearsal(Log& log, const Derivation& derivation) : log_(log) {
  try {
    log.VerifyFiles();
    Journal journal(log, RunShelf(scratch_));
    Follower follower(log, journal, {scratch_, Column::kCheckpoints}, std::make_unique<Fold>(BaseOf(log)));
    const auto described = log.Rehearse(derivation, scratch_, [&](const Record& record) { follower.Apply(record); });
    if (!described) return;
    described_ = *described;
    follower.CatchUp();
    // The first rows take long, and the writer would wait for them.
    follower.Publish();
    follower.CatchUp();
    fold_ = std::move(follower).HandOver();
    // A follower only warns of what it could not write.
    if (scratch_.stopped()) fold_.reset();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged && error.code() != ErrorCode::kDiskFull) throw;
    spdlog::warn("the rebuild cannot be done beside writes: {}", error.cause());
  }
}

void Rehearsal::ClearUpAfter(const Log& log) {
  std::error_code ignored;
  std::filesystem::remove_all(Folder::PathIn(log), ignored);
}

std::unique_ptr<Fold> Rehearsal::Install() {
  log_.ReplaceFolded(scratch_);
  return std::move(fold_);
}

}  // namespace reckon
