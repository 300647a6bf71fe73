// History, diff, the timeline, and the Kubernetes API's watch.
#include <random>

#include "api/kube/watch.h"
#include "base/text.h"
#include "replay/history.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"
#include "tests/support/world.h"

namespace reckon::testing {
namespace {

TEST(History, HasEveryIncarnationWithItsChangesAndInferredDeletions) {
  TestStore store;
  const auto pod = [](const std::string& uid, int version, const std::string& phase) {
    return Spec{.name = "p",
                .uid = uid,
                .version = version,
                .meta = fmt::format("managedFields: [{{manager: m{}}}]", version),
                .body = InPhase(phase)};
  };
  store.Post(Added(pod("a", 1, "Pending"), 1) + Deleted(pod("a", 3, "Failed"), 2) + Added(pod("a", 2, "Running"), 3) +
             Added(pod("b", 4, "Running"), 4) + Added(pod("c", 5, "Running"), 5) +
             EventLine("LIST", List("v1 Pod", 6), Timed(6)) + Added(pod("d", 7, "Running"), 7));
  EXPECT_EQ(
      store.Rows("/v1/history?kind=po&name=p", "uid exists versions.*.seq versions.*.type versions.*.inferredFrom"),
      (Lines{"a false 1,3,2 ADDED,MODIFIED,DELETED -", "b false 4,5 ADDED,DELETED the UID c took its name",
             "c false 5,6 ADDED,DELETED a complete list lacked it", "d true 7 ADDED -"}));
  EXPECT_EQ(store.Rows("/v1/history?kind=task&name=p&at=3",
                       "versions.*.changes.*.path versions.*.changes.*.to versions.*.late"),
            Lines{"status.phase,status.phase Running,Failed false,true,false"});
  EXPECT_TRUE(Contains(store.Get("/v1/history?kind=Pod&name=p&managedFields=true").text(),
                       "metadata.managedFields[0].manager"));
  EXPECT_EQ(store.Rows("/v1/history?kind=pod&name=p&at=3&limit=1", "omitted versions.*.seq"), Lines{"2 2"});
}

TEST(History, WithALimitReadsLittleAndGivesTheEndOfTheWhole) {
  std::uint64_t skipped = 0;
  for (unsigned seed = 1; seed <= 20; ++seed) {
    TestStore store;
    std::mt19937 random(seed);
    std::string events;
    for (int step = 1, uid = 0; step <= 40; ++step) {
      if (random() % 16 == 0) ++uid;
      const bool late = random() % 16 == 0;
      const Spec pod{.name = "p", .uid = std::to_string(uid), .version = 100 + 2 * step - (late ? 5 : 0)};
      events += random() % 24 == 0 ? Deleted(pod, step) : Added(pod, step);
    }
    store.Post(events);
    const Log& log = store.cluster().log();
    for (const Seq at : {log.last_seq(), Seq(30)}) {
      const ViewsPtr views = store.reader().At(at);
      const std::vector<Incarnation> whole = HistoryOf(log, *views, "Pod", "ml", "p");
      const std::vector<Incarnation> limited = HistoryOf(log, *views, "Pod", "ml", "p", 2);
      ASSERT_EQ(limited.size(), whole.size());
      for (std::size_t i = 0; i < whole.size(); ++i) {
        const std::vector<Revision>& all = whole[i].revisions;
        const std::vector<Revision>& some = limited[i].revisions;
        ASSERT_EQ(some.size() + limited[i].skipped, all.size()) << "seed " << seed;
        for (std::size_t back = 1; back <= std::min<std::size_t>(3, all.size()); ++back)
          ASSERT_EQ(some[some.size() - back].seq, all[all.size() - back].seq) << "seed " << seed;
        skipped += limited[i].skipped;
      }
    }
  }
  EXPECT_GT(skipped, 20);
}

TEST(History, WhatIsUnknownIsAnsweredWithWhatExists) {
  TestStore store;
  store.Post(Added({.name = "trainer-0"}) + Added({.name = "twin"}) +
             Added({.name = "twin", .uid = "t2", .scope = "web"}) + Deleted({.name = "trainer-0", .version = 2}));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/v1/history?kind=widget&name=x", "it has events, namespaces, nodes, pods"},
      {"/v1/history?kind=pod&name=twine", "some that exist now are Pod ml/twin, Pod web/twin"},
      {"/v1/explain?kind=task&name=trainer-0&at=0", "does not exist at seq 0; it does at seq 1, so try --at 1"},
      {"/v1/explain?kind=task&name=twin", "names several: Pod in ml, Pod in web"},
      {"/v1/timeline?resource=gold", "it has"},
      {"/v1/timeline?from=3&to=2", "swap them"},
      {"/kube/default/now/api/v1/widgets", "it has events, namespaces, nodes, pods"},
      {"/kube/default/now/api/v1/pods?fieldSelector=spec.colour=red", "with one of metadata.name"},
      {"/kube/default/9/api", "which ends at 4"}};
  for (const auto& one : cases) EXPECT_TRUE(Contains(ErrorOf([&] { store.Get(one.first); }), one.second));
}

TEST(Diff, HasQueuesAndReservations) {
  TestStore store;
  store.Post(GpuNode("n1", 8) + Added(GpuPod("p", 1, "", "labels: {kueue.x-k8s.io/queue-name: research},")));
  store.Call("POST", "/v1/reservations", R"({"id":"r","holder":"h","placements":[{"task":"p","node":"n1"}]})");
  EXPECT_EQ(store.Rows("/v1/diff?from=1&to=2", "view change kind name uid"),
            (Lines{"tasks Appeared Pod p p", "queues Appeared Queue research -"}));
  EXPECT_EQ(store.Rows("/v1/diff?from=2&to=3", "view change name"),
            (Lines{"nodes Changed n1", "tasks Changed p", "reservations Appeared r"}));
}

TEST(Diff, ListsWhatAppearedWentAndChanged) {
  TestStore store;
  store.Post(Sample("incidents/kube-batch-gpu-task-dropped.jsonl"));
  EXPECT_EQ(store.Rows("/v1/diff?from=4&to=5", "view change name"),
            (Lines{"nodes Changed gpu-1", "jobs Changed train", "tasks Appeared train-worker-0",
                   "queues Changed default", "findings Changed gpu-1"}));
  EXPECT_EQ(store.Rows("/v1/diff?from=5&to=6", "view change changes.*.path changes.*.to"),
            (Lines{"nodes Changed allocatable.nvidia.com/gpu,free.nvidia.com/gpu,milliGpus.total 4,4000",
                   "findings Went - -"}));
  EXPECT_EQ(store.Rows("/v1/diff?from=7&to=10", "view"), Lines{});
}

TEST(Timeline, AJobThatWasOverWhenFirstSeenHasNoWait) {
  TestStore store;
  store.Post(
      Node("n1", 500) +
      Added({.type = "batch/v1 Job", .name = "j", .body = "status: {conditions: [{type: Complete, status: 'True'}]}"},
            900));
  EXPECT_TRUE(
      Contains(store.Get("/v1/timeline").text(), R"("waitSeconds":null,"runSeconds":null,"outcome":"Succeeded")"));
}

TEST(Timeline, HasWaitRunAndOutcomeOfJobsLongDeleted) {
  TestStore store;
  const Spec job{.type = "batch/v1 Job", .name = "j", .created = 10};
  const Spec brief{.type = "batch/v1 Job", .name = "brief", .created = 60};
  const auto pod = [](int version, const std::string& body) {
    return Spec{.name = "p", .version = version, .meta = OwnedBy("batch/v1 Job", "j"), .body = body, .created = 10};
  };
  store.Post(
      Node("n1") + Added(job, 10) + Added(pod(1, InPhase("Pending", "")), 10) +
      Added(pod(2, InPhase("Running", "n1",
                           "conditions: [{type: PodScheduled, status: 'True', lastTransitionTime: '" + At(40) + "'}]")),
            40) +
      Added(brief, 60) + Deleted(brief, 60) + Added(pod(3, InPhase("Succeeded")), 100) +
      Deleted(pod(4, InPhase("Succeeded")), 130) + Deleted(job, 130) + Node("n2", 900'000) + Node("n3", 900'001));
  const auto spans = [&](const std::string& query, std::string_view view, std::string_view paths) {
    return Doc(R"({"items":)" + store.Get("/v1/timeline" + query)[view].Serialized() + '}').Rows(paths);
  };
  EXPECT_EQ(spans("?to=9", "jobs", "name waitSeconds runSeconds outcome deletedAt"),
            (Lines{"j 30.0 60.0 Succeeded " + At(130), "brief 0.0 - Deleted " + At(60)}));
  EXPECT_EQ(spans("?name=j", "jobs", "waitSeconds runSeconds outcome"), Lines{"30.0 60.0 Succeeded"});
  EXPECT_EQ(spans("?from=" + At(70) + "&to=" + At(80), "jobs", "name waitSeconds runSeconds outcome"),
            Lines{"j 30.0 40.0 Running"});
  EXPECT_EQ(spans("?from=" + At(110), "jobs", "name"), Lines{});
  EXPECT_EQ(spans("?to=9", "findings", "type since until"), Lines{"StaleJobStatus " + At(100) + ' ' + At(130)});
  EXPECT_EQ(spans("?to=9&minAge=1m", "findings", "type"), Lines{});
  EXPECT_EQ(store.Get("/v1/timeline?samples=4&resource=cpu&to=" + At(120))["resources"].Serialized(),
            R"({"cpu":{"allocatable":[64000,64000,64000,64000],"requested":[0,1000,1000,0],"waiting":[1000,0,0,0],)"
            R"("wanted":[1000,1000,1000,0]}})");
}

// The client is cut off after any event, and resumes from the last version that it saw.
TEST(KubeWatch, AClientEndsUpWithTheListWhereverItIsCutOff) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    TestStore store;
    std::minstd_rand random(seed);
    const std::string fields = seed % 2 == 0 ? "" : "status.phase!=Succeeded";
    Selection selection("Pod", "", "", fields);
    std::map<std::string, std::string> held;
    std::string version = "1";
    const auto list = [&] {
      const Doc reply = store.Get("/kube/default/now/api/v1/pods?fieldSelector=" + fields);
      const Lines rows = reply.Rows("metadata.namespace metadata.name");
      std::map<std::string, std::string> listed;
      for (std::size_t i = 0; i < rows.size(); ++i) listed[rows[i]] = reply["items"].Items()[i].Serialized();
      return std::pair(listed, reply["metadata"]["resourceVersion"].Scalar());
    };
    const auto watch = [&](std::size_t events_max) {
      KubeWatch(store.cluster().log(), "Pod", selection, [&](std::string_view type, std::string_view body) {
        if (events_max == 0) return;
        --events_max;
        const Doc pod{std::string(body)};
        const std::string name = pod["metadata"]["namespace"].Scalar() + ' ' + pod["metadata"]["name"].Scalar();
        version = pod["metadata"]["resourceVersion"].Scalar();
        type == "DELETED" ? static_cast<void>(held.erase(name))
                          : static_cast<void>(held[name] = pod.root().Serialized());
      }).Step(*ViewsAtVersion(store.reader(), "Pod", std::string(version)), *store.reader().Live());
    };
    for (const Happening& happening : PlausibleHistory(seed, 200)) {
      store.Post(AsEventLine(happening));
      if (random() % 8 != 0) continue;
      watch(random() % 4);
      watch(1000);
      ASSERT_EQ(held, list().first);
    }
  }
}

TEST(KubeWatch, ARestoreAndAnUnknownVersionAskForAList) {
  TestStore store;
  store.Post(Added({.name = "p", .version = 9}));
  EXPECT_TRUE(Contains(ErrorOf([&] { ViewsAtVersion(store.reader(), "Pod", "7"); }), "Gone"));
  const ViewsPtr before = store.reader().Live();
  store.Post(EventLine("RESET", List("v1 Pod", 3), R"("epoch":1,)"));
  Selection all("Pod", "", "", "");
  KubeWatch watch(store.cluster().log(), "Pod", all, [](std::string_view, std::string_view) {});
  EXPECT_TRUE(Contains(ErrorOf([&] { watch.Step(*before, *store.reader().Live()); }), "Gone"));
  store.Post(Added({.name = "q", .version = 9}) + Added({.name = "r", .version = 10}));
  EXPECT_TRUE(Contains(ErrorOf([&] { ViewsAtVersion(store.reader(), "Pod", "9"); }), "before a restore"));
}

}  // namespace
}  // namespace reckon::testing
