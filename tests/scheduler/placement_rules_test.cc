// Affinity, spread, ports, holds and topology, as the planner, explain, reservations and the finding see them.
#include <algorithm>
#include <array>
#include <random>

#include "base/text.h"
#include "scheduler/core/from_feed.h"
#include "scheduler/core/from_views.h"
#include "scheduler/core/plan.h"
#include "service/extender.h"
#include "service/reservations.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"

namespace reckon::testing {
namespace {

std::string NodeIn(const std::string& name, const std::string& zone, int gpus = 8, const std::string& more = "") {
  return GpuNode(name, gpus, fmt::format("labels: {{host: {}, zone: '{}', {}}}", name, zone, more));
}

std::string Required(const std::string& affinity, const std::string& key, const std::string& app,
                     const std::string& more = "") {
  return fmt::format(
      "affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: {}, "
      "labelSelector: {{matchLabels: {{app: {}}}}}, {}}}]}}}},",
      affinity, key, app, more);
}

std::string Near(const std::string& key, const std::string& app, const std::string& more = "") {
  return Required("podAffinity", key, app, more);
}
std::string AwayFrom(const std::string& key, const std::string& app, const std::string& more = "") {
  return Required("podAntiAffinity", key, app, more);
}
std::string OfApp(const std::string& app) { return "labels: {app: " + app + "},"; }

std::string SpreadOver(const std::string& key, const std::string& more = "") {
  return fmt::format(
      "topologySpreadConstraints: [{{topologyKey: {}, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, "
      "labelSelector: {{matchLabels: {{app: a}}}}, {}}}],",
      key, more);
}

std::string GangOfPods(int size, int gpus, const std::string& spec, const std::string& group_spec = "") {
  std::string events = Group("g", fmt::format("minMember: {}, {}", size, group_spec));
  for (int i = 0; i < size; ++i) events += Added(GpuPod(fmt::format("w{}", i), gpus, spec, In("g") + OfApp("a")));
  return events;
}

std::string ClusterWide(const std::string& type, const std::string& name, const std::string& body,
                        const std::string& meta = "") {
  return Added({.type = type, .name = name, .meta = meta, .body = body, .scope = ""});
}

// The nodes of what is placed, and the codes of what waits. The feed and the views must agree on them.
std::string Outcome(const std::string& events) {
  TestStore store;
  store.Post(events);
  const auto outcome = [](ClusterState state) {
    state.synced = true;
    std::string text;
    for (const auto& [decision, notices, held] : Plan(state, {"reckon"}, Time()).gangs) {
      for (const auto& [task, node] : decision.placed) (text += ' ') += node;
      if (!decision.waiting.empty())
        (text += ' ') += kReasonNames.at(static_cast<std::size_t>(decision.waiting.front().reason->code));
    }
    return text.substr(text.empty() ? 0 : 1);
  };
  ClusterState from_feed;
  ApplyFeedStep(store.Get("/v1/snapshot").root(), from_feed);
  std::string text = outcome(from_feed);
  EXPECT_EQ(outcome(StateOf(*store.reader().Live(), [](const TaskRow& /*row*/) { return true; })), text);
  return text;
}

// The decisive cause's code, and the names of what it is about.
std::string FirstCause(const std::string& events, const std::string& subject) {
  TestStore store;
  store.Post(events);
  const Doc reply = store.Get("/v1/explain?" + subject);
  const Json cause = reply["causes"].Items().at(0);
  std::string text = cause["code"].Scalar();
  for (const Json& about : cause["about"].Items()) (text += ' ') += about["name"].String();
  return text;
}

std::string TwoZones() { return NodeIn("a1", "a") + NodeIn("b1", "b") + NodeIn("b2", "b"); }

TEST(PodAffinity, FollowsAPlacedPodOrIsTheFirstOfItsKind) {
  const std::string seeker = Added(GpuPod("p", 1, Near("zone", "db")));
  EXPECT_EQ(Outcome(TwoZones() + seeker), "Constrained");
  EXPECT_EQ(Outcome(TwoZones() + seeker + Added(GpuPod("db", 8, "nodeName: b1,", OfApp("db")))), "b2");
  EXPECT_EQ(Outcome(TwoZones() + Added(GpuPod("p", 1, Near("zone", "db"), OfApp("db")))), "a1");
  EXPECT_EQ(Outcome(TwoZones() + Added(GpuPod("p", 1, Near("rack", "db"), OfApp("db")))), "Constrained");
}

TEST(PodAffinity, AGangTriesEachDomain) {
  EXPECT_EQ(Outcome(TwoZones() + GangOfPods(2, 8, Near("zone", "a"))), "b1 b2");
  EXPECT_EQ(FirstCause(TwoZones() + GangOfPods(3, 8, Near("zone", "a")), "kind=job&name=g"), "Constrained g");
  EXPECT_EQ(Outcome(TwoZones() + GangOfPods(4, 8, Near("zone", "a"))), "TooLarge");
  const std::string with_leader =
      TwoZones() + Group("g", "minMember: 3") + Added(GpuPod("z", 0, "", In("g") + OfApp("lead"))) +
      Added(GpuPod("w0", 8, Near("zone", "lead"), In("g"))) + Added(GpuPod("w1", 8, Near("zone", "lead"), In("g")));
  EXPECT_EQ(Outcome(with_leader), "b1 b2 b1");
  EXPECT_EQ(FirstCause(with_leader, "kind=job&name=g"), "Fits");
}

TEST(PodAntiAffinity, HoldsBothWaysAndWithinAGang) {
  EXPECT_EQ(Outcome(TwoZones() + GangOfPods(2, 1, AwayFrom("zone", "a"))), "a1 b1");
  EXPECT_EQ(FirstCause(TwoZones() + GangOfPods(3, 1, AwayFrom("zone", "a")), "kind=job&name=g"), "Constrained g");
  EXPECT_EQ(Outcome(TwoZones() + Added(GpuPod("p", 1, AwayFrom("zone", "x"))) + Added(GpuPod("q", 1, "", OfApp("x")))),
            "a1 b1");
  const std::string beside_x = NodeIn("a1", "a") + Added(GpuPod("x", 1, "nodeName: a1,", "labels: {app: x, run: '1'}"));
  EXPECT_EQ(FirstCause(beside_x + Added(GpuPod("p", 1, AwayFrom("host", "x"))), "kind=task&name=p"), "Constrained x");
  for (const auto& [keys, outcome] : {std::pair("matchLabelKeys", "a1"), std::pair("mismatchLabelKeys", "Constrained")})
    EXPECT_EQ(Outcome(beside_x + Added(GpuPod("p", 1, AwayFrom("host", "x", std::string(keys) + ": [run]"),
                                              "labels: {run: '2'}"))),
              outcome);
}

TEST(PodAntiAffinity, ANamespaceSelectorNeedsTheNamespaces) {
  Spec other = GpuPod("x", 1, "nodeName: a1,", OfApp("x"));
  other.scope = "web";
  const auto with = [&](const std::string& term) {
    return NodeIn("a1", "a") + Added(other) + Added(GpuPod("p", 1, AwayFrom("host", "x", term)));
  };
  EXPECT_EQ(Outcome(with("")), "a1");
  EXPECT_EQ(Outcome(with("namespaces: [web]")), "Constrained");
  EXPECT_EQ(Outcome(with("namespaceSelector: {}")), "Constrained");
  const std::string by_label = with("namespaceSelector: {matchLabels: {team: t}}");
  EXPECT_EQ(Outcome(by_label), "Unknown");
  EXPECT_EQ(FirstCause(by_label, "kind=task&name=p"), "Unknown");
  EXPECT_EQ(Outcome(by_label + ClusterWide("v1 Namespace", "web", "", "labels: {team: t}")), "Constrained");
  EXPECT_EQ(Outcome(by_label + ClusterWide("v1 Namespace", "web", "", "labels: {team: u}")), "a1");
}

TEST(TopologySpread, CountsAGangsOwnPodsAndTheDomainsThatItMayUse) {
  EXPECT_EQ(Outcome(TwoZones() + GangOfPods(4, 1, SpreadOver("zone"))), "a1 b1 a1 b1");
  EXPECT_EQ(Outcome(TwoZones() + GangOfPods(3, 1, SpreadOver("zone", "minDomains: 3"))), "Constrained");
  const std::string in_b = "nodeSelector: {zone: b},";
  EXPECT_EQ(Outcome(TwoZones() + GangOfPods(2, 1, in_b + SpreadOver("zone"))), "b1 b1");
  EXPECT_EQ(Outcome(TwoZones() + GangOfPods(2, 1, in_b + SpreadOver("zone", "nodeAffinityPolicy: Ignore"))),
            "Constrained");
  // Only a1 is allowed at first, and it has room for one.
  const std::string uneven = TwoZones() + Added(GpuPod("old", 0, "nodeName: b1,", OfApp("a")));
  EXPECT_EQ(FirstCause(uneven + GangOfPods(2, 8, SpreadOver("zone")), "kind=job&name=g"), "Fits");
}

TEST(HostPorts, ConflictByProtocolAndAddress) {
  const auto pod = [](const std::string& name, const std::string& spec, const std::string& port) {
    return Added(
        {.name = name,
         .body = fmt::format("spec: {{{} schedulerName: reckon, containers: [{{ports: [{{{}}}]}}]}}", spec, port)});
  };
  const std::string used = NodeIn("a1", "a") + pod("old", "nodeName: a1,", "hostPort: 80, hostIP: 192.0.2.1");
  EXPECT_EQ(FirstCause(used + pod("p", "", "hostPort: 80"), "kind=task&name=p"), "Constrained old");
  EXPECT_EQ(Outcome(used + pod("p", "hostNetwork: true,", "containerPort: 80")), "Constrained");
  EXPECT_EQ(Outcome(used + pod("p", "", "hostPort: 80, protocol: UDP")), "a1");
  EXPECT_EQ(
      Outcome(used + pod("p", "", "hostPort: 80, hostIP: 192.0.2.2") + pod("q", "", "hostPort: 80, hostIP: 192.0.2.2")),
      "a1 Constrained");
}

std::string NomineeOn(const std::string& node, int gpus, const std::string& spec = "") {
  return Added({.name = "nominee",
                .body = fmt::format(
                    "spec: {{{} priority: 5, containers: [{{resources: {{requests: {{nvidia.com/gpu: {}}}}}}}]}}, "
                    "status: {{nominatedNodeName: {}}}",
                    spec, gpus, node)});
}

std::string HeldForVip(const std::string& name, int gpus, const std::string& phase = "Available") {
  return ClusterWide("scheduling.koordinator.sh/v1alpha1 Reservation", name,
                     fmt::format("spec: {{owners: [{{labelSelector: {{matchLabels: {{app: vip}}}}}}]}}, "
                                 "status: {{phase: {}, nodeName: a1, allocatable: {{nvidia.com/gpu: {}}}}}",
                                 phase, gpus));
}

TEST(Holds, ANomineeHoldsRoomAgainstEqualAndLowerPriority) {
  const std::string base = NodeIn("a1", "a") + NomineeOn("a1", 6);
  EXPECT_EQ(FirstCause(base + Added(GpuPod("p", 4, "priority: 5,")), "kind=task&name=p"), "NoRoom nominee");
  EXPECT_EQ(Outcome(base + Added(GpuPod("p", 4, "priority: 6,")) + Added(GpuPod("q", 1))), "a1 NoRoom");
  EXPECT_EQ(FirstCause(base, "kind=task&name=nominee"), "Fits");
}

TEST(Holds, ANomineesAntiAffinityReachesOnlyPodsWhoseAffinityIsJudgedAnyway) {
  const std::string base = NodeIn("a1", "a") + NomineeOn("a1", 1, AwayFrom("host", "x"));
  EXPECT_EQ(FirstCause(base + Added(GpuPod("p", 1, AwayFrom("host", "z"), OfApp("x"))), "kind=task&name=p"),
            "Constrained nominee");
  EXPECT_EQ(Outcome(base + Added(GpuPod("p", 1, "", OfApp("x")))), "a1");
}

TEST(Holds, AKoordinatorReservationServesOneOwner) {
  const std::string node = NodeIn("a1", "a");
  const std::string owner = Added(GpuPod("p", 6, "", OfApp("vip")));
  EXPECT_EQ(FirstCause(node + HeldForVip("r", 6) + Added(GpuPod("p", 4)), "kind=task&name=p"), "NoRoom r");
  EXPECT_EQ(Outcome(node + HeldForVip("r", 6, "Failed") + Added(GpuPod("p", 4))), "a1");
  EXPECT_EQ(Outcome(node + HeldForVip("r", 6) + owner + Added(GpuPod("q", 2))), "a1 a1");
  EXPECT_EQ(Outcome(node + HeldForVip("r", 6, "Waiting") + owner), "NoRoom");
  EXPECT_EQ(Outcome(node + HeldForVip("r", 4) + HeldForVip("s", 4) + owner), "NoRoom");
}

TEST(Holds, ThatCannotBeWatchedLeaveTheFitUnknown) {
  const std::string gap =
      EventLine("GAP", R"({"source":"Reservation.scheduling.koordinator.sh","open":true})", Timed(0));
  EXPECT_EQ(FirstCause(NodeIn("a1", "a") + Added(GpuPod("p", 1)) + gap, "kind=task&name=p"), "Unknown");
}

TEST(Holds, BindReservationsToo) {
  TestStore store;
  store.Post(NodeIn("a1", "a") + NomineeOn("a1", 2) + HeldForVip("r", 4) + Added(GpuPod("p", 3)) +
             Added(GpuPod("vip", 6, "", OfApp("vip"))));
  const auto reserve = [&](const std::string& task) {
    return Reserve(store.cluster(), {.holder = "me", .placements = {{task, "a1"}}}).refusals;
  };
  EXPECT_EQ(reserve("p").at(0).message, "\"a1\" is short of nvidia.com/gpu by 1: room is held for the Reservation r");
  EXPECT_TRUE(reserve("nominee").empty());
  EXPECT_TRUE(reserve("vip").empty());
}

TEST(Extenders, AResourceThatANodeDoesNotListIsNoShortage) {
  TestStore store;
  store.Post(Node("silent") + GpuNode("none", 0) + NodeIn("a1", "a") + HeldForVip("r", 8) + Added(GpuPod("p", 1)));
  const ViewsPtr views = store.reader().Live();
  JsonParser parser;
  NodeFilter filter(*views, parser.Parse(ObjectJson(GpuPod("p", 1))));
  EXPECT_EQ(filter.Judge(views->nodes.Find("silent")).message, "");
  EXPECT_EQ(filter.Judge(views->nodes.Find("none")).message, "reckon: insufficient nvidia.com/gpu");
  EXPECT_EQ(filter.Judge(views->nodes.Find("a1")).message, "reckon: nvidia.com/gpu is reserved");
  EXPECT_EQ(Reserve(store.cluster(), {.holder = "me", .placements = {{"p", "silent"}}}).refusals.size(), 1);
  EXPECT_TRUE(Reserve(store.cluster(), {.holder = "me", .placements = {{"p", "silent"}}, .by_extender = true})
                  .refusals.empty());
}

std::string HyperNodeOf(const std::string& name, int tier, const std::string& members) {
  return ClusterWide("topology.volcano.sh/v1alpha1 HyperNode", name,
                     fmt::format("spec: {{tier: {}, members: [{}]}}", tier, members));
}

TEST(RequiredTopology, VolcanoKeepsAGangInOneHyperNode) {
  const auto leaf = [](const std::string& name, const std::string& selector) {
    return HyperNodeOf(name, 1, "{type: Node, selector: {" + selector + "}}");
  };
  const auto gang = [](int size, int tier) {
    return TwoZones() +
           GangOfPods(size, 8, "", fmt::format("networkTopology: {{mode: hard, highestTierAllowed: {}}}", tier));
  };
  const std::string upper =
      leaf("sa", "exactMatch: {name: a1}") + HyperNodeOf("spine", 2,
                                                         "{type: HyperNode, selector: {exactMatch: {name: sa}}}, "
                                                         "{type: HyperNode, selector: {exactMatch: {name: sb}}}");
  for (const std::string selector : {"regexMatch: {pattern: '^b\\d$'}", "labelMatch: {matchLabels: {zone: b}}"}) {
    const std::string network = upper + leaf("sb", selector);
    EXPECT_EQ(Outcome(network + gang(2, 1)), "b1 b2");
    EXPECT_EQ(FirstCause(network + gang(3, 1), "kind=job&name=g"), "Constrained g");
    EXPECT_EQ(Outcome(network + gang(3, 2)), "a1 b1 b2");
    EXPECT_EQ(Outcome(network + gang(2, 1) + Added(GpuPod("first", 0, "nodeName: b1,", In("g")))), "b1 b2");
  }
  EXPECT_EQ(FirstCause(gang(2, 1), "kind=job&name=g"), "Unknown");
  for (const std::string pattern : {"(?i)B", "((b+)+)+", "b{1,30000}", "b["})
    EXPECT_EQ(Outcome(upper + leaf("sb", fmt::format("regexMatch: {{pattern: '{}'}}", pattern)).append(gang(2, 1))),
              "Unknown")
        << pattern;
}

std::string JobWithoutPods(const std::string& metadata, const std::string& spec) {
  return Added({.type = "batch/v1 Job",
                .name = "j",
                .body = fmt::format("spec: {{parallelism: 2, template: {{metadata: {{{}}}, spec: {{{} containers: "
                                    "[{{resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}}}}}",
                                    metadata, spec)});
}

TEST(RequiredTopology, KueueTellsRacksOfOneNameApartByTheirBlocks) {
  const std::string base =
      NodeIn("a1", "a", 8, "rack: r") + NodeIn("b1", "b", 8, "rack: r") +
      JobWithoutPods("annotations: {kueue.x-k8s.io/podset-required-topology: rack}", "") +
      ClusterWide("kueue.x-k8s.io/v1beta1 Topology", "t", "spec: {levels: [{nodeLabel: zone}, {nodeLabel: rack}]}");
  EXPECT_EQ(FirstCause(base, "kind=job&name=j"), "Constrained j");
  EXPECT_EQ(FirstCause(base + NodeIn("b2", "b", 8, "rack: r"), "kind=job&name=j"), "Fits");
}

TEST(StandIns, HaveTheirTemplatesLabelsButNotTheirOperators) {
  const std::string nodes = TwoZones() + Added(GpuPod("hermit", 0, "nodeName: b1," + AwayFrom("zone", "x")));
  EXPECT_EQ(FirstCause(nodes + JobWithoutPods(OfApp("y"), ""), "kind=job&name=j"), "Fits");
  EXPECT_EQ(FirstCause(nodes + JobWithoutPods(OfApp("x"), ""), "kind=job&name=j"), "Constrained j hermit");
  EXPECT_EQ(FirstCause(nodes + JobWithoutPods(OfApp("y"), AwayFrom("host", "y", "matchLabelKeys: [job-name]")),
                       "kind=job&name=j"),
            "Unknown");
}

// The last version of each object decides, so the answer can be worked out from those alone.
TEST(AffinityViolated, IsWhatTheLastVersionsSayInAnyOrder) {
  struct Pod {
    std::size_t node = 0;
    int app = 0;
    int avoids = 0;
    int term = 0;  // None, by host, by zone, or by zone in the namespaces of a team.
    bool active = false;
  };
  std::size_t violations = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int count) { return static_cast<int>(random() % count); };
    std::array<int, 4> zones{};
    std::array<Pod, 10> pods{};
    bool in_team = false;
    Lines events;
    for (int version = 1; version <= 3; ++version) {
      in_team = below(2) == 0;
      events.push_back(Added({.type = "v1 Namespace",
                              .name = "ml",
                              .version = version,
                              .meta = in_team ? "labels: {team: t}" : "",
                              .scope = ""}));
      for (std::size_t i = 0; i < zones.size(); ++i) {
        zones.at(i) = below(2);
        events.push_back(Added({.type = "v1 Node",
                                .name = fmt::format("n{}", i),
                                .version = version,
                                .meta = fmt::format("labels: {{host: n{}, zone: z{}}}", i, zones.at(i)),
                                .scope = ""}));
      }
      for (std::size_t i = 0; i < pods.size(); ++i) {
        const Pod pod =
            pods.at(i) = {random() % zones.size(), below(3), below(3), below(4), version < 3 || below(4) > 0};
        const std::string term = AwayFrom(pod.term == 1 ? "host" : "zone", fmt::format("a{}", pod.avoids),
                                          pod.term == 3 ? "namespaceSelector: {matchLabels: {team: t}}" : "");
        const Spec spec =
            GpuPod(fmt::format("p{}", i), 0, fmt::format("nodeName: n{}, {}", pod.node, pod.term == 0 ? "" : term),
                   OfApp(fmt::format("a{}", pod.app)), "Running", version);
        events.push_back(pod.active ? Added(spec) : Deleted(spec));
      }
    }
    Lines expected;
    for (const Pod& pod : pods) {
      const auto is_excluded = [&](const Pod& other) {
        return &other != &pod && other.active && other.app == pod.avoids &&
               (pod.term == 1 ? other.node == pod.node : zones.at(other.node) == zones.at(pod.node));
      };
      if (pod.active && pod.term != 0 && (pod.term != 3 || in_team) && std::ranges::any_of(pods, is_excluded))
        expected.push_back(fmt::format("p{}", &pod - pods.data()));
    }
    if (seed % 4 != 0) std::shuffle(events.begin(), events.end(), random);
    TestStore store;
    store.Post(Joined(events, ""));
    Lines found;
    store.reader().Live()->findings.ForEach([&](const FindingRow& row) {
      if (row.type_name() == "AffinityViolated") found.emplace_back(row.subject->name());
    });
    EXPECT_EQ(found, expected);
    violations += expected.size();
  }
  EXPECT_GT(violations, 20);
}

}  // namespace
}  // namespace reckon::testing
