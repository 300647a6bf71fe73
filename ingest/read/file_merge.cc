#include "ingest/read/file_merge.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/packed.h"
#include "base/text.h"
#include "ingest/audit/export_forms.h"
#include "ingest/read/container_logs.h"

namespace reckon {
namespace {

constexpr std::size_t kFilesNamedMax = 10;

// A folder may hold anything. Manifests and settings have no version, and an empty list nothing to miss.
bool MayHoldObjects(std::string_view head) {
  const auto has = [&](std::string_view word) { return head.find(word) != std::string_view::npos; };
  return has("resourceVersion") || has("resourceLogs") || has("\"object\"") || has("creationTimestamp") ||
         (has("apiVersion") && (has("items") || head.size() >= kInputHeadBytes));
}

bool IsNamedAsData(std::string_view name) {
  return name.find(".json") != std::string_view::npos || name.ends_with(".yaml") || name.ends_with(".yml");
}

}  // namespace

FileMerge::FileMerge(std::vector<std::string> paths, MergeOptions options)
    : paths_(std::move(paths)), options_(std::move(options)), maker_(options_.read.kinds) {}

void FileMerge::Open() {
  const InputVisitor visitor{[this](InputFile file) { Take(std::move(file)); },
                             [this](const std::string& name, std::string_view reason) { PassOver(name, reason); },
                             [this](const Error& error) { Fail(error); }};
  for (const std::string& path : paths_) WalkInput(path, options_.unpacked_bytes_max, visitor);
  spooled_.emplace(spool_);
  for (const auto& [reason, files] : passed_over_) {
    const std::size_t more = files.count - files.first_names.size();
    options_.warn(fmt::format("passed over {} ({}): {}{}", Counted(files.count, "file"), reason,
                              Joined(files.first_names, ", "), more == 0 ? "" : fmt::format(" and {} more", more)));
  }
  if (files_read_ == 0 && failures_ == 0)
    Fail({ErrorCode::kBadInput, "no file there holds Kubernetes objects, events or an audit log; name one that does"});
}

void FileMerge::Take(InputFile file) {
  if (IsAuditLog(file.head)) {
    if (!audit_) audit_.emplace(options_.read.kinds, options_.baseline, [this](const Error& error) { Fail(error); });
    ++files_read_;
    audit_->Add(file);
  } else if (file.named) {
    ++files_read_;
    named_.emplace_back(std::move(file), options_.read, options_.warn);
  } else if (file.head.starts_with(kContainerLogStart)) {
    PassOver(file.name, "containers' logs");
  } else if (!MayHoldObjects(file.head)) {
    PassOver(file.name, file.head.empty() ? "empty" : "no objects from a cluster");
  } else {
    Spool(std::move(file));
  }
}

void FileMerge::Spool(InputFile file) {
  const std::string name = file.name;
  FileEvents events(std::move(file), options_.read, options_.warn);
  // The file's own order stands, whatever its times are.
  std::optional<Time> reached;
  try {
    while (const std::optional<Time> time = events.NextTime()) {
      reached = std::max(reached, time);
      const Message message = events.Take().message;
      std::string record;
      for (const std::uint64_t number :
           {std::uint64_t{static_cast<std::uint8_t>(message.type)}, static_cast<std::uint64_t>(ToNanos(message.time)),
            message.epoch ? *message.epoch + std::uint64_t{1} : 0}) {
        PutVarint(number, record);
      }
      spool_.Add(ToNanos(reached), record + message.body);
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBadInput && error.code() != ErrorCode::kTooLarge) throw;
    if (!reached && !IsNamedAsData(name) && error.code() == ErrorCode::kBadInput)
      return PassOver(name, "no objects from a cluster");
    Fail(error);
  }
  ++files_read_;
}

Event FileMerge::TakeSpooled() {
  const std::string record = spooled_->Take();
  std::string_view rest = record;
  Message message{.type = static_cast<MessageType>(TakeVarint(rest).value_or(0))};
  message.time = StoredTime(static_cast<std::int64_t>(TakeVarint(rest).value_or(0)));
  if (const std::uint64_t epoch = TakeVarint(rest).value_or(0); epoch > 0) message.epoch = epoch - 1;
  message.body = rest;
  return maker_.FromStranger(std::move(message));
}

void FileMerge::PassOver(const std::string& name, std::string_view reason) {
  PassedOver& files = passed_over_[std::string(reason)];
  if (++files.count <= kFilesNamedMax) files.first_names.push_back(name);
}

void FileMerge::Fail(const Error& error) {
  if (++failures_ <= kFilesNamedMax) first_failures_.push_back(error);
}

std::optional<Error> FileMerge::Failure() const {
  if (failures_ == 0) return std::nullopt;
  std::vector<std::string> lines;
  lines.reserve(first_failures_.size() + 1);
  for (const Error& failure : first_failures_) lines.emplace_back(failure.what());
  if (failures_ > lines.size()) lines.push_back(fmt::format("and {} more", failures_ - lines.size()));
  return Error(first_failures_.front().code(), "{}", Joined(lines, "\n"));
}

std::optional<Event> FileMerge::Next() {
  if (!spooled_) Open();
  std::optional<Event> event = ready_.empty() ? TakeEarliest() : std::nullopt;
  if (event && audit_) {
    std::ranges::move(audit_->Notice(*event), std::back_inserter(ready_));
    ready_.push_back(std::move(*event));
  }
  if (!ready_.empty()) {
    event = std::move(ready_.front());
    ready_.pop_front();
  }
  if (event) TrackGaps(*event);
  if (!event && audit_) {
    for (const std::string& warning : audit_->Warnings()) options_.warn(warning);
    audit_.reset();
  }
  return event;
}

// If audit logs come first, it gives nothing and puts their events among those that are ready.
std::optional<Event> FileMerge::TakeEarliest() {
  FileEvents* earliest = nullptr;
  for (FileEvents& file : named_) {
    if (file.NextTime() && (earliest == nullptr || file.NextTime() < earliest->NextTime())) earliest = &file;
  }
  std::optional<Time> time = earliest == nullptr ? std::nullopt : earliest->NextTime();
  const std::optional<std::uint64_t> key = spooled_->key();
  const bool from_spool = key && (!time || FromNanos(static_cast<std::int64_t>(*key)) < *time);
  if (from_spool) time = FromNanos(static_cast<std::int64_t>(*key));
  while (audit_ && audit_->NextTime() && (!time || audit_->NextTime() < time)) {
    std::ranges::move(audit_->Step(), std::back_inserter(ready_));
    if (!ready_.empty()) return std::nullopt;
  }
  if (!time) return std::nullopt;
  return from_spool ? TakeSpooled() : earliest->Take();
}

void FileMerge::TrackGaps(const Event& event) {
  if (IsListEnd(event.message.type)) in_gap_.erase(event.description.kind);
  if (event.message.type != MessageType::Error) return;
  for (std::string& kind : KindsInGap(event.message)) in_gap_.insert(std::move(kind));
}

}  // namespace reckon
