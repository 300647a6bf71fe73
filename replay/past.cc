#include "replay/past.h"

#include <spdlog/spdlog.h>

#include "base/error.h"
#include "replay/base.h"
#include "replay/checkpoint.h"
#include "replay/remarks.h"

namespace reckon {
namespace {

// Loading an object from a checkpoint costs about as much as a record does.
bool IsNearerThanCheckpoint(const Fold& fold, Log& log, Seq seq) {
  return fold.seq() <= seq && fold.seq() >= log.base() && fold.seq() + fold.size() >= log.checkpoints().LatestUpTo(seq);
}

std::optional<FoldState> RemarksAtCheckpoint(Log& log, Seq seq) {
  const Seq latest = log.checkpoints().LatestUpTo(seq);
  if (latest > log.base()) return ReadRemarks(latest, log.checkpoints());
  FoldState base = BaseOf(log);
  return TakeRemarks(base);
}

}  // namespace

void CheckFacts(const Record& record) {
  if (Verified<fb::Facts>(record.facts) == nullptr) {
    throw Error(ErrorCode::kDamaged, "the facts of record {} are damaged; run `reckon rebuild`", record.seq);
  }
}

void Advance(Fold& fold, const Log& log, Seq to) {
  log.ScanAhead(fold.seq(), to, CheckFacts, [&](const Record& record) {
    fold.Apply(record);
    return true;
  });
}

std::unique_ptr<Fold> FoldAtCheckpoint(Log& log, Seq seq) {
  CheckpointShelf shelf = log.checkpoints();
  const Seq latest = shelf.LatestUpTo(seq);
  if (latest <= log.base()) return std::make_unique<Fold>(BaseOf(log));
  try {
    return std::make_unique<Fold>(ReadCheckpoint(latest, shelf));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    spdlog::warn("making the checkpoint at seq {} again: {}", latest, error.what());
  }
  shelf.Erase(latest);
  std::unique_ptr<Fold> fold = FoldAt(log, latest);
  WriteCheckpoint(fold->Save(), shelf);
  return fold;
}

std::unique_ptr<Fold> FoldAt(Log& log, Seq seq) {
  while (true) {
    const Seq base = log.base();
    log.RequireRetained(seq);
    try {
      std::unique_ptr<Fold> fold = FoldAtCheckpoint(log, seq);
      log.RequireRetained(seq);
      Advance(*fold, log, seq);
      return fold;
    } catch (const Error&) {
      // A trim may have taken what this started from.
      if (log.base() == base) throw;
    }
  }
}

std::optional<PastFold> PastFold::LeanAt(Log& log, Seq seq) {
  const Seq latest = log.checkpoints().LatestUpTo(seq);
  const bool from_base = latest <= log.base();
  AwakeState start = from_base ? AwakeState{BaseOf(log)} : ReadAwake(latest, log.checkpoints());
  // A trim may have moved the base past it.
  log.RequireRetained(seq);
  if (from_base) start.remarks_apart = TakeRemarks(start.state).has_value();
  PastFold past(std::make_unique<Fold>(std::move(start.state)));
  past.wake_keys_ = std::move(start.wake_keys);
  past.remarks_apart_ = start.remarks_apart;
  return past.AdvanceTo(log, seq) ? std::optional(std::move(past)) : std::nullopt;
}

bool PastFold::IsNear(Log& log, Seq seq) const { return IsNearerThanCheckpoint(*fold_, log, seq); }

bool PastFold::AdvanceTo(const Log& log, Seq seq) {
  log.ScanAhead(fold_->seq(), seq, CheckFacts, [&](const Record& record) {
    if (remarks_apart_ && IsRemarkKind(record.kind)) {
      if (!BearsOnRest(record, *fold_)) fold_->PassOver(record);
    } else if (!Wakes(record, wake_keys_)) {
      fold_->Apply(record);
    }
    return fold_->seq() == record.seq;
  });
  return fold_->seq() == seq;
}

ViewsPtr PastFold::Publish(Log& log, Extent extent) {
  if (!remarks_apart_ || extent < Extent::kWhole) return fold_->Publish(extent);
  return BringRemarksUp(log) ? WithRemarks(*fold_->Publish(Extent::kRows), *remarks_->Publish()) : nullptr;
}

bool PastFold::BringRemarksUp(Log& log) {
  const Seq seq = fold_->seq();
  if (!remarks_ || !IsNearerThanCheckpoint(*remarks_, log, seq)) {
    remarks_.reset();
    std::optional<FoldState> start = RemarksAtCheckpoint(log, seq);
    log.RequireRetained(seq);
    if (!start) return false;
    remarks_ = std::make_unique<Fold>(std::move(*start));
  }
  log.ScanAhead(remarks_->seq(), seq, CheckFacts, [&](const Record& record) {
    IsRemarkKind(record.kind) ? remarks_->Apply(record) : remarks_->PassOver(record);
    return true;
  });
  return true;
}

std::vector<std::shared_ptr<const TaskRow>> RecallTasks(const ForgottenRow& forgotten, const Log& log) {
  std::vector<std::shared_ptr<const TaskRow>> rows;
  for (const auto& block : forgotten.tasks) {
    for (const ForgottenTask& task : *block) {
      log.Visit(task.seq, [&](const Record& record) {
        CheckFacts(record);
        rows.push_back(std::make_shared<const TaskRow>(
            TaskRow{std::make_shared<const Identity>(record.kind, record.scope, record.name, record.uid),
                    SharedFacts(record.facts), task.phase, false, task.interrupted, forgotten.membership, "",
                    InMilliGpus(PartsAskedBy(*fb::GetFacts(record.facts.data())->detail_as_Task(), nullptr))}));
      });
    }
  }
  return rows;
}

}  // namespace reckon
