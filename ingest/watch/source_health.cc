#include "ingest/watch/source_health.h"

#include <spdlog/spdlog.h>

#include "ingest/object_events.h"
#include "model/error.h"

namespace reckon {
namespace {

void LogGap(WatchedLog& log, GapNote note) {
  note.watcher = log.watcher_name();
  const JobKindsPtr kinds = log.job_kinds();
  const auto sink = log.OpenSink(kinds);
  sink->Add(EventMaker(kinds).FromBody(note.AsMessage(Now())));
  sink->Wait();
}

}  // namespace

SourceHealth::SourceHealth(WatchedLog& log, std::string cluster, SourceStatus status, Time began)
    : log_(log), cluster_(std::move(cluster)), name_(status.name), unlogged_began_(began) {
  status.since = began == Time{} ? Now() : began;
  Log(log_.sources().Update(name_, [&](SourceStatus& posted) { posted = status; }));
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
void SourceHealth::Log(const SourceStatus& status) {
  const auto logged = [&] { return log_.Live()->coverage->InGap(name_, log_.watcher_name()); };
  const bool open = status.state != SourceState::kWatching;
  const bool was_closed = logged() == false;
  try {
    // A gap that came and went while the log could not be written still belongs in it.
    if (unlogged_began_ != Time{})
      LogGap(log_, {.source = name_, .open = true, .since = unlogged_began_, .reason = status.message});
    unlogged_began_ = {};
    if (status.excused() ? logged().has_value() : logged() != open) {
      LogGap(log_, {.source = name_, .open = open, .retired = status.excused(), .reason = status.message});
    }
  } catch (const Error&) {
    if (open && was_closed && unlogged_began_ == Time{}) unlogged_began_ = Now();
  }
}

void RetireSource(WatchedLog& log, const std::string& source, const std::string& reason) {
  LogGap(log, {.source = source, .retired = true, .reason = reason});
}

}  // namespace reckon
