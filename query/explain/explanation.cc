#include "query/explain/explanation.h"

#include "base/text.h"
#include "model/definition_kinds.h"
#include "model/table_columns.h"
#include "query/explain/endings.h"
#include "query/explain/evidence.h"
#include "query/explain/holders.h"
#include "query/explain/uids.h"
#include "query/explain/wait_causes.h"
#include "query/explain/waiting.h"

namespace reckon {
namespace {

void Add(Explanation& explanation, std::string title, Statements lines) {
  if (!lines.empty()) explanation.sections.push_back({std::move(title), std::move(lines)});
}

void Add(Explanation& explanation, std::string title, Sentences sentences) {
  Statements lines;
  lines.reserve(sentences.size());
  for (std::string& sentence : sentences) lines.push_back({std::move(sentence)});
  Add(explanation, std::move(title), std::move(lines));
}

// The summary then leads with the decisive cause, and what it said becomes the first section.
void AddWait(Explanation& explanation, Phase phase, Wait wait) {
  explanation.causes = CausesOf(wait);
  if (!explanation.causes.empty()) {
    std::string lead = fmt::format("{} is {}: {}", Named(*explanation.subject), fb::EnumNamePhase(phase),
                                   AsClause(explanation.causes.front().message));
    explanation.sections.insert(explanation.sections.begin(),
                                {"Where it stands", {{std::exchange(explanation.summary, std::move(lead))}}});
  }
  Add(explanation, "Why it waits", std::move(wait.causes));
  Add(explanation, "Who holds the room", std::move(wait.holders));
  Add(explanation, "Not evaluated", std::move(wait.unevaluated));
}

void AddFindings(const Scene& scene, const Identities& subjects, Explanation& explanation) {
  constexpr std::size_t kFindingsMax = 5;
  ViewSet uids;
  for (const Identity* subject : subjects) uids.insert(subject->uid());
  std::size_t count = 0;
  scene.views.findings.ForEach([&](const FindingRow& finding) {
    if (!uids.contains(finding.subject->uid()) || ++count > kFindingsMax) return;
    Sentences lines{fmt::format("For {}: {}.", FormatAge(scene.now - finding.since), finding.message)};
    std::ranges::move(EventsBehind(scene, finding), std::back_inserter(lines));
    Add(explanation, fmt::format("Finding: {} on {}", finding.type_name(), Named(*finding.subject)), std::move(lines));
  });
  if (count > kFindingsMax)
    Add(explanation, "More findings",
        Sentences{fmt::format("`reckon get findings` has the other {}.", count - kFindingsMax)});
}

std::string Age(const Scene& scene, const SharedFacts& facts) {
  return facts->created_at() == 0
             ? ""
             : fmt::format(", {} after it was created", FormatAge(scene.now - FromNanos(facts->created_at())));
}

std::string DescribePods(const JobRow& job) {
  const TaskCounts& tasks = job.tasks;
  Sentences counts;
  for (const auto& [count, state] :
       {std::pair(tasks.bound, "bound"), std::pair(tasks.pending + tasks.running - tasks.bound, "waiting"),
        std::pair(tasks.succeeded, "succeeded"), std::pair(tasks.failed, "failed"),
        std::pair(tasks.interrupted, "interrupted")}) {
    if (count > 0) counts.push_back(fmt::format("{} {}", count, state));
  }
  std::string text = counts.empty() ? "It has no pods." : "Its pods: " + Joined(counts, ", ") + '.';
  if (job.job().min_member() > 0 && !IsTerminal(job.phase))
    text += fmt::format(" Its gang needs {}, and has {}.", job.job().min_member(), job.seated);
  return tasks.bound == 0 ? text : text + " It holds " + job.requested.ToString() + '.';
}

Sentences DescribeRoom(const NodeRow& node) {
  Resources all = node.allocatable;
  all.Max(node.requested);
  Sentences lines;
  for (const Resources::Entry& entry : all) {
    const std::string& name = entry.name;
    const auto amount = [&](Int128 units) { return ReadableQuantity(name, Saturated(units)); };
    if (node.exists() && !AccountsFor(node, name)) {
      lines.push_back(
          fmt::format("{}: {} requested, and the node does not list it.", name, amount(node.requested[name])));
      continue;
    }
    const Int128 free = node.Free(name);
    lines.push_back(fmt::format("{}: {} of {} requested{}, {} {}.", name, amount(node.requested[name]),
                                amount(node.allocatable[name]),
                                node.reserved[name] == 0 ? "" : ", " + amount(node.reserved[name]) + " reserved",
                                amount(free < 0 ? -free : free), free < 0 ? "too much" : "free"));
  }
  // Only where the lines above do not tell it.
  if (const auto [total, used] = node.gpus;
      InMilliGpus(total) != MilliGpus(node.allocatable) || InMilliGpus(used) != MilliGpus(node.requested))
    lines.push_back(fmt::format("Physical GPUs: {} of {} used.", InWholeGpus(InMilliGpus(used)).readable,
                                InWholeGpus(InMilliGpus(total)).readable));
  return lines;
}

std::string DescribeState(const NodeRow& node) {
  if (!node.exists()) return "does not exist";
  const fb::Node& facts = *node.facts->detail_as_Node();
  std::string text =
      std::string(facts.ready() ? "is ready" : "is not ready") + (facts.unschedulable() ? ", cordoned" : "");
  JsonParser parser;
  for (const Json& taint : parser.TryParse(Text(facts.taints())).value_or(Json()).Items())
    text += fmt::format(", tainted with {}:{}", taint["key"].String(), taint["effect"].String());
  return text;
}

// What an explanation may lack, because its source was not being watched.
Sentences BlindSpots(const Sync& sync) {
  Sentences lines;
  for (const auto& [source, since] : sync.gaps) {
    if (source == kCrdKind) continue;
    lines.push_back(fmt::format("{} has not been watched since {}, so what it would add may be missing.", source,
                                FormatTime(std::chrono::floor<std::chrono::seconds>(since))));
  }
  if (sync.partial) lines.emplace_back("Only some namespaces are watched, so nodes may hold other pods too.");
  return lines;
}

void AddEnding(const ClusterReader& cluster, std::optional<Time> created_at, Seq last, Explanation& of_task) {
  if (std::optional<HowItEnded> ending = TaskEnding(cluster, *of_task.subject, created_at, last)) {
    of_task.summary = std::move(ending->summary);
    of_task.causes = std::move(ending->causes);
  }
}

Explanation ExplainRow(const Scene& scene, const JobRow& job) {
  Explanation explanation{job.id, fmt::format("{} is {}{}. {}", Named(*job.id), fb::EnumNamePhase(job.phase),
                                              Age(scene, job.facts), DescribePods(job))};
  const std::vector<const TaskRow*> tasks = TasksOf(scene.views, *job.id);
  Identities subjects = FamilyOf(scene.views, job);
  for (const TaskRow* task : tasks) subjects.push_back(task->id.get());
  if (IsTerminal(job.phase) || job.tasks.failed + job.tasks.interrupted > 0 || scene.runs_up_to > scene.views.seq) {
    HowItEnded ending = JobEnding(scene.cluster, scene.views, job, scene.runs_up_to);
    Sentences lines;
    for (const ExplainedCause& cause : ending.causes) lines.push_back(cause.message);
    if (IsTerminal(job.phase)) {
      explanation.summary = ending.summary + ' ' + DescribePods(job);
      explanation.causes = std::move(ending.causes);
      lines.erase(lines.begin());
    }
    Add(explanation, IsTerminal(job.phase) ? "How other pods ended" : "How its pods ended", std::move(lines));
  }
  Add(explanation, "What the cluster said", WhatTheClusterSaid(scene, subjects));
  if (!IsTerminal(job.phase)) AddWait(explanation, job.phase, WhyJobWaits(scene, job, tasks));
  AddFindings(scene, subjects, explanation);
  return explanation;
}

Explanation ExplainRow(const Scene& scene, const TaskRow& task) {
  const std::string_view node = Text(task.task().node());
  Sentences jobs;
  Identities subjects{task.id.get()};
  for (const IdentityPtr& job : task.membership.jobs) jobs.push_back(Named(*job));
  Explanation explanation{task.id, fmt::format("{} is {}{}{}{}. It requests {}, and belongs to {}.", Named(*task.id),
                                               task.interrupted ? "interrupted" : fb::EnumNamePhase(task.phase),
                                               task.task().deletion_at() != 0 ? " and terminating" : "",
                                               node.empty() ? " with no node" : " on " + std::string(node),
                                               Age(scene, task.facts), Resources(task.task().requests()).ToString(),
                                               jobs.empty() ? "no job" : Joined(jobs, " and "))};
  const bool waits = scene.views.waiting.Find(task.id->uid()) != nullptr;
  if (IsTerminal(task.phase))
    AddEnding(scene.cluster, StoredTime(task.facts->created_at()), scene.runs_up_to, explanation);
  for (const IdentityPtr& job : task.membership.jobs) {
    if (waits) subjects.push_back(job.get());
  }
  Add(explanation, "What the cluster said", WhatTheClusterSaid(scene, subjects));
  if (waits) AddWait(explanation, task.phase, WhyTasksWait(scene, {&task}));
  if (const NodeRow* host = scene.views.nodes.Find(node); host != nullptr && host->exists())
    subjects.push_back(host->id.get());
  AddFindings(scene, subjects, explanation);
  return explanation;
}

Explanation ExplainRow(const Scene& scene, const NodeRow& node) {
  const IdentityPtr id = node.exists() ? node.id : std::make_shared<const Identity>("Node", "", node.name, "");
  const std::vector<const TaskRow*> tasks = TasksOn(scene.views, node.name);
  Explanation explanation{id, fmt::format("Node {} {}. It has {} bound to it.", node.name, DescribeState(node),
                                          Counted(tasks.size(), "pod"))};
  Identities subjects{id.get()};
  Add(explanation, "What the cluster said", WhatTheClusterSaid(scene, subjects));
  Add(explanation, "Room", DescribeRoom(node));
  Add(explanation, "Who holds the room", Holders(tasks, ScarcestResource(node)));
  for (const TaskRow* task : tasks) subjects.push_back(task->id.get());
  AddFindings(scene, subjects, explanation);
  return explanation;
}

Explanation ExplainRow(const Scene& scene, const ReservationRow& reservation) {
  Explanation explanation{reservation.id,
                          fmt::format("{} has held {} for {}.", Text(reservation.reservation().holder()),
                                      Named(*reservation.id), FormatAge(scene.now - reservation.created_at))};
  Sentences placements;
  for (std::size_t index = 0; index < reservation.open.size(); ++index) {
    const fb::Placement& placement = reservation.placement(index);
    const WaitingRow* waiting = scene.views.waiting.Find(Text(placement.task()));
    if (reservation.open[index] && waiting != nullptr)
      placements.push_back(fmt::format("{} on {}, for {}.", Resources(placement.requests()).ToString(),
                                       Text(placement.node()), Named(*waiting->task->id)));
  }
  Add(explanation, "Not bound yet", std::move(placements));
  AddFindings(scene, {reservation.id.get()}, explanation);
  return explanation;
}

Explanation ExplainSubject(const Scene& scene, const Subject& subject) {
  Explanation explanation = std::visit([&](const auto* row) { return ExplainRow(scene, *row); }, subject);
  Add(explanation, "Not known", BlindSpots(scene.sync));
  NameUids(scene.views, explanation);
  return explanation;
}

Explanation ExplainGone(ClusterReader& cluster, const Moment& moment, const GoneObject& gone) {
  const ViewsPtr views = cluster.At(std::max(gone.went_at - 1, cluster.log().base()));
  const Moment last = cluster.Past(views, gone.time);
  const std::optional<Subject> subject = RowOf(*views, *gone.id);
  // The log may have nothing of it but its deletion.
  Explanation explanation = subject
                                ? ExplainSubject({cluster, *views, last.now, last.sync, moment.views->seq}, *subject)
                                : Explanation{gone.id};
  const std::string went = fmt::format("{} was deleted at {} (seq {}).", Named(*gone.id),
                                       FormatTime(std::chrono::floor<std::chrono::seconds>(gone.time)), gone.went_at);
  if (gone.id->kind() == "Pod") AddEnding(cluster, gone.created_at, moment.views->seq, explanation);
  const bool had_ended = gone.id->kind() == "Pod" || (subject && std::holds_alternative<const JobRow*>(*subject) &&
                                                      IsTerminal(std::get<const JobRow*>(*subject)->phase));
  if (explanation.summary.empty()) {
    explanation.summary = went;
  } else {
    explanation.summary = had_ended ? explanation.summary + ' ' + went : went + " Until then: " + explanation.summary;
  }
  if (explanation.causes.empty()) explanation.causes = {{CauseName(Cause::kDeleted), went}};
  return explanation;
}

}  // namespace

std::string Named(const Identity& id) {
  return fmt::format("{} {}{}{}", KindName(id.kind()), id.scope(), id.scope().empty() ? "" : "/", id.name());
}

Explanation Explain(ClusterReader& cluster, const Moment& moment, const SubjectName& name) {
  const std::variant<Subject, GoneObject> found = FindSubject(cluster, *moment.views, name);
  if (const auto* gone = std::get_if<GoneObject>(&found)) return ExplainGone(cluster, moment, *gone);
  return ExplainSubject({cluster, *moment.views, moment.now, moment.sync}, std::get<Subject>(found));
}

void WriteNamedObject(const Reference& object, JsonWriter& json) {
  json.Member("kind", object.kind)
      .MemberOrNull("namespace", object.scope)
      .Member("name", object.name)
      .MemberOrNull("uid", object.uid);
}

}  // namespace reckon
