// Finds the records of an exported log, whatever they are wrapped in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace reckon {

struct ScannedRecord {
  enum class State : std::uint8_t {
    kWhole,
    kTooLarge,  // `text` is its start.
    kCutOff,
    kNoJson,  // A line of other text.
  };

  State state = State::kWhole;
  std::string_view text;  // Its braces match, but it has not been validated.
  std::size_t line = 0;
};

// A record is a JSON object that stands alone, follows other text on its line, or is in an array. That array may be a
// member, such as "events" or "logRecords", of an object of any size. Memory is bounded by one record.
class RecordScanner {
 public:
  explicit RecordScanner(ByteSource source);

  // The text lasts until the next call. Nothing at the end. After damage it goes on with the next record.
  std::optional<ScannedRecord> Next();

 private:
  using State = ScannedRecord::State;

  std::optional<State> InRecord();
  std::optional<State> Between(char byte);
  bool InString(char byte);
  void Keep(std::size_t from);
  State Abandon();

  ByteSource source_;
  std::vector<char> chunk_;
  std::size_t at_ = 0;
  std::size_t size_ = 0;
  std::size_t line_ = 1;
  bool ended_ = false;

  // The brackets that are open around the record: whether each is an array that holds records.
  std::vector<bool> around_;
  bool line_has_text_ = false;
  bool line_has_record_ = false;

  std::string record_;
  std::size_t record_line_ = 0;
  std::size_t depth_ = 0;  // Non-zero inside a record.
  bool too_large_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
  char previous_ = 0;  // The last byte outside strings and white space.
  bool at_line_start_ = false;
  std::string key_;  // The start of the last string that was at the top of the record.
};

}  // namespace reckon
