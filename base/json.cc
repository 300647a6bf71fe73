#include "base/json.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace reckon {

using Element = simdjson::dom::element;

namespace {

// A value on simdjson's tape, whose format its doc/tape.md gives. Reading facts is mostly looking members up, and the
// library's iterators take three times as long over that.
struct TapePlace {
  const simdjson::dom::document* document;
  std::size_t index;

  std::uint64_t word() const { return document->tape[index]; }
  char tag() const { return static_cast<char>(word() >> 56); }
  TapePlace Following() const { return {document, index + 1}; }

  // Past this value and all that is in it.
  TapePlace After() const {
    // Which it is cannot be predicted, so there is no branch.
    static constexpr auto kWords = [] {
      std::array<std::uint8_t, 256> words{};
      words.fill(1);
      words['l'] = words['u'] = words['d'] = 2;
      words['{'] = words['['] = 0;
      return words;
    }();
    const std::size_t words = kWords[word() >> 56];
    const std::size_t is_container = words == 0 ? SIZE_MAX : 0;
    return {document, (static_cast<std::uint32_t>(word()) & is_container) | ((index + words) & ~is_container)};
  }

  // Of an object or array. It stops counting at 2^24.
  std::size_t Count() const { return word() >> 32 & 0xff'ffff; }

  std::string_view Text() const {
    const auto* stored = reinterpret_cast<const char*>(&document->string_buf[word() << 8 >> 8]);
    std::uint32_t length = 0;
    std::memcpy(&length, stored, sizeof(length));
    return {stored + sizeof(length), length};
  }

  Json::Type type() const {
    static constexpr auto kTypes = [] {
      std::array<Json::Type, 256> types{};
      types['{'] = Json::Type::kObject;
      types['['] = Json::Type::kArray;
      types['"'] = Json::Type::kString;
      types['t'] = types['f'] = Json::Type::kBool;
      types['l'] = types['u'] = types['d'] = Json::Type::kNumber;
      return types;
    }();
    return kTypes[word() >> 56];
  }

  // Of an object.
  std::optional<TapePlace> Member(std::string_view key) const {
    for (TapePlace entry = Following(); entry.tag() != '}'; entry = entry.Following().After()) {
      // Most keys are told apart by their length and last byte, which spares a call of memcmp.
      const std::string_view name = entry.Text();
      if (name.size() == key.size() && (key.empty() || name.back() == key.back()) && name == key)
        return entry.Following();
    }
    return std::nullopt;
  }
};

std::uint32_t BitOfKey(std::string_view key) {
  return 1U << (key.empty() ? 0 : (key.size() + 7 * std::size_t{static_cast<unsigned char>(key.back())}) % 32);
}

}  // namespace

struct JsonAccess {
  static TapePlace PlaceOf(const Json& json) { return std::bit_cast<TapePlace>(json.element_); }
  static Element Unwrap(const Json& json) { return std::bit_cast<Element>(json.element_); }

  static Json Absent(const Json& parent, std::string_view key) {
    Json child;
    child.parent_key_ = parent.key_;
    child.key_ = key;
    child.problems_ = parent.problems_;
    return child;
  }

  static void Fill(Json& json, TapePlace place) {
    json.element_[0] = reinterpret_cast<std::uintptr_t>(place.document);
    json.element_[1] = place.index;
    json.type_ = place.type();
    json.key_bits_ = UINT32_MAX;
  }
};

Json Json::Noting(Problems& problems) const {
  Json noting = *this;
  noting.problems_ = &problems;
  return noting;
}

void Json::Complain(std::string_view complaint) const {
  constexpr std::size_t kProblemsHeldMax = 4096;
  if (problems_ == nullptr) return;
  if (problems_->size() >= kProblemsHeldMax) {
    std::ranges::sort(*problems_);
    problems_->erase(std::unique(problems_->begin(), problems_->end()), problems_->end());
    problems_->resize(std::min(problems_->size(), kProblemsHeldMax / 2));
  }
  problems_->push_back(fmt::format("{}{}{} {}", parent_key_, parent_key_.empty() ? "" : ".", key_, complaint));
}

bool Json::Is(Type wanted, std::string_view complaint) const {
  if (type_ != wanted && type_ != Type::kAbsent) [[unlikely]]
    Complain(complaint);
  return type_ == wanted;
}

Json Json::operator[](std::string_view key) const {
  Json member = JsonAccess::Absent(*this, key);
  if (!Is(Type::kObject, "is not an object") || (key_bits_ & BitOfKey(key)) == 0) return member;
  if (const auto found = JsonAccess::PlaceOf(*this).Member(key)) JsonAccess::Fill(member, *found);
  return member;
}

bool Json::Has(std::string_view key) const { return type_ == Type::kObject && JsonAccess::PlaceOf(*this).Member(key); }

std::vector<Json> Json::Items() const {
  std::vector<Json> items;
  if (type_ == Type::kArray) items.reserve(JsonAccess::PlaceOf(*this).Count());
  for (const Json& item : EachItem()) items.push_back(item);
  return items;
}

std::vector<Json> Json::Members() const {
  std::vector<Json> members;
  if (type_ == Type::kObject) members.reserve(JsonAccess::PlaceOf(*this).Count());
  for (const Json& member : EachMember()) members.push_back(member);
  return members;
}

Json::Parts Json::EachItem() const {
  Parts items;
  if (!Is(Type::kArray, "is not a list")) return items;
  items.part_ = *this;
  items.next_ = JsonAccess::PlaceOf(*this).Following().index;
  ++items;
  return items;
}

Json::Parts Json::EachMember() const {
  Parts members;
  if (!Is(Type::kObject, "is not an object")) return members;
  members.part_ = *this;
  members.part_.parent_key_ = key_;
  members.keyed_ = true;
  members.next_ = JsonAccess::PlaceOf(*this).Following().index;
  ++members;
  return members;
}

Json::Parts& Json::Parts::operator++() {
  TapePlace place{JsonAccess::PlaceOf(part_).document, next_};
  done_ = place.tag() == (keyed_ ? '}' : ']');
  if (done_) return *this;
  if (keyed_) part_.key_ = std::exchange(place, place.Following()).Text();
  JsonAccess::Fill(part_, place);
  next_ = place.After().index;
  return *this;
}

Json Json::Sifted() const {
  Json sifted = *this;
  if (type_ != Type::kObject) return sifted;
  sifted.key_bits_ = 0;
  for (const Json& member : EachMember()) sifted.key_bits_ |= BitOfKey(member.key());
  return sifted;
}

std::string_view Json::String() const {
  return Is(Type::kString, "is not a string") ? JsonAccess::PlaceOf(*this).Text() : "";
}

std::optional<std::int64_t> Json::Int() const {
  if (type_ == Type::kAbsent) return std::nullopt;
  std::int64_t value = 0;
  if (JsonAccess::Unwrap(*this).get(value) == 0) return value;
  Complain("is not an integer");
  return std::nullopt;
}

bool Json::Bool() const {
  return Is(Type::kBool, "is not true or false") && JsonAccess::Unwrap(*this).get_bool().value_unsafe();
}

std::optional<Time> Json::Timestamp() const {
  if (!Is(Type::kString, "is not a time")) return {};
  const auto time = ParseTime(String());
  if (!time) Complain("is not an RFC 3339 time");
  return time;
}

std::string Json::Scalar() const {
  if (type_ == Type::kAbsent) return {};
  return type_ == Type::kString ? std::string(String()) : Serialized();
}

std::string Json::Serialized() const {
  return type_ == Type::kAbsent ? "null" : simdjson::minify(JsonAccess::Unwrap(*this));
}

namespace {

// A custom resource may hold 1e20, which Go writes out in full. simdjson refuses integers beyond 64 bits.
std::string WithLongIntegersAsFloats(std::string_view json) {
  constexpr std::size_t kSafeDigitsMax = 18;
  std::string out;
  bool in_string = false;
  for (std::size_t at = 0, length = 0; at < json.size(); at += length) {
    const bool escape = in_string && json[at] == '\\';
    if (json[at] == '"') in_string = !in_string;
    length = escape ? 2 : std::max<std::size_t>(json.find_first_not_of("0123456789+-.eE", at) - at, 1);
    const std::string_view token = json.substr(at, length);
    length = token.size();
    out += token;
    if (!in_string && length > kSafeDigitsMax && token.find_first_of(".eE") == std::string_view::npos) out += ".0";
  }
  return out;
}

}  // namespace

struct JsonParser::Parser {
  simdjson::dom::parser dom;
  simdjson::error_code error = simdjson::SUCCESS;
};

JsonParser::JsonParser() { Release(); }

void JsonParser::Release() {
  parser_ = std::make_unique<Parser>();
  if (parser_->dom.allocate(0, kJsonDepthMax + 1) != 0) throw std::bad_alloc();
}

JsonParser::~JsonParser() = default;

std::optional<Json> JsonParser::TryParse(std::string_view text, std::size_t readable_after) {
  Element root;
  const bool copy = readable_after < simdjson::SIMDJSON_PADDING;
  parser_->error = text.empty() ? simdjson::EMPTY : parser_->dom.parse(text.data(), text.size(), copy).get(root);
  if (parser_->error == simdjson::NUMBER_ERROR)
    parser_->error = parser_->dom.parse(WithLongIntegersAsFloats(text)).get(root);
  if (parser_->error != 0) return std::nullopt;
  Json json;
  JsonAccess::Fill(json, std::bit_cast<TapePlace>(root));
  return json;
}

Json JsonParser::Parse(std::string_view text) {
  if (const auto root = TryParse(text)) return *root;
  switch (parser_->error) {
    case simdjson::UTF8_ERROR:
      throw Error(ErrorCode::kBadInput, "the JSON is not valid UTF-8; save it again as UTF-8");
    case simdjson::NUMBER_ERROR:
      throw Error(ErrorCode::kBadInput, "the JSON has a number that is malformed or out of range; correct it");
    default:
      throw Error(ErrorCode::kBadInput, "the JSON is malformed ({}); correct it or save it again",
                  simdjson::error_message(parser_->error));
  }
}

std::string Minified(std::string_view json) {
  std::string out(json.size() + simdjson::SIMDJSON_PADDING, '\0');
  std::size_t size = 0;
  if (simdjson::minify(json.data(), json.size(), out.data(), size) != 0) return std::string(json);
  out.resize(size);
  return out;
}

}  // namespace reckon
