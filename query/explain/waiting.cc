#include "query/explain/waiting.h"

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "base/text.h"
#include "model/audit_mark.h"
#include "model/message.h"
#include "query/explain/devices.h"
#include "query/explain/evidence.h"
#include "query/explain/fit_doubts.h"
#include "query/explain/holders.h"
#include "query/explain/quotas.h"
#include "query/explain/stand_ins.h"
#include "scheduler/core/from_views.h"
#include "scheduler/core/placement.h"

namespace reckon {
namespace {

constexpr std::size_t kShapesMax = 4;
constexpr std::size_t kGangsMax = 3;
constexpr std::int64_t kStandInsMax = 100'000;

// The one that rules out the most nodes, else the one that is rarest in general.
std::string ResourceToBlame(const TaskInfo& task, const NodeCounts& counts) {
  const auto weight = [&](const Resources::Entry& entry) {
    return std::tuple(counts.ShortOf(entry.name).nodes, IsExtendedResource(entry.name), entry.name == "cpu");
  };
  return std::ranges::max_element(task.requests, {}, weight)->name;
}

// Members of a gang that have one shape.
struct AlikeMembers {
  Fit::Shape* shape;
  const TaskInfo* sample;
  std::int64_t count = 0;
};

// In the order of their first members.
std::vector<AlikeMembers> GroupByShape(const Gang& gang, Fit& fit) {
  std::vector<AlikeMembers> groups;
  std::map<const Fit::Shape*, std::size_t> indexes;
  for (const TaskInfo* task : gang.members) {
    Fit::Shape* shape = &fit.ShapeOf(*task);
    const auto [index, added] = indexes.try_emplace(shape, groups.size());
    if (added) groups.push_back({shape, task});
    ++groups[index->second].count;
  }
  return groups;
}

bool AuditLogIsBlindTo(const Scene& scene, const std::string& kind) {
  return scene.sync.LacksKind(kind) && scene.views.coverage->InGap(kind, std::string(kAuditWatcher)).value_or(false);
}

// A gap of nodes also stands for all else that is older than the log.
bool AuditLogMayLackGroups(const Scene& scene) {
  return std::ranges::any_of(scene.sync.gaps, [&](const auto& gap) {
    return gap.first != "Pod" && gap.first != "Event" && AuditLogIsBlindTo(scene, gap.first);
  });
}

// Gathers what is said about one wait.
class WaitBuilder {
 public:
  // `state` must outlive it.
  WaitBuilder(const Scene& scene, const ClusterState& state) : scene_(scene), state_(state), devices_(scene.views) {}

  void LeaveToDevices(TaskInfo& task) { devices_.TakeOver(task); }

  void Say(Statement statement) { wait_.causes.push_back(std::move(statement)); }

  void Judge(const Gang& gang) {
    Fit fit(state_);
    fit.Consider(gang.members);
    bool blocked = SayObstacles(gang, fit);
    blocked |= SayDevices(gang, fit);
    const std::string shortfall = Shortfall(gang, gang.members);
    if (!shortfall.empty()) Say({fmt::format("Its gang {}.", shortfall), ReasonCode::kIncompleteGang});
    const std::vector<AlikeMembers> groups = GroupByShape(gang, fit);
    bool room_is_cause = false;
    for (const AlikeMembers& group : std::span(groups).first(std::min(groups.size(), kShapesMax)))
      room_is_cause |= SayRoom(gang, group, fit);
    if (!blocked && shortfall.empty()) SayDecision(gang, PlaceGang(state_, gang, fit), room_is_cause);
  }

  // It is asked only if the gang would fit, and what it gives is said instead.
  void BeforeSayingFits(std::function<std::optional<Statement>()> doubt) { last_doubt_ = std::move(doubt); }

  void NoteGangsLeftOut() { gangs_left_out_ = true; }

  Wait Finish() {
    if (AuditLogIsBlindTo(scene_, "Node")) {
      Withdraw({ReasonCode::kTooLarge, ReasonCode::kNoRoom, ReasonCode::kNoDevice, ReasonCode::kConstrained},
               "Whether it fits is not known, since the audit log may lack nodes.");
    }
    if (AuditLogMayLackGroups(scene_)) {
      Withdraw({ReasonCode::kMissingGroup, ReasonCode::kMissingQueue},
               "Why it waits is not known, since the audit log may lack its group or queue.");
    }
    // That one gang fits is no answer if anything else holds the subject back, or was not looked at.
    const auto holds_back = [](const Statement& statement) {
      return statement.code && statement.code != ReasonCode::kFits;
    };
    const bool held_back =
        std::ranges::any_of(wait_.causes, holds_back) || std::ranges::any_of(wait_.unevaluated, holds_back);
    for (Statement& statement : wait_.causes) {
      if (statement.code != ReasonCode::kFits) continue;
      if (gangs_left_out_) statement.code = ReasonCode::kUnknown;
      if (held_back) statement.code.reset();
    }
    if (!wait_.causes.empty())
      wait_.unevaluated.push_back({"The order of other waiting work, preemption, and volume attachment limits."});
    return std::move(wait_);
  }

 private:
  // For conclusions from what the views lack, where they may lack much.
  void Withdraw(std::initializer_list<ReasonCode> codes, const char* instead) {
    bool withdrawn = false;
    for (Statement& statement : wait_.causes) {
      if (!statement.code || std::ranges::count(codes, *statement.code) == 0) continue;
      statement.code.reset();
      withdrawn = true;
    }
    if (withdrawn) wait_.causes.insert(wait_.causes.begin(), {instead, ReasonCode::kUnknown});
  }

  // Each once, for the first member that has it. Returns whether there is any.
  bool SayObstacles(const Gang& gang, Fit& fit) {
    std::set<std::string> said;
    const TaskInfo* previous = nullptr;
    for (const TaskInfo* task : gang.members) {
      if (std::exchange(previous, task) == task) continue;
      const std::string& name = task->pod.name;
      if (const auto obstacle = JobObstacle(state_, *task); obstacle && said.insert(obstacle->message).second)
        Say({fmt::format("{} cannot be placed: {}.", name, obstacle->message), obstacle->code, obstacle->about});
      for (const std::string& gate : task->gates) {
        if (said.insert(gate).second)
          Say({fmt::format("{} is held by the scheduling gate {}.", name, gate), ReasonCode::kGated});
      }
      if (!task->gates.empty()) continue;
      if (const auto obstacle = fit.Obstacle(*task); obstacle && said.insert(obstacle->message).second)
        wait_.unevaluated.push_back(
            {fmt::format("For {}: {}.", name, obstacle->message), obstacle->code, obstacle->about});
    }
    return !said.empty();
  }

  // Returns whether they hold it back, or may.
  bool SayDevices(const Gang& gang, Fit& fit) {
    auto [causes, holders] = devices_.Judge(gang, fit);
    needs_devices_ = !causes.empty();
    if (wait_.holders.empty()) wait_.holders = std::move(holders);
    for (const Statement& cause : causes)
      (cause.code == ReasonCode::kUnknown ? wait_.unevaluated : wait_.causes).push_back(cause);
    return std::ranges::any_of(causes, [](const Statement& cause) { return cause.code.has_value(); });
  }

  // Returns whether it gave a cause.
  bool SayRoom(const Gang& gang, const AlikeMembers& group, Fit& fit) {
    const NodeCounts& counts = fit.Count(*group.shape);
    const std::string resource = ResourceToBlame(*group.sample, counts);
    const Int128 in_pieces = counts.ShortOf(resource).free;
    Statement need{fmt::format(
        "{} needs {}; {}{}.", needs_devices_ ? "Apart from devices, it" : "It",
        DescribeNeed(group.count, *group.sample), counts.ToString(),
        in_pieces == 0 ? "" : fmt::format("; {} free in smaller pieces", DescribeAmount(resource, in_pieces)))};
    if (const std::string_view unlisted = devices_.UnlistedIn(group.sample->requests); !unlisted.empty()) {
      Say(std::move(need));
      Say({fmt::format("No node lists {}, and reckon does not see what else may serve it.", unlisted),
           ReasonCode::kUnknown});
      return true;
    }
    if (counts.seats < group.count) need.code = fit.WhyNot(*group.shape, group.count);
    const Neighbourhood::Checks& checks = Fit::ChecksOf(*group.shape);
    const bool ruled_out = need.code == ReasonCode::kConstrained || need.code == ReasonCode::kUnknown;
    // What its first members do to spread and affinity can let the rest in, so only the search can tell.
    if (ruled_out && gang.members.size() > 1 && !checks.key.empty()) need.code.reset();
    if (need.code == ReasonCode::kUnknown) need.message.insert(need.message.size() - 1, kAntiAffinityInDoubt);
    if (need.code == ReasonCode::kConstrained) need.about = fit.WhatRulesOut(*group.shape);
    const bool is_cause = need.code.has_value();
    if (!is_cause || !wait_.holders.empty() || (ruled_out && !checks.key.empty())) {
      Say(std::move(need));
      return is_cause;
    }

    const NodeSet nodes = NodesLargeEnough(group, resource, fit);
    wait_.holders = HoldersOn(scene_.views, nodes, resource, *group.shape, fit);
    for (const Statement& holder : wait_.holders) {
      if (need.code == ReasonCode::kNoRoom)
        need.about.insert(need.about.end(), holder.about.begin(), holder.about.end());
    }
    const bool part_fits = need.code == ReasonCode::kTooLarge && counts.seats > 0;
    Say(std::move(need));
    if (part_fits) Say({fmt::format("There is room for only {} of them.", counts.seats), ReasonCode::kNoRoom});
    if (nodes.empty()) Say({"No node that it may use would be large enough, even if it were empty."});
    return true;
  }

  // Of those that the members may use.
  static NodeSet NodesLargeEnough(const AlikeMembers& group, const std::string& resource, Fit& fit) {
    NodeSet nodes;
    const Int128 wanted = group.sample->requests[resource];
    for (std::size_t node = 0; node < fit.nodes().size(); ++node) {
      if (fit.MayUse(*group.shape, node) && fit.nodes()[node]->allocatable[resource] >= wanted) nodes.push_back(node);
    }
    return nodes;
  }

  void SayDecision(const Gang& gang, const Decision& decision, bool room_is_cause) {
    // A conclusion is a cause only if no other has been given.
    const auto has_code = [](const Statement& statement) { return statement.code.has_value(); };
    const bool has_cause =
        std::ranges::any_of(wait_.causes, has_code) || std::ranges::any_of(wait_.unevaluated, has_code);
    const auto unless_caused = [&](ReasonCode code) { return has_cause ? std::nullopt : std::optional(code); };
    if (!decision.placed.empty() && (!scene_.sync.synced || scene_.sync.partial)) {
      Say({"Whether it fits is not known, since the views may lack pods that hold room.", ReasonCode::kUnknown});
    } else if (!decision.placed.empty() && scene_.sync.LacksKind(kKoordinatorReservationKind)) {
      Say({"Whether it fits is not known, since Koordinator's Reservations cannot be watched.", ReasonCode::kUnknown});
    } else if (decision.waiting.empty()) {
      std::optional<Statement> doubt;
      if (!has_cause && last_doubt_) doubt = last_doubt_();
      if (!doubt) doubt = DoubtAboutSeats(scene_.views, decision);
      Say(doubt.value_or(Statement{"By all that reckon evaluates, it fits now.", ReasonCode::kFits}));
    } else if (const Reason& reason = *decision.waiting.front().reason;
               !room_is_cause && (reason.code == ReasonCode::kConstrained || reason.code == ReasonCode::kUnknown)) {
      const std::string lead = decision.placed.empty() ? "It cannot be placed"
                                                       : fmt::format("{} of {} fit now, and the next does not",
                                                                     decision.placed.size(), gang.members.size());
      Say({fmt::format("{}: {}.", lead, reason.message), reason.code, reason.about});
    } else if (!decision.placed.empty()) {
      Say({fmt::format("{} of {} fit now, which is enough for its gang.", decision.placed.size(), gang.members.size()),
           unless_caused(decision.waiting.front().reason->code)});
    } else if (gang.members.size() > 1 || !has_cause) {
      Say({"So the gang does not fit as a whole.", unless_caused(decision.waiting.front().reason->code)});
    }
  }

  const Scene& scene_;
  const ClusterState& state_;
  DeviceJudge devices_;
  Wait wait_;
  std::function<std::optional<Statement>()> last_doubt_;
  bool needs_devices_ = false;  // Of the gang that is being judged.
  bool gangs_left_out_ = false;
};

// Why the job will get no more pods, if it will not.
std::optional<Statement> EndOfPodlessJob(const Views& views, const JobRow& job) {
  const fb::Owner* owner = job.facts->owner();
  for (const Identity* id : FamilyOf(views, job)) {
    const JobRow* row = views.jobs.Find(id->key());
    if (row == nullptr || (id->uid() != job.id->uid() && (owner == nullptr || Text(owner->uid()) != id->uid())))
      continue;
    const auto say = [&](std::string_view words) {
      return Statement{fmt::format("It has no active pods, and {} {}.", Named(*id), words),
                       ReasonCode::kJobEnded,
                       {ReferenceTo(*id)}};
    };
    if (row->job().terminating()) return say("is being deleted");
    if (IsTerminal(row->phase)) return say("has ended");
    if (row->job().group_state() == fb::GroupState::Completed) return say("is Completed");
  }
  return std::nullopt;
}

// Leaves out the pods that have succeeded. Returns false if it is not known which those are.
bool KeepPodsToCome(const JobRow& job, std::vector<StandIn>& stand_ins) {
  const fb::Job& facts = job.job();
  const std::int64_t succeeded = job.tasks.succeeded;
  if (succeeded == 0 || stand_ins.empty()) return true;
  if (stand_ins.size() > 1) return false;
  const bool counts = facts.proof() == fb::Proof::Completions || facts.proof() == fb::Proof::IndexedCompletions;
  std::int64_t& count = stand_ins.front().count;
  count = std::min(count, (counts ? facts.needed() : count) - succeeded);
  return count > 0;
}

// Each part keeps an equal share of the most that are judged. Returns whether any were left out.
bool CapStandIns(std::vector<StandIn>& stand_ins) {
  Int128 total = 0;
  for (const StandIn& part : stand_ins) total += part.count;
  if (total <= kStandInsMax) return false;
  const std::int64_t share = std::max<std::int64_t>(kStandInsMax / std::ssize(stand_ins), 1);
  for (StandIn& part : stand_ins) part.count = std::min(part.count, share);
  return true;
}

// An operator may write the topology only in the PodGroup that it makes.
void TakeTopologyOfGroup(const Views& views, const JobRow& job, JobInfo& info, Sentences& unread) {
  if (info.network_topology || job.job().pod_group()) return;
  std::vector<const JobRow*> groups;
  for (const Identity* id : FamilyOf(views, job)) {
    if (const JobRow* row = views.jobs.Find(id->key()); row != nullptr && row->job().pod_group()) groups.push_back(row);
  }
  JsonParser parser;
  if (groups.size() == 1) {
    info.network_topology = JobInfoOf(*groups.front(), parser).network_topology;
  } else if (std::ranges::any_of(groups, [](const JobRow* row) { return row->job().network_topology() != nullptr; })) {
    unread.emplace_back("the network topologies of its several groups");
  }
}

Wait WhyNoPods(const Scene& scene, const JobRow& job) {
  if (std::optional<Statement> end = EndOfPodlessJob(scene.views, job)) return {{std::move(*end)}};
  ClusterState state = StateOf(scene.views, [](const TaskRow& /*row*/) { return false; });
  WaitBuilder wait(scene, state);
  const std::string no_pods = job.tasks == TaskCounts{} ? "It has no pods yet" : "It has no active pods";
  wait.Say(job.phase == Phase::Suspended
               ? Statement{no_pods + ", because it is suspended.", ReasonCode::kSuspended, {ReferenceTo(*job.id)}}
               : Statement{no_pods + '.'});
  Sentences unread;
  std::vector<StandIn> stand_ins = StandInsFromTemplates(scene, job, &unread);
  if (stand_ins.empty() && job.job().demand() != nullptr) {
    stand_ins.push_back(StandInFromDemand(job));
    if (!job.job().pod_group()) unread.emplace_back("what its operator puts in pods that have no template");
    wait.Say({fmt::format("It has no templates, so its minResources are taken as {}.",
                          Counted(stand_ins.front().count, "equal pod"))});
  }
  if (!KeepPodsToCome(job, stand_ins)) {
    wait.Say(
        {"Some of its pods have succeeded, and reckon cannot tell which are still to come.", ReasonCode::kUnknown});
    return wait.Finish();
  }
  if (CapStandIns(stand_ins)) {
    wait.Say({fmt::format("It will have more than {} pods, so only some of each part are judged.", kStandInsMax)});
    unread.emplace_back("the rest of its pods");
  }
  JsonParser parser;
  JobInfo info = JobInfoOf(job, parser);
  TakeTopologyOfGroup(scene.views, job, info, unread);
  wait.BeforeSayingFits([&] { return unread.empty() ? DoubtAboutPodsToCome(scene, job) : FitTurnsOn(unread.front()); });
  Gang gang{&info};
  for (auto& [count, task, charge] : stand_ins) {
    wait.LeaveToDevices(task);
    // No UID has a zero byte.
    const auto added = state.tasks.emplace('\0' + std::to_string(state.tasks.size()), std::move(task)).first;
    gang.members.insert(gang.members.end(), count, &added->second);
  }
  gang.open_seats = std::ssize(gang.members);
  gang.members.empty() ? wait.Say({"It does not say what its pods will need.", ReasonCode::kUnknown})
                       : wait.Judge(gang);
  return wait.Finish();
}

// A job that one of the tasks refers to, but whose kind reckon is not allowed to see, or cannot just now.
std::optional<Statement> UnseenJob(const Scene& scene, const std::vector<const TaskRow*>& tasks, bool gang) {
  const auto unseen = [&](const auto* job) {
    return job != nullptr && job->is_optional() && scene.sync.LacksKind(Text(job->kind()));
  };
  const auto say = [](const auto& job) {
    return Statement{fmt::format("Its {} {} cannot be seen, since {} is not being watched.", KindName(Text(job.kind())),
                                 Text(job.name()), Text(job.kind())),
                     ReasonCode::kUnknown};
  };
  for (const TaskRow* task : tasks) {
    if (!gang && unseen(task->facts->owner())) return say(*task->facts->owner());
    for (const fb::Link* link : Each(task->task().links())) {
      if ((link->role() == fb::LinkRole::Gang) == gang && unseen(link)) return say(*link);
    }
  }
  return std::nullopt;
}

Wait WhyPodsWait(const Scene& scene, const std::vector<const TaskRow*>& tasks) {
  ViewSet uids;
  ViewSet job_uids;
  std::set<std::string_view> reservations;
  for (const TaskRow* task : tasks) {
    if (!task->reservation.empty()) reservations.insert(task->reservation);
    if (scene.views.waiting.Find(task->id->uid()) == nullptr) continue;
    uids.insert(task->id->uid());
    for (const IdentityPtr& job : task->membership.jobs) job_uids.insert(job->uid());
  }
  if (uids.empty()) return {};
  const auto never_shown = [&](const TaskRow* task) {
    return task->phase == Phase::Unknown && uids.contains(task->id->uid());
  };
  if (AuditLogIsBlindTo(scene, "Pod") && std::ranges::any_of(tasks, never_shown))
    return {{{"The audit log does not show what it needs, or whether it waits.", ReasonCode::kUnknown}}};
  // A task's gang is one of its jobs.
  ClusterState state = StateOf(scene.views, [&](const TaskRow& row) {
    return uids.contains(row.id->uid()) || std::ranges::any_of(row.membership.jobs, [&](const IdentityPtr& job) {
             return job_uids.contains(job->uid());
           });
  });
  WaitBuilder wait(scene, state);
  if (std::optional<Statement> unseen = UnseenJob(scene, tasks, true)) {
    wait.Say(std::move(*unseen));
    return wait.Finish();
  }
  for (auto& [uid, task] : state.tasks) wait.LeaveToDevices(task);
  for (const std::string_view id : reservations) {
    const ReservationRow& held = *scene.views.reservations.Find(id);
    wait.Say({fmt::format("{} has held room for it for {}, in the reservation {}, and has yet to bind it.",
                          Text(held.reservation().holder()), FormatAge(scene.now - held.created_at), id),
              ReasonCode::kReserved,
              {ReferenceTo(*held.id)}});
  }
  std::size_t judged = 0;
  Gang loose;  // The tasks that are in no gang are judged together.
  for (const Gang& gang : WaitingGangs(state, [](const TaskInfo& /*task*/) { return true; })) {
    if (std::ranges::none_of(gang.members, [&](const TaskInfo* task) { return uids.contains(task->pod.uid); }))
      continue;
    if (gang.job == nullptr) {
      loose.members.push_back(gang.members.front());
    } else if (++judged <= kGangsMax) {
      wait.Judge(gang);
    }
  }
  if (!loose.members.empty()) wait.Judge(loose);
  if (judged > kGangsMax) wait.NoteGangsLeftOut();
  if (std::optional<Statement> unseen = UnseenJob(scene, tasks, false)) wait.Say(std::move(*unseen));
  return wait.Finish();
}

}  // namespace

Wait WhyTasksWait(const Scene& scene, const std::vector<const TaskRow*>& tasks) {
  return WithQuotas(scene, tasks, WhyPodsWait(scene, tasks));
}

Wait WhyJobWaits(const Scene& scene, const JobRow& job, const std::vector<const TaskRow*>& tasks) {
  const bool no_pods = job.tasks.pending + job.tasks.running == 0;
  return WithQuotas(scene, job, tasks, no_pods ? WhyNoPods(scene, job) : WhyPodsWait(scene, tasks));
}

}  // namespace reckon
