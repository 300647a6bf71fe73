// A rebuild that holds up neither writes nor reads, since it works in a database of its own.
#pragma once

#include <memory>

#include "projections/core/fold.h"
#include "store/log.h"

namespace reckon {

class Rehearsal {
 public:
  // Derives and folds the whole log, nearly to its end. REQUIRES: no trim or other rebuild runs while this lasts.
  Rehearsal(Log& log, const Derivation& derivation);

  // Removes what one that was killed has left.
  static void ClearUpAfter(const Log& log);

  // False if a file is damaged, a fact or index entry is not what the events give, or the disk had too little room to
  // tell. Then it takes Log::Rederive.
  bool found_log_sound() const { return fold_ != nullptr; }
  std::uint64_t described() const { return described_; }
  // Gives the log its checkpoints and runs, and returns the fold at their end. For the log's writer.
  // REQUIRES: found_log_sound(), and no follower or reader uses the old ones.
  std::unique_ptr<Fold> Install();

 private:
  class Folder {
   public:
    explicit Folder(const Log& log) : log_(log) {
      ClearUpAfter(log_);
      std::error_code reported_by_the_database;
      std::filesystem::create_directory(PathIn(log_), reported_by_the_database);
    }
    ~Folder() { ClearUpAfter(log_); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    static std::filesystem::path PathIn(const Log& log) { return log.directory() / "rebuild"; }

   private:
    const Log& log_;
  };

  Log& log_;
  Folder folder_{log_};
  Database scratch_{Folder::PathIn(log_), nullptr};
  std::unique_ptr<Fold> fold_;
  std::uint64_t described_ = 0;
};

}  // namespace reckon
