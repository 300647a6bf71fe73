// Reading JSON. simdjson validates every byte; this face keeps its large header in one source file.
#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace reckon {

// Kubernetes' own decoder stops at 10,000.
inline constexpr std::size_t kJsonDepthMax = 10'240;

// Of many thousands, only those that sort first are sure to stay.
using Problems = std::vector<std::string>;

// A value inside a parsed document, or an absent one. It is valid until its parser is used again.
// Reading never fails: null counts as absent, and a value of the wrong type reads as absent and is noted as a problem.
class Json {
 public:
  enum class Type : std::uint8_t { kAbsent, kBool, kNumber, kString, kArray, kObject };

  // This value, with it and all below it noting their problems in `problems`.
  Json Noting(Problems& problems) const;
  // Notes "PARENT.KEY `complaint`".
  void Complain(std::string_view complaint) const;

  Type type() const { return type_; }
  explicit operator bool() const { return type_ != Type::kAbsent; }
  // The name of this member. An array's items carry the array's.
  std::string_view key() const { return key_; }

  // REQUIRES: `key` outlives the result.
  Json operator[](std::string_view key) const;
  // Whether the member is there, even as null.
  bool Has(std::string_view key) const;
  std::vector<Json> Items() const;
  std::vector<Json> Members() const;
  // The same for range-for, with nothing allocated. Each part lasts until the loop goes on.
  class Parts;
  Parts EachItem() const;
  Parts EachMember() const;
  // This value, made quick to ask for many members that it lacks.
  Json Sifted() const;

  std::string_view String() const;
  std::optional<std::int64_t> Int() const;
  bool Bool() const;
  std::optional<Time> Timestamp() const;
  // A string's content, or any other value's JSON. Empty when absent.
  std::string Scalar() const;
  // Compact JSON, with members in their order.
  std::string Serialized() const;

 private:
  friend class JsonParser;
  friend struct JsonAccess;

  bool Is(Type wanted, std::string_view complaint) const;

  std::array<std::uintptr_t, 2> element_{};
  Type type_ = Type::kAbsent;
  std::uint32_t key_bits_ = UINT32_MAX;  // A key whose bit is clear is not a member's.
  std::string_view parent_key_;
  std::string_view key_;
  Problems* problems_ = nullptr;
};

class Json::Parts {
 public:
  // It is its own iterator, and so goes through them once.
  Parts& begin() { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return done_; }
  const Json& operator*() const { return part_; }
  Parts& operator++();

 private:
  friend Json;

  Json part_;
  std::size_t next_ = 0;
  bool keyed_ = false;
  bool done_ = true;
};

// Holds one document at a time. One thread only.
class JsonParser {
 public:
  JsonParser();
  ~JsonParser();
  JsonParser(const JsonParser&) = delete;
  JsonParser& operator=(const JsonParser&) = delete;

  // Throws kBadInput with the cause, which never quotes the text.
  Json Parse(std::string_view text);
  // `readable_after` says how many bytes past the text may be read, which can spare a copy.
  std::optional<Json> TryParse(std::string_view text, std::size_t readable_after = 0);
  // Drops the document, and the memory that the longest so far has needed.
  void Release();

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

// Valid JSON without its white space.
std::string Minified(std::string_view json);

}  // namespace reckon
