#include "store/kafka/wire.h"

#include "model/facts.h"
#include "store/kafka/message_generated.h"

namespace reckon {
namespace {

namespace wire = fb::kafka;

std::string Sealed(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<wire::Message> message) {
  wire::FinishMessageBuffer(builder, message);
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

std::string EncodeSignal(wire::Purpose purpose, const std::string& log_id, const std::string& sender, Time now) {
  flatbuffers::FlatBufferBuilder builder;
  return Sealed(builder, wire::CreateMessage(builder, kKafkaFormat, purpose, PutText(builder, log_id),
                                             PutText(builder, sender), ToNanos(now)));
}

}  // namespace

std::vector<std::string> EncodeEvent(const Message& message, const std::string& log_id, std::size_t part_bytes) {
  const std::size_t parts = (message.body.size() + part_bytes - 1) / part_bytes;
  std::vector<std::string> encoded;
  for (std::size_t part = 0; part < parts; ++part) {
    const std::string_view bytes = std::string_view(message.body).substr(part * part_bytes, part_bytes);
    flatbuffers::FlatBufferBuilder builder(bytes.size() + 256);
    const auto body = PutNested(builder, bytes);
    const auto log = PutText(builder, log_id);
    const auto type = PutText(builder, TypeName(message.type));
    const auto request_id = PutText(builder, message.request_id);
    wire::MessageBuilder out(builder);
    out.add_sent_at(ToNanos(message.sent_at));
    if (message.time) out.add_time(ToNanos(*message.time));
    if (message.epoch) out.add_epoch(*message.epoch);
    out.add_log_id(log);
    out.add_type(type);
    out.add_request_id(request_id);
    out.add_part(part);
    out.add_parts(parts);
    out.add_body(body);
    out.add_format(kKafkaFormat);
    encoded.push_back(Sealed(builder, out.Finish()));
  }
  return encoded;
}

std::string EncodeHello(const std::string& log_id, Time now) {
  return EncodeSignal(wire::Purpose::Hello, log_id, "", now);
}

std::string EncodeHeartbeat(const std::string& log_id, const std::string& watcher, Time now) {
  return EncodeSignal(wire::Purpose::Heartbeat, log_id, watcher, now);
}

}  // namespace reckon
