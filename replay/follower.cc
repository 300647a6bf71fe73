#include "replay/follower.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "replay/checkpoint.h"
#include "replay/past.h"

namespace reckon {
namespace {

// Spacing in proportion to the cluster's size bounds both the disk that checkpoints take per event, and the records
// that a past point needs.
// An object that is gone counts for one, or a cluster with much churn would have long replays.
constexpr std::uint64_t kRecordsPerObject = 4;
constexpr std::uint64_t kSpacingMin = 8192;
constexpr std::uint64_t kCheckStride = 256;

}  // namespace

Follower::Follower(Log& log, Journal& journal)
    : log_(log),
      journal_(journal),
      fold_(FoldAtCheckpoint(log, journal.Reopen())),
      last_checkpoint_(log.checkpoints().LatestUpTo(log.last_seq())) {
  last_checkpoint_ = std::max(last_checkpoint_, fold_->seq());
  log.Scan(fold_->seq(), log.last_seq(), [this](const Record& record) {
    CheckFacts(record);
    Apply(record);
    return true;
  });
}

void Follower::Apply(const Record& record) {
  fold_->Apply(record, &recorder_);
  const bool checkpoint = record.seq % kCheckStride == 0 && CheckpointIsDue();
  // Runs first, so that a restart can begin at the checkpoint.
  if (checkpoint || journal_.Full(record.seq)) journal_.Shelve(record.seq);
  if (checkpoint) StartCheckpoint();
}

void Follower::PrepareToStop() {
  if (fold_->seq() < last_checkpoint_ + std::max(kSpacingMin, fold_->size() / 4)) return;
  journal_.Shelve(fold_->seq());
  StartCheckpoint();
}

bool Follower::CheckpointIsDue() const {
  return fold_->seq() >=
         last_checkpoint_ + std::max(kSpacingMin, fold_->size() + (kRecordsPerObject - 1) * fold_->existing());
}

void Follower::StartCheckpoint() {
  last_checkpoint_ = fold_->seq();
  writing_ = {};
  writing_ = std::async(std::launch::async, [state = fold_->Save(), shelf = log_.checkpoints()]() mutable {
    try {
      WriteCheckpoint(std::move(state), shelf);
    } catch (const std::exception& error) {
      spdlog::warn("a checkpoint was not written, which only makes replay slower: {}", error.what());
    }
  });
}

}  // namespace reckon
