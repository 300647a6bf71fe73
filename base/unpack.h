// Compressed files and archives: gzip, xz, zstd, bzip2, tar and zip.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace reckon {

// Whether a file that starts this way is compressed or an archive.
bool IsPacked(std::string_view head);

// What one file may unpack to, with the archives inside it.
class UnpackLimit {
 public:
  // Without `bytes_max`, the limit grows with the file, and is far above what logs compress to.
  explicit UnpackLimit(std::optional<std::uint64_t> bytes_max = std::nullopt) : bytes_max_(bytes_max) {}

  void CountPacked(std::size_t bytes) { packed_ += bytes; }
  // Throws kTooLarge.
  void CountUnpacked(std::size_t bytes);

 private:
  std::optional<std::uint64_t> bytes_max_;
  std::uint64_t packed_ = 0;
  std::uint64_t unpacked_ = 0;
};

// Reads the members in order, as a stream: nothing is written to disk. It takes off one layer, so that the limit sees
// each: a compressed file has one member, which may be packed in its turn.
// Its calls throw kBadInput and kTooLarge, and pass on what the source throws. After that it has no more members.
class Archive {
 public:
  struct Member {
    enum class Type : std::uint8_t { kWhole, kFile, kFolder, kOther };

    Type type = Type::kFile;  // kWhole for the content of a compressed file.
    std::string name;
  };

  Archive(ByteSource source, std::shared_ptr<UnpackLimit> limit);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive();

  std::optional<Member> Next();
  // Of the latest member, as a ByteSource reads.
  std::size_t Read(std::span<char> buffer);

 private:
  enum class Form : std::uint8_t { kUnopened, kGzip, kCompressed, kTar, kZip };
  struct Library;

  void Open();
  std::string_view NextBlock();
  std::size_t Inflate(std::span<char> buffer);
  void RequireWhole();
  void Count(std::size_t bytes);
  [[noreturn]] void Fail(const char* reason = nullptr);

  ByteSource source_;
  std::shared_ptr<UnpackLimit> limit_;
  Form form_ = Form::kUnopened;
  std::vector<char> buffer_;
  std::string_view first_block_;  // Until the library has it.
  std::string tail_;              // The source's latest bytes.
  std::uint64_t taken_ = 0;
  std::uint64_t given_ = 0;
  std::uint64_t counted_ = 0;
  std::uint64_t members_ = 0;
  std::exception_ptr source_error_;
  std::unique_ptr<Library> library_;
  bool in_member_ = false;
  bool failed_ = false;
};

// The content of a compressed file, such as a sample.
std::string Unpacked(std::string_view packed);

}  // namespace reckon
