#include "query/runs/run_scan.h"

#include <absl/container/inlined_vector.h>

#include "projections/runs/run_maker.h"
#include "projections/views/row_filter.h"

namespace reckon {
namespace {

Employer EmployerIn(const Views& views, const Object& task, RunMaker& maker) {
  absl::InlinedVector<JobOfTask, 4> jobs;
  const TaskRow& row = *views.tasks.Find(task.key());
  for (const IdentityPtr& id : row.membership.jobs) {
    jobs.push_back(
        {PackedReferenceTo(*id), views.jobs.Find(id->key())->facts.operator->(), jobs.size() < row.membership.owners});
  }
  if (const IdentityPtr& missing = row.membership.missing_job; missing && !missing->uid().empty())
    jobs.insert(jobs.begin() + row.membership.owners, {PackedReferenceTo(*missing), nullptr, true});
  return maker.EmployerOf(task, jobs);
}

bool AnyJobNameHas(PackedReferences jobs, std::string_view part) {
  for (const auto& [kind, scope, name, uid] : jobs) {
    if (name.find(part) != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

bool RunFilter::Allows(const Run& run, const RunNotes& notes) const {
  const PackedReferences jobs = run.employer.jobs;
  return reckon::Allows(name, run.name) && reckon::Allows(scope, run.scope) && reckon::Allows(node, run.node) &&
         (phase.empty() || phase == fb::EnumNamePhase(run.phase)) &&
         (search.empty() || run.name.find(search) != std::string_view::npos || AnyJobNameHas(jobs, search)) &&
         (job.empty() || jobs.Has(kReferenceUid, job) || jobs.Has(kReferenceName, job)) &&
         (queue.empty() || run.employer.queues.Has(0, queue)) && labels.Matches(run.labels) &&
         (cause.empty() || cause == CauseName(notes.BlameOf(run).cause));
}

bool ActiveIn(const Period& period, const Run& run) {
  return period.from_start || !run.ended_at || *run.ended_at > period.from || run.created_at >= period.from;
}

void ScanEndedRuns(const ClusterReader& cluster, Seq after, Seq last, const RunNotes& notes,
                   absl::FunctionRef<bool(const Run&, Seq)> visit) {
  cluster.ReadJournal([&](const Journal& journal) {
    journal.ScanEndings(after, last, [&]<typename Entry>(const EntryStamp& stamp, Entry& entry) {
      if constexpr (std::is_same_v<Entry, Run>) {
        if (notes.Retracted(entry.uid, stamp.seq)) return true;
        notes.Amend(entry);
        return visit(entry, stamp.seq);
      }
      return true;
    });
  });
  // A trim may have taken some meanwhile.
  cluster.log().RequireRetained(after);
}

std::optional<RunPosition> ScanRuns(const ClusterReader& cluster, const Views& end, const RunNotes& notes,
                                    RunPosition position, absl::FunctionRef<bool(const Run&)> visit) {
  bool more = true;
  if (!position.open_from) {
    ScanEndedRuns(cluster, position.after, end.seq, notes, [&](const Run& run, Seq seq) {
      if (!more && seq > position.after) return false;
      more &= visit(run);
      position.after = seq;
      return true;
    });
    if (!more) return position;
  }
  RunMaker maker;
  std::optional<RunPosition> next;
  end.OfKind("Pod").objects.Scan(position.open_from.value_or(""), [&](const ObjectPtr& task) {
    if (task->task() == nullptr || !task->Status().active) return true;
    if (!more) {
      next = {end.seq, std::string(task->key())};
      return false;
    }
    Run run = maker.RunOf(*task, EmployerIn(end, *task, maker), end.tasks.Find(task->key())->metered_milli_gpus);
    notes.Amend(run);
    more = visit(run);
    return true;
  });
  return next;
}

EndingCounts::ByCause CountEndings(ClusterReader& cluster, Time now) {
  constexpr std::chrono::seconds kCauseSettles{15};
  return cluster.endings().Update([&](Seq after, EndingCounts::ByCause& counts) {
    if (cluster.rebuilding()) return after;
    after = std::max(after, cluster.log().base());
    const Seq settled = SeqBefore(cluster, now - kCauseSettles);
    if (settled <= after) return after;
    const RunNotes notes(cluster, after, cluster.Live()->seq, WithCauses::kYes);
    ScanEndedRuns(cluster, after, settled, notes, [&](const Run& run, Seq /*seq*/) {
      ++counts.at(static_cast<std::size_t>(notes.BlameOf(run).cause));
      return true;
    });
    return settled;
  });
}

void WriteJson(const PackedReference& reference, JsonWriter& json) {
  const auto& [kind, scope, name, uid] = reference;
  json.BeginObject()
      .Member("kind", KindName(kind))
      .Member("apiGroup", KindGroup(kind))
      .MemberOrNull("namespace", scope);
  json.Member("name", name).MemberOrNull("uid", uid).EndObject();
}

void WriteMembers(const Run& run, const Blame& blame, Time now, JsonWriter& json) {
  json.MemberOrNull("namespace", run.scope).Member("name", run.name).Member("uid", run.uid).Key("labels").BeginObject();
  for (const auto& [key, value] : run.labels) json.Member(key, value);
  json.EndObject().Key("jobs").BeginArray();
  for (const PackedReference& job : run.employer.jobs) WriteJson(job, json);
  json.EndArray().Key("queues").BeginArray();
  for (const auto& [queue] : run.employer.queues) json.Value(queue);
  json.EndArray().MemberOrNull("node", run.node).Key("requests").BeginObject();
  for (const auto& [name, amount] : run.size.amounts) json.Key(name).Raw(amount);
  json.EndObject()
      .Member("milliGpus", run.size.milli_gpus)
      .Member("priority", run.priority)
      .Member("phase", fb::EnumNamePhase(run.phase));
  json.Member("createdAt", run.created_at).Member("boundAt", run.bound_at).Member("endedAt", run.ended_at);
  const Time over = run.ended_at.value_or(std::max(now, run.bound_at.value_or(run.created_at)));
  json.Member("waitSeconds", Seconds(run.bound_at.value_or(over) - run.created_at));
  json.Member("runSeconds", run.bound_at ? std::optional(over - *run.bound_at) : std::nullopt);
  json.MemberOrNull("cause", CauseName(blame.cause)).Key("exitCode");
  run.exit_code ? json.Value(*run.exit_code) : json.Null();
  json.MemberOrNull("message", blame.message).Key("by").BeginArray();
  for (const PackedReference& reference : blame.by) WriteJson(reference, json);
  json.EndArray().Member("inferred", blame.inferred).MemberOrNull("user", run.user);
}

}  // namespace reckon
