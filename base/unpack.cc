#include "base/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace reckon {
namespace {

constexpr std::size_t kArchiveBlockBytes = 65'536;
constexpr std::uint64_t kUnpackedBytesFree = std::uint64_t{256} << 20;
constexpr std::uint64_t kUnpackedRatioMax = 200;
// What a member counts as beside its content, so that empty ones are bounded too.
constexpr std::size_t kMemberHeaderBytes = 512;
constexpr std::size_t kTarBlockBytes = 512;
constexpr std::size_t kMagicBytesMax = 5;

int CompressionOf(std::string_view head) {
  constexpr auto kMagic = std::to_array<std::pair<std::string_view, int>>({{"\x1f\x8b", ARCHIVE_FILTER_GZIP},
                                                                           {"\xfd\x37zXZ", ARCHIVE_FILTER_XZ},
                                                                           {"\x28\xb5\x2f\xfd", ARCHIVE_FILTER_ZSTD},
                                                                           {"\x50\x2a\x4d\x18", ARCHIVE_FILTER_ZSTD},
                                                                           {"BZh", ARCHIVE_FILTER_BZIP2}});
  for (const auto& [magic, compression] : kMagic) {
    if (head.starts_with(magic)) return compression;
  }
  return ARCHIVE_FILTER_NONE;
}

bool StartsAsZip(std::string_view head) { return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06"); }

// As the record at its end says. It is 0 if that is not in `tail`, or leaves the number to Zip64.
std::uint64_t MembersOfZip(std::string_view tail) {
  constexpr std::size_t kCountAt = 10;
  const std::size_t end = tail.rfind("PK\x05\x06");
  if (end == std::string_view::npos || end + kCountAt + 2 > tail.size()) return 0;
  const auto byte = [&](std::size_t at) { return std::uint64_t{static_cast<unsigned char>(tail[end + at])}; };
  const std::uint64_t count = byte(kCountAt) + 256 * byte(kCountAt + 1);
  return count == 0xffff ? 0 : count;
}

}  // namespace

bool IsPacked(std::string_view head) {
  constexpr std::size_t kTarMagicAt = 257;
  const std::string_view tar_magic = head.substr(std::min(head.size(), kTarMagicAt), 8);
  return CompressionOf(head) != ARCHIVE_FILTER_NONE || StartsAsZip(head) ||
         (tar_magic.starts_with("ustar") && tar_magic.find('\0') != std::string_view::npos);
}

void UnpackLimit::CountUnpacked(std::size_t bytes) {
  unpacked_ += bytes;
  const std::uint64_t limit = bytes_max_.value_or(kUnpackedBytesFree + kUnpackedRatioMax * packed_);
  if (unpacked_ <= limit) return;
  throw Error(ErrorCode::kTooLarge,
              "it unpacks to more than the limit of {} MiB; if you trust the file, raise that with --max-unpacked",
              limit >> 20);
}

// libarchive does not check gzip's checksum, and drops what follows a damaged header in silence. zlib reads that.
struct Archive::Library {
  std::unique_ptr<archive, int (*)(archive*)> reader{archive_read_new(), archive_read_free};
  z_stream gzip{};
  std::unique_ptr<z_stream, int (*)(z_stream*)> gzip_closer{&gzip, inflateEnd};
  bool between_gzip_members = false;
};

Archive::Archive(ByteSource source, std::shared_ptr<UnpackLimit> limit)
    : source_(std::move(source)),
      limit_(std::move(limit)),
      buffer_(kArchiveBlockBytes),
      library_(std::make_unique<Library>()) {}

Archive::~Archive() = default;

void Archive::Open() {
  std::size_t size = 0;
  for (std::size_t more = 1; more > 0 && size < kMagicBytesMax; size += more)
    more = source_(std::span(buffer_).subspan(size));
  first_block_ = {buffer_.data(), size};
  const int compression = CompressionOf(first_block_);
  if (compression == ARCHIVE_FILTER_GZIP) {
    constexpr int kWithGzipHeader = 16;
    form_ = Form::kGzip;
    if (inflateInit2(&library_->gzip, MAX_WBITS + kWithGzipHeader) != Z_OK) Fail("out of memory");
    return;
  }
  form_ = compression != ARCHIVE_FILTER_NONE ? Form::kCompressed : StartsAsZip(first_block_) ? Form::kZip : Form::kTar;
  archive* reader = library_->reader.get();
  const auto check = [&](int result) {
    if (result != ARCHIVE_OK) Fail();
  };
  if (form_ == Form::kCompressed) {
    check(archive_read_append_filter(reader, compression));
    check(archive_read_support_format_raw(reader));
    check(archive_read_support_format_empty(reader));
  } else if (form_ == Form::kZip) {
    check(archive_read_support_format_zip_streamable(reader));
  } else {
    check(archive_read_support_format_tar(reader));
    check(archive_read_set_options(reader, "read_concatenated_archives"));
  }
  const auto read = [](archive* /*reader*/, void* context, const void** block) -> la_ssize_t {
    Archive& self = *static_cast<Archive*>(context);
    try {
      const std::string_view bytes = self.NextBlock();
      *block = bytes.data();
      return static_cast<la_ssize_t>(bytes.size());
    } catch (...) {
      self.source_error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  check(archive_read_open(reader, this, nullptr, read, nullptr));
  // What fails in its first block would pass for empty.
  if (source_error_ || archive_error_string(reader) != nullptr) Fail();
}

std::string_view Archive::NextBlock() {
  std::string_view block = std::exchange(first_block_, {});
  if (block.empty()) block = {buffer_.data(), source_(buffer_)};
  taken_ += block.size();
  tail_ += block.substr(block.size() - std::min(block.size(), kTarBlockBytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTarBlockBytes));
  return block;
}

std::optional<Archive::Member> Archive::Next() {
  if (failed_) return std::nullopt;
  if (form_ == Form::kUnopened) Open();
  // The library would skip the rest of the member unseen by the limit.
  for (std::vector<char> rest(kArchiveBlockBytes); in_member_;) Read(rest);
  const bool compressed = form_ == Form::kGzip || form_ == Form::kCompressed;
  if (compressed && members_ > 0) return std::nullopt;
  archive_entry* entry = nullptr;
  const int result = form_ == Form::kGzip ? ARCHIVE_OK : archive_read_next_header(library_->reader.get(), &entry);
  if (result == ARCHIVE_EOF) {
    RequireWhole();
    return std::nullopt;
  }
  if (result != ARCHIVE_OK && result != ARCHIVE_WARN) Fail();
  ++members_;
  Count(kMemberHeaderBytes);
  in_member_ = true;
  if (compressed) return Member{Member::Type::kWhole};
  const char* name = archive_entry_pathname(entry);
  const auto file_type = archive_entry_filetype(entry);
  const bool is_file = file_type == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
  return Member{is_file                 ? Member::Type::kFile
                : file_type == AE_IFDIR ? Member::Type::kFolder
                                        : Member::Type::kOther,
                name != nullptr ? name : "(a name that is not ASCII)"};
}

std::size_t Archive::Read(std::span<char> buffer) {
  if (!in_member_) return 0;
  const la_ssize_t size = form_ == Form::kGzip
                              ? static_cast<la_ssize_t>(Inflate(buffer))
                              : archive_read_data(library_->reader.get(), buffer.data(), buffer.size());
  if (size < 0) Fail();
  in_member_ = size > 0;
  if (!in_member_ && form_ == Form::kCompressed) RequireWhole();
  Count(size);
  return size;
}

std::size_t Archive::Inflate(std::span<char> buffer) {
  z_stream& gzip = library_->gzip;
  bool& between = library_->between_gzip_members;
  const auto room = static_cast<uInt>(std::min<std::size_t>(buffer.size(), std::numeric_limits<uInt>::max()));
  gzip.next_out = reinterpret_cast<Bytef*>(buffer.data());
  gzip.avail_out = room;
  while (gzip.avail_out == room) {
    if (gzip.avail_in == 0) {
      gzip.avail_in = static_cast<uInt>(NextBlock().size());
      gzip.next_in = reinterpret_cast<Bytef*>(buffer_.data());
      if (gzip.avail_in == 0 && between) break;
      if (gzip.avail_in == 0) Fail("it ends too soon");
    }
    // Zeros may pad the file to a whole block.
    for (; between && gzip.avail_in > 0 && *gzip.next_in == 0; --gzip.avail_in) ++gzip.next_in;
    if (gzip.avail_in == 0) continue;
    const int result = inflate(&gzip, Z_NO_FLUSH);
    between = result == Z_STREAM_END;
    if (between ? inflateReset(&gzip) != Z_OK : result != Z_OK) Fail(gzip.msg);
  }
  return room - gzip.avail_out;
}

// The library takes any of these faults for the end.
void Archive::RequireWhole() {
  while (!NextBlock().empty()) {
  }
  if (form_ == Form::kTar && tail_ != std::string(kTarBlockBytes, '\0')) Fail("it ends too soon");
  if (form_ == Form::kZip && members_ < MembersOfZip(tail_)) Fail("some of its files are missing");
  if (form_ == Form::kCompressed && std::cmp_less(archive_filter_bytes(library_->reader.get(), -1), taken_))
    Fail("other data follows its end");
}

void Archive::Count(std::size_t bytes) {
  given_ += bytes;
  // A tar's own bytes were counted when they were unpacked. Only sparse files add to them.
  const std::uint64_t grown = form_ == Form::kTar ? given_ - std::min(given_, taken_) : given_;
  if (grown <= counted_) return;
  try {
    limit_->CountUnpacked(grown - std::exchange(counted_, grown));
  } catch (const Error&) {
    failed_ = true;
    throw;
  }
}

void Archive::Fail(const char* reason) {
  failed_ = true;
  in_member_ = false;
  if (source_error_) std::rethrow_exception(source_error_);
  if (reason == nullptr) reason = archive_error_string(library_->reader.get());
  throw Error(
      ErrorCode::kBadInput,
      "it cannot be unpacked ({}), so it is cut off or damaged, and what was read from it may be wrong; copy it "
      "again in full",
      Printable(reason != nullptr ? reason : "no reason given"));
}

std::string Unpacked(std::string_view packed) {
  const auto limit = std::make_shared<UnpackLimit>();
  limit->CountPacked(packed.size());
  Archive archive(MemorySource(packed), limit);
  archive.Next();
  std::string text;
  std::vector<char> buffer(kArchiveBlockBytes);
  while (const std::size_t size = archive.Read(buffer)) text.append(buffer.data(), size);
  return text;
}

}  // namespace reckon
