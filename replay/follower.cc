#include "replay/follower.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "replay/checkpoint.h"
#include "replay/past.h"

namespace reckon {
namespace {

// Spacing in proportion to the cluster's size bounds both the disk that checkpoints take per event, and the records
// that a past point needs.
// An object that is gone counts for one, or a cluster with much churn would have long replays.
constexpr std::uint64_t kRecordsPerObject = 2;
constexpr std::uint64_t kSpacingMin = 8192;
constexpr std::uint64_t kCheckStride = 256;

std::unique_ptr<Fold> FoldReachedBy(Seq runs_end, Log& log, std::unique_ptr<Fold> start) {
  return start && start->seq() <= runs_end ? std::move(start) : FoldAtCheckpoint(log, runs_end);
}

}  // namespace

Follower::Follower(Log& log, Journal& journal, CheckpointShelf shelf, std::unique_ptr<Fold> start)
    : log_(log),
      journal_(journal),
      shelf_(shelf),
      fold_(FoldReachedBy(journal.Reopen(), log, std::move(start))),
      last_checkpoint_(std::max(shelf.LatestUpTo(log.last_seq()), log.base())) {}

void Follower::CatchUp() {
  log_.ScanAhead(fold_->seq(), log_.last_seq(), CheckFacts, [this](const Record& record) {
    Apply(record);
    return true;
  });
}

void Follower::Apply(const Record& record) {
  ApplyUnstored(record);
  WriteWhatIsDue();
}

void Follower::ApplyUnstored(const Record& record) {
  fold_->Apply(record, &recorder_);
  checkpoint_due_ = record.seq % kCheckStride == 0 && CheckpointIsDue();
}

void Follower::WriteWhatIsDue() {
  // Runs first, so that a restart can begin at the checkpoint.
  if (writes_are_due()) journal_.Shelve(fold_->seq());
  if (std::exchange(checkpoint_due_, false)) StartCheckpoint();
}

void Follower::PrepareToStop() {
  if (fold_->seq() < last_checkpoint_ + std::max(kSpacingMin, fold_->size() / 4)) return;
  journal_.Shelve(fold_->seq());
  StartCheckpoint();
}

std::unique_ptr<Fold> Follower::HandOver() && {
  journal_.Shelve(fold_->seq());
  AwaitCheckpoint();
  return std::move(fold_);
}

bool Follower::CheckpointIsDue() const {
  return fold_->seq() >=
         last_checkpoint_ + std::max(kSpacingMin, fold_->size() + (kRecordsPerObject - 1) * fold_->existing());
}

void Follower::StartCheckpoint() {
  last_checkpoint_ = fold_->seq();
  AwaitCheckpoint();
  writing_ = std::async(std::launch::async, [state = fold_->Save(), shelf = shelf_]() mutable {
    try {
      WriteCheckpoint(std::move(state), shelf);
    } catch (const std::exception& error) {
      spdlog::warn("a checkpoint was not written, which only makes replay slower: {}", error.what());
    }
  });
}

}  // namespace reckon
