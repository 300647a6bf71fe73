// GET /v1/simulate, on periods small enough to work out by hand.
#include <algorithm>
#include <map>
#include <utility>

#include "api/api.h"
#include "base/text.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"

namespace reckon::testing::what_if {
namespace {

// Times are in hours.
struct Life {
  std::string name;
  int gpus;
  int created;
  std::optional<int> bound;
  std::optional<int> ended;
  std::string node = "n1";
  std::string spec;
  std::string meta;
};

class SimulatedPeriod : public ::testing::Test {
 protected:
  void Log(int hour, std::string line) { events_.emplace(hour, std::move(line)); }

  void Add(const Life& life) {
    Spec pod = GpuPod(life.name, life.gpus, life.spec, life.meta, "Pending", ++version_);
    const std::int64_t created = pod.created = kHour * life.created;
    Log(life.created, Added(pod, created));
    if (life.bound) {
      pod = GpuPod(life.name, life.gpus, life.spec + "nodeName: " + life.node + ",", life.meta, "Running", ++version_);
      pod.created = created;
      Log(*life.bound, EventLine("MODIFIED", ObjectJson(pod), Timed(kHour * *life.bound)));
    }
    pod.version = ++version_;
    if (life.ended) Log(*life.ended, Deleted(pod, kHour * *life.ended));
  }

  Doc Ask(const std::string& query = "") {
    std::string all;
    for (const auto& [hour, line] : std::exchange(events_, {})) all += line;
    if (!all.empty()) store.Post(all);
    return store.Get("/v1/simulate?" + query);
  }

  // "JOBS NEVER-STARTED LONGEST-WAIT GPU-HOURS"
  static std::string Figures(const Json& result) {
    return fmt::format("{} {} {} {:.0f}", result["jobs"].Scalar(), result["neverStarted"].Scalar(),
                       result["waits"]["max"].Int().value_or(-kHour) / kHour, std::stod(result["gpuHours"].Scalar()));
  }

  static std::string Notes(const Doc& reply) {
    std::vector<std::string> notes;
    for (const Json& note : reply["notModelled"].Items()) {
      if (note["count"].Int() > 0) notes.push_back(note["code"].Scalar() + '=' + note["count"].Scalar());
    }
    return Joined(notes, " ");
  }

  static constexpr std::int64_t kHour = 3600;
  TestStore store;

 private:
  std::multimap<int, std::string> events_;
  int version_ = 10;
};

TEST_F(SimulatedPeriod, FewerNodesMakeJobsWaitAndMoreDoNot) {
  Log(0, GpuNode("n1", 8) + GpuNode("n2", 8));
  Add({"a", 8, 1, 1, 3});
  Add({"b", 8, 1, 1, 5, "n2"});
  Add({"c", 4, 2, 3, 4});
  const Doc same = Ask();
  EXPECT_EQ(Figures(same["recorded"]), "3 0 1 52");
  EXPECT_EQ(same["simulated"].Serialized(), same["recorded"].Serialized());
  EXPECT_NEAR(std::stod(same["recorded"]["utilization"].Scalar()), 52.0 / 80, 1e-9);
  const Doc fewer = Ask("nodes=1");
  EXPECT_EQ(Figures(fewer["simulated"]), "3 0 5 52");
  EXPECT_NEAR(std::stod(fewer["simulated"]["utilization"].Scalar()), 52.0 / 64, 1e-9);
  EXPECT_EQ(Figures(fewer["simulated"]["bySize"].Items().at(1)), "2 0 2 48");
  EXPECT_EQ(fewer["reproduction"]["jobsAsRecorded"].Int(), 3);
  EXPECT_EQ(Figures(Ask("nodes=3")["simulated"]), "3 0 0 52");
  EXPECT_EQ(Figures(Ask("nodes=0")["simulated"]), "3 3 -1 0");
}

TEST_F(SimulatedPeriod, PodsKeepTheirConstraintsAndSelectorsPickTheNodes) {
  const std::string taint = "taints: [{key: k, effect: NoSchedule}]";
  Log(0, GpuNode("n1", 8, "labels: {pool: a}", taint) + GpuNode("n2", 8, "labels: {pool: b}"));
  const std::string picky = "nodeSelector: {pool: a}, tolerations: [{key: k, operator: Exists}],";
  Add({"a", 8, 1, 1, 3, "n1", picky});
  Add({"b", 8, 1, 3, 4, "n1", picky});
  EXPECT_EQ(Figures(Ask("nodes=pool=b:5")["simulated"]), "2 0 2 24");
  const Doc both = Ask("nodes=pool=a:2&nodes=pool=b:0");
  EXPECT_EQ(Figures(both["simulated"]), "2 0 0 24");
  EXPECT_EQ(both["simulated"]["nodes"].Int(), 2);
}

TEST_F(SimulatedPeriod, ACopyOfANodeIsAHostOfItsOwnWithItsOwnDaemon) {
  Log(0, GpuNode("n1", 8, "labels: {kubernetes.io/hostname: n1}"));
  Add({"daemon", 1, 0, 0, {}, "n1", "", OwnedBy("apps/v1 DaemonSet", "d")});
  const std::string alone =
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
      "kubernetes.io/hostname, labelSelector: {matchLabels: {app: a}}}]}},";
  Add({"a", 1, 1, 1, 3, "n1", alone, "labels: {app: a}"});
  Add({"b", 1, 1, 3, 4, "n1", alone, "labels: {app: a}"});
  Add({"whole", 8, 0, {}, {}});
  EXPECT_EQ(Figures(Ask()["simulated"]), "3 1 2 3");
  const Doc more = Ask("nodes=2");
  EXPECT_EQ(Figures(more["simulated"]), "3 1 0 3");
  EXPECT_EQ(Notes(more), "NeverRan=1 Daemons=1");
}

TEST_F(SimulatedPeriod, AGangStartsWholeAndItsSecondTryFollowsItsStart) {
  Log(0, GpuNode("n1", 8) + GpuNode("n2", 8) + Group("g", "minMember: 2", kHour));
  Add({"first", 8, 0, 0, 3});
  for (const std::string member : {"0", "1"}) {
    Add({"w" + member, 4, 1, 1, 2, "n2", "", In("g")});
    Add({"again" + member, 4, 4, 4, 5, "n2", "", In("g")});
  }
  const Doc fewer = Ask("nodes=1");
  EXPECT_EQ(Figures(fewer["simulated"]), "2 0 2 40");
  EXPECT_EQ(fewer["simulated"]["endedAt"].Scalar(), At(7 * kHour));
}

TEST_F(SimulatedPeriod, WhatRunsAtTheStartKeepsItsRoomAndTheEndCutsJobsOff) {
  Log(0, GpuNode("n1", 8) + GpuNode("n2", 8));
  Add({"over", 8, 0, 0, 1});
  Add({"old", 8, 0, 0, 4, "n2"});
  Add({"long", 8, 3, 3, 9});
  Add({"next", 8, 3, 4, 5, "n2"});
  const std::string period = fmt::format("from={}&to={}", At(2 * kHour), At(6 * kHour));
  const Doc same = Ask(period);
  EXPECT_EQ(Figures(same["recorded"]), "2 0 1 48");
  EXPECT_EQ(Figures(same["simulated"]), "2 0 1 48");
  const Doc fewer = Ask(period + "&nodes=1");
  EXPECT_EQ(Figures(fewer["simulated"]), "2 0 4 48");
  EXPECT_EQ(Notes(fewer), "CutOff=1 Displaced=1");
}

TEST_F(SimulatedPeriod, NodesComeAndGoAsTheyDid) {
  const auto node = [](const std::string& name, int version, int hour) {
    return Spec{
        "v1 Node", name,
        "",        version,
        "",        "status: {allocatable: {pods: 9, nvidia.com/gpu: 8}, conditions: [{type: Ready, status: 'True'}]}",
        "",        hour * kHour};
  };
  Log(0, Added(node("deleted", 1, 0)) + Added(node("unlisted", 2, 0)));
  Log(1, Deleted(node("deleted", 3, 0), kHour) + EventLine("LIST", List("v1 Node", 4), Timed(kHour)));
  Log(4, Added(node("n1", 5, 4), 4 * kHour));
  Add({"a", 8, 2, 4, 5});
  EXPECT_EQ(Figures(Ask()["simulated"]), "1 0 2 8");
  EXPECT_EQ(Figures(Ask("nodes=1")["simulated"]), "1 0 0 8");
}

TEST_F(SimulatedPeriod, ANodeThatIsKeptHasItsGpusThoughItBeganAndEndedWithout) {
  const auto node = [](int version, int gpus, const std::string& taints) {
    return ObjectJson({"v1 Node", "n1", "", version, "",
                       fmt::format("spec: {{taints: [{}]}}, status: {{allocatable: {{pods: 9, nvidia.com/gpu: {}}}, "
                                   "conditions: [{{type: Ready, status: 'True'}}]}}",
                                   taints, gpus),
                       ""});
  };
  Log(0, EventLine("ADDED", node(1, 0, ""), Timed(0)));
  Log(1, EventLine("MODIFIED", node(2, 8, "{key: k, effect: NoSchedule}"), Timed(kHour)));
  Add({"a", 8, 2, 2, 3, "n1", "tolerations: [{key: k, operator: Exists}],"});
  Log(4, EventLine("MODIFIED", node(3, 0, "{key: k, effect: NoSchedule}"), Timed(4 * kHour)));
  EXPECT_EQ(Figures(Ask("nodes=1")["simulated"]), "1 0 0 8");
}

TEST_F(SimulatedPeriod, SaysThatAJobWhichStartedLacksPods) {
  Log(0, GpuNode("n1", 1) + GpuNode("n2", 8) + Group("g", "minMember: 1", kHour));
  Add({"driver", 1, 1, 1, 4, "n1", "", In("g")});
  Add({"worker", 8, 2, 2, 3, "n2", "", In("g")});
  EXPECT_EQ(Notes(Ask()), "");
  const Doc fewer = Ask("nodes=1");
  EXPECT_EQ(Figures(fewer["simulated"]), "1 0 0 3");
  EXPECT_EQ(Notes(fewer), "Unplaced=1");
  EXPECT_EQ(Notes(Ask("nodes=0")), "Unplaced=2");
}

TEST_F(SimulatedPeriod, SaysHowFarItIsFromARecordThatItCannotReproduce) {
  Log(0, GpuNode("n1", 8));
  Add({"held", 1, 1, 3, 4, "n1", "resourceClaims: [{name: r}],"});
  const Doc reply = Ask();
  EXPECT_EQ(reply["reproduction"]["p95ErrorSeconds"].Int(), -2 * kHour);
  EXPECT_TRUE(Contains(reply["reproduction"]["message"].Scalar(), "0 of 1 job"));
  EXPECT_EQ(Notes(reply), "Constraints=1");
}

TEST_F(SimulatedPeriod, RefusesWhatMakesNoSense) {
  EXPECT_EQ(Figures(Ask()["simulated"]), "0 0 -1 0");
  Log(0, GpuNode("n1", 8, "labels: {a: b}") + GpuNode("n2", 8));
  for (const auto& [query, words] :
       std::map<std::string, std::string>{{"nodes=-1", "must be a count"},
                                          {"nodes=a=b", "must be a count"},
                                          {"nodes=20001", "at most 20000"},
                                          {"nodes=99999999999999999999999", "at most 20000"},
                                          {"nodes=a=b:20000", "at most 20000"},
                                          {"nodes=a=c:1", "no node of the period matches"},
                                          {"nodes=a in:1", "selector"},
                                          {"packing=loose", "first or tight"},
                                          {"patience=soon", "or never"},
                                          {"packing=first&packing=tight", "twice"}}) {
    const std::string error = ErrorOf([&, asked = query] { Ask(asked); });
    EXPECT_TRUE(error.starts_with("BadInput")) << error;
    EXPECT_TRUE(Contains(error, words));
  }
}

TEST_F(SimulatedPeriod, TakesNoTurnFromQueriesAndStopsWhenItsClientGoes) {
  store.options.replays = std::make_shared<ReplayLimit>(1, Duration());
  store.Reopen();
  store.Post(GpuNode("n1", 8) + Added(GpuPod("p", 1)));
  struct Leaver final : Reply {
    void Flush() override { body.clear(); }
    bool Abandoned() override { return leaves(); }
    std::function<bool()> leaves;
  } reply;
  int asked = 0;
  reply.leaves = [&] {
    EXPECT_TRUE(Contains(ErrorOf([&] { Ask(); }), "limit of 1 simulations"));
    EXPECT_EQ(ErrorOf([&] { store.options.replays->Enter(); }), "no error");
    return ++asked == 2;
  };
  EXPECT_TRUE(Contains(ErrorOf([&] {
                         Dispatch(store.clusters(), nullptr, {"GET", "/v1/simulate"}, reply);
                       }),
                       "was stopped"));
  EXPECT_EQ(asked, 2);
  EXPECT_EQ(Ask()["simulated"]["jobs"].Int(), 1);
}

}  // namespace
}  // namespace reckon::testing::what_if
