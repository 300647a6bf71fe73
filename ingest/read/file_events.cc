#include "ingest/read/file_events.h"

#include "base/text.h"
#include "ingest/read/otlp.h"

namespace reckon {
namespace {

ReadOptions WarningOfFile(ReadOptions options, const std::string& name,
                          const std::function<void(const std::string&)>& warn) {
  options.warn = [name, warn](std::size_t line, const std::string& message) {
    warn(fmt::format("{}, line {}: {}", name, line, message));
  };
  return options;
}

ByteSource BytesToRead(InputFile file) {
  const std::string_view content = SkipBlanks(file.head);
  const bool is_otlp = content.starts_with('{') && SkipBlanks(content.substr(1)).starts_with("\"resourceLogs\"");
  return is_otlp ? InSmallOtlpBatches(std::move(file.bytes)) : std::move(file.bytes);
}

}  // namespace

FileEvents::FileEvents(InputFile file, const ReadOptions& options, const std::function<void(const std::string&)>& warn)
    : name_(file.name),
      authoritative_(options.authoritative_scope),
      of_dump_(!file.named),
      reader_(BytesToRead(std::move(file)), WarningOfFile(options, name_, warn)),
      maker_(options.kinds) {}

std::optional<Time> FileEvents::NextTime() {
  try {
    if (!next_ && !ended_) ended_ = !(next_ = authoritative_ ? Read() : reader_.Next());
  } catch (const InputError& error) {
    throw error.Prefixed(name_ + ", ");
  }
  return next_ ? std::optional(next_->message.time.value_or(Time::max())) : std::nullopt;
}

std::optional<Event> FileEvents::Read() {
  while (std::optional<Event> event = reader_.Next()) {
    if (IsObject(event->message.type)) scopes_.insert(event->description.scope);
    if (event->message.type != MessageType::List) return event;
    if (first_lists_.size() < 2) first_lists_.push_back(event->description.kind);
    of_dump_ |= first_lists_ == std::vector<std::string>{"Node", "Event"};
    const bool stays = !of_dump_ || NarrowToItsItems(*event);
    scopes_.clear();
    if (stays) return event;
  }
  return std::nullopt;
}

// Returns false if nothing shows what the list covers.
bool FileEvents::NarrowToItsItems(Event& list_end) {
  if (scopes_.size() != 1) return !scopes_.empty();
  JsonParser parser;
  const Json list = parser.Parse(list_end.message.body);
  const Description& about = list_end.description;
  ListEnd end{list["apiVersion"].Scalar(), std::string(KindName(about.kind)), *scopes_.begin(), about.resource_version,
              list["listedAt"].Timestamp()};
  for (const Json& member : list["members"].Items()) end.members.push_back(member.Scalar());
  list_end = maker_.FromListEnd({MessageType::List, list_end.message.time, list_end.message.epoch}, end);
  return true;
}

}  // namespace reckon
