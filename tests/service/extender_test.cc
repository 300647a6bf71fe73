// What the extenders make of a scheduler's own state. tests/scheduler has the real programs.
#include <gtest/gtest.h>

#include <random>

#include "service/drift/drift_log.h"
#include "service/drift/drift_review.h"
#include "service/extender_kube.h"
#include "service/reservations.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"
#include "tests/support/test_store.h"

namespace reckon::testing::extenders {
namespace {

using std::chrono::seconds;

constexpr int kRunning = 32;

struct SessionTask {
  std::string name;
  int gpus = 0;
  int status = kRunning;
};

std::string Gpus(int gpus, int pods) {
  return fmt::format(R"({{"MilliCPU":0,"Memory":0,"ScalarResources":{{"nvidia.com/gpu":{},"pods":{}}}}})", gpus * 1000,
                     pods);
}

std::string TaskJson(const SessionTask& task, const std::string& phase = "Pending") {
  return fmt::format(
      R"({{"UID":"{0}","Job":"ml/j","Name":"{0}","Namespace":"ml","Resreq":{1},"InitResreq":{1},"Status":{2},"Preemptable":true,"Pod":{3}}})",
      task.name, Gpus(task.gpus, 1), task.status, ObjectJson(GpuPod(task.name, task.gpus, "", "", phase)));
}

// A NodeInfo of 8 GPUs, with the sums that Volcano would have.
std::string NodeJson(const std::vector<SessionTask>& tasks) {
  int idle = 8;
  int releasing = 0;
  int pipelined = 0;
  std::vector<std::string> members;
  for (const SessionTask& task : tasks) {
    if (task.status == kVolcanoPipelined)
      pipelined += task.gpus;
    else
      idle -= task.gpus;
    if (task.status == kVolcanoReleasing) releasing += task.gpus;
    members.push_back(fmt::format(R"("ml/{}":{})", task.name, TaskJson(task)));
  }
  return fmt::format(R"({{"Name":"n","Idle":{},"Releasing":{},"Pipelined":{},"Tasks":{{{}}}}})", Gpus(idle, 100),
                     Gpus(releasing, 0), Gpus(pipelined, 0), Joined(members, ","));
}

class TwoNodes : public ::testing::Test {
 protected:
  void SetUp() override { store.Post(GpuNode("n", 8) + GpuNode("m", 8)); }

  void Place(const std::string& name, int gpus, int priority = 0, const std::string& meta = "",
             const std::string& node = "n") {
    store.Post(Added(GpuPod(name, gpus, fmt::format("nodeName: {}, priority: {},", node, priority), meta, "Running")));
  }

  void Hold(int gpus, const std::string& node = "n") {
    store.Post(Added(GpuPod("held-" + node, gpus)));
    ASSERT_TRUE(Reserve(store.cluster(), {.holder = "other", .placements = {{"held-" + node, node}}}).refusals.empty());
  }

  TestStore store;
};

class VolcanoSession : public TwoNodes {
 protected:
  std::int64_t Code(int gpus, const std::vector<SessionTask>& tasks, const std::string& phase = "Pending",
                    const std::string& query = "") {
    const std::string body =
        fmt::format(R"({{"task":{},"node":{}}})", TaskJson({"asking", gpus, 1}, phase), NodeJson(tasks));
    return Doc(store.Call("POST", "/extender/default/volcano/predicate" + query, body))["code"].Int().value_or(-1);
  }
};

TEST_F(VolcanoSession, ReleasingRoomGoesToOnePreemptor) {
  Place("a", 4);
  Place("b", 4);
  EXPECT_EQ(Code(4, {{"a", 4}, {"b", 4}}), 2);
  EXPECT_EQ(Code(4, {{"a", 4, kVolcanoReleasing}, {"b", 4}}), 0);
  EXPECT_EQ(Code(4, {{"a", 4, kVolcanoReleasing}, {"b", 4}, {"first", 4, kVolcanoPipelined}}), 2);
  EXPECT_EQ(Code(4, {{"a", 4}, {"b", 4}}, "Pending, nominatedNodeName: n"), 0);
  EXPECT_EQ(Code(9, {{"a", 4}, {"b", 4}}), 3);
}

TEST_F(VolcanoSession, TasksOfTheSessionCountOnceBesideAReservation) {
  Hold(4);
  EXPECT_EQ(Code(4, {}), 0);
  for (const int status : {kVolcanoAllocated, kVolcanoBinding}) EXPECT_EQ(Code(4, {{"first", 4, status}}), 3);
  EXPECT_EQ(Code(4, {{"held-n", 4, kVolcanoBinding}}), 0);
  Place("first", 2);
  EXPECT_EQ(Code(2, {{"first", 2, kVolcanoBinding}}), 0);
  EXPECT_EQ(Code(2, {{"first", 2}, {"ended", 2}}), 0);
}

TEST_F(VolcanoSession, WhatWouldBeBoundAtOnceNeedsItsRoomAtOnce) {
  Place("a", 4);
  Hold(4);
  EXPECT_EQ(Code(4, {{"a", 4, kVolcanoReleasing}}), 2);
}

TEST_F(VolcanoSession, EvictionsAreInvitedOnlyIfVolcanoWouldMakeEnough) {
  Hold(2);
  Place("a", 6);
  EXPECT_EQ(Code(4, {{"a", 6}}), 2);
  store.Post(Deleted(GpuPod("a", 6, "nodeName: n,", "", "Running", 2)));
  Place("b", 3);
  Place("c", 3);
  EXPECT_EQ(Code(4, {{"b", 3}, {"c", 3}}), 3);
  EXPECT_EQ(Code(3, {{"b", 3}, {"c", 3}}), 2);
}

TEST_F(VolcanoSession, APodThatItLacksKeepsItsRoomUnlessItWasAboutToGo) {
  Place("going", 4, 0, fmt::format("deletionTimestamp: '{}',", At(30)));
  EXPECT_EQ(Code(8, {}), 0);
  Place("lost", 4);
  EXPECT_EQ(Code(8, {}), 3);
}

TEST_F(VolcanoSession, WhatItsOwnPluginsServeIsNoShortage) {
  Place("a", 8);
  const auto code = [&](const std::string& counted) {
    const std::string body = fmt::format(R"({{"task":{{"InitResreq":{{"ScalarResources":{}}},"Pod":{}}},"node":{}}})",
                                         counted, ObjectJson(GpuPod("p", 1)), NodeJson({{"a", 8}}));
    return Doc(store.Call("POST", "/extender/default/volcano/predicate", body))["code"].Int();
  };
  EXPECT_EQ(code(R"({"pods":1})"), 0);
  EXPECT_EQ(code(R"({"pods":1,"nvidia.com/gpu":1000})"), 2);
}

TEST_F(VolcanoSession, ViewsThatAreNotSyncedCanBeToldToPermit) {
  store.writer().sources().Update("Pod", [](SourceStatus&) {});
  EXPECT_EQ(Code(1, {}), 1);
  EXPECT_EQ(Code(1, {}, "Pending", "?unsynced=permit"), 0);
}

class KubePreemption : public TwoNodes {
 protected:
  static std::string Preemptor(int gpus, const std::string& phase = "Pending") {
    return ObjectJson(GpuPod("urgent", gpus, "priority: 10,", "", phase));
  }

  // Each node as "NODE VICTIM...".
  Lines Amended(const std::string& pod, const std::vector<std::pair<std::string, std::string>>& proposed) {
    std::vector<std::string> nodes;
    nodes.reserve(proposed.size());
    for (const auto& [node, uid] : proposed)
      nodes.push_back(fmt::format(R"("{}":{{"Pods":[{{"UID":"{}"}}],"NumPDBViolations":0}})", node, uid));
    const Doc reply(store.Call("POST", "/extender/default/kube-scheduler/preempt",
                               fmt::format(R"({{"Pod":{},"NodeNameToMetaVictims":{{{}}}}})", pod, Joined(nodes, ","))));
    Lines lines;
    for (const Json& node : reply["NodeNameToMetaVictims"].Members()) {
      lines.emplace_back(node.key());
      for (const Json& victim : node["Pods"].Items()) lines.back() += ' ' + victim["UID"].Scalar();
    }
    return lines;
  }

  void Filter(const std::string& pod) {
    store.Call("POST", "/extender/default/kube-scheduler/filter",
               fmt::format(R"({{"Pod":{},"NodeNames":["n"]}})", pod));
  }
};

TEST_F(KubePreemption, MoreVictimsAreALastResortOfTheLowestAndListedHighestFirst) {
  Hold(2);
  Place("a", 1, 0);
  Place("b", 1, 1);
  Place("c", 2, 2);
  Place("equal", 2, 10);
  Place("whole", 8, 5, "", "m");
  EXPECT_EQ(Amended(Preemptor(2), {{"n", "a"}}), Lines{"n b a"});
  EXPECT_EQ(Amended(Preemptor(3), {{"n", "a"}}), Lines{"n c a"});
  EXPECT_EQ(Amended(Preemptor(5), {{"n", "a"}}), Lines{});
  EXPECT_EQ(Amended(Preemptor(3), {{"n", "a"}, {"m", "whole"}, {"gone", "x"}}), Lines{"m whole"});
  const std::string whole_pods =
      fmt::format(R"({{"Pod":{},"NodeNameToVictims":{{"m":{{"Pods":[{}],"NumPDBViolations":1}}}}}})", Preemptor(3),
                  ObjectJson(GpuPod("whole", 8)));
  EXPECT_EQ(store.Call("POST", "/extender/default/kube-scheduler/preempt", whole_pods),
            R"({"NodeNameToMetaVictims":{"m":{"Pods":[{"UID":"whole"}],"NumPDBViolations":1}}})");
  store.writer().sources().Update("Pod", [](SourceStatus&) {});
  EXPECT_TRUE(Contains(ErrorOf([&] { Amended(Preemptor(2), {{"n", "a"}}); }), "not synced"));
}

TEST_F(KubePreemption, ANodeThatOnlyTheFilterRefusedIsOfferedToo) {
  Hold(4);
  Place("a", 4);
  Hold(6, "m");
  Place("b", 2, 0, "", "m");
  Filter(Preemptor(4));
  EXPECT_EQ(Amended(Preemptor(4), {{"m", "b"}}), Lines{"n a"});
}

TEST_F(KubePreemption, NobodyElseGoesWhileTheViewsStillShowTheFirstVictim) {
  Place("victim", 8, 0, fmt::format("deletionTimestamp: '{}',", At(30)));
  Place("bystander", 8, 0, "", "m");
  const std::string pod = Preemptor(8, "Pending, nominatedNodeName: n");
  Filter(pod);
  EXPECT_EQ(Amended(pod, {{"m", "bystander"}}), Lines{});
}

TEST_F(KubePreemption, WhatTheVictimsLeaveBesideAReservationIsKeptForThePreemptor) {
  const auto passed = [&](const std::string& pod) {
    const std::string body = fmt::format(R"({{"Pod":{},"NodeNames":["n"]}})", pod);
    return Doc(store.Call("POST", "/extender/default/kube-scheduler/filter", body))["NodeNames"].Items().size() == 1;
  };
  const Spec nominee = GpuPod("urgent", 6, "priority: 10,", "", "Pending, nominatedNodeName: n");
  Hold(2);
  store.Post(Added(nominee));
  EXPECT_FALSE(passed(ObjectJson(GpuPod("replacement", 1))));
  EXPECT_TRUE(passed(ObjectJson(GpuPod("higher", 1, "priority: 11,"))));
  EXPECT_TRUE(passed(ObjectJson(nominee)));
  store.Post(Deleted(GpuPod("held-n", 2, "", "", "Pending", 2)));
  EXPECT_TRUE(passed(ObjectJson(GpuPod("replacement", 8))));
}

TEST_F(KubePreemption, OnlyAnExtenderLooksForWhatItRefusedBeforeARestart) {
  const auto told = [](const std::string& name, const std::string& message) {
    return Added(GpuPod(name, 9, "", "",
                        "Pending, conditions: [{type: PodScheduled, status: 'False', message: '" + message + "'}]"));
  };
  const auto recovered = [&] {
    store.Reopen();
    RecoverRefusedPods(*store.reader().Live(), store.cluster().refused, Now());
    Lines names;
    for (const RefusedPods::EntryPtr& entry : store.cluster().refused.All()) names.push_back(entry->pod.name);
    return names;
  };
  store.Post(told("kube", "0/2 nodes are available: 2 reckon: nvidia.com/gpu is reserved.") +
             told("volcano", "0/2 nodes are unavailable: 2 reckon: nvidia.com/gpu is reserved."));
  EXPECT_EQ(recovered(), Lines{});
  Filter(Preemptor(9));
  EXPECT_EQ(recovered(), Lines{"kube"});
}

std::string CacheJson(const std::vector<SessionTask>& tasks) {
  return fmt::format(
      R"({{"Jobs":{{"j":{{"Nodes":{{"x":"\\\"}}{{["}}}}}},"Nodes":{{"n":{}}},"RevocableNodes":{{"m":{{}}}}}})",
      NodeJson(tasks));
}

// In pieces of random lengths up to `piece_max`.
std::vector<SchedulerCache::Node> ReadInPieces(std::string_view text, std::size_t piece_max) {
  std::mt19937 random(piece_max);
  return ReadVolcanoCache([&](std::span<char> out) {
    const std::size_t size = text.copy(out.data(), std::min<std::size_t>(out.size(), 1 + random() % piece_max));
    text.remove_prefix(size);
    return size;
  });
}

TEST(VolcanoCache, ReadsAlikeHoweverItIsCutAndRefusesWhatIsCutShort) {
  const std::string text = CacheJson({{"a", 1}, {"b", 1, kVolcanoBinding}});
  for (const std::size_t piece_max : {1, 2, 3, 7, 100, 10'000}) {
    Lines lines;
    for (const SchedulerCache::Node& node : ReadInPieces(text, piece_max)) {
      for (const SchedulerCache::Task& task : node.tasks)
        lines.push_back(fmt::format("{} {} {}", node.name, task.pod.ToString(), task.assumed));
    }
    EXPECT_EQ(lines, (Lines{"n ml/a false", "n ml/b true"}));
  }
  for (std::size_t size = 0; size < text.size(); ++size)
    EXPECT_TRUE(Contains(ErrorOf([&] { ReadInPieces(text.substr(0, size), 50); }), "BadInput")) << size;
  for (const char* bad : {"{}", "[]", "}}{{", R"({"Nodes":[]})", R"({"Nodes":{"n":{"Tasks":{"t":{"UID":"u"}}}}})"})
    EXPECT_TRUE(Contains(ErrorOf([&] { ReadInPieces(bad, 5); }), "BadInput")) << bad;
}

class CacheDrifts : public TwoNodes {
 protected:
  // The drifts' messages after a cache that comes `second` seconds into the test.
  Lines Send(int second, const std::vector<SessionTask>& tasks, const std::string& scheduler = "v") {
    const Time now = began + seconds(second);
    store.cluster().caches.Deliver(scheduler, {now, ReadInPieces(CacheJson(tasks), 1000)}, now);
    ReviewDrift(store.cluster(), now);
    return Open(second);
  }

  Lines Open(int second) {
    Lines lines;
    for (const Drift& drift : OpenDrifts(store.reader().log(), *store.reader().Live(), began + seconds(second)))
      lines.push_back(drift.message);
    return lines;
  }

  const Time began = Now();
  const Lines lacks_a{"v's cache lacks the pod ml/a, which is bound to n"};
};

TEST_F(CacheDrifts, OnlyWhatLastsIsLoggedAndOnlyOnce) {
  Place("a", 1);
  EXPECT_EQ(Send(0, {}), Lines{});
  EXPECT_EQ(Send(4, {{"a"}}), Lines{});
  EXPECT_EQ(Send(5, {}), Lines{});
  EXPECT_EQ(Send(9, {}), Lines{});
  EXPECT_EQ(Send(10, {}), lacks_a);
  const Seq logged_at = store.reader().Live()->seq;
  store.Reopen();
  EXPECT_EQ(Send(11, {}), lacks_a);
  EXPECT_EQ(store.reader().Live()->seq, logged_at);
  EXPECT_TRUE(Contains(store.Get("/v1/explain?kind=node&name=n").text(), lacks_a[0]));
  EXPECT_TRUE(Contains(store.Get("/v1/explain?kind=pod&namespace=ml&name=a").text(), lacks_a[0]));
  EXPECT_EQ(Send(12, {{"a"}}), Lines{});
  EXPECT_TRUE(store.Get("/v1/status")["drifts"].Items().empty());
  EXPECT_TRUE(Contains(store.Get(fmt::format("/v1/status?at={}", logged_at)).text(), lacks_a[0]));
  Send(20, {});
  EXPECT_EQ(Send(25, {}), lacks_a);
  EXPECT_TRUE(store.Get("/v1/verify")["ok"].Bool());
}

TEST_F(CacheDrifts, EachWayToKeepAPodIsToldAndASlowBindingIsNone) {
  store.Post(Added(GpuPod("binding", 1)) + Added(GpuPod("waiting", 1)) +
             Added(GpuPod("done", 1, "nodeName: n,", "", "Succeeded")));
  Place("elsewhere", 1, 0, "", "m");
  const std::vector<SessionTask> tasks{{"binding", 1, kVolcanoBinding}, {"waiting"}, {"done"}, {"elsewhere"}, {"gone"}};
  Send(0, tasks);
  EXPECT_EQ(Send(5, tasks), (Lines{"v's cache keeps the pod ml/done on n, but it has ended",
                                   "v's cache keeps the pod ml/elsewhere on n, but it is bound to m",
                                   "v's cache keeps the pod ml/gone on n, but it does not exist",
                                   "v's cache keeps the pod ml/waiting on n, but it is not bound"}));
}

TEST_F(CacheDrifts, ABindingThatNeverComesIsOneAndASlowOneCountsTowardsNoOther) {
  store.Post(Added(GpuPod("stuck", 1)) + Added(GpuPod("slow", 1)));
  const SessionTask stuck{"stuck", 1, kVolcanoBinding};
  const SessionTask slow{"slow", 1, kVolcanoBinding};
  Send(0, {stuck, slow});
  store.Post(Deleted(GpuPod("slow", 1, "", "", "Pending", 2)));
  EXPECT_EQ(Send(500, {stuck, slow}), Lines{});
  EXPECT_EQ(Send(899, {stuck}), Lines{});
  EXPECT_EQ(Send(900, {stuck}), Lines{"v's cache keeps the pod ml/stuck on n, but it is not bound"});
}

TEST_F(CacheDrifts, OneSchedulerDoesNotClearAnotherAndSilenceLetsItLapse) {
  Place("a", 1);
  Send(0, {});
  EXPECT_EQ(Send(5, {}), lacks_a);
  EXPECT_EQ(Send(6, {{"a"}}, "healthy"), lacks_a);
  Send(400, {});
  EXPECT_EQ(Open(999), lacks_a);
  EXPECT_EQ(Open(1000), Lines{});
}

TEST_F(CacheDrifts, NobodyIsAccusedWhileTheViewsAreNotSynced) {
  Place("a", 1);
  Send(0, {});
  store.writer().sources().Update("Pod", [](SourceStatus&) {});
  EXPECT_EQ(Send(5, {}), Lines{});
  EXPECT_EQ(Send(10, {}), Lines{});
}

TEST_F(CacheDrifts, ACacheThatTookLongToReadEarnsAPause) {
  CacheInbox& inbox = store.cluster().caches;
  inbox.Deliver("v", {began, {}}, began + seconds(1));
  EXPECT_FALSE(inbox.Wants("v", began + seconds(10)));
  EXPECT_TRUE(inbox.Wants("v", began + seconds(11)));
}

}  // namespace
}  // namespace reckon::testing::extenders
