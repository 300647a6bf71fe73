// A past point is the same however little of the fold it loads, and whichever was asked for before.
#include <random>

#include "projections/views/view.h"
#include "replay/checkpoint.h"
#include "replay/recent_views.h"
#include "tests/projections/whole_fold.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"
#include "tests/support/world.h"

namespace reckon::testing {
namespace {

// Something that happens to Kubernetes' Events. If `odd`, it may bear on a view.
std::string RemarkLine(std::mt19937& random, int version, std::int64_t time, bool odd) {
  const std::string name = fmt::format("e{}", random() % 6);
  Spec remark{.type = random() % 4 == 0 ? "events.k8s.io/v1 Event" : "v1 Event",
              .name = name,
              .uid = fmt::format("{}-{}-{}", name, random() % 2, version / 20),
              .version = version - static_cast<int>(random() % 8 == 0 ? random() % version : 0),
              .body = "involvedObject: {kind: Pod, name: p}"};
  switch (random() % 16) {
    case 0:
      return EventLine("LIST", List(remark.type, version, ObjectJson(remark)), Timed(time));
    case 1:
      if (odd) remark.body = "involvedObject: {kind: 5}";
      break;
    case 2:
      if (odd) remark.meta = OwnedBy(kJob, "j");
      break;
    case 3:
      if (odd)
        return EventLine("ERROR", fmt::format(R"({{"message":"{}","watched":["Event"]}})", version), Timed(time));
      break;
    default:
      break;
  }
  return random() % 4 == 0 ? Deleted(remark, time) : Added(remark, time);
}

Log& PostHistory(TestStore& store, unsigned seed) {
  std::mt19937 random(seed);
  std::string events;
  int version = 0;
  for (const Happening& happening : seed % 2 == 0 ? ChaoticHistory(seed, 150) : PlausibleHistory(seed, 150)) {
    events += AsEventLine(happening);
    if (random() % 3 == 0)
      events += RemarkLine(random, ++version, happening.time + random() % 2, seed % 4 < 2 && seed > 4);
  }
  store.Post(events);
  return store.cluster().log();
}

// All that views of this extent must have.
std::string Within(Extent extent, const Views& views) {
  std::string text = extent >= Extent::kRows ? Everything(views) : "";
  JsonWriter json(text);
  WriteMembers(views.totals, json);
  for (const View& view : AllViews()) {
    if (view.extent <= extent) view.rows->ForEach(views, [&](const AnyRow& row) { row.Write(json); });
  }
  for (const auto& [kind, rows] : views.kinds) {
    if (ExtentWith(kind) > extent) continue;
    json.Value(kind).Value(rows.last_seq).Value(rows.highest_seq);
    rows.objects.ForEach([&](const Object& object) { json.Value(object.key()).Value(object.seq); });
  }
  return text;
}

TEST(PastPoints, AreTheSameWithoutTheDormantObjectsAndWithTheRemarksApart) {
  std::size_t spared = 0;
  std::size_t without_dormant = 0;
  std::size_t woken = 0;
  std::size_t remarks_apart = 0;
  std::size_t remarks_within = 0;
  for (unsigned seed = 1; seed <= 16; ++seed) {
    TestStore store;
    Log& log = PostHistory(store, seed);
    Fold whole;
    bool has_dormant = false;
    for (Seq seq(1); seq <= log.last_seq(); ++seq) {
      Advance(whole, log, seq);
      SCOPED_TRACE(fmt::format("seed {}, seq {}", seed, seq));
      const auto extent = static_cast<Extent>((seq + seed) % 3);
      ASSERT_EQ(Within(extent, *RecentViews().Replay(log, seq, extent)), Within(extent, *whole.Publish()));
      const bool quick = PastFold::LeanAt(log, seq).has_value();
      if (has_dormant) ++(quick ? without_dormant : woken);
      if (seq % 12 != 0) continue;
      WriteCheckpoint(whole.Save(), log.checkpoints());
      const AwakeState awake = ReadAwake(seq, log.checkpoints());
      spared += whole.size() - awake.state.objects.size();
      has_dormant = !awake.wake_keys.empty();
      ++(awake.remarks_apart ? remarks_apart : remarks_within);
    }
  }
  EXPECT_GT(spared, 100);
  EXPECT_GT(without_dormant, 300);
  EXPECT_GT(woken, 30);
  EXPECT_GT(remarks_apart, 30);
  EXPECT_GT(remarks_within, 10);
}

TEST(PastPoints, AreTheSameWhicheverWasAskedForBefore) {
  for (unsigned seed = 1; seed <= 8; ++seed) {
    TestStore store;
    Log& log = PostHistory(store, seed);
    for (Seq seq(40); seq <= log.last_seq(); seq = seq + 40)
      WriteCheckpoint(FoldAt(log, seq)->Save(), log.checkpoints());
    RecentViews recent;
    std::mt19937 random(seed);
    std::vector<ViewsPtr> asked;
    for (Seq seq(1); asked.size() < 40;
         seq = Seq(1 + (seq + random() % (random() % 8 == 0 ? 1000 : 8)) % log.last_seq()))
      asked.push_back(recent.Replay(log, seq, static_cast<Extent>(random() % 3)));
    for (const ViewsPtr& views : asked)
      ASSERT_EQ(Within(views->extent, *views), Within(views->extent, *FoldAt(log, views->seq)->Publish()))
          << "seed " << seed << ", seq " << views->seq;
  }
}

TEST(PastPoints, LoadRemarksAndPodsOnlyForThoseWhoAsk) {
  TestStore store;
  store.Post(GpuNode("n1", 8) + Added(GpuPod("p", 2, "nodeName: n1,")) + Added({.type = "v1 Event", .name = "e"}) +
             GpuNode("n2", 8));
  EXPECT_EQ(store.Rows("/v1/nodes?at=3", "name milliGpus.used"), Lines{"n1 2000"});
  const ViewsPtr sums = store.reader().At(Seq(3), Extent::kSums);
  EXPECT_EQ(sums->tasks.size(), 0);
  EXPECT_FALSE(sums->kinds.contains("Event"));
  EXPECT_EQ(store.Rows("/v1/tasks?at=3", "name"), Lines{"p"});
  EXPECT_FALSE(store.reader().At(Seq(3), Extent::kSums)->kinds.contains("Event"));
  EXPECT_EQ(store.Rows("/kube/default/3/api/v1/events", "metadata.name"), Lines{"e"});
}

TEST(PastPoints, AreForgottenOnceNobodyAsks) {
  TestStore store;
  store.Post(GpuNode("n1", 8) + GpuNode("n2", 8));
  const std::weak_ptr<const Views> past = store.reader().At(Seq(1));
  store.reader().ForgetPastUnusedSince(Now() - std::chrono::hours(1));
  EXPECT_FALSE(past.expired());
  store.reader().ForgetPastUnusedSince(Now() + std::chrono::hours(1));
  EXPECT_TRUE(past.expired());
}

TEST(Checkpoints, OneIsLeftAtAStopAfterManyRecords) {
  TestStore store;
  std::string events;
  // Checkpoints are then due every 10,000 records.
  for (int i = 0; i < 9000; ++i) {
    events += fmt::format(R"({{"type":"ADDED","object":{{"apiVersion":"v1","kind":"Node","metadata":)"
                          R"({{"name":"n{0}","uid":"n{0}","resourceVersion":"{1}"}}}}}})"
                          "\n",
                          i % 5000, i + 1);
  }
  store.Post(events);
  const std::string digest = store.Digest();
  ASSERT_EQ(store.cluster().log().checkpoints().LatestUpTo(Seq(9000)), 0);
  store.Reopen();
  EXPECT_EQ(store.cluster().log().checkpoints().LatestUpTo(Seq(9000)), 9000);
  EXPECT_EQ(store.Digest(), digest);
}

}  // namespace
}  // namespace reckon::testing
