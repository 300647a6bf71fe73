#include "projections/runs/recorder.h"

#include <fmt/core.h>

#include <algorithm>

#include "projections/runs/job_stops.h"
#include "projections/views/device_book.h"
#include "projections/views/finding_book.h"

namespace reckon {
namespace {

bool HasEnded(const ObjectPtr& task) { return task && !task->Status().active; }

// Whether the two versions of a task that has ended give the same run. Its labels stay those that it ended with.
bool EndedAlike(const Object& a, const Object& b) {
  const auto outcome = [](const Object& task) {
    const fb::Task& facts = *task.task();
    return std::tuple(task.Status().phase, task.Status().interrupted, task.ending().finished_at, task.times.bound_at(),
                      StopTimeOf(task), task.Status().interrupted ? task.ending().disruption : fb::Disruption::None,
                      Text(facts.node()), facts.exit_code().value_or(-1), Text(facts.reason()));
  };
  return outcome(a) == outcome(b);
}

const fb::Stop* StopIn(const ObjectPtr& object) {
  if (!object) return nullptr;
  if (const fb::Task* task = object->task()) return task->stop();
  if (const fb::Remark* remark = object->facts->detail_as_Remark()) return remark->stop();
  const fb::Workload* workload = object->facts->detail_as_Workload();
  return workload == nullptr ? nullptr : workload->stop();
}

// What a job does on request that stops its pods, or nothing.
std::string_view RequestedStop(const Object& job) {
  const fb::Job& facts = *job.job();
  if (job.gone || facts.terminating()) return "was deleted";
  if (facts.reported() == Phase::Suspended || facts.suspending()) return "was suspended";
  return Text(facts.reason()) == "DeadlineExceeded" ? "passed its deadline" : "";
}

}  // namespace

Recorder::Recorder(Fold& fold, EntrySink& sink)
    : fold_(fold),
      graph_(fold.books().graph()),
      devices_(fold.books().Get<DeviceBook>()),
      sink_(sink),
      coverage_(fold.coverage()) {
  const FoldState state = fold.Save();
  for (const ObjectPtr& object : state.objects) {
    if (!object->gone && object->facts->detail_type() == fb::Detail::Node) nodes_[object->id->name()] = object;
    if (object->ending().disruption != fb::Disruption::Preemption) continue;
    Time& last = last_preemption_[Text(object->task()->node())];
    last = std::max(last, object->times.seen_ended_at().value_or(state.time));
  }
}

void Recorder::BeforeStep(const Record& record, std::span<const ObjectChange> changes) {
  stamp_ = {record.seq, record.time};
  for (const auto& [before, after] : changes) {
    // A job that is deleted with --cascade=orphan lets go of its pods first.
    if (Exists(before) && after && before->task() != nullptr && before->facts->owner() != nullptr &&
        after->facts->owner() == nullptr && !HasEnded(before))
      sink_.AddNote(stamp_, Parting{before->id->uid(), EmployerOf(*before)});
    if (!Exists(before) || Exists(after) || before->job() == nullptr) continue;
    if (const Vertex* job = graph_.Find(before->id->uid()); job != nullptr && job->job) NoteJobGoing(*job);
  }
}

void Recorder::AfterStep(const Record& record, std::span<const ObjectChange> changes) {
  for (const ObjectChange& change : changes) {
    const Object& object = change.either();
    if (object.task() != nullptr) NoteTask(record, change);
    if (object.job() != nullptr) NoteJobChange(change);
    if (object.facts->detail_type() == fb::Detail::Node) NoteNode(change);
    NoteClue(change);
    // Pods may be listed before what owns them.
    if (!change.before && object.task() == nullptr) {
      if (const Vertex* owner = graph_.Find(object.id->uid())) AmendTasksOf(*owner);
    }
  }
  NoteGpus(changes);
  for (const Vertex* job : fold_.jobs_with_new_end()) NoteJobEnd(*job, changes);
  for (const FindingRow& finding : fold_.books().Get<FindingBook>().ended()) NoteFindingEnd(finding);
  if (fold_.coverage() != coverage_) NoteCoverage();
}

void Recorder::NoteJobGoing(const Vertex& job) {
  const Phase phase = job.job->verdict.phase;
  JobChange change =
      IsTerminal(phase) ? JobChange{.uid = job.uid} : maker_.ChangeOf(*job.object->id, job.object->facts, phase);
  change.deleted = true;
  sink_.AddEnding(stamp_, change);
  if (job.job->tally.tasks.active() == 0 && job.job->tally.tasks.counts.interrupted == 0) return;
  for (const Vertex* task : TasksOf(graph_, job)) {
    if (!HasEnded(task->object)) sink_.AddNote(stamp_, Parting{task->uid, EmployerOf(*task->object)});
  }
  NoteJobStop(job, "was deleted", true);
}

void Recorder::NoteJobChange(const ObjectChange& change) {
  const Vertex* job = graph_.Find(change.either().id->uid());
  if (!Exists(change.before) || !Exists(change.after) || job == nullptr || !job->job) return;
  const std::string_view requested = RequestedStop(*change.after);
  if (!requested.empty() && requested != RequestedStop(*change.before)) return NoteJobStop(*job, requested, true);
  if (change.after->job()->stopping() && !change.before->job()->stopping())
    NoteJobStop(*job, "began to end or restart", false);
}

void Recorder::NoteJobEnd(const Vertex& job, std::span<const ObjectChange> changes) {
  if (!job.job) return;
  JobChange change = maker_.ChangeOf(*job.object->id, job.object->facts, job.job->verdict.phase);
  change.seen_unfinished = changes.empty() || changes.back().after != job.object || changes.back().before;
  sink_.AddEnding(stamp_, change);
  if (IsTerminal(change.phase)) NoteJobStop(job, change.phase == Phase::Succeeded ? "succeeded" : "failed", false);
}

void Recorder::NoteJobStop(const Vertex& job, std::string_view what, bool by_request) {
  const fb::Job& facts = *job.object->job();
  const Tally& tally = job.job->tally.tasks;
  // A PodGroup deletes no pods.
  if (facts.pod_group() || (tally.active() == 0 && tally.counts.interrupted == 0)) return;
  const bool explained = facts.reason() != nullptr && !by_request;
  const std::string message =
      fmt::format("its job {}{}{}", what, explained ? ": " : "", explained ? Text(facts.reason()) : "");
  references_.clear();
  PackReference(*job.object->id, references_);
  for (const auto& [task, at, inferred] : TasksStoppedBy(graph_, job, stamp_.time, by_request))
    sink_.AddNote(stamp_, Clue{task->id->uid(), at, Cause::kJobStopped, inferred, {references_}, message});
}

void Recorder::NoteTask(const Record& record, const ObjectChange& change) {
  const auto& [before, after] = change;
  if (before && before->task() == nullptr) return;
  if (!after) {
    // A restore of the cluster has dropped it.
    if (HasEnded(before)) return;
    Object gone = *before;
    gone.gone = true;
    gone.times.SeeEnd(stamp_.time);
    return EndRun(gone);
  }
  const fb::Task& task = *after->task();
  const std::string_view node = Text(task.node());
  const bool ended = HasEnded(after);
  if (after->ending().disruption == fb::Disruption::Preemption) last_preemption_[node] = stamp_.time;
  if (HasEnded(before) && ended && EndedAlike(*before, *after)) return;
  // The fold may have forgotten an earlier end of it.
  if (before ? HasEnded(before) : record.uid_logged || record.version.epoch > 0)
    sink_.AddNote(stamp_, Retraction{after->id->uid()});

  const bool was_bound = before && before->task()->node() != nullptr;
  if (was_bound && !HasEnded(before) && !SameAmounts(before->task()->requests(), task.requests()))
    sink_.AddNote(stamp_, Resize{after->id->uid(), maker_.SizeOf(*before, devices_.MeteredOf(*before))});
  if (!node.empty() && !was_bound) {
    const auto last = last_preemption_.find(node);
    if (last != last_preemption_.end() && stamp_.time - last->second <= kHeirBindsWithin) NoteHeir(*after, node, false);
  }
  const std::string_view nominated = Text(task.nominated_node());
  if (!nominated.empty() && !was_bound && (!before || nominated != Text(before->task()->nominated_node())))
    NoteHeir(*after, nominated, true);
  if (ended) return EndRun(*after);

  // The node may be back to normal before the pod has gone.
  const fb::Disruption disruption = after->ending().disruption;
  const fb::Node* host = !before || before->ending().disruption != disruption ? NodeNamed(node) : nullptr;
  const bool drained = host != nullptr && disruption == fb::Disruption::EvictionApi && host->draining();
  if (drained || (host != nullptr && disruption == fb::Disruption::Taint && host->silent()))
    sink_.AddNote(stamp_, Clue{after->id->uid(), StopTimeOf(*after).value_or(stamp_.time),
                               drained ? Cause::kDrained : Cause::kNodeLost});
}

void Recorder::NoteHeir(const Object& task, std::string_view node, bool nominated) {
  const PackedReferences references = Winner(task.id->uid());
  sink_.AddNote(stamp_, Heir{node, references, EmployerOf(task).queues[0][0], task.task()->priority(),
                             task.created_at().value_or(stamp_.time), nominated});
}

void Recorder::AmendTasksOf(const Vertex& top) {
  if (top.dependents.empty() && (!top.job || top.job->tally.tasks.counts == TaskCounts())) return;
  for (const Vertex* task : TasksOf(graph_, top)) {
    if (!HasEnded(task->object)) continue;
    sink_.AddNote(stamp_, Retraction{task->uid});
    EndRun(*task->object);
  }
}

void Recorder::EndRun(const Object& task) {
  Run run = maker_.RunOf(task, EmployerOf(task), devices_.MeteredOf(task));
  if (run.stopped_at) BlameSurroundings(task, run);
  if (const auto node = nodes_.find(run.node); node != nodes_.end() && run.cause >= Cause::kDeleted)
    run.node_uid = node->second->id->uid();
  sink_.AddEnding(stamp_, run);
}

void Recorder::BlameSurroundings(const Object& task, Run& run) const {
  const fb::Node* node = NodeNamed(run.node);
  const bool node_lost = node != nullptr ? node->silent() : !run.node.empty() && fold_.HasSeen("Node");
  const fb::Disruption disruption = task.ending().disruption;
  if (disruption == fb::Disruption::EvictionApi && (node_lost || (node != nullptr && node->draining())))
    run.cause = Cause::kDrained;
  if (disruption == fb::Disruption::Taint && node_lost) run.cause = Cause::kNodeLost;
  if (run.cause != Cause::kDeleted) return;
  const Vertex* vertex = graph_.Find(run.uid);
  const auto stops = [](const Vertex* owner) {
    return owner->object && owner->object->job() != nullptr && !RequestedStop(*owner->object).empty();
  };
  // A kubelet that said how the pod ended was not lost then.
  if (node_lost && !task.ending().finished_at) {
    run.cause = Cause::kNodeLost;
  } else if (vertex != nullptr && std::ranges::any_of(Graph::OwnersOf(*vertex), stops)) {
    run.cause = Cause::kJobStopped;
  } else if (task.task()->exit_container() != nullptr && task.ending().finished_at < run.stopped_at &&
             task.ending().stop_requested_at) {
    // A pod that restarts its containers never fails. Its controller deletes it once they have failed too often.
    run.cause = Text(task.task()->exit_reason()) == "OOMKilled" ? Cause::kOomKilled : Cause::kFailed;
  }
  run.inferred = run.cause != Cause::kDeleted;
}

void Recorder::NoteNode(const ObjectChange& change) {
  const Object& node = change.either();
  const auto held = nodes_.find(node.id->name());
  const bool had = held != nodes_.end();
  // News of an earlier node of this name leaves its successor alone.
  if (!Exists(change.after) && (!had || held->second->id != node.id)) return;
  const Amounts* before = had ? held->second->facts->detail_as_Node()->allocatable() : nullptr;
  const Amounts* after = Exists(change.after) ? node.facts->detail_as_Node()->allocatable() : nullptr;
  if (!SameAmounts(before, after)) {
    Resources added(after);
    added.Add(before, -1);
    // Its pods count from their own times too.
    const Time at = change.before ? stamp_.time : std::min(stamp_.time, node.created_at().value_or(stamp_.time));
    sink_.AddNote(stamp_, CapacityChange{node.id->name(), at, maker_.SizeOf(added, 0)});
  }
  if (Exists(change.after)) {
    nodes_[node.id->name()] = change.after;
  } else {
    nodes_.erase(held);
    last_preemption_.erase(node.id->name());
  }
}

void Recorder::NoteGpus(std::span<const ObjectChange> changes) {
  for (const auto& [task, milli_gpus] : devices_.resizes())
    sink_.AddNote(stamp_, Resize{task->id->uid(), maker_.SizeOf(*task, milli_gpus)});
  if (devices_.capacity_changes().empty()) return;
  // A node or a slice that is new to the log counts from its own time.
  const bool first_seen = !changes.empty() && !changes.back().before;
  const Time at =
      first_seen ? std::min(stamp_.time, changes.back().after->created_at().value_or(stamp_.time)) : stamp_.time;
  for (const auto& [node, added] : devices_.capacity_changes())
    sink_.AddNote(stamp_, CapacityChange{node, added > 0 ? at : stamp_.time, maker_.SizeOf(Resources(), added)});
}

void Recorder::NoteClue(const ObjectChange& change) {
  const fb::Stop* stop = StopIn(change.after);
  if (stop == nullptr) return;
  const Object& object = *change.after;
  const fb::Stop* earlier = StopIn(change.before);
  const bool repeated =
      earlier != nullptr && earlier->at() == stop->at() && Text(earlier->winner()) == Text(stop->winner());
  // A pod's own run has all else that it says.
  if (repeated || (object.task() != nullptr && stop->winner() == nullptr)) return;
  const std::string_view victim = stop->victim() != nullptr ? Text(stop->victim()) : object.id->uid();
  const Time at = std::min(StoredTime(stop->at()).value_or(stamp_.time), stamp_.time);
  PackedReferences by = Winner(Text(stop->winner()));
  if (by.empty() && stop->winner_name() != nullptr) {
    for (const std::string_view part :
         {std::string_view("Pod"), Text(stop->winner_scope()), Text(stop->winner_name()), Text(stop->winner())})
      Pack(part, references_);
    by = {references_};
  }
  sink_.AddNote(stamp_, Clue{victim, at, CauseOf(stop->disruption()), false, by, Text(stop->message())});
}

void Recorder::NoteCoverage() {
  const std::shared_ptr<const Coverage> before = std::exchange(coverage_, fold_.coverage());
  for (const auto& [source, gap] : before->uncovered) {
    if (!coverage_->uncovered.contains(source)) sink_.AddNote(stamp_, GapEnd{source, gap.since});
  }
  if (before->Partial() != coverage_->Partial()) sink_.AddNote(stamp_, PartialChange{});
}

void Recorder::NoteFindingEnd(const FindingRow& row) {
  references_.clear();
  PackReference(*row.subject, references_);
  FindingEnd end{.type = row.type_name(), .subject = {references_}, .since = row.since, .message = row.message};
  if (const Vertex* task = graph_.Find(row.subject->uid()); task != nullptr && task->is_task()) {
    end.node = Text(task->object->task()->node());
    end.jobs = EmployerOf(*task->object).jobs;
  }
  sink_.AddEnding(stamp_, end);
}

const fb::Node* Recorder::NodeNamed(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() ? nullptr : found->second->facts->detail_as_Node();
}

// Unlike its row, it has the owners that are gone.
Employer Recorder::EmployerOf(const Object& task) {
  absl::InlinedVector<JobOfTask, 4> jobs;
  const Vertex* vertex = graph_.Find(task.id->uid());
  if (vertex == nullptr || !vertex->place) {
    const fb::Owner* owner = task.facts->owner();
    if (owner != nullptr && owner->is_job())
      jobs.push_back({{Text(owner->kind()), task.id->scope(), Text(owner->name()), Text(owner->uid())}, nullptr, true});
    return maker_.EmployerOf(task, jobs);
  }
  const Vertices owners = Graph::OwnersOf(*vertex);
  const Vertex* dependent = vertex;
  for (const Vertex* owner : owners) {
    const fb::Owner& named = *std::exchange(dependent, owner)->object->facts->owner();
    if (owner->object && owner->object->job() != nullptr) {
      jobs.push_back({PackedReferenceTo(*owner->object->id), owner->object->facts.operator->(), true});
    } else if (named.is_job()) {
      jobs.push_back({{Text(named.kind()), task.id->scope(), Text(named.name()), owner->uid}, nullptr, true});
    }
  }
  for (const Vertex* job : vertex->place->jobs) {
    if (std::ranges::count(owners, job) == 0)
      jobs.push_back({PackedReferenceTo(*job->object->id), job->object->facts.operator->()});
  }
  return maker_.EmployerOf(task, jobs);
}

PackedReferences Recorder::Winner(std::string_view uid) {
  references_.clear();
  const Vertex* vertex = graph_.Find(uid);
  // Earlier releases of Kueue name only the winner's Workload.
  if (vertex != nullptr && vertex->object && vertex->object->facts->detail_type() == fb::Detail::Workload)
    vertex = vertex->owner;
  if (vertex == nullptr || !vertex->object) return {};
  PackReference(*vertex->object->id, references_);
  if (const Employer employer = vertex->is_task() ? EmployerOf(*vertex->object) : Employer(); !employer.jobs.empty()) {
    for (const std::string_view part : employer.main_job()) Pack(part, references_);
  }
  return {references_};
}

}  // namespace reckon
