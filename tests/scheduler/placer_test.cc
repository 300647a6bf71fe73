// Held room, and packing.
#include "scheduler/core/placer.h"

#include "base/text.h"
#include "scheduler/core/from_feed.h"
#include "scheduler/core/plan.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"

namespace reckon::testing::placer {
namespace {

using std::chrono::hours;

Time Hour(int hour) { return *ParseTime(At(0)) + hours(hour); }

std::string PodAt(int hour, const std::string& name, int gpus, const std::string& spec = "",
                  const std::string& meta = "") {
  Spec pod = GpuPod(name, gpus, spec, meta);
  pod.created = std::int64_t{3600} * hour;
  return Added(pod);
}

std::string Tenant(const std::string& node, int gpus, int hour = 0, const std::string& meta = "") {
  return PodAt(hour, fmt::format("on-{}-{}", node, gpus), gpus, "nodeName: " + node + ",", meta);
}

ClusterState StateOfEvents(const std::string& events) {
  TestStore store;
  store.Post(events);
  ClusterState state;
  ApplyFeedStep(store.Get("/v1/snapshot").root(), state);
  return state;
}

// "POD>NODE" for a placement, and "POD[NODE,NODE]" for a gang that holds room.
std::string Summary(const ClusterState& state, int hour = 1, Policy policy = {}) {
  policy.scheduler_name = "reckon";
  std::vector<std::string> parts;
  for (const auto& [decision, notices, held] : Plan(state, policy, Hour(hour)).gangs) {
    for (const auto& [task, node] : decision.placed) parts.push_back(task->pod.name + '>' + node);
    if (!held.empty()) parts.push_back(decision.waiting.front().task->pod.name + '[' + Joined(held, ",") + ']');
  }
  return Joined(parts, " ");
}

std::string Summary(const std::string& events, int hour = 1, const Policy& policy = {}) {
  return Summary(StateOfEvents(events), hour, policy);
}

// n2 is the nearest to empty.
std::string ThreeBusyNodes() {
  return GpuNode("n1", 8) + GpuNode("n2", 8) + GpuNode("n3", 8) + Tenant("n1", 7) + Tenant("n2", 2) + Tenant("n3", 7);
}

std::string SmallPods(int count) {
  std::string events;
  for (int number = 0; number < count; ++number) events += PodAt(1, fmt::format("s{:02}", number), 1);
  return events;
}

TEST(HeldRoom, AHigherPriorityHoldsOnlyTheNearestNodeAtOnce) {
  const std::string events = ThreeBusyNodes() + PodAt(1, "big", 8, "priority: 1000,") + SmallPods(20);
  const ClusterState state = StateOfEvents(events);
  EXPECT_EQ(Summary(state), "big[n2] s00>n1 s01>n3");
  EXPECT_TRUE(Contains(Summary(state, 1, {.patience = std::nullopt}), "s00>n1 s01>n2"));
  const Actions actions = Plan(state, {"reckon"}, Hour(1));
  EXPECT_TRUE(actions.gangs.front().notices.at(0).reason->message.ends_with("; room is held for it on n2"));
  EXPECT_EQ(
      actions.gangs.back().decision.waiting.at(0).reason->message,
      "it needs 1 nvidia.com/gpu; no node has room, 1 is held for waiting Pod big, 2 are short of nvidia.com/gpu");
}

TEST(HeldRoom, AnEqualPriorityPassesUntilThePatienceEnds) {
  const ClusterState state = StateOfEvents(ThreeBusyNodes() + PodAt(0, "big", 8) + SmallPods(2));
  EXPECT_EQ(Summary(state, 11), "s00>n1 s01>n2");
  EXPECT_EQ(Plan(state, {"reckon"}, Hour(11)).changes_at, Hour(12));
  EXPECT_EQ(Summary(state, 12), "big[n2] s00>n1 s01>n3");
  EXPECT_EQ(Summary(state, 2, {.patience = hours(2)}), "big[n2] s00>n1 s01>n3");
}

TEST(HeldRoom, IsHeldAgainstTheNewPodsOfAnOlderJob) {
  const ClusterState state = StateOfEvents(GpuNode("n1", 8) + Group("g", "minMember: 1") + Tenant("n1", 1, 0, In("g")) +
                                           PodAt(1, "big", 8) + PodAt(13, "more", 1, "", In("g")));
  EXPECT_EQ(Summary(state, 13), "big[n1]");
  EXPECT_EQ(Summary(state, 13, {.patience = std::nullopt}), "more>n1");
}

TEST(HeldRoom, IsNotHeldAgainstAHigherPriority) {
  EXPECT_EQ(Summary(ThreeBusyNodes() + PodAt(0, "big", 8) + PodAt(12, "urgent", 4, "priority: 1,"), 12),
            "urgent>n2 big[n2]");
}

TEST(HeldRoom, OthersUseTheRestOfAHeldNode) {
  const std::string gang = Group("g", "minMember: 2") + PodAt(0, "w0", 4, "priority: 1,", In("g")) +
                           PodAt(0, "w1", 4, "priority: 1,", In("g")) + PodAt(0, "w2", 4, "priority: 1,", In("g"));
  EXPECT_EQ(Summary(GpuNode("n1", 6) + GpuNode("n2", 4) + GpuNode("n3", 4) + Tenant("n2", 1) + Tenant("n3", 3) + gang +
                    SmallPods(5)),
            "w0[n1,n2] s00>n1 s01>n1 s02>n3");
}

TEST(HeldRoom, NoneIsHeldForAGangThatRoomWouldNotHelp) {
  const std::string rest = ThreeBusyNodes() + SmallPods(2);
  for (const std::string& hopeless :
       {PodAt(0, "p", 9, "priority: 1,"), PodAt(0, "p", 8, "priority: 1, nodeSelector: {a: b},"),
        PodAt(0, "p", 8, "priority: 1, schedulingGates: [{name: kueue.x-k8s.io/admission}],"),
        Group("g", "minMember: 2") + PodAt(0, "p", 8, "priority: 1,", In("g"))})
    EXPECT_EQ(Summary(rest + hopeless, 12), "s00>n1 s01>n2") << hopeless;
}

TEST(HeldRoom, NodesWhosePodsStayArePassedOver) {
  const auto plan = [](const std::string& owner, const std::string& spec, const std::string& more) {
    return Summary(
        GpuNode("n1", 8) + Tenant("n1", 1, 0, OwnedBy(owner, "o")) + more + PodAt(0, "big", 8, spec) + SmallPods(1),
        12);
  };
  const std::string other = GpuNode("n2", 8) + Tenant("n2", 8);
  EXPECT_EQ(plan("apps/v1 DaemonSet", "", other), "big[n2] s00>n1");
  EXPECT_EQ(plan("apps/v1 ReplicaSet", "priority: 1,", other), "big[n2] s00>n1");
  EXPECT_EQ(plan("apps/v1 DaemonSet", "priority: 1,", ""), "s00>n1");
  EXPECT_EQ(plan("apps/v1 ReplicaSet", "", ""), "s00>n1");
  EXPECT_EQ(plan("apps/v1 ReplicaSet", "priority: 1,", ""), "big[n1]");
}

TEST(HeldRoom, MovesOnFromAPodThatOutlastsARound) {
  const ClusterState state =
      StateOfEvents(GpuNode("n1", 8) + GpuNode("n2", 8) + Tenant("n1", 1) + Tenant("n2", 6, 20) + PodAt(0, "big", 8));
  EXPECT_EQ(Summary(state, 23), "big[n1]");
  EXPECT_EQ(Plan(state, {"reckon"}, Hour(23)).changes_at, Hour(24));
  EXPECT_EQ(Summary(state, 24), "big[n2]");
  EXPECT_EQ(Summary(state, 48), "big[n1]");
}

TEST(HeldRoom, OnlyAFewOverdueGangsHoldRoomInEachPool) {
  std::string events =
      GpuNode("other", 8, "labels: {pool: b}") + Tenant("other", 1) + PodAt(0, "q", 8, "nodeSelector: {pool: b},");
  for (int number = 0; number < 5; ++number) {
    const std::string node = fmt::format("n{}", number);
    events += GpuNode(node, 8, "labels: {pool: a}") + Tenant(node, 1) +
              PodAt(0, fmt::format("p{}", number), 8, "nodeSelector: {pool: a},");
  }
  EXPECT_EQ(Summary(events + SmallPods(1), 12), "p0[n0] p1[n1] p2[n2] p3[n3] q[other] s00>n4");
}

TEST(HeldRoom, KeepsToTheGangsTopologyAndAntiAffinity) {
  std::string nodes;
  for (const auto& [name, gpus] : {std::pair("a1", 1), std::pair("a2", 8), std::pair("b1", 2), std::pair("b2", 2)})
    nodes += GpuNode(name, 8, fmt::format("labels: {{rack: {}}}", name[0])) + Tenant(name, gpus);
  const auto plan = [&](const std::string& spec, const std::string& annotation) {
    std::string events = nodes + Group("g", "minMember: 2");
    for (const char* name : {"w0", "w1"})
      events += PodAt(0, name, 8, spec,
                      "labels: {app: a}, annotations: {scheduling.k8s.io/group-name: g, " + annotation + "}");
    return Summary(events, 12);
  };
  EXPECT_EQ(plan("", "kueue.x-k8s.io/podset-required-topology: rack"), "w0[b1,b2]");
  EXPECT_EQ(plan("affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, "
                 "labelSelector: {matchLabels: {app: a}}}]}},",
                 ""),
            "w0[a1,b1]");
}

TEST(HeldRoom, WaitsOutAPodThatClashesWithItAndKeepsTheNextOneOff) {
  const std::string shy =
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, "
      "labelSelector: {matchLabels: {app: a}}}]}},";
  const std::string label = "labels: {app: a},";
  const auto plan = [&](const std::string& owner) {
    return Summary(GpuNode("n1", 8, "labels: {host: n1}") + GpuNode("n2", 8, "labels: {host: n2}") +
                   Tenant("n1", 1, 0, label + owner) + Tenant("n2", 1, 0, label) +
                   PodAt(0, "shy", 1, "priority: 1," + shy) + PodAt(1, "clashes", 1, "", label) + PodAt(1, "other", 1));
  };
  EXPECT_EQ(plan(""), "shy[n1] clashes>n2 other>n1");
  EXPECT_EQ(plan(OwnedBy("apps/v1 DaemonSet", "d")), "shy[n2] clashes>n1 other>n1");
}

TEST(HeldRoom, IsNoPodForAnothersAffinity) {
  const std::string seeker =
      "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, "
      "labelSelector: {matchLabels: {app: a}}}]}},";
  EXPECT_EQ(Summary(GpuNode("n1", 8, "labels: {z: z}") + Tenant("n1", 1) +
                    PodAt(0, "big", 8, "priority: 1,", "labels: {app: a}") + PodAt(0, "friend", 0, seeker)),
            "big[n1]");
}

TEST(HeldRoom, ANominatedPodHoldsNoSecondNode) {
  const std::string nominee = Added(GpuPod("big", 8, "priority: 1,", "", "Pending, nominatedNodeName: n1"));
  EXPECT_EQ(Summary(ThreeBusyNodes() + nominee + SmallPods(1)), "s00>n2");
}

TEST(HeldRoom, ExplainDoesNotSayThatAPodWhichWasToldOfItFits) {
  TestStore store;
  store.Post(GpuNode("n1", 8) + Added(GpuPod("p", 1, "", "",
                                             "Pending, conditions: [{type: PodScheduled, status: 'False', message: 'no "
                                             "node has room, 1 is held for waiting Pod big'}]")));
  EXPECT_EQ(store.Get("/v1/explain?kind=task&name=p")["causes"].Items().at(0)["code"].String(), "NoRoom");
}

TEST(TightPacking, FillsTheFullestNodeThatHasRoomAndSparesGpuNodes) {
  const ClusterState state = StateOfEvents(GpuNode("n1", 8) + GpuNode("n2", 8) + GpuNode("n3", 8) +
                                           GpuNode("plain", 0) + Tenant("n2", 5) + Tenant("n3", 7) + PodAt(0, "a", 2) +
                                           PodAt(0, "b", 1) + PodAt(0, "c", 1) + PodAt(0, "d", 0) + PodAt(0, "e", 8));
  EXPECT_EQ(Summary(state, 1, {.packing = Packing::kTight}), "a>n2 b>n2 c>n3 d>plain e>n1");
  EXPECT_EQ(Summary(state), "a>n1 b>n1 c>n1 d>plain");
}

TEST(TightPacking, KeepsToRulesAndNominations) {
  std::string nodes;
  for (const auto& [name, gpus] : {std::pair("a1", 1), std::pair("a2", 2), std::pair("b1", 3), std::pair("c1", 7)})
    nodes += GpuNode(name, 8, fmt::format("labels: {{rack: {}}}", name[0])) +
             Tenant(name, gpus, 0, fmt::format("labels: {{app: {}}}", name));
  const auto plan = [&](const std::string& events) { return Summary(nodes + events, 1, {.packing = Packing::kTight}); };
  const auto rule = [](std::string_view kind, std::string_view app) {
    return fmt::format(
        "affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: rack, "
        "labelSelector: {{matchLabels: {{app: {}}}}}}}]}}}},",
        kind, app);
  };
  const auto pair = [](int gpus, const std::string& spec, const std::string& annotation) {
    const std::string meta = "labels: {app: w}, annotations: {scheduling.k8s.io/group-name: g, " + annotation + "}";
    return Group("g", "minMember: 2") + PodAt(0, "w0", gpus, spec, meta) + PodAt(0, "w1", gpus, spec, meta);
  };
  EXPECT_EQ(plan(PodAt(0, "p", 1)), "p>c1");
  EXPECT_EQ(plan(PodAt(0, "p", 1, rule("podAffinity", "a1"))), "p>a2");
  EXPECT_EQ(plan(PodAt(0, "p", 1, rule("podAntiAffinity", "c1"))), "p>b1");
  EXPECT_EQ(plan(pair(2, "", "")), "w0>b1 w1>b1");
  EXPECT_EQ(plan(pair(2,
                      "topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, "
                      "labelSelector: {matchLabels: {app: w}}}],",
                      "")),
            "w0>b1 w1>a2");
  EXPECT_EQ(plan(pair(5, "", "kueue.x-k8s.io/podset-required-topology: rack")), "w0>a2 w1>a1");
  const std::string gate = "priority: 1, schedulingGates: [{name: g}],";
  EXPECT_EQ(plan(Added(GpuPod("nominee", 1, gate, "", "Pending, nominatedNodeName: c1")) + PodAt(0, "p", 1)), "p>b1");
}

TEST(RefusedReservation, SetsItsGangAsideOnlyIfItKeepsComing) {
  const ClusterState state = StateOfEvents(GpuNode("n1", 4) + PodAt(0, "a", 4) + PodAt(0, "b", 4));
  Attempts attempts;
  const auto first_placed_after_conflict = [&](int second) {
    const Time now = Hour(0) + std::chrono::seconds(second);
    attempts.Expire(state, now);
    attempts.NoteConflict("a", "no", now);
    const Actions actions = Plan(state, {"reckon"}, now, attempts);
    return actions.gangs.at(0).decision.placed.empty() ? actions.gangs.at(1).decision.placed.at(0).task->pod.name : "a";
  };
  for (const int second : {0, 20, 40, 41}) EXPECT_EQ(first_placed_after_conflict(second), "a");
  EXPECT_EQ(first_placed_after_conflict(42), "b");
  EXPECT_EQ(first_placed_after_conflict(47), "b");
}

}  // namespace
}  // namespace reckon::testing::placer
