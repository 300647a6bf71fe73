#include "ingest/read/input_files.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>
#include <vector>

#include "base/text.h"
#include "base/unpack.h"

namespace reckon {
namespace {

constexpr int kArchivesDeepMax = 5;

// A watch in a pipe may give one event and then nothing for hours, so that must be enough.
bool IsTelling(std::string_view head) {
  const std::string_view content = SkipBlanks(head);
  if (head.size() >= kInputHeadBytes) return true;
  if (content.starts_with('{')) return Trimmed(content).ends_with('}');
  if (Trimmed(content) == "---") return false;
  return !content.starts_with('[') && content.find('\n') != std::string_view::npos;
}

void ReadHead(InputFile& file) {
  const auto head = std::make_shared<std::string>();
  bool ended = false;
  for (std::vector<char> buffer(4 * kInputHeadBytes); !ended && !IsTelling(*head);) {
    const std::size_t size = file.bytes(buffer);
    head->append(buffer.data(), size);
    ended = size == 0;
  }
  file.head = *head;
  file.bytes = [head, ended, again = MemorySource(*head), rest = std::move(file.bytes)](std::span<char> buffer) {
    const std::size_t size = again(buffer);
    return size > 0 || ended ? size : rest(buffer);
  };
}

void WalkPacked(InputFile file, const std::shared_ptr<UnpackLimit>& limit, int depth, const InputVisitor& visitor) {
  const std::string name = file.name;
  const auto fail = [&](const Error& error) { visitor.fail(error.Prefixed(name + ": ")); };
  try {
    ReadHead(file);
  } catch (const Error& error) {
    return fail(error);
  }
  if (!IsPacked(file.head)) return visitor.visit(std::move(file));
  if (depth == kArchivesDeepMax) return visitor.pass_over(name, "packed too many times over");
  const auto archive = std::make_shared<Archive>(std::move(file.bytes), limit);
  const ByteSource content = [archive](std::span<char> buffer) { return archive->Read(buffer); };
  while (true) {
    using Type = Archive::Member::Type;
    std::optional<Archive::Member> member;
    try {
      member = archive->Next();
    } catch (const Error& error) {
      return fail(error);
    }
    if (!member) return;
    if (member->type == Type::kWhole) return WalkPacked({name, "", content, file.named}, limit, depth + 1, visitor);
    const std::string inner = fmt::format("{}/{}", name, Printable(member->name));
    if (member->type == Type::kFile) WalkPacked({inner, "", content, false}, limit, depth + 1, visitor);
    if (member->type == Type::kOther) visitor.pass_over(inner, "links or devices");
  }
}

ByteSource SourceOf(FileDescriptor descriptor) {
  return [file = std::make_shared<FileDescriptor>(std::move(descriptor))](std::span<char> buffer) {
    return file->Read(buffer);
  };
}

void WalkFolder(const std::filesystem::path& folder, std::optional<std::uint64_t> bytes_max,
                const InputVisitor& visitor) {
  std::error_code failure;
  std::vector<std::filesystem::directory_entry> entries(std::filesystem::directory_iterator(folder, failure), {});
  if (failure) {
    return visitor.fail(Error(ErrorCode::kBadInput, "cannot read the folder {} ({}); check its permissions",
                              Printable(folder.string()), failure.message()));
  }
  std::sort(entries.begin(), entries.end());
  for (const std::filesystem::directory_entry& entry : entries) {
    InputFile file{.name = Printable(entry.path().string()), .named = false};
    if (entry.is_directory(failure) && !entry.is_symlink(failure)) {
      WalkFolder(entry.path(), bytes_max, visitor);
      continue;
    }
    if (!entry.is_regular_file(failure)) {
      visitor.pass_over(file.name, "links or devices");
      continue;
    }
    try {
      file.bytes = SourceOf(FileDescriptor::OpenToRead(entry.path()));
    } catch (const Error& error) {
      visitor.fail(error);
      continue;
    }
    WalkStream(std::move(file), bytes_max, visitor);
  }
}

}  // namespace

void WalkInput(const std::string& path, std::optional<std::uint64_t> unpacked_bytes_max, const InputVisitor& visitor) {
  if (path == "-")
    return WalkStream({"stdin", "", SourceOf(FileDescriptor(::dup(STDIN_FILENO)))}, unpacked_bytes_max, visitor);
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    return WalkFolder(path, unpacked_bytes_max, visitor);
  WalkStream({Printable(path), "", SourceOf(FileDescriptor::OpenToRead(path))}, unpacked_bytes_max, visitor);
}

void WalkStream(InputFile file, std::optional<std::uint64_t> unpacked_bytes_max, const InputVisitor& visitor) {
  const auto limit = std::make_shared<UnpackLimit>(unpacked_bytes_max);
  file.bytes = [limit, packed = std::move(file.bytes)](std::span<char> buffer) {
    const std::size_t size = packed(buffer);
    limit->CountPacked(size);
    return size;
  };
  WalkPacked(std::move(file), limit, 0, visitor);
}

}  // namespace reckon
