// Keeps the log up to date with one collection: lists, watches, resumes, and notices a restore.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <thread>

#include "base/pause.h"
#include "ingest/watch/listing.h"
#include "ingest/watch/source_health.h"

namespace reckon {

// What the sources of one cluster share.
struct WatchContext {
  WatchedLog& log;
  KubeSession& session;
  std::string cluster;
  Duration timeout;  // Of one watch request, at most.
  bool no_other_namespaces = false;
  mutable std::atomic<int> restores_suspected = 0;

  // How long any request may be silent.
  Duration quiet_max() const { return timeout + std::max<Duration>(timeout / 3, std::chrono::seconds(2)); }
};

// Where a source resumes: the log has every change of its collection up to `version`.
struct ResumePoint {
  Version version;
  std::string api_version;
  // A hash of the server that it holds for. At any other, the source lists first.
  std::uint64_t server = 0;

  // Nothing for an empty position.
  static std::optional<ResumePoint> Parse(const std::string& position);
  std::string ToString() const;
};

class Source {
 public:
  // It is in a gap until it has been started and has caught up.
  Source(const WatchContext& context, Collection collection);

  void Start();
  // The destructor waits for it.
  void BeginToStop() { thread_.request_stop(); }
  const Collection& collection() const { return collection_; }

 private:
  // A source between two failures.
  class Attempt;

  void Run(const std::stop_token& stop);
  Duration Report(const std::exception& failure);

  const WatchContext& context_;
  const Collection collection_;
  SourceHealth health_;
  Backoff backoff_;
  Time last_audit_;
  // An audit's thread shares these.
  std::atomic<bool> must_list_ = false;
  std::atomic<std::size_t> page_items_ = Listing::PageItemsOf(collection_);
  std::jthread thread_;
};

}  // namespace reckon
