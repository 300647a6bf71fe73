#include "replay/past.h"

#include <spdlog/spdlog.h>

#include "base/error.h"
#include "replay/base.h"
#include "replay/checkpoint.h"

namespace reckon {

void CheckFacts(const Record& record) {
  if (Verified<fb::Facts>(record.facts) == nullptr) {
    throw Error(ErrorCode::kDamaged, "the facts of record {} are damaged; run `reckon rebuild`", record.seq);
  }
}

void Advance(Fold& fold, const Log& log, Seq to) {
  log.Scan(fold.seq(), to, [&](const Record& record) {
    CheckFacts(record);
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

bool PastFold::AdvanceTo(const Log& log, Seq seq) {
  log.Scan(fold->seq(), seq, [&](const Record& record) {
    CheckFacts(record);
    if (!Wakes(record, wake_keys)) fold->Apply(record);
    return fold->seq() == record.seq;
  });
  return fold->seq() == seq;
}

std::optional<PastFold> FoldWithoutDormant(Log& log, Seq seq) {
  const Seq latest = log.checkpoints().LatestUpTo(seq);
  if (latest <= log.base()) return std::nullopt;
  PastFold past;
  past.fold = std::make_unique<Fold>(ReadAwake(latest, log.checkpoints(), past.wake_keys));
  return past.AdvanceTo(log, seq) ? std::optional(std::move(past)) : std::nullopt;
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
