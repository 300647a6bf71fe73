// The pods for which reckon has left kube-scheduler no node.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "base/string_map.h"
#include "model/pod_name.h"

namespace reckon {

struct Victims {
  std::vector<std::string> uids;
  std::int64_t budget_violations = 0;  // As the scheduler counted them.
};
using VictimsByNode = std::map<std::string, Victims>;

// Safe to use from any thread.
class RefusedPods {
 public:
  struct Entry {
    PodName pod;
    // Those that the filter refused. They suit it as far as its scheduler can tell.
    std::vector<std::string> nodes;
    Time at;
    // The scheduler's victims, if they were refused too. With neither, an earlier process refused the pod.
    VictimsByNode victims;
    bool may_add_victims = false;

    std::size_t CountNames() const {
      std::size_t names = 1 + nodes.size();
      for (const auto& [node, proposed] : victims) names += 1 + proposed.uids.size();
      return names;
    }
  };
  using EntryPtr = std::shared_ptr<const Entry>;

  // The file `mark` is made with the first refusal, for later processes.
  explicit RefusedPods(std::filesystem::path mark) : mark_(std::move(mark)) {}

  bool HasEverRefused() const {
    std::error_code unreadable;
    return std::filesystem::exists(mark_, unreadable);
  }

  // Takes the place of the pod's earlier one. Past a limit it is dropped, and the pod waits for its scheduler's own
  // retry.
  void Note(Entry entry) {
    const MutexLock lock(mutex_);
    if (!marked_) marked_ = std::ofstream(mark_).good();
    Erase(entry.pod.uid);
    if (names_ + entry.CountNames() > kNamesMax) return;
    names_ += entry.CountNames();
    const std::string uid = entry.pod.uid;
    entries_[uid] = std::make_shared<const Entry>(std::move(entry));
  }
  // With `only`, unless a later one has taken that one's place.
  void Forget(std::string_view uid, const Entry* only = nullptr) {
    const MutexLock lock(mutex_);
    const auto found = entries_.find(uid);
    if (found != entries_.end() && (only == nullptr || only == found->second.get())) Erase(uid);
  }

  // Null if there is none.
  EntryPtr Find(std::string_view uid) const {
    const MutexLock lock(mutex_);
    const auto found = entries_.find(uid);
    return found == entries_.end() ? nullptr : found->second;
  }
  bool empty() const {
    const MutexLock lock(mutex_);
    return entries_.empty();
  }
  std::vector<EntryPtr> All() const {
    const MutexLock lock(mutex_);
    std::vector<EntryPtr> all;
    all.reserve(entries_.size());
    for (const auto& [uid, entry] : entries_) all.push_back(entry);
    return all;
  }

  // Whether those of earlier processes have been looked for.
  std::atomic<bool> recovered = false;

 private:
  static constexpr std::size_t kNamesMax = 200'000;

  void Erase(std::string_view uid) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (const auto gone = entries_.extract(uid)) names_ -= gone.mapped()->CountNames();
  }

  const std::filesystem::path mark_;
  mutable Mutex mutex_;
  bool marked_ ABSL_GUARDED_BY(mutex_) = false;
  StringMap<EntryPtr> entries_ ABSL_GUARDED_BY(mutex_);
  std::size_t names_ ABSL_GUARDED_BY(mutex_) = 0;  // Of pods and nodes.
};

}  // namespace reckon
