#include "ingest/watch/source_health.h"

#include <spdlog/spdlog.h>

#include "ingest/object_events.h"
#include "model/json_writer.h"

namespace reckon {
namespace {

void LogGap(WatchedLog& log, const std::string& source, bool open, bool retired, Time began,
            const std::string& reason) {
  // Sorted, as reading this line back would leave it.
  std::string body;
  JsonWriter json(body);
  json.BeginObject().Member("open", open).MemberOrNull("reason", reason).Member("retired", retired);
  json.Member("since", began).Member("source", source).EndObject();
  const JobKindsPtr kinds = log.job_kinds();
  const auto sink = log.OpenSink(kinds);
  sink->Add(EventMaker(kinds).FromBody({.type = MessageType::Gap, .time = Now()}, std::move(body)));
  sink->Wait();
}

}  // namespace

SourceHealth::SourceHealth(const WatchContext& context, SourceStatus status, Time began)
    : context_(context), name_(status.name), unlogged_began_(began) {
  status.since = began == Time{} ? Now() : began;
  Log(context_.log.sources().Update(name_, [&](SourceStatus& posted) { posted = status; }));
}

SourceHealth::~SourceHealth() { context_.log.sources().Remove(name_); }

void SourceHealth::Lose(SourceState state, const std::string& message, Time began) {
  if (status().message != message && !message.empty()) spdlog::warn("{}: {}: {}", context_.cluster, name_, message);
  if (logged_ == Logged::kClosed && unlogged_began_ == Time{}) unlogged_began_ = began;
  Log(context_.log.sources().Update(name_, [&](SourceStatus& status) {
    if (status.state == SourceState::kWatching) status.since = began == Time{} ? Now() : began;
    status.state = state;
    if (!message.empty()) status.message = message;
  }));
}

void SourceHealth::Regain() {
  SourceStatus regained = status();
  if (regained.state != SourceState::kWatching) {
    spdlog::info("{}: {}: watching", context_.cluster, name_);
    regained.since = Now();
  }
  regained.state = SourceState::kWatching;
  regained.message.clear();
  regained.has_been_current = true;
  Log(regained);
  context_.log.sources().Update(name_, [&](SourceStatus& status) { status = regained; });
}

void SourceHealth::NoteContact(const Version& version) {
  context_.log.sources().Update(name_, [&](SourceStatus& status) {
    status.last_contact = Now();
    status.version = version;
  });
}

SourceStatus SourceHealth::status() const {
  return context_.log.sources().Update(name_, [](const SourceStatus& /*unchanged*/) {});
}

void SourceHealth::Log(const SourceStatus& status) {
  const Logged unless_excused = status.state == SourceState::kWatching ? Logged::kClosed : Logged::kOpen;
  const Logged wanted = status.excused() ? Logged::kRetired : unless_excused;
  if (wanted == logged_) return;
  try {
    // A gap that came and went while the log could not be written still belongs in it.
    if (wanted == Logged::kOpen || unlogged_began_ != Time{})
      LogGap(context_.log, name_, true, false, unlogged_began_, status.message);
    unlogged_began_ = {};
    if (wanted != Logged::kOpen) LogGap(context_.log, name_, false, wanted == Logged::kRetired, {}, status.message);
    logged_ = wanted;
  } catch (const Error&) {
    if (logged_ == Logged::kClosed && unlogged_began_ == Time{}) unlogged_began_ = Now();
    logged_ = Logged::kNothing;
  }
}

void RetireSource(WatchedLog& log, const std::string& source, const std::string& reason) {
  LogGap(log, source, false, true, {}, reason);
}

}  // namespace reckon
