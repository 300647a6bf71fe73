// Messages as the bytes of message.fbs.
#pragma once

#include <string>
#include <vector>

#include "model/message.h"

namespace reckon {

inline constexpr std::uint16_t kKafkaFormat = 1;

// One Kafka message for each `part_bytes` of the body. REQUIRES: `message` has `sent_at` and a unique `request_id`.
std::vector<std::string> EncodeEvent(const Message& message, const std::string& log_id, std::size_t part_bytes);
std::string EncodeHello(const std::string& log_id, Time now);
std::string EncodeHeartbeat(const std::string& log_id, const std::string& watcher, Time now);

}  // namespace reckon
