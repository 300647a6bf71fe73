#include "query/explain/fit_doubts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "model/devices.h"
#include "projections/views/device_view.h"
#include "query/explain/evidence.h"
#include "scheduler/core/from_views.h"
#include "scheduler/core/placer.h"

namespace reckon {
namespace {

constexpr std::size_t kSharersNamedMax = 8;

std::optional<Statement> DoubtIfMalformed(const Identity& id, const SharedFacts& facts) {
  if (Each(facts->problems()).size() == 0) return std::nullopt;
  return Statement{fmt::format("Whether it fits is not known, since {} is malformed: {}.", Named(id),
                               Text(facts->problems()->Get(0))),
                   ReasonCode::kUnknown,
                   {ReferenceTo(id)}};
}

std::vector<const TaskRow*> TasksNominatedTo(const Views& views, std::string_view node) {
  std::vector<const TaskRow*> tasks;
  views.Nominated().ForEach([&](const WaitingRow& row) {
    if (Text(row.task->task().nominated_node()) == node) tasks.push_back(row.task.get());
  });
  return tasks;
}

std::optional<Statement> DoubtAboutMember(const Views& views, const TaskInfo& task) {
  // Only that scheduler knows its patience, so its own word is all there is.
  if (task.message.find(kHeldForWaiting) != std::string::npos)
    return Statement{"There is room, but `reckon schedule` holds it for a gang that is ahead in its queue.",
                     ReasonCode::kNoRoom};
  for (const Resources::Entry& entry : task.requests) {
    // Nodes list the sum, and Volcano needs each share on one card.
    if (entry.name.starts_with("volcano.sh/vgpu-") || entry.name.starts_with("volcano.sh/gpu-"))
      return FitTurnsOn("how Volcano shares out " + entry.name);
  }
  const WaitingRow* row = views.waiting.Find(task.pod.uid);
  if (row == nullptr) return std::nullopt;
  if (auto doubt = DoubtIfMalformed(*row->task->id, row->task->facts)) return doubt;
  for (const IdentityPtr& id : row->task->membership.jobs) {
    const JobRow* job = views.jobs.Find(id->key());
    if (auto doubt = job == nullptr ? std::nullopt : DoubtIfMalformed(*id, job->facts)) return doubt;
  }
  return std::nullopt;
}

// A malformed claim may hold any device.
std::optional<Statement> DoubtAboutHeldClaims(const Views& views) {
  std::optional<Statement> doubt;
  views.OfKind(kResourceClaimKind).objects.ForEach([&](const Object& object) {
    const fb::ResourceClaim* claim = object.facts->detail_as_ResourceClaim();
    if (!doubt && claim != nullptr && (claim->allocated() || claim->consumers() != nullptr))
      doubt = DoubtIfMalformed(*object.id, object.facts);
  });
  return doubt;
}

// A node's count of GPUs knows nothing of shares: HAMi lists slots, and a KAI group may lack its reservation pod.
std::optional<Statement> DoubtAboutWholeGpus(const Views& views, std::string_view node, Int128 wanted,
                                             const ViewSet& members) {
  bool has_cards = false;
  Int128 free_cards = 0;
  Int128 unreserved_groups = 0;
  views.Rows<DeviceRow>().Scan(node, [&](const auto& row) {
    if (row->node != node) return false;
    if (row->driver == kKaiDriver && !row->reserved) ++unreserved_groups;
    if (row->driver != kHamiDriver) return true;
    has_cards = true;
    const fb::Device* card = row->offer.device;
    if (row->state == DeviceState::kFree && card != nullptr && !card->unusable()) ++free_cards;
    return true;
  });
  std::vector<const TaskRow*> others = TasksOn(views, node);
  for (const TaskRow* task : TasksNominatedTo(views, node)) {
    if (!members.contains(task->id->uid())) others.push_back(task);
  }
  Int128 listed = 0;
  std::vector<Reference> sharers;
  for (const TaskRow* task : others) {
    const Int128 gpus = Resources(task->task().requests())[kNvidiaGpu];
    const fb::TaskDevices* devices = task->task().devices();
    const fb::Sharer sharer = devices == nullptr ? fb::Sharer::None : devices->sharer();
    listed += gpus;
    if (sharer != fb::Sharer::None && sharers.size() < kSharersNamedMax) sharers.push_back(ReferenceTo(*task->id));
    if (sharer != fb::Sharer::None && devices->uses() != nullptr) continue;
    // It has yet to be told which cards are its own, so it may take any.
    Int128 shares = 0;
    for (const fb::ShareRequest* share : Each(devices == nullptr ? nullptr : devices->requests()))
      shares += share->count();
    free_cards -= std::max(gpus, shares);
    if (sharer == fb::Sharer::Kai) unreserved_groups += shares;
  }
  if (!has_cards && unreserved_groups == 0) return std::nullopt;
  const NodeRow& row = *views.nodes.Find(node);
  const Int128 left = has_cards ? free_cards : row.allocatable[kNvidiaGpu] - listed - unreserved_groups;
  if (left - row.reserved[kNvidiaGpu] >= wanted) return std::nullopt;
  return Statement{
      fmt::format(
          "Whether it fits is not known: {} lists enough {}, but shares its GPUs out, and too few are wholly free.",
          node, kNvidiaGpu),
      ReasonCode::kUnknown, std::move(sharers)};
}

std::optional<Statement> DoubtAboutRefusedPods(const Scene& scene, const JobRow& job, const Identities& family) {
  ViewSet uids;
  for (const Identity* relative : family) uids.insert(relative->uid());
  uids.erase("");
  BodyReader bodies = scene.cluster.log().Bodies();
  JsonParser parser;
  for (const ObjectPtr& event : scene.views.OfKind("Event").In(job.id->scope())) {
    const fb::Remark* about = event->facts->detail_as_Remark();
    if (about == nullptr || !uids.contains(Text(about->uid()))) continue;
    const std::string_view reason = parser.Parse(bodies.Read(event->seq))["reason"].String();
    if (reason.starts_with("FailedCreate") || reason.starts_with("FailedToCreate"))
      return FitTurnsOn(fmt::format("why its controller reported {}", reason), {ReferenceTo(*event->id)});
  }
  return std::nullopt;
}

}  // namespace

Statement FitTurnsOn(std::string_view what, std::vector<Reference> about) {
  return {fmt::format("Whether it can start turns on {}, which reckon does not evaluate.", what), ReasonCode::kUnknown,
          std::move(about)};
}

std::optional<Statement> DoubtAboutRoomOn(const Views& views, std::string_view node) {
  const NodeRow& row = *views.nodes.Find(node);
  if (auto doubt = DoubtIfMalformed(*row.id, row.facts)) return doubt;
  for (const auto& tasks : {TasksOn(views, node), TasksNominatedTo(views, node)}) {
    for (const TaskRow* task : tasks) {
      if (auto doubt = DoubtIfMalformed(*task->id, task->facts)) return doubt;
    }
  }
  return std::nullopt;
}

std::optional<Statement> DoubtAboutCardsOn(const Views& views, std::string_view node) {
  for (const auto& tasks : {TasksOn(views, node), TasksNominatedTo(views, node)}) {
    for (const TaskRow* task : tasks) {
      const fb::TaskDevices* devices = task->task().devices();
      const bool of_hami = devices != nullptr && devices->sharer() == fb::Sharer::Hami;
      if (of_hami ? task->bound() && devices->uses() == nullptr : Resources(task->task().requests())[kNvidiaGpu] > 0)
        return FitTurnsOn(fmt::format("which cards {} takes", Named(*task->id)), {ReferenceTo(*task->id)});
    }
  }
  return std::nullopt;
}

std::optional<Statement> DoubtAboutSeats(const Views& views, const Decision& decision) {
  std::map<std::string_view, Int128> gpus_by_node;
  ViewSet members;
  bool has_claims = false;
  const TaskInfo* previous = nullptr;
  for (const auto& [task, node] : decision.placed) {
    gpus_by_node[node] += task->requests[kNvidiaGpu];
    if (std::exchange(previous, task) == task) continue;
    if (auto doubt = DoubtAboutMember(views, *task)) return doubt;
    members.insert(task->pod.uid);
    const WaitingRow* row = views.waiting.Find(task->pod.uid);
    const fb::TaskDevices* devices = row == nullptr ? nullptr : row->task->task().devices();
    has_claims |= devices != nullptr && devices->claims() != nullptr;
  }
  for (const auto& [node, gpus] : gpus_by_node) {
    if (auto doubt = DoubtAboutRoomOn(views, node)) return doubt;
    if (auto doubt = gpus == 0 ? std::nullopt : DoubtAboutWholeGpus(views, node, gpus, members)) return doubt;
  }
  return has_claims ? DoubtAboutHeldClaims(views) : std::nullopt;
}

std::optional<Statement> DoubtAboutPodsToCome(const Scene& scene, const JobRow& job) {
  const Identities family = FamilyOf(scene.views, job);
  for (const Identity* id : family) {
    const JobRow* relative = scene.views.jobs.Find(id->key());
    if (relative == nullptr) continue;
    if (auto doubt = DoubtIfMalformed(*id, relative->facts)) return doubt;
    const fb::Job& facts = relative->job();
    if (facts.terminating() || facts.stopping() || facts.suspending())
      return FitTurnsOn(fmt::format("what follows once {} has stopped its pods", Named(*id)), {ReferenceTo(*id)});
    if (relative != &job && relative->phase == Phase::Suspended)
      return Statement{Named(*id) + " is suspended.", ReasonCode::kSuspended, {ReferenceTo(*id)}};
  }
  return DoubtAboutRefusedPods(scene, job, family);
}

}  // namespace reckon
