#include "ingest/read/otlp.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "ingest/limits.h"
#include "ingest/read/record_scanner.h"

namespace reckon {
namespace {

[[noreturn]] void ThrowNotOtlp(const Json& value) {
  throw Error(ErrorCode::kBadInput, "the {} {} is not as OTLP has it; send what the collector wrote",
              Printable(value.key()), Quoted(value.Scalar()));
}

std::vector<Json> OtlpItems(const Json& list) {
  if (list && list.type() != Json::Type::kArray) ThrowNotOtlp(list);
  return list.Items();
}

// OTLP writes 64-bit numbers as strings, and allows plain ones.
std::int64_t OtlpInteger(const Json& value) {
  const auto number = value ? ParseNumber<std::int64_t>(value.Scalar()) : 0;
  if (!number) ThrowNotOtlp(value);
  return *number;
}

void WriteAnyValue(const Json& any, JsonWriter& json) {
  if (any && any.type() != Json::Type::kObject) ThrowNotOtlp(any);
  const std::vector<Json> members = any.Members();
  const Json value = members.empty() ? Json() : members.front();
  const std::string_view type = value.key();
  if (type == "kvlistValue") {
    json.BeginObject();
    for (const Json& entry : OtlpItems(value["values"])) WriteAnyValue(entry["value"], json.Key(entry["key"].String()));
    json.EndObject();
  } else if (type == "arrayValue") {
    json.BeginArray();
    for (const Json& item : OtlpItems(value["values"])) WriteAnyValue(item, json);
    json.EndArray();
  } else if (type == "intValue") {
    json.Value(OtlpInteger(value));
  } else if (!value || type == "stringValue" || type == "boolValue" || type == "doubleValue" || type == "bytesValue") {
    json.Raw(value.Serialized());
  } else {
    ThrowNotOtlp(value);
  }
}

OtlpRecord ReadOtlpRecord(const Json& record) {
  OtlpRecord read;
  // A processor may have turned the body into text.
  if (const Json text = record["body"]["stringValue"]) {
    read.body = text.String();
  } else {
    JsonWriter json(read.body);
    WriteAnyValue(record["body"], json);
  }
  for (const std::string_view key : {"timeUnixNano", "observedTimeUnixNano"}) {
    const std::int64_t nanos = OtlpInteger(record[key]);
    if (nanos < 0) ThrowNotOtlp(record[key]);
    if (!read.time) read.time = StoredTime(nanos);
  }
  return read;
}

class OtlpRebatcher {
 public:
  explicit OtlpRebatcher(ByteSource source) : scanner_(std::move(source)) {}

  std::size_t Read(std::span<char> buffer) {
    if (given_ == batch_.size()) NextBatch();
    const std::size_t size = batch_.copy(buffer.data(), buffer.size(), given_);
    given_ += size;
    return size;
  }

 private:
  void NextBatch() {
    batch_.clear();
    given_ = 0;
    const std::optional<ScannedRecord> record = scanner_.Next();
    if (!record) return;
    if (record->state == ScannedRecord::State::kTooLarge) {
      throw Error(ErrorCode::kTooLarge, "the record at line {} is larger than the limit of {} MiB; leave it out",
                  record->line, kValueBytesMax >> 20);
    }
    if (record->state != ScannedRecord::State::kWhole) {
      throw Error(ErrorCode::kBadInput, "the JSON is cut off or malformed at line {}; save it again in full",
                  record->line);
    }
    batch_.append(record->line - line_, '\n');
    batch_.append(R"({"resourceLogs":[{"scopeLogs":[{"logRecords":[)").append(record->text).append("]}]}]}");
    line_ += std::ranges::count(batch_, '\n');
  }

  RecordScanner scanner_;
  std::string batch_;
  std::size_t given_ = 0;
  std::size_t line_ = 1;
};

}  // namespace

std::vector<OtlpRecord> ReadOtlpBatch(const Json& batch) {
  std::vector<OtlpRecord> records;
  for (const Json& resource : OtlpItems(batch["resourceLogs"])) {
    for (const Json& scope : OtlpItems(resource["scopeLogs"])) {
      for (const Json& record : OtlpItems(scope["logRecords"])) records.push_back(ReadOtlpRecord(record));
    }
  }
  // The collector groups them by resource.
  std::ranges::stable_sort(records, {}, &OtlpRecord::time);
  return records;
}

ByteSource InSmallOtlpBatches(ByteSource source) {
  return [rebatcher = std::make_shared<OtlpRebatcher>(std::move(source))](std::span<char> buffer) {
    return rebatcher->Read(buffer);
  };
}

}  // namespace reckon
