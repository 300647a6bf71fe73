// How each source of one cluster is doing right now.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "model/time.h"
#include "model/version.h"

namespace reckon {

enum class SourceState : std::uint8_t { kListing, kWatching, kRetrying, kForbidden, kNotServed, kStopped };

inline std::string_view StateName(SourceState state) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"Listing", "Watching", "Retrying", "Forbidden", "NotServed", "Stopped"});
  return kNames.at(static_cast<std::size_t>(state));
}

struct SourceStatus {
  std::string name;
  std::string kind;  // Kind.group. Empty for discovery, and for a resource that is not served.
  std::string scope;
  std::string only_name;
  // The views are wrong without it. Others only explain, and may be forbidden.
  bool essential = true;

  SourceState state = SourceState::kListing;
  Time since;  // When it last started or stopped being current.
  Time last_contact;
  Version version;
  std::string message;
  bool has_been_current = false;

  // Of a Kafka topic.
  std::optional<std::int64_t> offset;
  std::optional<std::uint64_t> set_aside;
  std::string last_set_aside;

  bool excused() const { return state == SourceState::kNotServed || (state == SourceState::kForbidden && !essential); }
};

enum class Readiness : std::uint8_t { kUnwatched, kListed, kUnderWay, kFailing };

// Safe to use from any thread.
class SourceBoard {
 public:
  template <typename Change>
  SourceStatus Update(const std::string& name, const Change& change) {
    const std::lock_guard lock(mutex_);
    change(sources_[name]);
    return sources_[name];
  }

  std::optional<SourceStatus> Find(const std::string& name) const {
    const std::lock_guard lock(mutex_);
    return sources_.contains(name) ? std::optional(sources_.at(name)) : std::nullopt;
  }

  void Remove(const std::string& name) {
    const std::lock_guard lock(mutex_);
    sources_.erase(name);
  }

  std::vector<SourceStatus> All() const {
    const std::lock_guard lock(mutex_);
    std::vector<SourceStatus> all;
    all.reserve(sources_.size());
    for (const auto& [name, source] : sources_) all.push_back(source);
    return all;
  }

  template <typename Test>
  bool AllAre(const Test& test) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::all_of(sources_, [&](const auto& entry) { return test(entry.second); });
  }

  bool Synced() const {
    return AllAre(
        [](const SourceStatus& source) { return source.state == SourceState::kWatching || source.excused(); });
  }

  // Whether the first lists are in. A kind that is forbidden is not waited for, unless it is the pods.
  Readiness Ready() const {
    const std::vector<SourceStatus> all = All();
    Readiness readiness = all.empty() ? Readiness::kUnwatched : Readiness::kListed;
    for (const SourceStatus& source : all) {
      if (source.has_been_current || source.excused() ||
          (source.state == SourceState::kForbidden && source.kind != "Pod"))
        continue;
      if (source.state != SourceState::kListing) return Readiness::kFailing;
      readiness = Readiness::kUnderWay;
    }
    return readiness;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, SourceStatus> sources_;
};

}  // namespace reckon
