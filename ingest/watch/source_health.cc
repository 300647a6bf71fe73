#include "ingest/watch/source_health.h"

#include <spdlog/spdlog.h>

#include "ingest/object_events.h"
#include "model/error.h"

namespace reckon {

void LogGap(WatchedLog& log, const GapNote& note) {
  const JobKindsPtr kinds = log.job_kinds();
  const auto sink = log.OpenSink(kinds);
  sink->Add(EventMaker(kinds).FromBody(note.AsMessage(Now())));
  sink->Wait();
}

SourceHealth::SourceHealth(WatchedLog& log, std::string cluster, SourceStatus status, Time began)
    : log_(log), cluster_(std::move(cluster)), name_(status.name), unlogged_began_(began) {
  status.since = began == Time{} ? Now() : began;
  log_.sources().Update(name_, [&](SourceStatus& posted) { posted = status; });
}

SourceHealth::~SourceHealth() { log_.sources().Remove(name_); }

void SourceHealth::Lose(SourceState state, const std::string& message, Time began) {
  if (status().message != message && !message.empty()) spdlog::warn("{}: {}: {}", cluster_, name_, message);
  if (status().state == SourceState::kWatching && unlogged_began_ == Time{}) unlogged_began_ = began;
  Log(log_.sources().Update(name_, [&](SourceStatus& status) {
    if (status.state == SourceState::kWatching) status.since = began == Time{} ? Now() : began;
    status.state = state;
    if (!message.empty()) status.message = message;
  }));
}

void SourceHealth::Regain() {
  SourceStatus regained = status();
  if (regained.state != SourceState::kWatching) {
    spdlog::info("{}: {}: watching", cluster_, name_);
    regained.since = Now();
  }
  regained.state = SourceState::kWatching;
  regained.message.clear();
  regained.has_been_current = true;
  Log(regained);
  log_.sources().Update(name_, [&](SourceStatus& status) { status = regained; });
}

void SourceHealth::NoteContact(const Version& version) {
  log_.sources().Update(name_, [&](SourceStatus& status) {
    status.last_contact = Now();
    status.version = version;
  });
}

SourceStatus SourceHealth::status() const { return log_.sources().Find(name_).value(); }

// It compares with the log itself, because another replica may have taken this one for dead.
bool SourceHealth::Log(const SourceStatus& status) {
  const std::string watcher = log_.watcher_name();
  const auto logged = [&] { return log_.Live()->coverage->InGap(name_, watcher); };
  const bool open = status.state != SourceState::kWatching;
  const bool was_closed = logged() == false;
  try {
    // A gap that came and went while the log could not be written still belongs in it.
    if (unlogged_began_ != Time{}) LogGap(log_, {name_, watcher, true, false, unlogged_began_, status.message});
    unlogged_began_ = {};
    if (status.excused() ? logged().has_value() : logged() != open)
      LogGap(log_, {name_, watcher, open, status.excused(), {}, status.message});
    return true;
  } catch (const Error&) {
    if (open && was_closed && unlogged_began_ == Time{}) unlogged_began_ = Now();
    return false;
  }
}

}  // namespace reckon
