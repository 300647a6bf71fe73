// An unnamed file in TMPDIR, for input that has not been redacted yet.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/file.h"

namespace reckon {

// What it holds is encrypted under a key that only this process has. Its calls throw kDiskFull and kUnavailable.
class ScratchFile {
 public:
  struct Place {
    std::uint64_t offset = 0;
    std::size_t size = 0;

    std::uint64_t end() const { return offset + size; }
  };

  // The first call makes the file. Pieces lie one after another, from offset 0.
  Place Append(std::string piece);
  // REQUIRES: `place` is that of one piece.
  std::string Read(const Place& place) const;

 private:
  void Scramble(std::uint64_t offset, std::string& piece) const;

  FileDescriptor file_;
  std::array<unsigned char, 16> key_{};
  std::uint64_t size_ = 0;
};

}  // namespace reckon
