#include "scheduler/simulate/simulate.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "scheduler/simulate/model_cluster.h"
#include "scheduler/simulate/model_queue.h"

namespace reckon {
namespace {

bool CountsOnNeighbours(const TaskInfo& task) { return !task.rules.affinity.empty() || !task.rules.spread.empty(); }

class Simulator {
 public:
  Simulator(const Scenario& scenario, const Fleet& fleet, const Policy& policy)
      : scenario_(scenario),
        fleet_(fleet),
        policy_(policy),
        pods_let_others_in_(std::ranges::any_of(scenario.samples, CountsOnNeighbours)),
        cluster_(scenario, policy.packing),
        outcomes_{std::vector<JobOutcome>(scenario.jobs), scenario.start},
        now_(scenario.start) {
    for (std::size_t index = 0; index < fleet.changes.size(); ++index)
      Expect(fleet.changes[index].at, Step::kChangeNode, index);
    for (std::size_t index = 0; index < fleet.residents.size(); ++index)
      Expect(fleet.residents[index].from, Step::kMoveIn, index);
    for (std::size_t index = 0; index < scenario.submissions.size(); ++index) {
      const Submission& submission = scenario.submissions[index];
      if (submission.after_job_start) {
        after_job_start_[submission.pods.front().job].push_back(index);
      } else {
        Expect(submission.created_at, Step::kSubmit, index);
      }
    }
  }

  Outcomes Run(const SimulationTick& tick) {
    while (true) {
      now_ = std::min(agenda_.empty() ? Time::max() : std::get<Time>(agenda_.top()), plan_at_.value_or(Time::max()));
      if (now_ == Time::max()) return Finish();
      while (!agenda_.empty() && std::get<Time>(agenda_.top()) == now_) {
        const auto [time, step, index] = agenda_.top();
        agenda_.pop();
        Take(step, index);
      }
      PlanOnce();
      tick(done_);
    }
  }

 private:
  // In their order within one instant. Room is freed before it is given again.
  enum class Step : std::uint8_t { kChangeNode, kEnd, kMoveIn, kSubmit, kWithdraw };
  using Appointment = std::tuple<Time, Step, std::size_t>;

  struct Waiting {
    QueuedGang queued;
    JobInfo job;
    absl::flat_hash_map<const TaskInfo*, std::pair<TaskInfo*, const SimulatedPod*>> pods;
  };
  struct Running {
    TaskInfo* task;
    std::string node;
  };

  void Expect(Time time, Step step, std::size_t index) { agenda_.emplace(std::max(time, now_), step, index); }

  Outcomes Finish() {
    for (const auto& [number, waiting] : waiting_) outcomes_.unplaced_pods += waiting.pods.size();
    for (const auto& [job, later] : after_job_start_) {
      for (const std::size_t index : later) outcomes_.unplaced_pods += scenario_.submissions[index].pods.size();
    }
    return std::move(outcomes_);
  }

  void Take(Step step, std::size_t index) {
    switch (step) {
      case Step::kChangeNode:
        return cluster_.ChangeNode(fleet_.changes[index].node);
      case Step::kEnd: {
        const auto running = running_.extract(index);
        return cluster_.Remove(*running.mapped().task, running.mapped().node);
      }
      case Step::kMoveIn:
        return MoveIn(fleet_.residents[index]);
      case Step::kSubmit:
        return Submit(scenario_.submissions[index], index);
      case Step::kWithdraw:
        return Withdraw(index);
    }
  }

  void MoveIn(const Resident& resident) {
    const TaskInfo& sample = scenario_.samples[resident.pod.sample];
    if (resident.node.empty()) {
      displaced_.push_back({.created_at = resident.created_at,
                            .gang = {.priority = sample.priority, .min_member = 1},
                            .pods = {resident.pod}});
      return Submit(displaced_.back(), scenario_.submissions.size() + displaced_.size());
    }
    TaskInfo& task = cluster_.AddTask(sample, resident.created_at);
    cluster_.ForceOnto(task, resident.node);
    if (!resident.stays) Start(task, resident.pod, resident.node);
  }

  void Submit(const Submission& submission, std::size_t number) {
    const Time created_at = submission.after_job_start ? now_ : submission.created_at;
    Waiting& waiting = waiting_[number];
    waiting.job = submission.gang;
    waiting.job.reference.uid = std::to_string(number);
    waiting.queued = {
        {&waiting.job, {}, waiting.job.min_member, waiting.job.open_seats_by_role, waiting.job.priority, created_at},
        "",
        number};
    for (const SimulatedPod& pod : submission.pods) {
      TaskInfo& task = cluster_.AddTask(scenario_.samples[pod.sample], created_at);
      task.pod.scope = submission.scope;
      task.pod.name = submission.name;
      if (waiting.job.network_topology) task.job_uids = {waiting.job.reference.uid};
      waiting.queued.gang.members.push_back(&task);
      waiting.pods[&task] = {&task, &pod};
    }
    Enqueue(waiting);
    if (submission.withdrawn_at)
      Expect(std::max(*submission.withdrawn_at, now_ + Duration(1)), Step::kWithdraw, number);
  }

  void Enqueue(Waiting& waiting) {
    const Gang& gang = waiting.queued.gang;
    std::string& kind = waiting.queued.kind = fmt::format("{} {}", gang.priority, gang.open_seats);
    for (const auto& [role, seats] : gang.open_seats_by_role)
      kind += fmt::format(" {}:{}={}", role.size(), role, seats);
    for (const TaskInfo* task : gang.members) (kind += ' ') += std::to_string(waiting.pods.at(task).second->sample);
    if (const auto& topology = waiting.job.network_topology)
      kind += fmt::format(" {} {} {} {}", waiting.job.seated > 0 ? waiting.job.reference.uid : "",
                          topology->highest_tier.value_or(-1), topology->has_subgroups, topology->highest_tier_name);
    queue_.Add(waiting.queued);
  }

  void Withdraw(std::size_t number) {
    const auto waiting = waiting_.find(number);
    if (waiting == waiting_.end()) return;
    queue_.Remove(waiting->second.queued);
    for (const TaskInfo* task : waiting->second.queued.gang.members)
      cluster_.Remove(*waiting->second.pods.at(task).first, "");
    waiting_.erase(waiting);
    ++done_;
  }

  void PlanOnce() {
    plan_at_.reset();
    if (queue_.empty()) return;
    Fit& fit = cluster_.fit();
    Placer placer(cluster_.state(), policy_, now_, fit, WithReasons::kNo);
    const std::vector<ModelQueue::Placed> placed = queue_.Offer(placer, fit);
    // A placement can let in a gang that was ahead of it, by affinity or spread. The live scheduler plans again too.
    plan_at_ = placed.empty() || !pods_let_others_in_ ? placer.changes_at() : now_;
    for (const auto& [number, seats] : placed) Seat(waiting_.at(number), seats);
  }

  void Seat(Waiting& waiting, const std::vector<Decision::Seat>& seats) {
    queue_.Remove(waiting.queued);
    for (const auto& [member, node] : seats) {
      const auto [task, pod] = waiting.pods.extract(member).mapped();
      cluster_.NotePlaced(*task, node);
      Start(*task, *pod, node);
    }
    if (waiting.pods.empty()) {
      const std::size_t number = waiting.queued.number;
      done_ += number < scenario_.submissions.size() ? 1 : 0;
      waiting_.erase(number);
      return;
    }
    Gang& gang = waiting.queued.gang;
    std::erase_if(gang.members, [&](const TaskInfo* task) { return !waiting.pods.contains(task); });
    waiting.job.seated += std::ssize(seats);
    gang.open_seats = 0;
    gang.open_seats_by_role.clear();
    Enqueue(waiting);
  }

  void Start(TaskInfo& task, const SimulatedPod& pod, const std::string& node) {
    const Time end = Later(now_, pod.length);
    running_.emplace(pods_started_, Running{&task, node});
    Expect(end, Step::kEnd, pods_started_++);
    outcomes_.ended_at = std::max(outcomes_.ended_at, end);
    JobOutcome& job = outcomes_.jobs[pod.job];
    job.gpu_hours += pod.gpu_hours;
    job.core_hours += pod.core_hours;
    if (job.started_at) return;
    job.started_at = now_;
    if (const auto later = after_job_start_.extract(pod.job)) {
      for (const std::size_t index : later.mapped())
        Expect(Later(now_, *scenario_.submissions[index].after_job_start), Step::kSubmit, index);
    }
  }

  const Scenario& scenario_;
  const Fleet& fleet_;
  const Policy& policy_;
  const bool pods_let_others_in_;
  ModelCluster cluster_;
  ModelQueue queue_;
  Outcomes outcomes_;

  Time now_;
  std::optional<Time> plan_at_;  // Even if nothing else happens.
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda_;
  absl::flat_hash_map<std::uint32_t, std::vector<std::size_t>> after_job_start_;  // Submissions, by job.
  std::deque<Submission> displaced_;
  std::unordered_map<std::size_t, Waiting> waiting_;
  absl::flat_hash_map<std::size_t, Running> running_;
  std::size_t pods_started_ = 0;
  std::size_t done_ = 0;
};

}  // namespace

Outcomes Simulate(const Scenario& scenario, const Fleet& fleet, const Policy& policy, const SimulationTick& tick) {
  return Simulator(scenario, fleet, policy).Run(tick);
}

}  // namespace reckon
