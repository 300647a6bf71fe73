// The planner, from the feed and from the views.
#include "scheduler/core/plan.h"

#include <malloc.h>

#include "scheduler/core/from_feed.h"
#include "scheduler/core/from_views.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"
#include "tests/support/world.h"

namespace reckon::testing {
namespace {

using std::chrono::seconds;

ClusterState StateFromFeed(TestStore& store) {
  ClusterState state;
  ApplyFeedStep(store.Get("/v1/snapshot?tasks=waiting").root(), state);
  return state;
}

ClusterState StateFromViews(TestStore& store) {
  ClusterState state = StateOf(*store.reader().Live(), [](const TaskRow& /*row*/) { return true; });
  state.synced = true;
  return state;
}

ClusterState StateAfter(const std::string& events) {
  TestStore store;
  store.Post(events);
  return StateFromFeed(store);
}

// "POD NODE" for a placement, "POD: REASON", "bind POD NODE", "hindered: REASON" or "release: REASON".
Lines Steps(const Actions& actions) {
  Lines lines;
  for (const auto& [id, reason, release] : actions.hindered)
    lines.push_back((release ? "release: " : "hindered: ") + reason);
  for (const auto& [id, seats] : actions.binds) {
    for (const auto& [task, node] : seats) lines.push_back("bind " + task->pod.name + ' ' + node);
  }
  for (const auto& [decision, notices, held] : actions.gangs) {
    for (const auto& [task, node] : decision.placed) lines.push_back(task->pod.name + ' ' + node);
    for (const auto& [task, reason] : decision.waiting) lines.push_back(task->pod.name + ": " + reason->message);
  }
  return lines;
}

Lines PlanOf(const std::string& events) {
  TestStore store;
  store.Post(events);
  Lines lines = Steps(Plan(StateFromFeed(store), {"reckon"}, Time()));
  EXPECT_EQ(Steps(Plan(StateFromViews(store), {"reckon"}, Time())), lines);
  return lines;
}

TEST(Planner, HonoursEachConstraint) {
  const std::string nodes =
      GpuNode("a-down", 8, "", "", false) + GpuNode("b-cordoned", 8, "", "unschedulable: true") +
      GpuNode("c-tainted", 8, "", "taints: [{key: k, value: v, effect: NoSchedule}]") +
      GpuNode("d", 8, "labels: {zone: x, n: '1'}", "taints: [{key: p, effect: PreferNoSchedule}]") +
      GpuNode("e", 8, "labels: {zone: y, n: '5'}");
  const auto storage = [](const std::string& name, const std::string& claim, const std::string& volume) {
    return Added({.type = "v1 PersistentVolumeClaim", .name = name, .body = claim}) +
           Added({.type = "v1 PersistentVolume", .name = "pv-" + name, .body = volume, .scope = ""});
  };
  const std::string claims = storage("zonal", "spec: {volumeName: pv-zonal}, status: {phase: Bound}",
                                     "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: "
                                     "zone, operator: In, values: [y]}]}]}}}") +
                             storage("loose", "status: {phase: Pending}", "");
  const auto affinity = [](const std::string& terms) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms +
           "]}}},";
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "p d"},
      {"tolerations: [{key: k, value: v}],", "p c-tainted"},
      {"tolerations: [{key: k, value: other}, {key: k, operator: Exists, effect: NoExecute}],", "p d"},
      {"tolerations: [{operator: Exists}],", "p b-cordoned"},
      {"nodeSelector: {zone: y},", "p e"},
      {"nodeSelector: {zone: z},",
       "p: it needs 1 nvidia.com/gpu; no node has room, 1 is cordoned, 1 is not ready, 2 are outside its nodeSelector, "
       "1 is tainted with k"},
      {affinity("{}, {matchExpressions: [{key: n, operator: Gt, values: ['2']}]}"), "p e"},
      {affinity("{matchFields: [{key: metadata.name, operator: NotIn, values: [d]}]}"), "p e"},
      {"volumes: [{name: v, persistentVolumeClaim: {claimName: zonal}}],", "p e"},
      {"volumes: [{name: v, persistentVolumeClaim: {claimName: loose}}],",
       "p: its volume claim loose is not bound, and reckon does not bind claims"},
      {"schedulingGates: [{name: g}],", "p: it has the scheduling gate g"},
      {"volumes: [{name: v, rbd: {image: i}}],", "p: it has inlineDisks, which reckon does not evaluate"},
      {"resourceClaims: [{name: r}],", "p: it has resourceClaims, which reckon does not evaluate"},
      {"topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}],",
       "p: it has topologySpreadConstraints, which reckon does not evaluate"},
  };
  for (const auto& [spec, expected] : cases)
    EXPECT_EQ(PlanOf(nodes + claims + Added(GpuPod("p", 1, spec))), Lines{expected}) << spec;
  const std::string hermit =
      "nodeName: d, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, "
      "labelSelector: {matchLabels: {app: loud}}}]}},";
  EXPECT_EQ(PlanOf(nodes + Added(GpuPod("hermit", 0, hermit)) + Added(GpuPod("p", 1, "", "labels: {app: loud}")) +
                   Added(GpuPod("q", 1))),
            (Lines{"p e", "q d"}));
}

TEST(Planner, PlacesWholeGangsByPriorityAndAge) {
  std::string events = GpuNode("n1", 8) + GpuNode("n2", 8) + Group("old", "minMember: 2", 1) +
                       Group("young", "minMember: 2", 2) + Group("huge", "minMember: 3", 0) +
                       Group("urgent", "minMember: 1", 3);
  for (const std::string name : {"old-0", "old-1", "young-0", "young-1"})
    events += Added(GpuPod(name, 4, "", In(name.substr(0, name.find('-')))));
  for (const std::string name : {"huge-0", "huge-1", "huge-2"}) events += Added(GpuPod(name, 8, "", In("huge")));
  const Lines plan = PlanOf(events + Added(GpuPod("urgent-0", 4, "priority: 9,", In("urgent"))));
  ASSERT_EQ(plan.size(), 8);
  EXPECT_EQ(plan[0], "urgent-0 n1");
  EXPECT_EQ(plan[1],
            "huge-0: its gang, PodGroup huge, needs 3 x (8 nvidia.com/gpu); 1 node has room for 1, 1 is short of "
            "nvidia.com/gpu");
  EXPECT_EQ(plan[4] + plan[5], "old-0 n1old-1 n2");
  EXPECT_TRUE(Contains(plan[7], "young-1: its gang"));
}

TEST(Planner, CountsSeatedMembersAndRoles) {
  const std::string base = GpuNode("n1", 4) + Group("g", "minMember: 3, minTaskMember: {ps: 1}") +
                           Added(GpuPod("w0", 1, "nodeName: n1,", In("g"))) + Added(GpuPod("w1", 1, "", In("g")));
  EXPECT_EQ(PlanOf(base), Lines{"w1: its gang, PodGroup g, needs 2 pods at once, and has 1 that can be placed"});
  const std::string workers = base + Added(GpuPod("w2", 1, "", In("g"))) + Added(GpuPod("w3", 1, "", In("g")));
  EXPECT_TRUE(Contains(PlanOf(workers).front(), "needs 1 pod of the role ps"));
  EXPECT_EQ(PlanOf(workers + Added(GpuPod("z", 1, "", In("g", "ps")))),
            (Lines{"w1 n1", "w2 n1", "z n1",
                   "w3: it needs 1 nvidia.com/gpu; no node has room, 1 is short of nvidia.com/gpu"}));
}

TEST(Planner, AGangWhoseOnlyPodIsTerminatingDoesNotJumpTheQueue) {
  const std::string events =
      GpuNode("n1", 4) + Group("old", "minMember: 1") +
      Added(GpuPod("leaving", 0, "nodeName: n1,", In("old") + "deletionTimestamp: '" + At(1) + "'")) +
      Added(GpuPod("again", 4, "", In("old"))) + Added(GpuPod("urgent", 4, "priority: 9,"));
  EXPECT_EQ(PlanOf(events).front(), "urgent n1");
}

TEST(Planner, SeatsAPickyMemberBeforeOneThatCanGoAnywhere) {
  EXPECT_EQ(
      PlanOf(GpuNode("n1", 4, "labels: {big: 'yes'}") + GpuNode("n2", 4) + Group("g", "minMember: 2") +
             Added(GpuPod("any", 4, "", In("g"))) + Added(GpuPod("picky", 4, "nodeSelector: {big: 'yes'},", In("g")))),
      (Lines{"picky n1", "any n2"}));
}

TEST(Planner, PlacesNothingForAJobThatIsMissingOrOver) {
  const std::string pod = GpuNode("n1", 4) + Added(GpuPod("p", 1, "", OwnedBy("batch/v1 Job", "j")));
  EXPECT_EQ(PlanOf(pod), Lines{"p: its Job j does not exist"});
  EXPECT_EQ(PlanOf(Added(GpuPod("p", 1, "", "labels: {appwrapper.mcad.ibm.com: w}"))),
            Lines{"p: its AppWrapper w does not exist"});
  EXPECT_EQ(PlanOf(pod + Added({.type = "batch/v1 Job", .name = "j"})), Lines{"p n1"});
  EXPECT_EQ(PlanOf(pod + Added({.type = "batch/v1 Job", .name = "j", .meta = "deletionTimestamp: '" + At(1) + "'"})),
            Lines{"p: its Job j is being deleted"});
  EXPECT_EQ(PlanOf(pod + Added({.type = "batch/v1 Job",
                                .name = "j",
                                .body = "status: {conditions: [{type: Failed, status: 'True'}]}"})),
            Lines{"p: its Job j has failed"});
}

TEST(Planner, TellsAnAppWrapperThatIsDispatchedAgainFromOneThatGoesOn) {
  const auto plan = [](std::int64_t job_created) {
    const std::string label = "labels: {appwrapper.mcad.ibm.com: w},";
    Spec next = GpuPod("next", 1, "", label + OwnedBy("batch/v1 Job", "j"));
    next.created = 30;
    return PlanOf(GpuNode("n1", 4) +
                  Added({.type = "mcad.ibm.com/v1beta1 AppWrapper",
                         .name = "w",
                         .body = "spec: {schedulingSpec: {minAvailable: 1}}"}) +
                  Added({.type = "batch/v1 Job",
                         .name = "j",
                         .meta = OwnedBy("mcad.ibm.com/v1beta1 AppWrapper", "w"),
                         .created = job_created}) +
                  Deleted({.name = "first", .meta = label, .body = InPhase("Succeeded", "n1", FinishedAt(10))}) +
                  Added(next));
  };
  EXPECT_EQ(plan(1), Lines{"next n1"});
  EXPECT_EQ(plan(20), Lines{"next: its AppWrapper w has already run to its end"});
}

TEST(Planner, PlansAlikeFromTheFeedAndFromTheViews) {
  std::size_t steps = 0;
  for (unsigned seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    TestStore store;
    for (const Happening& happening : seed % 2 == 0 ? ChaoticHistory(seed, 100) : PlausibleHistory(seed, 100)) {
      store.Post(AsEventLine(happening));
      ClusterState from_feed = StateFromFeed(store);
      from_feed.synced = true;
      const Lines lines = Steps(Plan(from_feed, {"default-scheduler"}, Time()));
      ASSERT_EQ(Steps(Plan(StateFromViews(store), {"default-scheduler"}, Time())), lines);
      steps += lines.size();
    }
  }
  EXPECT_GT(steps, 100);
}

TEST(Planner, TellsTakenRoomFromConstraintsAndFromSize) {
  const std::string nodes =
      GpuNode("n1", 4) + GpuNode("n2", 8, "", "unschedulable: true") + Added(GpuPod("old", 2, "nodeName: n1,"));
  for (const auto& [gpus, code] : {std::pair(4, ReasonCode::kNoRoom), std::pair(8, ReasonCode::kConstrained),
                                   std::pair(9, ReasonCode::kTooLarge)}) {
    const ClusterState state = StateAfter(nodes + Added(GpuPod("p", gpus)));
    EXPECT_EQ(Plan(state, {"reckon"}, Time()).gangs.at(0).decision.waiting.at(0).reason->code, code) << gpus;
  }
}

TEST(Planner, StopsAtItsLimitAndPlacesNothingInDoubt) {
  ClusterState state = StateAfter(GpuNode("n1", 4) + Added(GpuPod("a", 1)) + Added(GpuPod("b", 1)));
  const Actions first = Plan(state, {.scheduler_name = "reckon", .placements_max = 1}, Time());
  EXPECT_EQ(Steps(first), Lines{"a n1"});
  EXPECT_TRUE(first.more);
  state.synced = false;
  EXPECT_EQ(Steps(Plan(state, {"reckon"}, Time())),
            (Lines{"a: the views are not synced", "b: the views are not synced"}));
}

TEST(Planner, SetsAsideAGangWhoseTrialIsOvertakenWhileTheFeedShowsNothing) {
  const ClusterState state =
      StateAfter(GpuNode("n1", 4) + Group("g", "minMember: 2") + Added(GpuPod("a", 2, "", In("g"))) +
                 Added(GpuPod("b", 2, "", In("g"))) + Added(GpuPod("z", 4)));
  Attempts attempts;
  const auto plan_after_trial = [&](Time now) {
    attempts.NoteTrial("b", {BindResult::Outcome::kOvertaken, "conflict"}, now);
    return Steps(Plan(state, {"reckon"}, now, attempts));
  };
  EXPECT_EQ(plan_after_trial(Time()).at(0), "a n1");
  EXPECT_EQ(plan_after_trial(Time(seconds(2))), (Lines{"a: conflict", "b: conflict", "z n1"}));
  EXPECT_FALSE(attempts.Expire(state, Time(seconds(6))));
  EXPECT_TRUE(attempts.Expire(state, Time(seconds(7))));
  EXPECT_EQ(plan_after_trial(Time(seconds(7))).back(), "z n1");
}

class ReservedPod : public ::testing::Test {
 protected:
  void SetUp() override {
    store.Post(GpuNode("n1", 4) + Added(GpuPod("a", 3)) + Added(GpuPod("z", 1)));
    store.Call("POST", "/v1/reservations", R"({"id":"r","holder":"me","placements":[{"task":"a","node":"n1"}]})");
  }

  Lines PlanAt(int second) {
    return Steps(Plan(StateFromFeed(store), {"reckon", "me"}, Time(seconds(second)), attempts));
  }
  void Answer(int second, BindResult::Outcome outcome) {
    attempts.NoteBinding("r", "a", {outcome, "it said no"}, Time(seconds(second)));
  }

  TestStore store;
  Attempts attempts;
};

TEST_F(ReservedPod, IsBoundFirstButRetriedBesideTheQueue) {
  EXPECT_EQ(PlanAt(0), Lines{"bind a n1"});
  Answer(0, BindResult::Outcome::kFailed);
  EXPECT_EQ(PlanAt(0), Lines{"z n1"});
  EXPECT_EQ(PlanAt(1), (Lines{"bind a n1", "z n1"}));
}

TEST_F(ReservedPod, IsHinderedOnceItsNodeIsOvercommitted) {
  store.Post(Added(GpuPod("intruder", 2, "nodeName: n1,")));
  EXPECT_EQ(PlanAt(0).at(0), "hindered: n1 is short of nvidia.com/gpu");
}

TEST_F(ReservedPod, LosesItsRoomIfItsBindingKeepsBeingOvertaken) {
  Answer(0, BindResult::Outcome::kOvertaken);
  EXPECT_EQ(PlanAt(4), Lines{"z n1"});
  EXPECT_EQ(PlanAt(5), Lines{"bind a n1"});
  Answer(5, BindResult::Outcome::kOvertaken);
  attempts.NoteHindered({"r"}, Time(seconds(5)));
  EXPECT_EQ(PlanAt(16).at(0), "hindered: a cannot be placed, as it said no");
  EXPECT_EQ(PlanAt(17).at(0), "release: a cannot be placed, as it said no");
}

TEST(Fit, RoomThatIsReleasedCanBeTakenAgainAndUndoRestoresIt) {
  const ClusterState state = StateAfter(GpuNode("n1", 4) + GpuNode("n2", 4) + Added(GpuPod("old", 4, "nodeName: n1,")) +
                                        Added(GpuPod("big", 4)) + Added(GpuPod("small", 2)));
  Fit fit(state);
  Fit::Shape& big = fit.ShapeOf(state.tasks.at("big"));
  Fit::Shape& small = fit.ShapeOf(state.tasks.at("small"));
  EXPECT_EQ(fit.Count(small).seats, 2);
  EXPECT_EQ(fit.Take(big), 1);
  EXPECT_EQ(fit.Take(small), std::nullopt);
  fit.Keep();
  EXPECT_EQ(fit.Count(small).seats, 0);
  fit.Release(big, 0);
  EXPECT_EQ(fit.Take(small), 0);
  EXPECT_EQ(fit.Count(small).seats, 1);
  fit.Undo();
  EXPECT_EQ(fit.Count(small).seats, 0);
  EXPECT_EQ(fit.Take(small), std::nullopt);
  fit.Release(big, 1);
  fit.Keep();
  EXPECT_EQ(fit.Take(small), 1);
}

TEST(Fit, ManyResourceNamesTakeNoMemoryForEachNode) {
  std::vector<Resources::Entry> amounts(30'000);
  for (std::size_t i = 0; i < amounts.size(); ++i) amounts[i] = {fmt::format("example.com/r{:05}", i), 1};
  const TaskInfo task{.requests = Resources(amounts)};
  ClusterState state;
  for (int i = 0; i < 2000; ++i) state.nodes[std::to_string(i)] = {.name = std::to_string(i)};
  state.nodes["last"] = {.name = "last", .allocatable = task.requests};
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  Fit fit(state);
  EXPECT_EQ(fit.Take(fit.ShapeOf(task)), 2000);
  EXPECT_EQ(fit.Count(fit.ShapeOf(task)).ToString(), "no node has room, 2001 are short of example.com/r00000");
  // One number for each name and node would be 480 MB.
  EXPECT_LT(allocated(), before + (20 << 20));
}

}  // namespace
}  // namespace reckon::testing
