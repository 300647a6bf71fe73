#include "ingest/value_reader.h"

#include "ingest/limits.h"
#include "model/error.h"
#include "model/text.h"

namespace reckon {
namespace {

constexpr std::size_t kChunkBytes = 262'144;
constexpr std::size_t kFirstLineBytesMax = 4096;

std::string_view Content(std::string_view start) {
  return start.substr(std::min(start.find_first_not_of(" \t\r\n\xef\xbb\xbf"), start.size()));
}

bool IsJson(std::string_view content) { return content.starts_with('{') || content.starts_with('['); }

void RefuseOtherThanYaml(std::string_view content) {
  const std::string_view line = Trimmed(content.substr(0, content.find('\n')));
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff")) {
    throw Error(ErrorCode::kBadInput, "this is UTF-16, as Windows PowerShell's > writes; save it again as UTF-8");
  }
  if (content.starts_with("\x1f\x8b") || content.starts_with("\xfd\x37zXZ") ||
      content.starts_with("\x28\xb5\x2f\xfd")) {
    throw Error(ErrorCode::kBadInput,
                "this is compressed; unpack it on the way in, as in `xzcat FILE | reckon ingest -`");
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

ValueReader::ValueReader(ByteSource source)
    : source_(std::move(source)), chunk_(std::make_unique_for_overwrite<char[]>(kChunkBytes)) {}

std::optional<StreamValue> ValueReader::Next() {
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
  const std::size_t size = ended_ ? 0 : source_({chunk_.get(), kChunkBytes});
  ended_ = size == 0;
  return {chunk_.get(), size};
}

void ValueReader::Start() {
  std::string start;
  while (!ended_ && !IsJson(Content(start)) && Content(start).find('\n') == std::string_view::npos &&
         Content(start).size() < kFirstLineBytesMax && start.size() < kValueBytesMax) {
    start += ReadSome();
  }
  if (IsJson(Content(start)) || Content(start).empty()) return splitter_.Feed(ended_ ? start + '\n' : start);
  RefuseOtherThanYaml(Content(start));
  yaml_start_ = std::move(start);
  auto whole = [this, read_ahead = MemorySource(yaml_start_)](std::span<char> buffer) {
    const std::size_t size = read_ahead(buffer);
    return size > 0 || ended_ ? size : source_(buffer);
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
  return value;
}

}  // namespace reckon
