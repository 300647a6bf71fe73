// Reads a stream of watch events, objects and lists, as docs/events.md describes them.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "ingest/read/list_reader.h"
#include "ingest/read/object_events.h"
#include "ingest/read/otlp.h"
#include "ingest/read/value_reader.h"

namespace reckon {

struct ReadOptions {
  // Null to leave out the facts.
  JobKindsPtr kinds;
  // Makes each bare list a LIST of this namespace, or of all if it is empty.
  std::optional<std::string> authoritative_scope;
  // Is told, with the line, of what was read but deserves a look.
  std::function<void(std::size_t line, const std::string& message)> warn;
  // Unless null, large values wait for a share of it. An event keeps its share until the next is asked for.
  InputBudget* budget = nullptr;
  // For what carries no time of its own.
  std::optional<Time> time;
};

// The kinds whose changes may be missing after an ERROR, until each has had a complete list.
std::vector<std::string> KindsInGap(const Message& error);

// Bad input, and the line of the stream that it is on.
class InputError : public Error {
 public:
  InputError(const Error& cause, std::size_t line) : Error(cause.AtLine(line)) {}
};

// Holds a bounded part of the stream at a time, and the UIDs of one list. One thread only.
class EventReader {
 public:
  EventReader(ByteSource source, ReadOptions options);
  EventReader(const EventReader&) = delete;
  EventReader& operator=(const EventReader&) = delete;

  // Nothing at the end. Throws InputError, after which the reader is spent, and passes on what the source throws.
  std::optional<Event> Next();

  // Goes on with another stream.
  void Restart(ByteSource source);

 private:
  std::optional<Event> Read();
  std::optional<Event> ReadBare(StreamValue& value);
  std::optional<Event> ReadEvent(StreamValue& value);
  std::optional<Event> ReadOtlpRecord();
  Event ReadError(Message envelope, const Json& status);
  void OpenList(Message envelope, std::string scope, const Json& list, StreamValue& value);
  void ReleaseParsers();
  void NoteWatched(const Json& object);
  void Warn(const std::string& message) const;

  ReadOptions options_;
  std::optional<ValueReader> values_;
  std::optional<EventMaker> maker_;
  std::optional<ListReader> list_;
  std::set<std::string> watched_;
  std::vector<OtlpRecord> otlp_;  // The rest of a batch, last first.
  std::size_t bare_objects_ = 0;
  std::size_t pulled_objects_ = 0;
  std::size_t other_otlp_records_ = 0;
  std::size_t container_logs_ = 0;
  std::string first_container_;
};

}  // namespace reckon
