// The simulator against a loop that asks Plan() about everything at every instant.
#include "scheduler/simulate/simulate.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>
#include <utility>

#include "scheduler/core/plan.h"
#include "tests/support/seeds.h"

namespace reckon::testing::simulator {
namespace {

using std::chrono::minutes;

Resources Gpus(int count) { return Resources({{"nvidia.com/gpu", count}}); }

Scenario RandomScenario(unsigned seed) {
  std::mt19937 random(seed);
  Scenario scenario{.jobs = 60};
  for (int node = 0; node < 8; ++node) {
    const std::string name = fmt::format("n{}", node);
    NodeInfo info{.name = name, .labels = {{"host", name}, {"pool", node < 6 ? "a" : "b"}}, .allocatable = Gpus(8)};
    info.allocatable.Add("pods", 110);
    scenario.fleet.changes.push_back({Time(), info});
  }
  JsonParser parser;
  for (int sample = 0; sample < 8; ++sample) {
    TaskInfo& task = scenario.samples.emplace_back(
        TaskInfo{.priority = random() % 4 == 0 ? 5 : 0, .requests = WithPodSlot(Gpus(1 << (sample % 4)))});
    if (random() % 4 == 0) task.constraints = {.selector = {{"pool", "a"}}, .key = "a"};
    if (random() % 4 == 0) task.rules.ports = {{80, "TCP"}};
    if (random() % 2 == 0) task.labels = {{"app", "a"}};
    if (seed % 3 == 0 && random() % 4 == 0)
      task.rules.ReadPodAntiAffinity(
          parser.Parse(R"([{"topologyKey":"host","labelSelector":{"matchLabels":{"app":"a"}}}])"), "", task.labels);
  }
  for (std::uint32_t job = 0; job < scenario.jobs; ++job) {
    const SimulatedPod pod{job, static_cast<std::uint32_t>(random() % 8), minutes(10 + random() % 200)};
    const std::size_t size = random() % 4 == 0 ? 3 : 1;
    scenario.submissions.push_back(
        {.name = fmt::format("j{:02}", job),
         .created_at = Time(minutes(random() % 240)),
         .gang = {.priority = scenario.samples[pod.sample].priority,
                  .min_member = static_cast<std::int64_t>(size - (size > 1 ? random() % 2 : 0))},
         .pods = std::vector(size, pod)});
  }
  return scenario;
}

std::vector<std::optional<Time>> StartsByPlan(const Scenario& scenario, const Policy& policy) {
  ClusterState state{.synced = true};
  for (const NodeChange& change : scenario.fleet.changes) state.nodes[change.node.name] = change.node;
  std::vector<std::optional<Time>> starts(scenario.jobs);
  std::multimap<Time, std::string> ends;
  std::set<Time> instants;
  for (const Submission& job : scenario.submissions) instants.insert(job.created_at);
  for (const Time now : instants) {
    for (auto [end, last] = ends.equal_range(now); end != last; ++end) {
      const TaskInfo task = state.tasks.extract(end->second).mapped();
      state.nodes[task.node].requested.Add(task.requests, -1);
    }
    for (const Submission& job : scenario.submissions) {
      if (job.created_at != now) continue;
      JobInfo& info = state.jobs[job.name] = job.gang;
      info.reference = {"Job", "", job.name, job.name};
      info.created_at = now;
      for (std::size_t index = 0; index < job.pods.size(); ++index) {
        const std::string uid = fmt::format("{}-{}", job.name, index);
        TaskInfo& task = state.tasks[uid] = scenario.samples[job.pods[index].sample];
        task.pod = {"", uid, uid};
        task.created_at = now;
        task.job_uids = {job.name};
      }
    }
    for (bool again = true; std::exchange(again, false);) {
      const Actions actions = Plan(state, policy, now);
      if (actions.changes_at) instants.insert(*actions.changes_at);
      for (const Actions::Place& place : actions.gangs) {
        for (const auto& [task, node] : place.decision.placed) {
          const SimulatedPod& pod = scenario.submissions.at(std::stoul(task->job_uids[0].substr(1))).pods[0];
          state.tasks[task->pod.uid].node = node;
          state.nodes[node].requested.Add(task->requests);
          ++state.jobs[task->job_uids[0]].seated;
          starts[pod.job] = starts[pod.job].value_or(now);
          instants.insert(ends.emplace(now + pod.length, task->pod.uid)->first);
          again = true;
        }
      }
    }
  }
  return starts;
}

TEST(Simulator, StartsEachJobWhenThePlannerWould) {
  for (unsigned seed = 0; seed < SeedCount(); ++seed) {
    SCOPED_TRACE(seed);
    const Scenario scenario = RandomScenario(seed);
    const Policy policy{.packing = seed % 2 == 0 ? Packing::kFirst : Packing::kTight,
                        .patience = seed % 5 == 4 ? std::nullopt : std::optional<Duration>(minutes(45))};
    std::vector<std::optional<Time>> starts;
    for (const JobOutcome& job : Simulate(scenario, scenario.fleet, policy, [](std::size_t /*done*/) {}).jobs)
      starts.push_back(job.started_at);
    ASSERT_EQ(starts, StartsByPlan(scenario, policy));
    EXPECT_EQ(std::ranges::count(starts, std::optional<Time>()), 0);
  }
}

class TwoSimulatedNodes : public ::testing::Test {
 protected:
  TwoSimulatedNodes() {
    scenario.fleet = RandomScenario(1).fleet;
    scenario.fleet.changes.resize(2);
  }

  void Submit(int minute, std::uint32_t sample, int length, std::size_t pods = 1) {
    const SimulatedPod pod{static_cast<std::uint32_t>(scenario.jobs++), sample, minutes(length)};
    scenario.submissions.push_back({.created_at = Time(minutes(minute)),
                                    .gang = {.min_member = static_cast<std::int64_t>(pods)},
                                    .pods = std::vector(pods, pod)});
  }

  Time StartOfFirstJob(std::optional<Duration> patience) const {
    return *Simulate(scenario, scenario.fleet, {.patience = patience}, [](std::size_t /*done*/) {}).jobs[0].started_at;
  }

  Scenario scenario;
};

// One pod on n0 outlasts the stream of small ones, which keeps both nodes from ever being empty.
TEST_F(TwoSimulatedNodes, ALargePodIsNotStarvedByAStreamOfSmallOnesNorByOneThatStays) {
  scenario.samples = {{.requests = WithPodSlot(Gpus(1))}, {.requests = WithPodSlot(Gpus(8))}};
  Submit(20, 1, 10);
  Submit(0, 0, 10'000);
  for (int minute = 1; minute < 600; ++minute) Submit(minute, 0, 12);
  EXPECT_GT(StartOfFirstJob(std::nullopt), Time(minutes(600)));
  EXPECT_LE(StartOfFirstJob(minutes(30)), Time(minutes(20 + 2 * 30 + 12)));
}

TEST_F(TwoSimulatedNodes, APodStartsAsSoonAsTheOneThatItSeeksHas) {
  scenario.samples = {{.requests = WithPodSlot(Gpus(1))}, {.labels = {{"app", "a"}}, .requests = WithPodSlot(Gpus(1))}};
  JsonParser parser;
  scenario.samples[0].rules.ReadPlacementRules(
      parser.Parse(R"({"podAffinity":[{"topologyKey":"host","labelSelector":{"matchLabels":{"app":"a"}}}]})"), "", {});
  Submit(0, 0, 10);
  Submit(5, 1, 10);
  EXPECT_EQ(StartOfFirstJob(std::nullopt), Time(minutes(5)));
}

TEST_F(TwoSimulatedNodes, AGangIsNotStarvedByAStreamOfPodsThatUseItsPort) {
  scenario.samples = {{.requests = WithPodSlot(Gpus(1))}};
  scenario.samples[0].rules.ports = {{29500, "TCP"}};
  Submit(20, 0, 10, 2);
  for (int minute = 1; minute < 600; minute += 5) Submit(minute, 0, 9);
  EXPECT_GT(StartOfFirstJob(std::nullopt), Time(minutes(600)));
  EXPECT_LE(StartOfFirstJob(minutes(30)), Time(minutes(20 + 30 + 9)));
}

}  // namespace
}  // namespace reckon::testing::simulator
