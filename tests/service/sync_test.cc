// What `synced` means, and what must never wait behind something else.
#include "service/sync.h"

#include <future>

#include "ingest/watch/source_health.h"
#include "service/reservations.h"
#include "service/upkeep.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"

namespace reckon::testing {
namespace {

std::string GapLine(const GapNote& note, std::int64_t seconds) {
  return EventLine("GAP", note.AsMessage({}).body, Timed(seconds));
}

std::string Trust(TestStore& store, const std::string& query = "") {
  const Doc status = store.Get("/v1/status" + query);
  return fmt::format("{} {}", status["synced"].Bool(), status["gaps"].Serialized());
}

void AwaitThat(const std::function<bool()>& holds) {
  while (!holds()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

TEST(Synced, OnlyPodsNodesJobsAndTheTransportAreEssential) {
  for (const char* source : {"Pod", "Pod/ml", "Node", "Job.batch/ml", "RayCluster.ray.io", "discovery", "kafka",
                             "kafka-source/a.b", "piped/Pod"})
    EXPECT_TRUE(IsEssential(source, *JobKinds::BuiltIn())) << source;
  for (const char* source :
       {"Event", "Event/ml", "Workload.kueue.x-k8s.io", "ConfigMap/ses/goals", "--watch deploy", "piped/Event"})
    EXPECT_FALSE(IsEssential(source, *JobKinds::BuiltIn())) << source;
}

TEST(Synced, AProofThatRunsOutIsAGapNowAndAfterwards) {
  TestStore store;
  SourceHealth pods(store.writer(), "default", {.name = "Pod"});
  pods.Regain(Now() - kProofLasts);
  EXPECT_EQ(Trust(store), R"(false ["Pod"])");
  pods.Regain();
  EXPECT_EQ(Trust(store), "true []");

  const Time during = Now();
  store.writer().sources().Update("Pod", [&](SourceStatus& status) { status.proven_at = during - 2 * kProofLasts; });
  EXPECT_EQ(Trust(store), R"(false ["Pod"])");
  EXPECT_EQ(store.Get("/v1/status")["currentAsOf"].Timestamp(), during - 2 * kProofLasts);
  EXPECT_EQ(Trust(store, "?at=" + FormatTime(during)), R"(false ["Pod"])");
  pods.Regain();
  EXPECT_EQ(Trust(store), "true []");
  EXPECT_EQ(Trust(store, "?at=" + FormatTime(during)), R"(false ["Pod"])");
}

TEST(Synced, AWriterThatIsBehindIsAGapOnlyInALogThatIsWatched) {
  const ViewsPtr views = Fold().Publish();
  SyncEvidence evidence{.now = Now(), .writer_behind_since = Now() - std::chrono::seconds(3)};
  EXPECT_TRUE(JudgePresent(evidence, *views, *JobKinds::BuiltIn()).synced);
  evidence.own["Pod"] = {true, evidence.now};
  const Sync sync = JudgePresent(evidence, *views, *JobKinds::BuiltIn());
  EXPECT_FALSE(sync.synced);
  EXPECT_EQ(sync.as_of, evidence.writer_behind_since);
}

TEST(Synced, ASourceThatFailsIsCurrentAsOfItsLastProofAndNoLater) {
  TestStore store;
  const Time proven_at = Now() - std::chrono::seconds(2);
  SourceHealth pods(store.writer(), "default", {.name = "Pod", .kind = "Pod"});
  pods.Regain(proven_at);
  ASSERT_TRUE(store.reader().Present().sync.synced);
  pods.Lose(SourceState::kRetrying, "");
  EXPECT_FALSE(store.reader().Present().sync.synced);
  EXPECT_EQ(store.reader().Present().sync.as_of, proven_at);
}

TEST(Synced, GapsThatWereNoticedLateShowInTheTimelineAndOutliveATrim) {
  TestStore store;
  const Time lost_at = *ParseTime(At(15));
  store.Post(GapLine({.source = "Pod/ml", .whole = true}, 0) + GapLine({.source = "Event", .open = true}, 1) +
             GapLine({.source = "Pod/ml", .open = true, .since = lost_at, .whole = true}, 25) +
             GapLine({.source = "Pod/ml", .whole = true}, 26) + Node("n1", 40));
  EXPECT_EQ(
      store.Get(fmt::format("/v1/timeline?from={}&to={}&samples=5", At(0), At(40)))["samples"]["synced"].Serialized(),
      "[true,true,false,true,true]");
  EXPECT_EQ(Trust(store, "?at=" + At(20)), R"(false ["Event","Pod/ml"])");

  store.writer().Append(TrimMessage(*store.reader().At(Seq(4))));
  ReviewRetention(store.cluster(), {}, Now());
  store.Reopen();
  const ViewsPtr views = store.reader().Live();
  EXPECT_EQ(store.cluster().log().base(), 4);
  EXPECT_EQ(views->coverage->unnoticed.at(0).source, "Pod/ml");
  EXPECT_EQ(views->coverage->uncovered.at("Event").since, ParseTime(At(1)));
  EXPECT_FALSE(views->coverage->Partial());
}

TEST(Synced, AnOldListDoesNotCloseTheGapOfABrokenPipe) {
  TestStore store;
  const auto pod = [](int version) { return ObjectJson(GpuPod("a", 1, "", "", "Pending", version)); };
  store.Post(EventLine("ADDED", pod(5)) + EventLine("ERROR", R"({"code":410})"));
  store.Post(EventLine("LIST", List("v1 Pod", 4, pod(3))));
  EXPECT_EQ(Trust(store), R"(false ["piped/Pod"])");
  store.Post(EventLine("LIST", List("v1 Pod", 6, pod(5))));
  EXPECT_EQ(Trust(store), "true []");
}

TEST(Fairness, TheFeedResumesWhileQueriesHaveEveryReplay) {
  TestStore store;
  store.options.replays = std::make_shared<ReplayLimit>(1, Duration());
  store.Reopen();
  store.Post(Node("n1") + Node("n2"));
  const auto turn = store.options.replays->Enter();
  const auto read_first_line = [&] {
    LocalApi(store.clusters(), "default")
        .Call({.path = "/v1/changes", .parameters = {{"from", "1"}}, .stream = [](std::string_view line) {
                 throw Error(ErrorCode::kGone, "{}", line);
               }});
  };
  EXPECT_TRUE(Contains(ErrorOf(read_first_line), R"("name":"n2")"));
}

TEST(Fairness, OneClustersRebuildDelaysNoOthersExpiry) {
  TestStore store;
  for (const char* name : {"a", "b"}) {
    store.Post(GpuNode("n1", 4) + Added(GpuPod("p", 1)), std::string("?cluster=") + name);
    Reserve(store.clusters().Get(name), {"r", "test", {{"p", "n1"}}, Duration()});
  }
  Cluster& held = store.clusters().Get("a");
  std::future<void> rebuild;
  std::optional<Upkeep> upkeep;
  held.reader().ReadDerived([&](const Log&) {
    rebuild = std::async(std::launch::async, [&] {
      held.writer().Append(
          {.type = MessageType::JobKinds, .body = R"({"kinds":[{"apiGroup":"example.com","kind":"Sweep"}]})"});
    });
    AwaitThat([&] { return held.reader().rebuilding(); });
    upkeep.emplace(store.clusters(), Retention());
    AwaitThat([&] { return store.clusters().Get("b").reader().Live()->reservations.size() == 0; });
    EXPECT_EQ(held.reader().Live()->reservations.size(), 1);
  });
  AwaitThat([&] { return held.reader().Live()->reservations.size() == 0; });
}

TEST(Rebuild, ViewsFromBeforeItAreNotKept) {
  TestStore store;
  store.Post(Node("n1"));
  const ViewsPtr before = store.reader().Live();
  store.writer().Rebuild();
  store.Post(Node("n2"));
  store.reader().Keep(before);
  EXPECT_NE(store.reader().At(before->seq), before);
}

}  // namespace
}  // namespace reckon::testing
