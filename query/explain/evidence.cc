#include "query/explain/evidence.h"

#include <list>
#include <map>

#include "base/text.h"
#include "ingest/facts/field.h"
#include "query/explain/holders.h"
#include "replay/history.h"
#include "service/drift/drift_log.h"

namespace reckon {
namespace {

constexpr std::size_t kQuotesMax = 5;
constexpr std::size_t kEventsRead = 100;
constexpr std::size_t kEventsMax = 4;
constexpr std::size_t kChangesMax = 3;

std::string Quote(std::string_view reason, std::string_view message) {
  return fmt::format("{}{}{}", reason, reason.empty() || message.empty() ? "" : ": ",
                     message.empty() ? "" : '"' + std::string(message) + '"');
}

// A condition, its Event and its job's Event often carry one message.
class SaidOnce {
 public:
  bool IsNew(std::string_view message) {
    if (constexpr std::string_view kEcho = "Previously: "; message.starts_with(kEcho))
      message.remove_prefix(kEcho.size());
    return message.empty() || messages_.emplace(message).second;
  }

 private:
  StringSet messages_;
};

void QuoteConditions(const Views& views, const Identities& subjects, SaidOnce& said, Sentences& lines) {
  // Pods of one gang mostly say the same.
  std::map<std::string, std::pair<const Identity*, std::size_t>> by_quote;
  for (const Identity* subject : subjects) {
    if (const JobRow* job = views.jobs.Find(subject->key())) {
      if (const std::string quote = Quote(Text(job->job().reason()), Text(job->job().message()));
          !quote.empty() && said.IsNew(Text(job->job().message())))
        lines.push_back(Named(*subject) + ": " + quote);
    } else if (const TaskRow* task = views.tasks.Find(subject->key())) {
      const std::string quote = Quote(Text(task->task().reason()), Text(task->task().message()));
      if (!quote.empty() && (by_quote.contains(quote) || said.IsNew(Text(task->task().message()))))
        ++by_quote.try_emplace(quote, subject, 0).first->second.second;
    }
  }
  std::size_t count = 0;
  for (const auto& [quote, speakers] : by_quote) {
    if (++count <= kQuotesMax)
      lines.push_back(fmt::format("{}{}: {}", Named(*speakers.first),
                                  speakers.second == 1 ? "" : fmt::format(" and {} more", speakers.second - 1), quote));
  }
}

void QuoteDrifts(const Scene& scene, const Identity& subject, const ViewSet& uids, Sentences& lines) {
  std::size_t count = 0;
  for (const Drift& drift : OpenDrifts(scene.cluster.log(), scene.views, scene.now)) {
    const bool bears = uids.contains(drift.pod.uid) || (subject.kind() == "Node" && drift.node == subject.name());
    if (bears && ++count <= kQuotesMax)
      lines.push_back(fmt::format("Drift for {}: {}.", FormatAge(scene.now - drift.since), drift.message));
  }
}

bool BearsOnScheduling(const FieldChange& change) {
  const std::string& path = change.path;
  return path.starts_with("spec.") || path.starts_with("status.allocatable") || path == "status.phase" ||
         path == "status.reason" || path == "status.conditions[Ready].status" || path == "metadata.deletionTimestamp";
}

std::string DescribeChanges(std::vector<FieldChange> changes) {
  if (std::ranges::any_of(changes, BearsOnScheduling)) std::erase_if(changes, std::not_fn(BearsOnScheduling));
  Sentences texts;
  for (std::size_t index = 0; index < std::min(changes.size(), kChangesMax); ++index)
    texts.push_back(changes[index].ToString());
  return Joined(texts, "; ") +
         (changes.size() > kChangesMax ? fmt::format("; and {} more", changes.size() - kChangesMax) : "");
}

}  // namespace

std::vector<const TaskRow*> TasksOf(const Views& views, const Identity& job) {
  std::vector<const TaskRow*> tasks;
  views.TasksOfJob(job.uid()).ForEach([&](const TaskRow& row) {
    if (row.exists) tasks.push_back(&row);
  });
  return tasks;
}

std::vector<const TaskRow*> TasksOn(const Views& views, std::string_view node) {
  std::vector<const TaskRow*> tasks;
  views.TasksOnNode(node).ForEach([&](const TaskRow& row) {
    if (row.bound()) tasks.push_back(&row);
  });
  return tasks;
}

Identities FamilyOf(const Views& views, const JobRow& job) {
  const auto owner_of = [](const JobRow& row) {
    return row.facts->owner() == nullptr ? "" : Text(row.facts->owner()->uid());
  };
  std::multimap<std::string_view, const JobRow*> by_owner;
  ViewMap<const JobRow*> by_uid;
  views.jobs.Scan(job.id->scope(), [&](const auto& row) {
    if (row->id->scope() != job.id->scope()) return false;
    if (const std::string_view owner = owner_of(*row); !owner.empty()) by_owner.emplace(owner, &*row);
    if (!row->id->uid().empty()) by_uid.emplace(row->id->uid(), &*row);
    return true;
  });
  Identities family{job.id.get()};
  ViewSet seen{job.id->uid()};  // Owners may form a cycle.
  const auto add = [&](const JobRow& row) {
    if (seen.insert(row.id->uid()).second) family.push_back(row.id.get());
  };
  for (std::size_t next = 0; next < family.size(); ++next) {
    const auto [first, last] = by_owner.equal_range(family[next]->uid());
    for (auto owned = first; owned != last; ++owned) add(*owned->second);
  }
  for (auto owner = by_uid.find(owner_of(job)); owner != by_uid.end() && !seen.contains(owner->first);
       owner = by_uid.find(owner_of(*owner->second)))
    add(*owner->second);
  return family;
}

Sentences WhatTheClusterSaid(const Scene& scene, const Identities& subjects) {
  Sentences lines;
  SaidOnce said;
  QuoteConditions(scene.views, subjects, said, lines);
  ViewSet uids;
  for (const Identity* subject : subjects) uids.insert(subject->uid());
  uids.erase("");
  QuoteDrifts(scene, *subjects.front(), uids, lines);
  const std::string_view scope = subjects.front()->scope();
  BodyReader bodies = scene.cluster.log().Bodies();
  JsonParser parser;
  for (const ObjectPtr& workload : scene.views.OfKind("Workload.kueue.x-k8s.io").In(scope)) {
    if (workload->facts->owner() == nullptr || !uids.contains(Text(workload->facts->owner()->uid()))) continue;
    for (const Json& condition : parser.Parse(bodies.Read(workload->seq))["status"]["conditions"].Items()) {
      if (!said.IsNew(condition["message"].String())) continue;
      lines.push_back(fmt::format("Kueue's {}: {} is {}, {}", Named(*workload->id), condition["type"].String(),
                                  condition["status"].String(),
                                  Quote(condition["reason"].String(), condition["message"].String())));
    }
  }
  std::vector<ObjectPtr> events = scene.views.OfKind("Event").In(scope);
  std::erase_if(events, [&](const ObjectPtr& event) {
    const fb::Remark& about = *event->facts->detail_as_Remark();
    // A kubelet gives its node's name as the UID.
    return !uids.contains(Text(about.uid())) && !(Text(about.kind()) == "Node" && subjects.front()->kind() == "Node" &&
                                                  Text(about.name()) == subjects.front()->name());
  });
  std::ranges::sort(events, {}, [](const ObjectPtr& event) { return event->rank; });
  // From the latest back.
  const std::ptrdiff_t first = std::ssize(lines);
  for (std::size_t back = 1; back <= std::min(events.size(), kEventsRead) && lines.size() < first + kQuotesMax;
       ++back) {
    const ObjectPtr& object = events[events.size() - back];
    const Json event = parser.Parse(bodies.Read(object->seq));
    if (!said.IsNew(event["message"].String())) continue;
    const Time seen = LastSeen(event).value_or(object->created_at().value_or(scene.now));
    lines.push_back(fmt::format("Event on {} {}, {} ago: {}", event["involvedObject"]["kind"].String(),
                                event["involvedObject"]["name"].String(), FormatAge(scene.now - seen),
                                Quote(event["reason"].String(), event["message"].String())));
  }
  std::reverse(lines.begin() + first, lines.end());
  return lines;
}

Sentences EventsBehind(const Scene& scene, const FindingRow& finding) {
  std::list<Incarnation> incarnations;
  std::multimap<Seq, std::pair<const Incarnation*, std::size_t>> by_seq;
  std::vector<Identity> relatives = finding.type->relatives(scene.views, *finding.subject);
  relatives.insert(relatives.begin(), *finding.subject);
  for (const Identity& relative : relatives) {
    const auto history = [&](const Log& log) {
      return HistoryOf(log, scene.views, relative.kind(), relative.scope(), relative.name());
    };
    for (Incarnation& found : scene.cluster.ReadDerived(history)) {
      const Incarnation& incarnation = incarnations.emplace_back(std::move(found));
      const std::vector<Revision>& revisions = incarnation.revisions;
      for (std::size_t index = 0; index < revisions.size(); ++index) {
        const bool matters = index == 0 || revisions[index].type == MessageType::Deleted ||
                             revisions[index].facts_hash != revisions[index - 1].facts_hash;
        if (matters && revisions[index].time <= finding.since)
          by_seq.emplace(revisions[index].seq, std::pair(&incarnation, index));
      }
    }
  }
  while (by_seq.size() > kEventsMax) by_seq.erase(by_seq.begin());
  BodyReader bodies = scene.cluster.log().Bodies();
  Sentences lines;
  for (auto event = by_seq.rbegin(); event != by_seq.rend(); ++event) {
    const auto& [seq, place] = *event;
    const auto [incarnation, index] = place;
    const Revision& revision = incarnation->revisions[index];
    std::string what = revision.inferred_from.empty() ? "was deleted" : "went: " + revision.inferred_from;
    if (revision.type != MessageType::Deleted)
      what = index == 0 ? "appeared" : "changed " + DescribeChanges(ChangesOf(*incarnation, index, false, bodies));
    lines.push_back(fmt::format("At seq {} ({}) {} {}.", seq,
                                FormatTime(std::chrono::floor<std::chrono::seconds>(revision.time)),
                                Named(*incarnation->id), what));
  }
  return lines;
}

}  // namespace reckon
