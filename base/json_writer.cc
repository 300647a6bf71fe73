#include "base/json_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace reckon {

JsonWriter& JsonWriter::Key(std::string_view key) {
  Value(key);
  out_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  if (std::exchange(needs_comma_, true)) out_ += ',';
  out_ += '"';
  std::size_t plain_from = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= 0x20 && byte != '"' && byte != '\\') continue;
    out_.append(text.substr(plain_from, i - plain_from));
    out_ += byte < 0x20 ? fmt::format("\\u{:04x}", byte) : std::string{'\\', text[i]};
    plain_from = i + 1;
  }
  out_.append(text.substr(plain_from)) += '"';
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  if (needs_comma_) out_ += ',';
  out_ += json;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::OneLine(std::string_view json) {
  const bool one_line = json.find('\n') == std::string_view::npos && json.find('\r') == std::string_view::npos;
  return one_line ? Raw(json) : Raw(Minified(json));
}

JsonWriter& JsonWriter::Sorted(const Json& value) {
  switch (value.type()) {
    case Json::Type::kString:
      return Value(value.String());
    case Json::Type::kArray:
      BeginArray();
      for (const Json& item : value.EachItem()) Sorted(item);
      return EndArray();
    case Json::Type::kObject: {
      std::vector<Json> members = value.Members();
      std::ranges::sort(members, {}, &Json::key);
      BeginObject();
      for (const Json& member : members) Key(member.key()).Sorted(member);
      return EndObject();
    }
    default:
      return Raw(value.Serialized());
  }
}

JsonWriter& JsonWriter::Open(char bracket) {
  if (std::exchange(needs_comma_, false)) out_ += ',';
  out_ += bracket;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  out_ += bracket;
  needs_comma_ = true;
  return *this;
}

}  // namespace reckon
