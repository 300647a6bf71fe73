// Where checkpoints are kept. Their content is opaque here.
//
//   seq         -> the number of parts, and the first part of each section but the first; written last, so a
//                  checkpoint that was cut short does not exist
//   seq, part   -> a zstd frame with a checksum
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/version.h"
#include "store/database.h"

namespace reckon {

// Safe to use from any thread.
class CheckpointShelf {
 public:
  using PartSink = std::function<void(std::string_view part)>;

  CheckpointShelf(Database& database, Column column) : database_(database), column_(column) {}

  // Stores, as a section each, the parts that each of `sections` hands to its sink.
  void Put(Seq seq, const std::vector<std::function<void(const PartSink&)>>& sections);
  // Hands each part of a section to `visit`, aligned to 8. The readers work at the same time, and each has a run of
  // parts in order, the reader 0 the first. Throws kDamaged.
  static constexpr std::size_t kReaders = 2;
  void Read(Seq seq, std::size_t section,
            const std::function<void(std::size_t reader, std::string_view part)>& visit) const;
  void Erase(Seq seq);

  // The seq of the last checkpoint at or before `seq`, or 0.
  Seq LatestUpTo(Seq seq) const;

 private:
  Database& database_;
  Column column_;
};

}  // namespace reckon
