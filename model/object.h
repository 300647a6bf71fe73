// What the fold keeps of one UID.
#pragma once

#include <memory>
#include <optional>

#include "base/time.h"
#include "model/facts.h"
#include "model/identity.h"
#include "model/version.h"

namespace reckon {

// Orders the events of one UID: at equal versions a deletion wins.
struct Rank {
  Version version;
  bool deleted = false;

  auto operator<=>(const Rank&) const = default;
};

// What all the versions of a pod say about how it ended. Each field is a minimum or a maximum over them, so the
// order in which they are observed makes no difference.
struct Ending {
  std::optional<Rank> first_terminating;
  std::optional<Rank> first_terminal;
  std::optional<Rank> newest_terminal;
  Phase phase = Phase::Pending;  // Of the newest terminal version.
  bool disrupted = false;        // In the first terminal version.
  std::optional<Time> finished_at;
  std::optional<Time> stop_requested_at;
  fb::Disruption disruption = fb::Disruption::None;  // The latest.
  std::optional<Time> disrupted_at;

  void Observe(const Rank& rank, const fb::Task& task);
  // For a job, `newest_terminal` and `phase` are of its newest version that has ended or is not being deleted.
  void Observe(const Rank& rank, const fb::Job& job);

  bool operator==(const Ending&) const = default;
};

inline constexpr Ending kNoEnding;

// When things happened to a pod, by the log where the pod does not say. Unlike its Ending, they outlast an epoch.
class TaskTimes {
 public:
  TaskTimes() = default;
  TaskTimes(std::optional<Time> created_at, std::optional<Time> bound_at, bool bound_by_own_word,
            std::optional<Time> seen_ended_at)
      : created_at_(created_at.value_or(kNone)),
        bound_at_(bound_at.value_or(kNone)),
        seen_ended_at_(seen_ended_at.value_or(kNone)),
        bound_by_own_word_(bound_by_own_word) {}

  // Only if it has no creationTimestamp.
  std::optional<Time> created_at() const { return IfAny(created_at_); }
  std::optional<Time> bound_at() const { return IfAny(bound_at_); }
  bool bound_by_own_word() const { return bound_by_own_word_; }
  std::optional<Time> seen_ended_at() const { return IfAny(seen_ended_at_); }

  void Observe(const fb::Facts& task, Time now);
  void SeeEnd(std::optional<Time> time) { seen_ended_at_ = time.value_or(kNone); }

 private:
  // Every object has these, and optional ones would take twice the room.
  static constexpr Time kNone = Time::min();
  static std::optional<Time> IfAny(Time time) { return time == kNone ? std::nullopt : std::optional(time); }

  Time created_at_ = kNone;
  Time bound_at_ = kNone;
  Time seen_ended_at_ = kNone;
  bool bound_by_own_word_ = false;
};

struct TaskStatus {
  Phase phase = Phase::Pending;
  bool active = false;
  bool interrupted = false;
  std::optional<Time> ended_at;  // Meaningless while it is active.

  bool operator==(const TaskStatus&) const = default;
};

// Immutable once it is shared.
struct Object {
  IdentityPtr id;
  // These four are of its highest version.
  Rank rank;
  Seq seq;
  SharedFacts facts;
  std::optional<Epoch> owner_logged_in;

  std::optional<Version> absent_through;  // The highest version of a list that lacks it.
  Time review_at;                         // When the fold may forget it, if it is gone.
  // Null while it is empty, as it is for most objects, which it would make twice as large.
  std::shared_ptr<const Ending> known_ending;
  [[no_unique_address]] TaskTimes times;  // The next fits in its padding.
  bool gone = false;

  const Ending& ending() const { return known_ending ? *known_ending : kNoEnding; }
  void SetEnding(const Ending& next);

  // Null for other kinds.
  const fb::Task* task() const { return facts->detail_as_Task(); }
  const fb::Job* job() const { return facts->detail_as_Job(); }
  std::optional<Time> created_at() const { return StoredTime(facts->created_at()); }
  // REQUIRES: task().
  TaskStatus Status() const;
  // Whether it is active and not bound. REQUIRES: task().
  bool Waits() const { return task()->node() == nullptr && Status().active; }
  // A job's own word. One that had said that it ended keeps to that while it is being deleted. REQUIRES: job().
  Phase Word() const;
  std::string_view key() const { return id->key(); }
};

using ObjectPtr = std::shared_ptr<const Object>;

inline bool Exists(const ObjectPtr& object) { return object && !object->gone; }

// Either side is null for an object that the fold does not hold. If both are there, they share one `id`.
struct ObjectChange {
  ObjectPtr before;
  ObjectPtr after;

  const Object& either() const { return after ? *after : *before; }
};

}  // namespace reckon
