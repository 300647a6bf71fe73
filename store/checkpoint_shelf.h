// Where checkpoints are kept. Their content is opaque here.
//
//   seq         -> the number of parts; written last, so a checkpoint that was cut short does not exist
//   seq, part   -> a zstd frame with a checksum
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/version.h"
#include "store/database.h"

namespace reckon {

// Safe to use from any thread.
class CheckpointShelf {
 public:
  using PartSink = std::function<void(std::string_view part)>;

  CheckpointShelf(Database& database, Column column) : database_(database), column_(column) {}

  // Stores the parts that `write` hands to its sink.
  void Put(Seq seq, const std::function<void(const PartSink&)>& write);
  // Hands each part to `visit`, aligned to 8, until it returns false. Throws kDamaged.
  void Read(Seq seq, const std::function<bool(std::string_view part)>& visit) const;
  void Erase(Seq seq);

  // The seq of the last checkpoint at or before `seq`, or 0.
  Seq LatestUpTo(Seq seq) const;

 private:
  Database& database_;
  Column column_;
};

}  // namespace reckon
