#include "base/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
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

}  // namespace

bool IsPacked(std::string_view head) {
  constexpr std::size_t kTarMagicAt = 257;
  constexpr auto kMagic = std::to_array<std::string_view>(
      {"\x1f\x8b", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18", "BZh", "PK\x03\x04", "PK\x05\x06"});
  const std::string_view tar_magic = head.substr(std::min(head.size(), kTarMagicAt), 8);
  return std::ranges::any_of(kMagic, [&](std::string_view magic) { return head.starts_with(magic); }) ||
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

struct Archive::Library {
  std::unique_ptr<archive, int (*)(archive*)> reader{archive_read_new(), archive_read_free};
};

Archive::Archive(ByteSource source, std::shared_ptr<UnpackLimit> limit)
    : source_(std::move(source)), limit_(std::move(limit)), buffer_(kArchiveBlockBytes) {}

Archive::~Archive() = default;

void Archive::Open() {
  library_ = std::make_unique<Library>();
  archive* reader = library_->reader.get();
  // Not all that the library knows: for some of the others it would start programs.
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_xz, archive_read_support_filter_zstd,
        archive_read_support_filter_bzip2, archive_read_support_format_tar, archive_read_support_format_zip_streamable,
        archive_read_support_format_raw, archive_read_support_format_empty}) {
    if (support(reader) != ARCHIVE_OK) Fail();
  }
  const auto read = [](archive* /*reader*/, void* context, const void** block) -> la_ssize_t {
    Archive& self = *static_cast<Archive*>(context);
    *block = self.buffer_.data();
    try {
      return static_cast<la_ssize_t>(self.source_(self.buffer_));
    } catch (...) {
      self.source_error_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  };
  if (archive_read_open(reader, this, nullptr, read, nullptr) != ARCHIVE_OK) Fail();
}

std::optional<Archive::Member> Archive::Next() {
  if (failed_) return std::nullopt;
  if (!library_) Open();
  // The library would skip the rest of the member unseen by the limit.
  for (std::vector<char> rest(kArchiveBlockBytes); in_member_;) Read(rest);
  archive* reader = library_->reader.get();
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(reader, &entry);
  if (result == ARCHIVE_EOF) return std::nullopt;
  if (result < ARCHIVE_WARN) Fail();
  limit_->CountUnpacked(kMemberHeaderBytes);
  in_member_ = true;
  if (archive_format(reader) == ARCHIVE_FORMAT_RAW) return Member{Member::Type::kWhole};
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
  const la_ssize_t size = archive_read_data(library_->reader.get(), buffer.data(), buffer.size());
  if (size < 0) Fail();
  in_member_ = size > 0;
  try {
    limit_->CountUnpacked(size);
  } catch (const Error&) {
    failed_ = true;
    throw;
  }
  return size;
}

void Archive::Fail() {
  failed_ = true;
  in_member_ = false;
  if (source_error_) std::rethrow_exception(source_error_);
  const char* reason = archive_error_string(library_->reader.get());
  throw Error(ErrorCode::kBadInput, "it cannot be unpacked ({}), so it may be cut off; copy it again in full",
              Printable(reason != nullptr ? reason : "damaged"));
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
