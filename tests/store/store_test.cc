// The log, its checkpoints, and what happens when they are damaged.
#include <fstream>
#include <random>
#include <thread>

#include "ingest/facts/describe.h"
#include "replay/past.h"
#include "store/coding.h"
#include "store/delta.h"
#include "tests/support/check.h"

namespace reckon::testing {
namespace {

std::string Pod(int number, int version, std::int64_t seconds = 0) {
  return fmt::format(
      R"({{{}"type":"ADDED","object":{{"apiVersion":"v1","kind":"Pod","metadata":{{"name":"p{}","uid":"p{}","resourceVersion":"{}"}},)"
      R"("spec":{{"containers":[],"nodeName":"n{}"}}}}}})"
      "\n",
      Timed(seconds), number, number, version, version % 7);
}

// Enough records for a checkpoint, one a second.
std::string ManyEvents() {
  std::string events;
  for (int version = 1; version <= 9000; ++version) events += Pod(version % 50, version, version);
  return events;
}

void Overwrite(TestStore& store, Column column, const std::string& key, const std::string& value) {
  store.Close();
  {
    Database database(store.path() / "clusters/default", nullptr);
    Database::Batch batch(database);
    batch.Put(column, key, value);
    batch.Commit();
  }
  store.Reopen();
}

TEST(Delta, RebuildsItsTargetAndRefusesDamageSafely) {
  std::mt19937 random(1);
  const auto noise = [&](std::size_t size) {
    std::string text(size, ' ');
    for (char& byte : text) byte = static_cast<char>(random());
    return text;
  };
  for (int round = 0; round < 500; ++round) {
    const std::string base = noise(random() % 3000);
    std::string target = base;
    for (int edit = 0; edit < round % 5; ++edit)
      target.replace(random() % (target.size() + 1), random() % 40, noise(random() % 40));
    std::string delta;
    AppendDelta(base, target, delta);
    ASSERT_EQ(ApplyDelta(base, delta, target.size()), target);
    ASSERT_LT(delta.size(), 400U);
    if (delta.empty()) continue;
    ASSERT_FALSE(ApplyDelta(base, delta, target.size() - 1));
    delta[random() % delta.size()] = static_cast<char>(random());
    ASSERT_LE(ApplyDelta(base, delta, 5000).value_or("").size(), 5000U);
  }
  EXPECT_FALSE(ApplyDelta("abc", "\x05\x02", 100)) << "a copy past the end of the base";
  EXPECT_FALSE(ApplyDelta("abc", "\x08xy", 100)) << "an insert past the end of the delta";
}

TEST(Log, TimeNeverGoesBackAndLateEventsAreCounted) {
  TestStore store;
  const Doc reply = store.Post(Pod(1, 1, 10) + Pod(2, 2, 5) + Pod(3, 3, 20) + Pod(2, 2, 5));
  EXPECT_EQ(reply.text(), R"({"accepted":3,"duplicates":1,"late":1,"seq":3})");
  EXPECT_EQ(store.Rows("/v1/tasks?at=" + At(9), "name"), Lines{});
  EXPECT_EQ(store.Rows("/v1/tasks?at=" + At(10), "name"), (Lines{"p1", "p2"}));
}

TEST(Log, ARepeatIsTheSameVersionAndDeletedOrNot) {
  TestStore store;
  const std::string pod = ObjectJson({.name = "p", .version = 5, .body = InPhase("Running")});
  EXPECT_EQ(store.Post(EventLine("ADDED", pod) + EventLine("MODIFIED", pod) + pod)["accepted"].Int(), 1);
  EXPECT_EQ(store.Post(EventLine("DELETED", pod) + EventLine("DELETED", pod))["accepted"].Int(), 1);
  EXPECT_EQ(store.Post(Added({.name = "p", .version = 4, .body = InPhase("Running")}))["accepted"].Int(), 1);
  EXPECT_EQ(store.Rows("/v1/tasks", "name"), Lines{});
}

TEST(Log, AnEventWithoutAnEpochTakesItsKindsAfterARestart) {
  TestStore store;
  store.Post(Pod(1, 100) + EventLine("RESET", List("v1 Pod", 5), "\"epoch\":3,"));
  store.Reopen();
  store.Post(Pod(1, 6) + Node("n1"));
  EXPECT_EQ(store.Rows("/v1/tasks", "name node"), Lines{"p1 n6"});
  const Lines log = SplitLines(store.Call("GET", "/v1/events?from=2"));
  EXPECT_EQ(Doc(log.at(0))["epoch"].Int(), 3);
  EXPECT_EQ(Doc(log.at(1))["epoch"].Int(), 0);
}

TEST(Log, KeepsEveryMessageTypeAndPositionsWithThem) {
  const ScratchFolder folder;
  std::vector<Event> events;
  for (const MessageType type : fb::EnumValuesMessageType()) {
    events.push_back({{.type = type, .request_id = "r1", .body = fmt::format("\"{}\"", TypeName(type))}});
  }
  Log(folder.path()).Append(events, Now(), {{"pods", "17"}});
  const Log log(folder.path());
  ASSERT_EQ(log.last_seq(), events.size());
  EXPECT_EQ(log.Position("pods"), "17");
  BodyReader bodies = log.Bodies();
  log.Scan(Seq(), log.last_seq(), [&](const Record& record) {
    const Message message = MessageOf(record, bodies);
    EXPECT_EQ(message.type, events[record.seq - 1].message.type);
    EXPECT_EQ(message.request_id, "r1");
    EXPECT_EQ(message.body, fmt::format("\"{}\"", TypeName(message.type)));
    return true;
  });
}

TEST(Log, ConcurrentSendersOfTheSameEventsStoreEachOnce) {
  TestStore store;
  const std::string events = ManyEvents();
  std::atomic<std::int64_t> accepted = 0;
  {
    std::vector<std::jthread> senders;
    senders.reserve(3);
    for (int i = 0; i < 3; ++i) senders.emplace_back([&] { accepted += *store.Post(events)["accepted"].Int(); });
  }
  EXPECT_EQ(accepted, 9000);
  EXPECT_EQ(store.Get("/v1/verify")["problems"].Serialized(), "[]");
}

TEST(Log, ReadingAheadGivesEachRecordAndOnlyTheDamageThatIsReached) {
  TestStore store;
  const std::string large(std::size_t{700} << 10, 'x');
  store.Post(ManyEvents() + Added({.name = "large", .version = 9001, .meta = "labels: {l: " + large + "},"}, 9001) +
             Pod(1, 9002, 9002));
  const auto facts_up_to = [&](std::uint64_t last, bool ahead) {
    const Log& log = store.cluster().log();
    std::string all;
    const auto add = [&](const Record& record) {
      all.append(Fixed(record.seq)).append(record.name).append(record.facts);
      return record.seq < last;
    };
    ahead ? log.ScanAhead(Seq(3), log.last_seq(), CheckFacts, add) : log.Scan(Seq(3), log.last_seq(), add);
    return all;
  };
  EXPECT_TRUE(facts_up_to(9002, true) == facts_up_to(9002, false));
  Overwrite(store, Column::kRecords, Fixed(5000), "damaged");
  EXPECT_TRUE(facts_up_to(4999, true) == facts_up_to(4999, false));
  EXPECT_TRUE(Contains(ErrorOf([&] { facts_up_to(5000, true); }), "Damaged: record 5000"));
}

TEST(Packing, MakesTheLogSmallerAndChangesNoAnswer) {
  TestStore store;
  store.Post(Sample("recordings/small/events.jsonl.xz"));
  const std::string events = store.Call("GET", "/v1/events");
  store.Reopen();
  const std::uint64_t before = store.cluster().log().TableBytes();
  while (store.cluster().log().PackSome()) {
  }
  EXPECT_LT(store.cluster().log().TableBytes(), before * 0.97);
  store.Reopen();
  EXPECT_FALSE(store.cluster().log().PackSome());
  EXPECT_TRUE(store.Call("GET", "/v1/events") == events);
  EXPECT_TRUE(store.Get("/v1/verify")["ok"].Bool());
}

TEST(Checkpoints, ARestartReadsOnlyTheRecordsAfterTheLastOne) {
  TestStore store;
  store.Post(ManyEvents());
  const std::string digest = store.Digest();
  for (const int seq : {1, 63, 64, 65, 8191, 8192, 8193}) {
    EXPECT_EQ(store.Get("/v1/status?at=" + At(seq))["seq"].Int(), seq);
  }
  Overwrite(store, Column::kRecords, Fixed(100), "damaged");
  EXPECT_EQ(store.Digest(), digest);
  EXPECT_TRUE(Contains(ErrorOf([&] { store.Digest("?at=200"); }), "Damaged: record 100"));
  EXPECT_TRUE(Contains(store.Get("/v1/verify").text(), "record 100 is missing or damaged"));
}

TEST(Checkpoints, ADamagedOneIsMadeAgain) {
  TestStore store;
  store.Post(ManyEvents());
  const std::string digest = store.Digest();
  Overwrite(store, Column::kCheckpoints, Fixed(8192) + Fixed(1), "damaged");
  EXPECT_EQ(store.Digest(), digest);
  store.Reopen();
  EXPECT_EQ(
      store.Get("/v1/verify").text(),
      fmt::format(R"({{"ok":true,"seq":9000,"digest":"{}","records":9000,"checkpoints":1,"problems":[]}})", digest));
}

TEST(Verify, FindsADamagedBody) {
  TestStore store;
  store.Post(Pod(1, 1) + Pod(1, 2));
  Overwrite(store, Column::kBodies, Fixed(1), std::string("\0abcd{}", 7));
  EXPECT_TRUE(Contains(store.Get("/v1/verify").text(), "the body of record 1 is missing or damaged"));
  EXPECT_TRUE(Contains(ErrorOf([&] { store.Call("GET", "/v1/events?from=1"); }), "Damaged"));
}

TEST(Rebuild, CorrectsFactsThatDifferFromTheirBody) {
  TestStore store;
  Describer describer(JobKinds::BuiltIn());
  const Message message{.body = ObjectJson({.name = "p", .body = InPhase("Running")})};
  const auto sink = store.writer().OpenSink(JobKinds::BuiltIn());
  sink->Add({message, describer.Describe({.body = ObjectJson({.name = "p", .body = InPhase("Failed")})})});
  sink->Wait();
  EXPECT_TRUE(Contains(store.Get("/v1/verify").text(), "the facts of record 1 differ"));
  EXPECT_TRUE(Contains(store.Get("/v1/verify").text(), "the live views have digest"));

  store.Call("POST", "/v1/rebuild");
  EXPECT_EQ(store.Rows("/v1/tasks", "phase"), Lines{"Running"});
  EXPECT_TRUE(store.Get("/v1/verify")["ok"].Bool());
  EXPECT_EQ(store.Post(message.body)["duplicates"].Int(), 1);
}

TEST(Rebuild, MendsAnIndexEntryThatIsWrongOrShouldNotBeThere) {
  for (const std::string key : {"up1", "ughost"}) {
    TestStore store;
    store.Post(Pod(1, 1) + Pod(1, 2));
    Overwrite(store, Column::kIndex, key, Fixed(7));
    store.writer().Rebuild();
    store.Close();
    EXPECT_EQ(Database(store.path() / "clusters/default", nullptr).Get(Column::kIndex, key),
              key == "up1" ? std::optional(Fixed(0)) : std::nullopt);
  }
}

TEST(Rebuild, MakesDamagedRunsAgain) {
  TestStore store;
  store.Post(ManyEvents());
  const std::string runs = store.Call("GET", "/v1/runs");
  Overwrite(store, Column::kCheckpoints, std::string("r\1") + Fixed(8192), "damaged, and more than a seq");
  EXPECT_TRUE(Contains(ErrorOf([&] { store.Call("GET", "/v1/runs"); }), "Damaged"));
  store.writer().Rebuild();
  EXPECT_TRUE(store.Call("GET", "/v1/runs") == runs);
  EXPECT_EQ(store.cluster().log().checkpoints().LatestUpTo(Seq(9000)), 8192);
  EXPECT_FALSE(std::filesystem::exists(store.path() / "clusters/default/rebuild"));
}

TEST(Rebuild, HappensByItselfForFactsOfAnotherRelease) {
  TestStore store;
  store.Post(ManyEvents());
  const std::string past = store.Digest("?at=" + At(8500));
  Overwrite(store, Column::kMeta, "facts-stamp", "0");
  EXPECT_EQ(store.cluster().log().facts_stamp(), Describer(JobKinds::BuiltIn()).Stamp());
  EXPECT_EQ(store.Digest("?at=" + At(8500)), past);
}

TEST(StoreDirectory, OneInUseOrOfANewerFormatIsRefusedAndLeftUntouched) {
  TestStore store;
  store.Post(Pod(1, 1));
  const auto open = [&] { Clusters(store.path(), StoreDirectory::IfMissing::kCreate).Get("default"); };
  EXPECT_TRUE(Contains(ErrorOf(open), "is in use by another reckon"));

  store.Close();
  std::ofstream(store.path() / "format") << "reckon store format 2\n";
  const auto listing = [&] {
    std::map<std::string, std::filesystem::file_time_type> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(store.path()))
      files[entry.path()] = entry.last_write_time();
    return files;
  };
  const auto before = listing();
  EXPECT_TRUE(Contains(ErrorOf(open), "has format 2, which is newer"));
  EXPECT_TRUE(listing() == before);
}

TEST(Clusters, EachHasItsOwnLogMadeByItsFirstEvent) {
  TestStore store;
  EXPECT_TRUE(Contains(ErrorOf([&] { store.Post("{oops}", "?cluster=b"); }), "BadInput"));
  EXPECT_TRUE(Contains(ErrorOf([&] { store.Get("/v1/nodes?cluster=b"); }),
                       "NotFound: there is no cluster \"b\"; the clusters are default"));
  EXPECT_TRUE(Contains(ErrorOf([&] { store.Post(Pod(1, 1), "?cluster=../b"); }), "cannot name a cluster"));
  store.Post(Pod(1, 1), "?cluster=b");
  store.Reopen();
  EXPECT_EQ(store.Get("/v1/status?cluster=b")["seq"].Int(), 1);
  EXPECT_EQ(store.Get("/v1/status")["seq"].Int(), 0);
  EXPECT_NE(store.Get("/v1/status")["logId"].Scalar(), store.Get("/v1/status?cluster=b")["logId"].Scalar());
}

}  // namespace
}  // namespace reckon::testing
