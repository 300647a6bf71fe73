#include "query/subjects.h"

#include "base/text.h"
#include "model/waggle.h"
#include "projections/views/row_filter.h"
#include "query/explain/explanation.h"
#include "query/kube_resources.h"
#include "replay/history.h"

namespace reckon {
namespace {

constexpr std::size_t kSuggestionsMax = 5;

bool MeansAnyJob(const std::string& word) { return Lowered(word) == "job" || Lowered(word) == "jobs"; }

std::vector<KubeResource> ResourcesCalled(ClusterReader& cluster, const std::string& word) {
  std::vector<KubeResource> all = ResourcesOf(cluster.log(), *cluster.Live());
  std::vector<KubeResource> called;
  const JobKindsPtr kinds = cluster.job_kinds();
  std::ranges::copy_if(all, std::back_inserter(called), [&](const KubeResource& resource) {
    return resource.IsCalled(word) || (MeansAnyJob(word) && kinds->Find(resource.kind) != nullptr);
  });
  if (called.empty())
    throw Error(ErrorCode::kNotFound, "the log has no kind {}; it has {}", Quoted(word), ListResources(all));
  return called;
}

// Those that start most like the name.
std::string Suggestions(const Views& views, const std::vector<KubeResource>& resources, const std::string& name) {
  std::multimap<std::ptrdiff_t, std::string, std::greater<>> by_likeness;
  for (const KubeResource& resource : resources) {
    views.OfKind(resource.kind).objects.ForEach([&](const Object& object) {
      const std::ptrdiff_t likeness = std::ranges::mismatch(name, object.id->name()).in1 - name.begin();
      if (by_likeness.size() == kSuggestionsMax && likeness <= by_likeness.rbegin()->first) return;
      by_likeness.emplace(likeness, Printable(Named(*object.id)));
      if (by_likeness.size() > kSuggestionsMax) by_likeness.erase(std::prev(by_likeness.end()));
    });
  }
  std::vector<std::string> names;
  names.reserve(by_likeness.size());
  for (const auto& [likeness, text] : by_likeness) names.push_back(text);
  return names.empty() ? "none exists now" : "some that exist now are " + Joined(names, ", ");
}

[[noreturn]] void ThrowAbsent(ClusterReader& cluster, const Views& views, const Identity& id) {
  Seq nearest;
  const auto distance = [&](Seq seq) { return std::max(seq, views.seq) - std::min(seq, views.seq); };
  for (const Incarnation& incarnation : cluster.ReadDerived(
           [&](const Log& log) { return HistoryOf(log, *cluster.Live(), id.kind(), id.scope(), id.name()); })) {
    for (const Revision& revision : incarnation.revisions) {
      if (revision.type != MessageType::Deleted && !revision.late &&
          (nearest == 0 || distance(revision.seq) < distance(nearest)))
        nearest = revision.seq;
    }
  }
  throw Error(ErrorCode::kNotFound, "{} does not exist at seq {}; {}", Printable(Named(id)), views.seq,
              nearest == 0 ? "see `reckon history`" : fmt::format("it does at seq {0}, so try --at {0}", nearest));
}

[[noreturn]] void ThrowNoSubject(const Identity& id) {
  throw Error(ErrorCode::kBadInput, "a {} is not a job, task or node; see its `reckon history` instead",
              Printable(id.kind()));
}

[[noreturn]] void ThrowSeveral(const std::string& name, const std::vector<const Identity*>& ids) {
  std::vector<std::string> choices;
  choices.reserve(ids.size());
  for (const Identity* id : ids) choices.push_back(Printable(fmt::format("{} in {}", id->kind(), id->scope())));
  throw Error(ErrorCode::kBadInput, "{} names several: {}; give the namespace or the kind", Quoted(name),
              Joined(choices, ", "));
}

// The latest of that name to have gone, and whether it is a PodGroup.
std::optional<std::pair<GoneObject, bool>> LastToGo(const Log& log, const Views& views, const Identity& name,
                                                    const std::string& uid) {
  std::optional<std::pair<GoneObject, bool>> last;
  for (const Incarnation& incarnation : HistoryOf(log, views, name.kind(), name.scope(), name.name())) {
    const auto end = std::ranges::find(incarnation.revisions, MessageType::Deleted, &Revision::type);
    if (incarnation.exists || end == incarnation.revisions.end() || (!uid.empty() && uid != incarnation.id->uid()))
      continue;
    log.Visit(incarnation.revisions.front().seq, [&](const Record& record) {
      CheckFacts(record);
      const fb::Facts& facts = *fb::GetFacts(record.facts.data());
      const fb::Job* job = facts.detail_as_Job();
      if (job == nullptr && record.kind != "Pod" && record.kind != "Node") ThrowNoSubject(name);
      last = {{incarnation.id, end->seq, end->time, StoredTime(facts.created_at())},
              job != nullptr && job->pod_group()};
    });
  }
  return last;
}

GoneObject FindGone(ClusterReader& cluster, const Views& views, const std::vector<Identity>& names,
                    const std::string& uid) {
  std::vector<std::pair<GoneObject, bool>> found;
  for (const Identity& name : names) {
    if (auto gone = cluster.ReadDerived([&](const Log& log) { return LastToGo(log, views, name, uid); }))
      found.push_back(std::move(*gone));
  }
  if (found.empty() && !uid.empty())
    throw Error(ErrorCode::kNotFound, "no {} has had the UID {} by seq {}; see `reckon history`",
                Printable(Named(names.front())), Quoted(uid), views.seq);
  if (found.empty()) ThrowAbsent(cluster, views, names.front());
  const auto is_pod_group = [](const auto& gone) { return gone.second; };
  if (!std::ranges::all_of(found, is_pod_group)) std::erase_if(found, is_pod_group);
  if (found.size() == 1) return found.front().first;
  std::vector<const Identity*> ids;
  ids.reserve(found.size());
  for (const auto& [gone, pod_group] : found) ids.push_back(gone.id.get());
  ThrowSeveral(std::string(names.front().name()), ids);
}

// A goal, or a gang by label. A job of the same name that is an object goes before a gang. Null if there is none.
IdentityPtr FindJobWithoutObject(const Views& views, const SubjectName& words) {
  std::vector<IdentityPtr> found;
  bool has_object = false;
  views.jobs.Scan(words.scope, [&](const auto& job) {
    const Identity& id = *job->id;
    if (!words.scope.empty() && id.scope() != words.scope) return false;
    if (id.name() != words.name || !Allows(words.uid, id.uid()) ||
        !(MeansAnyJob(words.kind) || NamesKind(words.kind, id.kind())))
      return true;
    if (views.OfKind(id.kind()).Find(id.scope(), id.name()) != nullptr) {
      has_object = true;
    } else {
      found.push_back(job->id);
    }
    return true;
  });
  if (found.empty()) return nullptr;
  if (found.front()->kind() == waggle::kGoalKind) return found.front();
  if (has_object) return nullptr;
  if (found.size() == 1) return found.front();
  std::vector<const Identity*> ids;
  ids.reserve(found.size());
  for (const IdentityPtr& id : found) ids.push_back(id.get());
  ThrowSeveral(words.name, ids);
}

std::variant<IdentityPtr, GoneObject> FindObject(ClusterReader& cluster, const Views& views, const SubjectName& words) {
  const std::string& kind = words.kind;
  const std::string& scope = words.scope;
  const std::string& name = words.name;
  if (IdentityPtr job = FindJobWithoutObject(views, words)) return job;

  const std::vector<Identity> names = FindNames(cluster, kind, scope, name);
  std::vector<const Object*> objects;
  for (const Identity& id : names) {
    const Object* object = views.OfKind(id.kind()).Find(id.scope(), id.name());
    if (object != nullptr && (words.uid.empty() || words.uid == object->id->uid())) objects.push_back(object);
  }
  if (objects.empty()) return FindGone(cluster, views, names, words.uid);
  const auto is_pod_group = [](const Object* object) { return object->job() != nullptr && object->job()->pod_group(); };
  if (!std::ranges::all_of(objects, is_pod_group)) std::erase_if(objects, is_pod_group);
  if (objects.size() == 1) return objects.front()->id;
  std::vector<const Identity*> ids;
  ids.reserve(objects.size());
  for (const Object* object : objects) ids.push_back(object->id.get());
  ThrowSeveral(name, ids);
}

}  // namespace

std::vector<Identity> FindNames(ClusterReader& cluster, const std::string& kind, const std::string& scope,
                                const std::string& name) {
  const std::vector<KubeResource> resources = ResourcesCalled(cluster, kind);
  std::vector<Identity> names;
  for (const KubeResource& resource : resources) {
    for (const std::string& found :
         cluster.ReadDerived([&](const Log& log) { return log.ScopesOf(resource.kind, name); })) {
      if (scope.empty() || found.empty() || found == scope) names.emplace_back(resource.kind, found, name, "");
    }
  }
  if (!names.empty()) return names;
  throw Error(ErrorCode::kNotFound, "the log has no {} named {}{}; {}", Printable(kind), Quoted(name),
              scope.empty() ? "" : " in " + Quoted(scope), Suggestions(*cluster.Live(), resources, name));
}

std::optional<Subject> RowOf(const Views& views, const Identity& id) {
  if (const TaskRow* task = views.tasks.Find(id.key())) return task;
  if (const JobRow* job = views.jobs.Find(id.key())) return job;
  const NodeRow* node = views.nodes.Find(id.name());
  return node != nullptr && node->exists() && node->id->key() == id.key() ? std::optional<Subject>(node) : std::nullopt;
}

std::variant<Subject, GoneObject> FindSubject(ClusterReader& cluster, const Views& views, const SubjectName& name) {
  // These two rows need no object: a node that is gone keeps its row while tasks are bound to it.
  if (const NodeRow* node = views.nodes.Find(name.name);
      node != nullptr && name.uid.empty() && PresumedResource("Node").IsCalled(name.kind))
    return Subject(node);
  if (const ReservationRow* held = views.reservations.Find(name.name);
      held != nullptr && Lowered(name.kind) == Lowered(kReservationKind))
    return Subject(held);
  const std::variant<IdentityPtr, GoneObject> found = FindObject(cluster, views, name);
  if (const auto* gone = std::get_if<GoneObject>(&found)) return *gone;
  const Identity& id = *std::get<IdentityPtr>(found);
  if (const std::optional<Subject> row = RowOf(views, id)) return *row;
  ThrowNoSubject(id);
}

}  // namespace reckon
