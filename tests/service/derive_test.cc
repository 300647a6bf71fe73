// What an upgrade or a job-kind table derives again, and what it leaves alone.
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "ingest/facts/describe.h"
#include "ingest/facts/stamp.h"
#include "replay/checkpoint.h"
#include "service/retention.h"
#include "tests/store/faults/faulty_disk.h"
#include "tests/support/events.h"
#include "tests/support/test_store.h"

namespace reckon::testing {
namespace {

constexpr const char* kSweepKind = "kinds: [{apiGroup: example.com, kind: Sweep, minMember: spec.size}]";

JobKindsPtr TableOf(const std::string& yaml) { return std::make_shared<const JobKinds>(YamlDocumentAsJson(yaml)); }

// Each record is followed by a checkpoint.
class Deriving : public ::testing::Test {
 protected:
  Deriving() { Fill(store); }

  static void Fill(TestStore& store) {
    const std::string sweep = "example.com/v1 Sweep";
    for (const std::string& event :
         {Node("n1", 1), Added({.type = "batch/v1 Job", .name = "job"}, 2),
          Added({.name = "of-job", .meta = OwnedBy("batch/v1 Job", "job"), .body = InPhase("Running")}, 3),
          Added({.type = sweep, .name = "sweep", .body = "spec: {size: 2, other: 3}"}, 4),
          Added({.name = "of-sweep", .meta = OwnedBy(sweep, "sweep"), .body = InPhase("Running")}, 5),
          Added({.name = "loose", .meta = "labels: {part: chief},", .body = InPhase("Running")}, 6), Node("n2", 7)}) {
      store.Post(event);
      Log& log = store.cluster().log();
      WriteCheckpoint(FoldAt(log, log.last_seq())->Save(), log.checkpoints());
    }
  }

  // Opens the store again, checks every fact and checkpoint, and gives the number of records that were derived.
  std::uint64_t DerivedBy(JobKindsPtr table = nullptr) {
    store.Reopen(std::move(table));
    const Doc verified = store.Get("/v1/verify");
    EXPECT_TRUE(verified["ok"].Bool()) << verified.text();
    return store.writer().stats().derived;
  }

  Seq LastCheckpoint() { return store.cluster().log().checkpoints().LatestUpTo(store.cluster().log().last_seq()); }

  // Leaves the store as another release would have: with `from` replaced in its stamp, and no detail in `kind`'s facts.
  void Downgrade(const std::string& from, const std::string& to, const std::string& kind) {
    store.Close();
    Log log(store.path() / "clusters/default");
    ASSERT_NE(log.facts_stamp().find(from), std::string::npos);
    Describer describer(JobKinds::BuiltIn());
    log.Rederive({.describe =
                      [&](const Message&) {
                        return describer.Describe({.body = ObjectJson({.type = "v1 Unread", .name = "x"})});
                      },
                  .is_stale = [&](const Record& record) { return record.kind == kind; },
                  .facts_stamp = Replaced(log.facts_stamp(), from, to),
                  .fold_stamp = log.fold_stamp()});
  }

  TestStore store;
};

TEST_F(Deriving, ARestartDerivesNothingAndARebuildAll) {
  EXPECT_EQ(DerivedBy(), 0);
  EXPECT_EQ(LastCheckpoint(), 7);
  store.writer().Rebuild();
  EXPECT_EQ(store.writer().stats().derived, 7);
  EXPECT_EQ(LastCheckpoint(), 0);
}

TEST_F(Deriving, ANewVersionOfOneKindDerivesItsRecords) {
  const std::string digest = store.Digest();
  Downgrade(R"("Node":")", R"("Node":"0)", "Node");
  EXPECT_EQ(DerivedBy(), 2);
  EXPECT_EQ(store.Digest(), digest);
  EXPECT_EQ(DerivedBy(), 0);
}

TEST_F(Deriving, AKindThatWasNotReadBeforeDerivesItsRecords) {
  const std::string digest = store.Digest();
  Downgrade(R"("Node":)", R"("Other":)", "Node");
  EXPECT_EQ(DerivedBy(), 2);
  EXPECT_EQ(store.Digest(), digest);
}

TEST_F(Deriving, FactsThatComeOutTheSameKeepTheCheckpointsAndTheFeed) {
  Downgrade(R"("Pod":")", R"("Pod":"0)", "none");
  EXPECT_EQ(DerivedBy(), 3);
  EXPECT_EQ(LastCheckpoint(), 7);
  EXPECT_EQ(store.cluster().log().rederived_at(), 0);
}

TEST_F(Deriving, ANewVersionOfWhatAllKindsShareDerivesAll) {
  Downgrade(R"("version":)", R"("version":-)", "none");
  EXPECT_EQ(DerivedBy(), 7);
  EXPECT_EQ(LastCheckpoint(), 0);
}

TEST_F(Deriving, ANewFoldDropsTheCheckpointsAndKeepsTheFacts) {
  store.Close();
  {
    Database database(store.path() / "clusters/default", nullptr);
    Database::Batch batch(database);
    batch.Put(Column::kMeta, "fold-stamp", "0 0");
    batch.Commit();
  }
  EXPECT_EQ(DerivedBy(), 0);
  EXPECT_EQ(LastCheckpoint(), 0);
  EXPECT_EQ(store.cluster().log().rederived_at(), 7);
}

TEST_F(Deriving, ANewJobKindDerivesItsJobsAndWhatTheyOwn) {
  const std::string digest = store.Digest();
  EXPECT_EQ(DerivedBy(TableOf(kSweepKind)), 2);
  EXPECT_EQ(store.Rows("/v1/jobs?kind=Sweep", "minMember tasks.running"), Lines{"2 1"});
  EXPECT_EQ(LastCheckpoint(), 3);
  EXPECT_EQ(store.cluster().log().rederived_at(), 8);

  EXPECT_EQ(DerivedBy(TableOf(Replaced(kSweepKind, "spec.size", "spec.other"))), 1);
  EXPECT_EQ(store.Rows("/v1/jobs?kind=Sweep", "minMember"), Lines{"3"});

  EXPECT_EQ(DerivedBy(TableOf("{}")), 2);
  EXPECT_EQ(store.Digest(), digest);
}

TEST_F(Deriving, AKindThatTheLogLacksDerivesNothing) {
  EXPECT_EQ(DerivedBy(TableOf(Replaced(kSweepKind, "Sweep", "Other"))), 0);
  EXPECT_EQ(LastCheckpoint(), 7);
  EXPECT_EQ(store.cluster().log().rederived_at(), 0);
}

TEST_F(Deriving, ANewFieldOfPodsDerivesThePods) {
  DerivedBy(TableOf(kSweepKind));
  EXPECT_EQ(DerivedBy(TableOf(Replaced(kSweepKind, "}]", ", role: 'label:part'}]"))), 3);
  EXPECT_EQ(store.Rows("/v1/tasks?name=loose", "role"), Lines{"chief"});
}

TEST_F(Deriving, TheSameTableInOtherWordsDerivesNothing) {
  DerivedBy(TableOf(kSweepKind));
  EXPECT_EQ(DerivedBy(TableOf("# A comment.\nbases: {sized: {minMember: [spec.size]}, unused: {queue: spec.q}}\n"
                              "kinds: [{like: sized, kind: Sweep, apiGroup: example.com, through: Step.example.com}]")),
            0);
}

TEST_F(Deriving, ReachesTheRecordsThatATrimKept) {
  store.writer().Append(TrimMessage(*store.reader().At(Seq(6))));
  EXPECT_EQ(DerivedBy(TableOf(kSweepKind)), 2);
  EXPECT_EQ(store.cluster().log().base(), 6);
  EXPECT_EQ(LastCheckpoint(), 0);
  EXPECT_EQ(store.Rows("/v1/jobs?kind=Sweep", "minMember tasks.running"), Lines{"2 1"});
}

TEST_F(Deriving, OneThatWasInterruptedIsUndoneByTheReleaseBefore) {
  // Enough facts for several writes.
  std::string events;
  const std::string labels = fmt::format("labels: {{long: {}}},", std::string(500'000, 'x'));
  for (int version = 2; version <= 13; ++version)
    events += Added({.type = "example.com/v1 Sweep", .name = "sweep", .version = version, .meta = labels}, 8);
  store.Post(events);
  const std::string digest = store.Digest();
  store.Close();
  {
    Log log(store.path() / "clusters/default");
    Describer describer(TableOf(kSweepKind));
    const StaleFacts stale(log.facts_stamp(), TableOf(kSweepKind));
    int left = 14;
    const auto describe = [&](const Message& message) {
      if (--left == 0) throw Error(ErrorCode::kUnavailable, "killed");
      return describer.Describe(message);
    };
    EXPECT_THROW(log.Rederive({describe, [&](const Record& record) { return stale.Includes(record); },
                               stale.InterimStamp(), describer.Stamp(), log.fold_stamp()}),
                 Error);
    log.Visit(Seq(4), [](const Record& record) {
      EXPECT_EQ(fb::GetFacts(record.facts.data())->detail_type(), fb::Detail::Job);
    });
  }
  EXPECT_EQ(DerivedBy(), 14);
  EXPECT_EQ(store.Digest(), digest);
}

TEST_F(Deriving, SurvivesAPowerCutAtEveryWrite) {
  DerivedBy(TableOf(kSweepKind));
  bool struck = true;
  for (int changes = 0; struck; ++changes) {
    SCOPED_TRACE(changes);
    FaultyDisk disk(changes);
    TestStore cut;
    cut.options.env = disk.env();
    cut.Reopen();
    Fill(cut);
    disk.Arm(Fault::kPowerCut, changes);
    ErrorOf([&] { cut.writer().Append({.type = MessageType::JobKinds, .body = TableOf(kSweepKind)->user_table()}); });
    struck = disk.Strike();
    cut.Close();
    disk.Heal();
    cut.Reopen(TableOf(kSweepKind));
    EXPECT_TRUE(cut.Get("/v1/verify")["ok"].Bool());
    EXPECT_EQ(cut.Digest(), store.Digest());
  }
}

// A kind whose facts change under the same stamp would keep its old facts after an upgrade.
TEST(Stamps, FactsChangeOnlyWithTheirVersion) {
  // By kind: kFactsVersion and the kind's stamp, and a hash of its facts in the samples.
  const std::map<std::string, std::pair<std::string, std::string>> recorded{
      {"ConfigMap", {"8 1", "af47adc514075d59"}},
      {"Job.batch", {"8 job-5-14ec2e21ceac6157", "cc5598c96aad7c79"}},
      {"Node", {"8 4", "c4e501a1aaf281f0"}},
      {"Pod", {"8 7-471dd5ec5beac617", "2c286407646fd389"}},
      {"TFJob.kubeflow.org", {"8 job-5-f37ddb0df91802", "4daf12ad998409f7"}},
  };
  std::map<std::string, std::uint64_t> hashes;
  for (const char* sample : {"recordings/small/events.jsonl.xz", "incidents/waggle-pending-plugin-orphaned.jsonl"}) {
    TestStore store;
    store.Post(Sample(sample));
    store.cluster().log().Scan(Seq(), store.cluster().log().last_seq(), [&](const Record& record) {
      if (IsObject(record.type)) hashes[std::string(record.kind)] += StableHash(record.facts);
      return true;
    });
  }
  const Doc stamps(FactsStamp(*JobKinds::BuiltIn()));
  for (const auto& [kind, expected] : recorded) {
    const std::string stamp = fmt::format("{} {}", kFactsVersion, stamps["kinds"][kind].String());
    const std::string hash = fmt::format("{:x}", hashes.at(kind));
    EXPECT_EQ(std::pair(stamp, hash), expected)
        << kind
        << (stamp == expected.first ? ": raise the version of its facts" : ": record its new stamp and hash here");
  }
}

}  // namespace
}  // namespace reckon::testing
