#include "ingest/read/event_reader.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/json_writer.h"
#include "base/text.h"
#include "ingest/limits.h"
#include "ingest/read/container_logs.h"
#include "ingest/read/event_time.h"

namespace reckon {
namespace {

constexpr std::size_t kWatchedKindsMax = 256;

std::optional<Epoch> ReadEpoch(const Json& field) {
  if (!field) return std::nullopt;
  if (const auto epoch = ParseNumber<Epoch>(field.Serialized())) return epoch;
  throw Error(ErrorCode::kBadInput, "the epoch {} is not a whole number from 0 to {}; correct it or leave it out",
              Quoted(field.Scalar()), std::numeric_limits<Epoch>::max());
}

void RefuseLookalike(const Json& object) {
  const std::string_view api_version = object["apiVersion"].String();
  const std::string_view kind = object["kind"].String();
  if (api_version.starts_with("audit.k8s.io/")) {
    throw Error(ErrorCode::kBadInput,
                "this is an audit log, which is only read as a whole; put it in a file of its own, and load that with "
                "`reckon ingest FILE`");
  }
  if (api_version.starts_with("meta.k8s.io/")) {
    throw Error(ErrorCode::kBadInput, "this is a {}, which holds only parts of objects; ask for plain JSON (-o json)",
                Quoted(kind));
  }
  if (api_version == "v1" && kind == "Status") {
    throw Error(ErrorCode::kBadInput, "this is the API server's error reply, {}; put that right and save it again",
                Quoted(object["message"].String()));
  }
}

// The API server removes an object in the same request that brings it to this state.
bool IsRemoved(const Json& object) {
  const Json metadata = object["metadata"];
  return metadata["deletionGracePeriodSeconds"].Int() == 0 && metadata["finalizers"].Items().empty() &&
         object["spec"]["finalizers"].Items().empty();
}

// kubectl sorts keys, so a list's last line is its version, and a cut before that line's closing quote shows.
bool EndsAsKubectlsLists(const Json& root) {
  const Json metadata = root.Members().back();
  if (metadata.key() != "metadata" || metadata["resourceVersion"].type() != Json::Type::kString) return false;
  return std::ranges::is_sorted(root.Members(), {}, &Json::key) &&
         std::ranges::is_sorted(metadata.Members(), {}, &Json::key);
}

void RefuseOversizedFacts(const Event& event) {
  if (!IsObject(event.message.type) || event.message.body.size() <= kServedBytesMax ||
      event.description.facts.size() <= kOversizedFactsBytesMax) {
    return;
  }
  throw Error(
      ErrorCode::kTooLarge,
      "the object {} is over {} MiB, and has over {} MiB of labels and other fields that views keep; leave it out",
      Quoted(event.description.name), kServedBytesMax >> 20, kOversizedFactsBytesMax >> 20);
}

}  // namespace

std::vector<std::string> KindsInGap(const Message& error) {
  JsonParser parser;
  std::vector<std::string> kinds;
  for (const Json& kind : parser.Parse(error.body)["watched"].Items()) kinds.emplace_back(kind.String());
  if (kinds.empty()) kinds.emplace_back("Pod");
  return kinds;
}

EventReader::EventReader(ByteSource source, ReadOptions options)
    : options_(std::move(options)), maker_(std::in_place, options_.kinds) {
  Restart(std::move(source));
}

void EventReader::Restart(ByteSource source) {
  list_.reset();
  otlp_.clear();
  const auto note_log = [this](std::string_view container) {
    if (container_logs_++ == 0) first_container_ = Printable(container);
  };
  values_.emplace(WithoutContainerLogs(std::move(source), note_log), options_.budget);
}

std::optional<Event> EventReader::Next() {
  try {
    std::optional<Event> event = Read();
    if (!event) return event;
    RefuseOversizedFacts(*event);
    if (event->message.body.size() > kSmallValueBytes) ReleaseParsers();
    return event;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBadInput && error.code() != ErrorCode::kTooLarge) throw;
    throw InputError(error, list_ && list_->line() != 0 ? list_->line() : values_->line());
  }
}

std::optional<Event> EventReader::Read() {
  while (true) {
    if (list_) {
      if (auto event = list_->Next(*maker_)) return event;
      if (!list_->warning().empty()) Warn(list_->warning());
      list_.reset();
    }
    while (!otlp_.empty()) {
      if (auto event = ReadOtlpRecord()) return event;
    }
    if (values_->has_share()) ReleaseParsers();
    auto value = values_->Next();
    if (!value) {
      if (const std::size_t count = std::exchange(container_logs_, 0); count > 0)
        Warn(fmt::format("passed over {}, from that of {} on", Counted(count, "container log"), first_container_));
      return std::nullopt;
    }
    const Json& root = value->root;
    // Secrets and Events have a `type` of their own.
    const bool is_event = !root.Has("metadata") && (root.Has("object") || (root.Has("type") && !root.Has("kind")));
    if (auto event = is_event ? ReadEvent(*value) : ReadBare(*value)) return event;
  }
}

void EventReader::ReleaseParsers() {
  values_->ReleaseParsed();
  maker_.emplace(options_.kinds);
}

std::optional<Event> EventReader::ReadBare(StreamValue& value) {
  if (IsOtlpBatch(value.root)) {
    otlp_ = ReadOtlpBatch(value.root);
    std::ranges::reverse(otlp_);
    return std::nullopt;
  }
  RefuseLookalike(value.root);
  if (value.root.Has("items") && !value.root.Has("kind"))
    throw Error(ErrorCode::kBadInput, "the list has no kind, so it may be cut off; save it again in full");
  if (!IsList(value.root)) {
    const MessageType type = IsRemoved(value.root) ? MessageType::Deleted : MessageType::Added;
    Event event = maker_->FromObject({.type = type, .time = options_.time}, value.root, value.object_text);
    if (++bare_objects_ == 2) {
      Warn(
          "these objects come without events, so deletions can be missed: that of a node, a job, or a pod with a "
          "finalizer looks like any change; if this is `kubectl get -w`, add --output-watch-events");
    }
    return event;
  }
  const auto& scope = options_.authoritative_scope;
  OpenList({.type = scope ? MessageType::List : MessageType::Added, .time = options_.time}, scope.value_or(""),
           value.root, value);
  return std::nullopt;
}

std::optional<Event> EventReader::ReadEvent(StreamValue& value) {
  const Json& root = value.root;
  const Json object = root["object"];
  if (root["type"].String() == "BOOKMARK") {
    NoteWatched(object);
    return std::nullopt;
  }
  const auto type = TypeNamed(root["type"].String());
  if (!type) {
    throw Error(ErrorCode::kBadInput,
                "the type {} is unknown; use ADDED, MODIFIED, DELETED, BOOKMARK, ERROR, LIST or RESET",
                Quoted(root["type"].Scalar()));
  }
  if (object.type() != Json::Type::kObject) {
    throw Error(ErrorCode::kBadInput, "the event has no \"object\"; send {{\"type\": ..., \"object\": {{...}}}}");
  }
  Message envelope{.type = *type, .time = ReadEventTime(root["time"]), .epoch = ReadEpoch(root["epoch"])};
  if (!envelope.time) envelope.time = options_.time;
  if (*type == MessageType::Error) return ReadError(std::move(envelope), object);
  RefuseLookalike(object);
  if (IsListEnd(*type) != IsList(object)) {
    throw Error(ErrorCode::kBadInput,
                "the type {} does not go with an object of kind {}; LIST and RESET take a list, such as a PodList, and "
                "the others one object",
                TypeName(*type), Quoted(object["kind"].Scalar()));
  }
  if (IsObject(*type)) {
    NoteWatched(object);
    return maker_->FromObject(std::move(envelope), object, value.object_text);
  }
  if (IsListEnd(*type)) {
    if (*type == MessageType::Reset && !envelope.epoch) {
      throw Error(ErrorCode::kBadInput,
                  "a RESET must name the epoch that it starts; add \"epoch\": 1, or one more than the last");
    }
    OpenList(std::move(envelope), root["namespace"].Scalar(), object, value);
    return std::nullopt;
  }
  // The rest are reckon's own records, as `reckon replay` prints them.
  JsonWriter(envelope.body).Sorted(object);
  if (*type == MessageType::JobKinds || *type == MessageType::Gap) return maker_->FromStranger(std::move(envelope));
  Warn(fmt::format("a {} record speaks of the log that it came from, so it was left out", TypeName(*type)));
  return std::nullopt;
}

std::optional<Event> EventReader::ReadOtlpRecord() {
  const OtlpRecord record = std::move(otlp_.back());
  otlp_.pop_back();
  JsonParser parser;
  const Json body = parser.TryParse(record.body).value_or(Json());
  const bool pulled = body.Has("metadata");
  // With half of a watch event, it is a damaged one.
  const bool watched =
      body["object"].Has("apiVersion") || (TypeNamed(body["type"].String()) && body.Members().size() <= 2);
  if (!pulled && (!watched || IsList(body["object"]))) {
    if (other_otlp_records_++ == 0) Warn("passed over log records that are not from the k8sobjects receiver");
    return std::nullopt;
  }
  std::optional<Event> event;
  if (pulled) {
    if (pulled_objects_++ == 0)
      Warn("the receiver pulled these objects, which shows no deletions; for those, run it with `mode: watch`");
    const MessageType type = IsRemoved(body) ? MessageType::Deleted : MessageType::Added;
    event = maker_->FromObject({.type = type, .time = options_.time}, body, record.body);
  } else {
    const std::string object = body["object"].Serialized();
    StreamValue value{body, object};
    event = ReadEvent(value);
  }
  if (event && record.time) event->message.time = RequireNotAhead(*record.time);
  return event;
}

Event EventReader::ReadError(Message envelope, const Json& status) {
  Warn(
      fmt::format("the watch failed with {}, so changes may be missing from here on; to catch up, send a fresh list "
                  "with `reckon ingest --authoritative`",
                  Quoted(status["message"].String())));
  JsonWriter json(envelope.body);
  json.BeginObject().Member("kind", "Status").Member("apiVersion", "v1").Member("status", "Failure");
  json.Member("message", status["message"].String()).Member("reason", status["reason"].String());
  json.Member("code", status["code"].Int().value_or(0));
  // One that has been read before, by `reckon ingest` or into another log, speaks of the stream that it was in then.
  std::set<std::string> watched = status.Has("watched") ? std::set<std::string>() : watched_;
  for (const Json& kind : status["watched"].Items()) {
    if (!kind.String().empty() && watched.size() < kWatchedKindsMax) watched.emplace(kind.String());
  }
  json.MemberArray("watched", watched).EndObject();
  return maker_->FromBody(std::move(envelope));
}

void EventReader::OpenList(Message envelope, std::string scope, const Json& list, StreamValue& value) {
  ItemQueue items = std::move(value.items).value_or(ItemQueue());
  values_->AwaitParsing(items.longest());
  list_.emplace(std::move(envelope), std::move(scope), list, std::move(items),
                value.open_ended && !EndsAsKubectlsLists(value.root));
}

void EventReader::NoteWatched(const Json& object) {
  std::string kind = QualifiedKind(object["apiVersion"].String(), object["kind"].String());
  if (!kind.empty() && kind.size() <= kNameBytesMax && watched_.size() < kWatchedKindsMax)
    watched_.insert(std::move(kind));
}

void EventReader::Warn(const std::string& message) const {
  if (options_.warn) options_.warn(values_->line(), message);
}

}  // namespace reckon
