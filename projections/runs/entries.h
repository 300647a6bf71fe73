// What the fold leaves behind for questions about a period. docs/runs.md says what the fields mean.
//
// An entry points into memory of whoever hands it out. Fields() lists what is stored, in order; a change to one raises
// kFoldVersion.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/packed.h"
#include "base/time.h"
#include "model/facts.h"
#include "model/version.h"

namespace reckon {

// Of the causes that others bring about, a later one here says more than an earlier one.
enum class Cause : std::uint8_t {
  kNone,
  kSucceeded,
  kFailed,
  kOomKilled,
  kDeadlineExceeded,
  kAdmissionFailed,
  kDeleted,
  kJobStopped,
  kEvicted,
  kDrained,
  kNodeLost,
  kPreempted,
};

// Indexed by Cause.
inline constexpr auto kCauseNames =
    std::to_array<std::string_view>({"", "Succeeded", "Failed", "OOMKilled", "DeadlineExceeded", "AdmissionFailed",
                                     "Deleted", "JobStopped", "Evicted", "Drained", "NodeLost", "Preempted"});
inline std::string_view CauseName(Cause cause) { return kCauseNames.at(static_cast<std::size_t>(cause)); }

// Kind.group, namespace, name and UID.
using PackedReferences = Packed<4>;
using PackedReference = PackedReferences::Item;
inline constexpr std::size_t kReferenceName = 2;
inline constexpr std::size_t kReferenceUid = 3;
using PackedLabels = Packed<2>;
// Names and decimal amounts, in the order of the names.
using PackedAmounts = Packed<2>;

// An amount of room.
struct Size {
  PackedAmounts amounts;
  std::int64_t milli_gpus = 0;

  void Fields(auto& visit) { visit(amounts, milli_gpus); }
};

// Whom a task works for.
struct Employer {
  PackedReferences jobs;
  Packed<1> queues;
  // These three are of its main job: its highest owner that is a job, or else the first job that it names.
  std::int64_t main = 0;
  std::optional<Time> created_at;
  std::int64_t milli_gpus = 0;
  std::int64_t local_queues = 0;  // A bit for each of `queues`, set for a LocalQueue of the pod's namespace.

  // Empty strings for a bare pod.
  PackedReference main_job() const { return jobs[main]; }
  void Fields(auto& visit) { visit(jobs, queues, main, created_at, milli_gpus, local_queues); }
};

// One pod's life. The log has an entry for each that has ended; the others are made from the views.
struct Run {
  std::string_view scope;
  std::string_view name;
  std::string_view uid;
  std::string_view node;
  PackedLabels labels;
  Employer employer;
  Size size;
  std::int64_t priority = 0;
  Phase phase = Phase::Pending;
  // Invariant: those that are there do not decrease.
  Time created_at;
  std::optional<Time> bound_at;
  std::optional<Time> ended_at;
  // When it was told to stop. Nothing if it ended by itself, or by the kubelet's own decision.
  std::optional<Time> stopped_at;
  // As far as the pod, its node and its job showed when it ended. A Clue may know better.
  Cause cause = Cause::kNone;
  bool inferred = false;
  std::optional<std::int64_t> exit_code;
  std::string_view message;
  std::string_view node_uid;  // Only if the node may be to blame.
  std::string_view user;      // Who told it to stop, if an audit log said so.

  void Fields(auto& visit) {
    visit(scope, name, uid, employer, labels, size, node, priority, phase, created_at, bound_at, ended_at, stopped_at,
          cause, inferred, exit_code, message, node_uid, user);
  }
};

// A job ended, was no longer ended, or was deleted. If it was deleted after its end, only `uid` and `deleted` are set.
struct JobChange {
  std::string_view kind;
  std::string_view scope;
  std::string_view name;
  std::string_view uid;
  PackedLabels labels;
  std::string_view owner_uid;
  std::string_view queue;
  std::optional<Time> created_at;
  Phase phase = Phase::Pending;
  bool deleted = false;
  bool seen_unfinished = true;

  void Fields(auto& visit) {
    visit(kind, scope, name, uid, labels, owner_uid, queue, created_at, phase, deleted, seen_unfinished);
  }
};

struct FindingEnd {
  std::string_view type;
  PackedReferences subject;
  std::string_view node;  // These two are a task's.
  PackedReferences jobs;
  Time since;
  std::string_view message;

  void Fields(auto& visit) { visit(type, subject, node, jobs, since, message); }
};

// The earlier runs of this UID no longer hold: it is active again, or a better run follows.
struct Retraction {
  std::string_view uid;

  void Fields(auto& visit) { visit(uid); }
};

// A bound task had this size until now.
struct Resize {
  std::string_view uid;
  Size size;

  void Fields(auto& visit) { visit(uid, size); }
};

// A job of this active task was deleted. It worked for these until now.
struct Parting {
  std::string_view uid;
  Employer employer;

  void Fields(auto& visit) { visit(uid, employer); }
};

// Why a task was stopped, or the tasks of a job, by what something other than the pod shows.
struct Clue {
  std::string_view uid;
  Time at;
  Cause cause = Cause::kNone;
  bool inferred = false;
  PackedReferences by;
  std::string_view message;

  void Fields(auto& visit) { visit(uid, at, cause, inferred, by, message); }
};

inline constexpr std::chrono::minutes kHeirBindsWithin{5};

// A task was nominated to a node, or bound to one that soon after a preemption there.
struct Heir {
  std::string_view node;
  PackedReferences task;  // And its main job, if it has one.
  std::string_view queue;
  std::int64_t priority = 0;
  Time created_at;
  bool nominated = false;

  void Fields(auto& visit) { visit(node, task, queue, priority, created_at, nominated); }
};

// What a node has allocatable changed by this much.
struct CapacityChange {
  std::string_view node;
  Time at;
  Size added;

  void Fields(auto& visit) { visit(node, at, added); }
};

// A source is covered again.
struct GapEnd {
  std::string_view source;
  Time since;

  void Fields(auto& visit) { visit(source, since); }
};

// Coverage::Partial() turned to its opposite.
struct PartialChange {
  void Fields(auto& /*visit*/) {}
};

// There is about one of these for each pod and job.
using EndEntry = std::variant<Run, JobChange, FindingEnd>;
// These are few, and are read before the endings that they bear on.
using NoteEntry = std::variant<Retraction, Resize, Parting, Clue, Heir, CapacityChange, GapEnd, PartialChange>;

// The record that gave rise to an entry.
struct EntryStamp {
  Seq seq;
  Time time;
};

class EntrySink {
 public:
  virtual ~EntrySink() = default;
  virtual void AddEnding(const EntryStamp& stamp, EndEntry ending) = 0;
  virtual void AddNote(const EntryStamp& stamp, NoteEntry note) = 0;
};

}  // namespace reckon
