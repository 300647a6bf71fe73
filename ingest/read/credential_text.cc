#include "ingest/read/credential_text.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "ingest/read/credential_names.h"

namespace reckon {
namespace {

constexpr std::string_view kDigits = "0123456789";
// A shorter user in a URL is taken for a person's name.
constexpr std::size_t kTokenAsUserLengthMin = 20;

using ByteSet = std::array<bool, 256>;

constexpr ByteSet SetOfBytes(std::string_view bytes) {
  ByteSet set{};
  for (const char byte : bytes) set[static_cast<unsigned char>(byte)] = true;
  return set;
}

constexpr ByteSet kNameBytes = SetOfBytes("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
// One of these is between any name and its value.
constexpr ByteSet kSeparators = SetOfBytes("=: \t,");

constexpr auto kIsNameByte = [](char byte) { return kNameBytes[static_cast<unsigned char>(byte)]; };
constexpr auto kIsSeparator = [](char byte) { return kSeparators[static_cast<unsigned char>(byte)]; };

bool IsOneOf(char byte, std::string_view bytes) { return std::ranges::find(bytes, byte) != bytes.end(); }

// What a shell or a template fills in.
bool StartsExpansion(std::string_view value) {
  if (value.starts_with("Bearer ") || value.starts_with("Basic ")) value.remove_prefix(value.find(' ') + 1);
  return (value.size() > 1 && value[0] == '$' && !IsOneOf(value[1], kDigits)) || value.starts_with('`') ||
         value.starts_with("{{") || value.starts_with("os.environ") || value.starts_with("os.getenv");
}

// Goes through the text once. The calls that return a place say where the scan goes on.
class TextScan {
 public:
  explicit TextScan(std::string_view text) : text_(text) {}

  std::optional<std::string> Run() {
    for (std::size_t at = 0; at < text_.size();) {
      const std::size_t end = NameEnd(at);
      at = end == at ? at + 1 : AfterName(at, end);
    }
    if (copied_ == 0) return std::nullopt;
    return std::move(out_.append(text_.substr(copied_)));
  }

 private:
  char At(std::size_t at) const { return at < text_.size() ? text_[at] : '\n'; }
  std::string_view Part(std::size_t from, std::size_t to) const { return text_.substr(from, to - from); }
  std::string_view From(std::size_t at) const { return text_.substr(std::min(at, text_.size())); }
  std::size_t Until(std::string_view bytes, std::size_t at) const {
    return std::min(text_.find_first_of(bytes, at), text_.size());
  }
  std::size_t Past(std::string_view bytes, std::size_t at) const {
    return std::min(text_.find_first_not_of(bytes, at), text_.size());
  }
  std::size_t NameEnd(std::size_t at) const {
    while (kIsNameByte(At(at))) ++at;
    return at;
  }
  // A quote may be escaped, inside another.
  std::string_view QuoteAt(std::size_t at) const {
    const std::size_t escape = At(at) == '\\' ? 1 : 0;
    return IsOneOf(At(at + escape), "\"'") ? text_.substr(at, escape + 1) : "";
  }

  std::size_t Blank(std::size_t from, std::size_t to, std::string_view instead = "") {
    if (IsHarmless(Part(from, to))) return to;
    out_.append(Part(copied_, from)).append(instead);
    return copied_ = to;
  }

  std::size_t AfterName(std::size_t start, std::size_t end) {
    if (end == text_.size()) return end;
    if (From(end).starts_with("://")) return InUrl(Part(start, end), end + 3);
    const std::string_view name = Part(start, end);
    const char before = start > 0 ? text_[start - 1] : '\n';
    const std::size_t closed = IsOneOf(before, "\"'") ? end + QuoteAt(end).size() : end;
    const std::size_t sign = Past(" ]", closed);
    if (At(sign) == '=' && At(sign + 1) != '=') {
      const bool signs_url = IsOneOf(before, "?&") && (name == "sig" || name == "key" || name.ends_with("Signature"));
      if (!signs_url && !NamesCredential(name)) return end;
      return sign == end ? Word(sign + 1, "") : Literal(Past(" ", sign + 1));
    }
    if (At(closed) == ':') return AfterColon(start, end, closed + 1);
    if (!name.starts_with('-') || !IsOneOf(At(closed), " \t,") || !NamesCredential(name)) return end;
    // In a list, as in ["--password", "x"].
    if (At(closed) == ',') return closed == end ? end : Literal(Past(" \r\n", closed + 1));
    std::size_t value = Past(" \t", closed);
    while (From(value).starts_with("\\\n")) value = Past(" \t", value + 2);
    return IsOneOf(At(value), "-#") ? end : Word(value, "''");
  }

  std::size_t AfterColon(std::size_t start, std::size_t end, std::size_t after) {
    const std::string_view name = Part(start, end);
    const std::size_t value = Past(" \t", after);
    if (name == "name") {
      const std::size_t from = value + QuoteAt(value).size();
      in_credential_entry_ = NamesCredential(Part(from, NameEnd(from)));
    }
    if (!(name == "value" ? in_credential_entry_ : NamesCredential(name))) return end;
    const char before = start > 0 ? text_[start - 1] : '\n';
    // A default, as in ${TOKEN:-x}.
    if (before == '{' && IsOneOf(At(after), "-="))
      return StartsExpansion(From(after + 1)) ? end : Blank(after + 1, Until("}\n", after));
    // A header, as in curl -H "Authorization: Bearer x".
    if (IsOneOf(before, "\"'") && after == end + 1) {
      if (StartsExpansion(From(value))) return end;
      const std::size_t close = Until(before == '"' ? "\"\n" : "'\n", value);
      return Blank(value, close > value && At(close - 1) == '\\' ? close - 1 : close);
    }
    if (!QuoteAt(value).empty()) return Literal(value);
    // With no space it is an image's tag, or part of an address.
    const bool joined = value == end + 1 && Lowered(name) != "authorization";
    if (joined || IsOneOf(At(value), "{[") || StartsExpansion(From(value))) return end;
    return Blank(value, YamlValueEnd(start, value), "\"\"");
  }

  std::size_t YamlValueEnd(std::size_t name, std::size_t value) const {
    const std::size_t previous = name == 0 ? std::string_view::npos : text_.find_last_not_of(" \"'", name - 1);
    std::size_t end = Until(IsOneOf(At(previous), "{,") ? ",}\r\n" : "\r\n", value);
    if (!IsOneOf(At(value), "|>") || end - value > 2 || !IsOneOf(At(end), "\r\n")) return end;
    const std::size_t indent = name - (text_.rfind('\n', name) + 1);
    while (end < text_.size()) {
      const std::size_t content = Past(" ", end + 1);
      if (content - (end + 1) <= indent && At(content) != '\n') break;
      end = Until("\n", content);
    }
    return end;
  }

  // A value in quotes, if one starts at `at`.
  std::size_t Literal(std::size_t at) {
    const std::string_view quote = QuoteAt(at);
    const std::size_t from = at + quote.size();
    // Before a space, the quote ends a text that the name was in.
    if (quote.empty() || IsOneOf(At(from), " \r\n") || From(from).starts_with("--")) return at;
    if (From(from).starts_with("; ")) return at;
    if (quote != "'" && StartsExpansion(From(from))) return at;
    std::size_t to = from;
    while (to < text_.size() && !From(to).starts_with(quote)) to += quote == "\"" && text_[to] == '\\' ? 2 : 1;
    return Blank(from, std::min(to, text_.size()));
  }

  // A word of a shell or a URL's query. `instead` keeps the next word from taking its place.
  std::size_t Word(std::size_t at, std::string_view instead) {
    if (!QuoteAt(at).empty()) return Literal(at);
    if (StartsExpansion(From(at))) return at;
    std::size_t to = at;
    while (!IsOneOf(At(to), " \t\r\n;&|<>)") && QuoteAt(to).empty()) to += At(to) == '\\' && At(to + 1) != '\n' ? 2 : 1;
    return Blank(at, to, QuoteAt(to).empty() ? instead : "''");
  }

  std::size_t InUrl(std::string_view scheme, std::size_t user) {
    const std::size_t user_end = Until(":@/?#[ \t\r\n\"'", user);
    if (!IsOneOf(At(user_end), ":@") || From(user_end).starts_with("://")) return user;
    const std::size_t password = user_end + 1;
    const std::size_t sign = At(user_end) == '@' ? user_end : PasswordEnd(password);
    if (At(sign) != '@') return user;
    const std::string_view who = Part(user, user_end);
    if (scheme.find("http") != std::string_view::npos && who.size() >= kTokenAsUserLengthMin &&
        who.find_first_of(kDigits) != std::string_view::npos && who.find_first_of(".%$") == std::string_view::npos) {
      Blank(user, user_end);
    }
    return sign > password ? Blank(password, sign) : sign;
  }

  // The place of the @ that ends a password, or of something else if there is none. People leave @, / and # unescaped.
  std::size_t PasswordEnd(std::size_t from) const {
    const std::size_t digits_end = Past(kDigits, from);
    const bool port = At(from) == '$' || (digits_end > from && IsOneOf(At(digits_end), "/?#,;"));
    std::size_t sign = text_.size();
    for (std::size_t at = from; !IsOneOf(At(at), " \t\r\n\"") && !From(at).starts_with("://"); ++at) {
      if (IsOneOf(At(at), "/?,;") && (port || sign != text_.size())) break;
      if (At(at) == '@' && !From(at).starts_with("@sha256:")) sign = at;
    }
    return sign;
  }

  const std::string_view text_;
  std::string out_;
  std::size_t copied_ = 0;            // `out_` stands for the text up to here.
  bool in_credential_entry_ = false;  // The last `name:` was a credential's, so its `value:` is one.
};

}  // namespace

std::optional<std::string> TextWithoutCredentials(std::string_view text) {
  if (std::ranges::none_of(text, kIsSeparator)) return std::nullopt;
  std::optional<std::string> blanked = TextScan(text).Run();
  // Taking a value out can change how the rest reads. Text that tangled cannot be trusted, and goes whole.
  if (blanked && TextScan(*blanked).Run()) blanked->clear();
  return blanked;
}

bool IsSettingName(std::string_view text) { return !text.empty() && std::ranges::all_of(text, kIsNameByte); }

}  // namespace reckon
