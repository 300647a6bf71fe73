#include "projections/runs/run_maker.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "model/gpus.h"

namespace reckon {
namespace {

// What a kubelet that ends or refuses a pod gives as its reason.
Cause KubeletsCause(const fb::Task& task) {
  if (task.phase() != Phase::Failed) return Cause::kNone;
  const std::string_view reason = Text(task.reason());
  if (task.admission_failed() || Text(task.message()).starts_with("Pod was rejected") || reason == "NodeAffinity")
    return Cause::kAdmissionFailed;
  if (reason == "DeadlineExceeded") return Cause::kDeadlineExceeded;
  if (reason == "Evicted" || reason == "Preempting") return Cause::kEvicted;
  const bool node_went =
      reason == "NodeLost" || reason == "Terminated" || reason == "Shutdown" || reason == "NodeShutdown";
  return node_went ? Cause::kNodeLost : Cause::kNone;
}

Cause OwnCause(const Object& task, const TaskStatus& status) {
  const fb::Task& facts = *task.task();
  if (const Cause cause = KubeletsCause(facts); cause != Cause::kNone) return cause;
  if (status.interrupted) return std::max(CauseOf(task.ending().disruption), Cause::kDeleted);
  if (status.phase == Phase::Succeeded) return Cause::kSucceeded;
  return Text(facts.exit_reason()) == "OOMKilled" ? Cause::kOomKilled : Cause::kFailed;
}

// A clock that runs ahead must not end it after the log has seen it end.
Time EndTimeOf(const Object& task) {
  const std::optional<Time> seen = task.times.seen_ended_at();
  const std::optional<Time> said = task.ending().finished_at;
  if (said && (task.task()->all_finished() || !seen)) return std::min(*said, seen.value_or(*said));
  return seen.value_or(task.Status().ended_at.value_or(kLogBegins));
}

}  // namespace

Cause CauseOf(fb::Disruption disruption) {
  switch (disruption) {
    case fb::Disruption::Preemption:
      return Cause::kPreempted;
    case fb::Disruption::NodeGone:
      return Cause::kNodeLost;
    case fb::Disruption::Drain:
      return Cause::kDrained;
    case fb::Disruption::Taint:
    case fb::Disruption::EvictionApi:
    case fb::Disruption::Other:
      return Cause::kEvicted;
    case fb::Disruption::Quota:
      return Cause::kJobStopped;
    case fb::Disruption::Withdrawn:
    case fb::Disruption::None:
      break;
  }
  return Cause::kNone;
}

void PackReference(const Identity& id, std::string& out) {
  for (const std::string_view part : PackedReferenceTo(id)) Pack(part, out);
}

Resources Unpacked(PackedAmounts amounts) {
  std::vector<Resources::Entry> entries;
  for (const auto& [name, amount] : amounts)
    entries.push_back({std::string(name), ParseNumber<std::int64_t>(amount).value_or(0)});
  return Resources(std::move(entries));
}

std::optional<Time> StopTimeOf(const Object& task) {
  const TaskStatus status = task.Status();
  if (!status.active && (!status.interrupted || KubeletsCause(*task.task()) != Cause::kNone)) return std::nullopt;
  const Ending& ending = task.ending();
  std::optional<Time> earliest = status.active ? std::nullopt : std::optional(EndTimeOf(task));
  const bool disrupted = CauseOf(ending.disruption) != Cause::kNone;
  for (const std::optional<Time> said : {ending.stop_requested_at, disrupted ? ending.disrupted_at : std::nullopt}) {
    if (said) earliest = std::min(*said, earliest.value_or(*said));
  }
  return earliest;
}

Employer RunMaker::EmployerOf(const Object& task, std::span<const JobOfTask> jobs) {
  jobs_.clear();
  queues_.clear();
  Employer employer{.main = std::max<std::int64_t>(std::ranges::count(jobs, true, &JobOfTask::owns) - 1, 0)};
  std::uint32_t queue_bit = 1;
  const auto add_queue = [&](const flatbuffers::String* queue, bool local) {
    if (queue == nullptr || Packed<1>{queues_}.Has(0, Text(queue))) return;
    Pack(Text(queue), queues_);
    if (local) employer.local_queues |= queue_bit;
    queue_bit <<= 1U;
  };
  for (const JobOfTask& job : jobs) {
    for (const std::string_view part : job.reference) Pack(part, jobs_);
    if (job.facts == nullptr) continue;
    add_queue(job.facts->detail_as_Job()->queue(), job.facts->detail_as_Job()->local_queue());
    employer.milli_gpus = std::max(employer.milli_gpus, MilliGpus(Resources(job.facts->detail_as_Job()->demand())));
    if (&job == &jobs[employer.main]) employer.created_at = StoredTime(job.facts->created_at());
  }
  add_queue(task.task()->queue(), true);
  employer.jobs = {jobs_};
  employer.queues = {queues_};
  return employer;
}

Size RunMaker::SizeOf(const Resources& resources, std::int64_t milli_gpus) {
  amounts_.clear();
  for (const auto& [name, amount] : resources) {
    const fmt::format_int digits(Saturated(amount));
    Pack(name, amounts_);
    Pack({digits.data(), digits.size()}, amounts_);
  }
  return {{amounts_}, milli_gpus};
}

Size RunMaker::SizeOf(const Object& task, std::int64_t milli_gpus) {
  return SizeOf(Resources(task.task()->requests()), milli_gpus);
}

JobChange RunMaker::ChangeOf(const Identity& job, const SharedFacts& facts, Phase phase) {
  const fb::Owner* owner = facts->owner();
  return {job.kind(),
          job.scope(),
          job.name(),
          job.uid(),
          LabelsOf(facts),
          owner == nullptr ? "" : Text(owner->uid()),
          Text(facts->detail_as_Job()->queue()),
          StoredTime(facts->created_at()),
          phase};
}

PackedLabels RunMaker::LabelsOf(const SharedFacts& facts) {
  labels_.clear();
  for (const fb::Label* label : Each(facts->labels())) {
    Pack(Text(label->key()), labels_);
    Pack(Text(label->value()), labels_);
  }
  return {labels_};
}

Run RunMaker::RunOf(const Object& task, const Employer& employer, std::int64_t milli_gpus) {
  const fb::Task& facts = *task.task();
  const TaskStatus status = task.Status();
  Run run{.scope = task.id->scope(),
          .name = task.id->name(),
          .uid = task.id->uid(),
          .node = Text(facts.node()),
          .labels = LabelsOf(task.facts),
          .employer = employer,
          .size = SizeOf(task, milli_gpus),
          .priority = facts.priority(),
          .phase = status.phase,
          .created_at = task.times.created_at().value_or(task.created_at().value_or(kLogBegins))};
  if (!run.node.empty())
    run.bound_at = std::max(task.times.bound_at().value_or(FromNanos(facts.scheduled_at())), run.created_at);
  if (status.active) return run;

  run.ended_at = std::max(EndTimeOf(task), run.created_at);
  if (run.bound_at) run.bound_at = std::min(run.bound_at, run.ended_at);
  run.stopped_at = StopTimeOf(task);
  run.cause = OwnCause(task, status);
  if (facts.exit_code().has_value()) run.exit_code = facts.exit_code().value();
  if (run.stopped_at) {
    run.user = Text(facts.deleted_by());
    if (facts.stop() != nullptr && facts.stop()->disruption() == task.ending().disruption)
      run.message = Text(facts.stop()->message());
  } else if (facts.message() != nullptr) {
    run.message = Text(facts.message());
  } else if (facts.exit_container() != nullptr) {
    run.message = message_ =
        fmt::format("container {} exited with code {}{}{}", Text(facts.exit_container()), run.exit_code.value_or(0),
                    facts.exit_reason() == nullptr ? "" : ": ", Text(facts.exit_reason()));
  }
  return run;
}

}  // namespace reckon
