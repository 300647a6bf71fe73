// Finds the files in what a user names: in folders, compression and archives.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/file.h"

namespace reckon {

inline constexpr std::size_t kInputHeadBytes = 4096;

struct InputFile {
  std::string name;  // Printable.
  std::string head;  // Its start: at least kInputHeadBytes, or else its first value or line.
  ByteSource bytes;  // From the first.
  // It is what the user named, perhaps unpacked, and may be read at any time. One that was found in a folder or an
  // archive may be read only during its visit.
  bool named = true;
};

struct InputVisitor {
  std::function<void(InputFile file)> visit;
  std::function<void(const std::string& name, std::string_view reason)> pass_over;
  // For a file or archive that could not be read to its end. The error starts with its name, and the walk goes on.
  std::function<void(const Error& error)> fail;
};

// `path` is "-" for stdin. A folder's files come in order of name. `unpacked_bytes_max` is for each file on disk.
void WalkInput(const std::string& path, std::optional<std::uint64_t> unpacked_bytes_max, const InputVisitor& visitor);
// The same for bytes from anywhere.
void WalkStream(InputFile file, std::optional<std::uint64_t> unpacked_bytes_max, const InputVisitor& visitor);

}  // namespace reckon
