// A Record as the bytes of record.fbs.
#pragma once

#include <optional>
#include <string_view>

#include "model/message.h"

namespace reckon {

// The result lasts until `builder` is used again.
std::string_view EncodeRecord(const Record& record, flatbuffers::FlatBufferBuilder& builder);

// The record points into `bytes`. Nothing if they are malformed. REQUIRES: `bytes` are aligned to 8.
std::optional<Record> DecodeRecord(Seq seq, std::string_view bytes);

}  // namespace reckon
