#include "model/object.h"

#include <algorithm>

namespace reckon {

void Ending::Observe(const Rank& rank, const fb::Task& task) {
  if (task.deletion_at() != 0) {
    const std::optional<Time> requested_at = StoredTime(task.stop_requested_at());
    stop_requested_at = first_terminating ? std::min(stop_requested_at, requested_at) : requested_at;
    first_terminating = std::min(rank, first_terminating.value_or(rank));
  }
  if (const fb::Stop* stop = task.stop()) {
    std::tie(disrupted_at, disruption) =
        std::max(std::pair(disrupted_at, disruption), std::pair(StoredTime(stop->at()), stop->disruption()));
  }
  if (!IsTerminal(task.phase())) return;
  finished_at = std::max(finished_at, StoredTime(task.finished_at()));
  if (!first_terminal || rank < *first_terminal) {
    first_terminal = rank;
    disrupted = task.disrupted();
  }
  if (rank > newest_terminal) {
    newest_terminal = rank;
    phase = task.phase();
  }
}

void Ending::Observe(const Rank& rank, const fb::Job& job) {
  if (rank < newest_terminal || (job.terminating() && !IsTerminal(job.reported()))) return;
  newest_terminal = rank;
  phase = job.reported();
}

void Object::SetEnding(const Ending& next) {
  if (next != ending()) known_ending = next == kNoEnding ? nullptr : std::make_shared<const Ending>(next);
}

Phase Object::Word() const {
  return job()->terminating() && IsTerminal(ending().phase) ? ending().phase : job()->reported();
}

void TaskTimes::Observe(const fb::Facts& task, Time now) {
  if (task.created_at() == 0 && !created_at()) created_at_ = now;
  const fb::Task& facts = *task.detail_as_Task();
  if (facts.node() == nullptr) return;
  const std::optional<Time> said = StoredTime(std::max(facts.scheduled_at(), facts.started_at()));
  if (said) bound_at_ = std::min({*said, now, bound_by_own_word_ ? bound_at_ : now});
  bound_by_own_word_ |= said.has_value();
  if (!bound_at()) bound_at_ = now;
}

TaskStatus Object::Status() const {
  const fb::Task& newest = *task();
  const Ending& ending = this->ending();
  if (!ending.first_terminal && !gone) return {.phase = newest.phase(), .active = true};

  const std::optional<Time> finished_at = std::max(ending.finished_at, StoredTime(newest.finished_at()));
  const std::optional<Time> deletion_at = StoredTime(newest.deletion_at());
  const std::optional<Time> ended_at = finished_at ? finished_at : deletion_at ? deletion_at : created_at();
  if (!ending.first_terminal) return {.phase = newest.phase(), .interrupted = true, .ended_at = ended_at};

  const bool stopped =
      ending.first_terminating &&
      (ending.first_terminating->version < ending.first_terminal->version || finished_at > ending.stop_requested_at);
  return {.phase = ending.phase, .interrupted = ending.disrupted || stopped, .ended_at = ended_at};
}

}  // namespace reckon
