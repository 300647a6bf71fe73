// What a live scheduler has tried, and how it went. The planner reads it beside the cluster's state, so that it neither
// repeats what is under way nor lets one pod that cannot be bound hold up the rest.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/core/state.h"

namespace reckon {

// How long a reservation is hindered before it is released.
inline constexpr std::chrono::seconds kReleaseAfter{12};

// The API server's answer to a binding.
struct BindResult {
  enum class Outcome : std::uint8_t {
    kAccepted,
    kOvertaken,  // It says that the pod is bound, terminating or gone.
    kRefused,
    kFailed,  // Another try may succeed.
  };

  Outcome outcome = Outcome::kAccepted;
  std::string message;
};

// Tasks go by their UID, and reservations by their id. REQUIRES: `now` never goes back.
class Attempts {
 public:
  // A binding with dryRun.
  void NoteTrial(const std::string& task, const BindResult& result, Time now);
  void NoteBinding(const std::string& reservation, const std::string& task, const BindResult& result, Time now);
  // reckon itself has refused the reservation of a gang with this task.
  void NoteConflict(const std::string& task, const std::string& message, Time now);
  // All that are hindered now. Those that were already keep their time.
  void NoteHindered(const std::vector<std::string>& reservations, Time now);
  void NoteReleased(const std::string& reservation, Time now) { hindered_since_[reservation] = now; }
  // The task was told why it waits.
  void NoteTold(const std::string& task, Time now);
  // Forgets what is over. Returns whether the time alone has made a new plan due.
  bool Expire(const ClusterState& state, Time now);

  // The API server's words or reckon's, if the task is set aside. Else null.
  const std::string* RefusalOf(const std::string& task, Time now) const;
  bool IsBeingBound(const std::string& task, Time now) const;
  bool WasJustTold(const std::string& task, Time now) const;
  bool HasFailed(const std::string& reservation) const { return failures_.contains(reservation); }
  bool MayBind(const std::string& reservation, Time now) const;
  bool MayRelease(const std::string& reservation, Time now) const;

 private:
  struct Refusal {
    Time until;
    std::string message;
  };
  struct Conflicts {
    int count = 0;
    Time first;
    Time last;
  };
  struct Failures {
    int count = 0;
    std::optional<Time> retry_at;
  };

  // Whether the feed has had the time to show what overtook the task, and has not.
  bool KeepsBeingOvertaken(const std::string& task, Time now);

  // By task.
  std::map<std::string, Time> bound_until_;
  std::map<std::string, Time> told_until_;
  std::map<std::string, Time> overtaken_since_;
  std::map<std::string, Refusal> refusals_;
  std::map<std::string, Conflicts> conflicts_;
  // By reservation.
  std::map<std::string, Time> hindered_since_;
  std::map<std::string, Failures> failures_;
};

}  // namespace reckon
