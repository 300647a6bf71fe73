#include "ingest/read/record_scanner.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/json.h"
#include "ingest/limits.h"

namespace reckon {
namespace {

constexpr std::size_t kScanChunkBytes = 262'144;
constexpr std::size_t kWrapperKeyBytesMax = 16;

// As CloudWatch, Azure Monitor, Cloud Logging, an audit webhook and OTLP batch their records.
bool HoldsRecords(std::string_view key) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"events", "logEvents", "results", "records", "entries", "items", "resourceLogs", "scopeLogs", "logRecords"});
  return std::ranges::count(kKeys, key) > 0;
}

bool IsBlank(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

}  // namespace

RecordScanner::RecordScanner(ByteSource source) : source_(std::move(source)), chunk_(kScanChunkBytes) {}

std::optional<ScannedRecord> RecordScanner::Next() {
  while (!ended_) {
    if (at_ == size_) {
      at_ = size_ = 0;
      size_ = source_(chunk_);
      ended_ = size_ == 0;
    }
    std::optional<State> state;
    if (ended_) {
      if (depth_ == 0) record_.clear();
      if (depth_ == 0) record_line_ = line_;
      state = depth_ > 0 || !around_.empty() ? State::kCutOff : Between('\n');
    }
    while (!state && at_ < size_) state = depth_ > 0 ? InRecord() : Between(chunk_[at_++]);
    if (state) return ScannedRecord{*state, record_, record_line_};
  }
  return std::nullopt;
}

// Returns whether the byte is the closing quote.
bool RecordScanner::InString(char byte) {
  if (std::exchange(escaped_, false)) return false;
  escaped_ = byte == '\\';
  in_string_ = byte != '"';
  return !in_string_;
}

std::optional<RecordScanner::State> RecordScanner::Between(char byte) {
  if (byte == '\n') {
    in_string_ = escaped_ = false;
    const bool only_text = std::exchange(line_has_text_, false) && !line_has_record_;
    line_has_record_ = false;
    record_line_ = line_++;
    if (only_text) record_.clear();
    return only_text ? std::optional(State::kNoJson) : std::nullopt;
  }
  if (in_string_) {
    InString(byte);
  } else if (byte == '{' && (around_.empty() || around_.back())) {
    record_ = "{";
    record_line_ = line_;
    depth_ = 1;
    previous_ = byte;
    too_large_ = at_line_start_ = false;
    line_has_record_ = true;
  } else if (around_.empty() && (byte != '[' || line_has_text_)) {
    // What is not ASCII may be a byte-order mark.
    line_has_text_ |= !IsBlank(byte) && byte != ',' && static_cast<unsigned char>(byte) < 0x80;
  } else if (byte == '{' || byte == '[') {
    if (around_.size() > kJsonDepthMax) return Abandon();
    around_.push_back(byte == '[' && (around_.empty() || around_.back()));
  } else if (byte == '}' || byte == ']') {
    around_.pop_back();
  } else {
    in_string_ = byte == '"';
  }
  return std::nullopt;
}

// Reads on to the end of the record or of the chunk.
std::optional<RecordScanner::State> RecordScanner::InRecord() {
  const std::size_t from = at_;
  for (; at_ < size_; ++at_) {
    const char byte = chunk_[at_];
    if (in_string_) {
      if (byte == '\n') return Abandon();
      if (!InString(byte) && depth_ == 1 && key_.size() < kWrapperKeyBytesMax) key_ += byte;
      continue;
    }
    const bool starts_line = std::exchange(at_line_start_, byte == '\n');
    if (byte == '\n') ++line_;
    if (IsBlank(byte)) continue;
    const char previous = std::exchange(previous_, byte);
    if (byte == '"') {
      in_string_ = true;
      key_.clear();
    } else if (byte == '[' && depth_ == 1 && HoldsRecords(key_)) {
      ++at_;
      depth_ = 0;
      around_.insert(around_.end(), {false, true});
      return around_.size() > kJsonDepthMax ? std::optional(Abandon()) : std::nullopt;
    } else if (byte == '{' || byte == '[') {
      // A line that was cut off shows in the next one, which starts where no value can.
      if ((starts_line && around_.empty()) || (previous != ':' && previous != ',' && previous != '[')) return Abandon();
      ++depth_;
    } else if ((byte == '}' || byte == ']') && --depth_ == 0) {
      ++at_;
      Keep(from);
      return too_large_ ? State::kTooLarge : State::kWhole;
    }
  }
  Keep(from);
  return std::nullopt;
}

void RecordScanner::Keep(std::size_t from) {
  too_large_ |= record_.size() + at_ - from > kValueBytesMax;
  if (!too_large_) record_.append(chunk_.data() + from, at_ - from);
}

RecordScanner::State RecordScanner::Abandon() {
  if (around_.size() > kJsonDepthMax) around_.clear();
  depth_ = 0;
  in_string_ = escaped_ = false;
  return State::kCutOff;
}

}  // namespace reckon
