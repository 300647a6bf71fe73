#include "ingest/read/value_reader.h"

#include "base/error.h"
#include "base/text.h"
#include "ingest/limits.h"

namespace reckon {
namespace {

constexpr std::size_t kChunkBytes = 262'144;
constexpr std::size_t kFirstLineBytesMax = 4096;

bool IsJson(std::string_view content) { return content.starts_with('{') || content.starts_with('['); }

void RefuseOtherThanYaml(std::string_view content) {
  const std::string_view line = Trimmed(content.substr(0, content.find('\n')));
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff")) {
    throw Error(ErrorCode::kBadInput, "this is UTF-16, as Windows PowerShell's > writes; save it again as UTF-8");
  }
  if (content.starts_with("\x1f\x8b") || content.starts_with("\xfd\x37zXZ") ||
      content.starts_with("\x28\xb5\x2f\xfd")) {
    throw Error(ErrorCode::kBadInput, "this is compressed; send it unpacked, or load it with `reckon ingest FILE`");
  }
  if (line.starts_with("NAME") || line.starts_with("EVENT ") || line.starts_with("LAST SEEN ")) {
    throw Error(ErrorCode::kBadInput, "this is a table that kubectl printed; run it again with -o json");
  }
  if (!line.starts_with("---") && !line.starts_with('#') && !line.starts_with('%') && !line.ends_with(':') &&
      line.find(": ") == std::string_view::npos) {
    throw Error(ErrorCode::kBadInput, "this is neither JSON nor YAML; if kubectl printed it, run that with -o json");
  }
}

}  // namespace

ValueReader::ValueReader(ByteSource source, InputBudget* budget)
    : source_(std::move(source)),
      chunk_(std::make_unique_for_overwrite<char[]>(kChunkBytes)),
      arriving_(budget == nullptr ? nullptr : &budget->arriving),
      parsing_(budget == nullptr ? nullptr : &budget->parsing) {}

void ValueReader::AwaitParsing(std::size_t bytes) {
  if (bytes > kSmallValueBytes) parsing_.Resize(std::max(bytes, parsing_.bytes()));
}

void ValueReader::ReleaseParsed() { splitter_.Release(); }

std::size_t ValueReader::Read(std::span<char> buffer) {
  const std::size_t held = splitter_.held_bytes() + (yaml_ ? yaml_->held_bytes() : 0);
  // A buffer that grows by doubling may take twice what it holds.
  arriving_.Resize(held > kSmallValueBytes ? 2 * held : 0);
  return source_(buffer);
}

std::optional<StreamValue> ValueReader::Next() {
  if (has_share()) ReleaseParsed();
  parsing_.Shrink(0);
  arriving_.Shrink(0);
  if (!std::exchange(started_, true)) Start();
  if (yaml_) return NextFromYaml();
  while (true) {
    if (auto value = splitter_.Next()) return value;
    if (ended_) break;
    const std::string_view more = ReadSome();
    splitter_.Feed(ended_ ? "\n" : more);
  }
  splitter_.Finish();
  return std::nullopt;
}

std::string_view ValueReader::ReadSome() {
  const std::size_t size = ended_ ? 0 : Read({chunk_.get(), kChunkBytes});
  ended_ = size == 0;
  return {chunk_.get(), size};
}

void ValueReader::Start() {
  std::string start;
  while (!ended_ && !IsJson(SkipBlanks(start)) && SkipBlanks(start).find('\n') == std::string_view::npos &&
         SkipBlanks(start).size() < kFirstLineBytesMax && start.size() < kChunkBytes) {
    start += ReadSome();
  }
  if (IsJson(SkipBlanks(start)) || SkipBlanks(start).empty()) return splitter_.Feed(ended_ ? start + '\n' : start);
  RefuseOtherThanYaml(SkipBlanks(start));
  yaml_start_ = std::move(start);
  auto whole = [this, read_ahead = MemorySource(yaml_start_)](std::span<char> buffer) {
    const std::size_t size = read_ahead(buffer);
    return size > 0 || ended_ ? size : Read(buffer);
  };
  yaml_ = std::make_unique<YamlToJson>(std::move(whole), kValueBytesMax);
}

std::optional<StreamValue> ValueReader::NextFromYaml() {
  std::optional<StreamValue> value;
  bool in_splitter = false;
  const auto split = [&](std::string_view json) {
    if (json.empty()) return;
    in_splitter = true;
    splitter_.Feed(json);
    value = splitter_.Next();
    in_splitter = false;
  };
  try {
    while (!value && yaml_->ConvertDocument(split)) {
    }
  } catch (const Error&) {
    if (!in_splitter) yaml_error_line_ = yaml_->line();
    throw;
  }
  if (!value || yaml_->end() == YamlToJson::End::kClosed) return value;
  if (yaml_->end() == YamlToJson::End::kInMetadata) {
    yaml_error_line_ = yaml_->line();
    throw Error(ErrorCode::kBadInput,
                "the YAML ends inside this line, so it may be cut off; save it again in full, with its last line end");
  }
  value->open_ended = true;
  return value;
}

}  // namespace reckon
