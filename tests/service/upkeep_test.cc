// Retention, backups, redaction, access, and the description of the API.
#include <fstream>
#include <future>

#include "api/api.h"
#include "api/kube/watch.h"
#include "base/text.h"
#include "service/backup.h"
#include "service/reservations.h"
#include "service/retention.h"
#include "service/verify.h"
#include "tests/support/check.h"
#include "tests/support/pods.h"
#include "tests/support/world.h"

namespace reckon::testing {
namespace {

void TrimTo(TestStore& store, Seq seq) {
  store.writer().Append(TrimMessage(*store.reader().At(seq)));
  ReviewRetention(store.cluster(), {}, {});
  ASSERT_EQ(store.cluster().log().base(), seq);
}

TEST(Retention, EveryRetainedPointAnswersAsBefore) {
  TestStore store;
  store.Post(Sample("recordings/small/events.jsonl.xz"));
  Lines paths;
  for (const std::string point : {"800", "900", "1144"}) {
    for (const std::string view : {"snapshot", "findings", "queues"})
      paths.push_back(fmt::format("/v1/{}?at={}", view, point));
    for (const std::string kind : {"api/v1/pods", "api/v1/nodes", "apis/batch/v1/jobs"})
      paths.push_back(fmt::format("/kube/default/{}/{}", point, kind));
  }
  paths.emplace_back("/v1/events?from=800&to=1144");
  const auto answers = [&] {
    Lines all;
    for (const std::string& path : paths) all.push_back(store.Call("GET", path));
    return all;
  };
  const Lines before = answers();
  for (const Seq seq : {Seq(300), Seq(800)}) {
    TrimTo(store, seq);
    EXPECT_TRUE(answers() == before);
  }
  store.Reopen();
  store.Call("POST", "/v1/rebuild");
  EXPECT_TRUE(answers() == before);
  EXPECT_EQ(Verify(store.reader()).problems, Lines{});
  EXPECT_EQ(store.Get("/v1/status")["firstSeq"].Int(), 801);
  for (const std::string path : {"/v1/nodes?at=799", "/v1/nodes?at=2020-01-01T00:00:00Z", "/v1/events?from=5",
                                 "/v1/changes?from=5", "/v1/timeline?from=5"})
    EXPECT_TRUE(Contains(ErrorOf([&] { store.Get(path); }),
                         "Gone: the log has been trimmed, and its earliest point is seq 800"))
        << path;
  EXPECT_EQ(store.Get("/v1/timeline")["fromSeq"].Int(), 800);
  EXPECT_TRUE(Contains(store.Get("/v1/history?kind=node&name=gru4-gpu-000").text(), R"("exists":true)"));

  TestStore copy;
  copy.Post(store.Call("GET", "/v1/events"));
  for (const std::string view : {"/v1/nodes", "/v1/tasks"})
    EXPECT_EQ(copy.Get(view)["items"].Serialized(), store.Get(view)["items"].Serialized());
}

TEST(Retention, KeepsTalliesReservationsAndLateEventsInTheirPlace) {
  TestStore store;
  const Spec done{.name = "done", .version = 2, .meta = OwnedBy("batch/v1 Job", "j"), .body = InPhase("Succeeded")};
  Spec stale = done;
  stale.version = 1;
  stale.body = InPhase("Running");
  store.Post(GpuNode("n1", 4) + Added(GpuPod("p", 1)) +
             Added({.type = "batch/v1 Job", .name = "j", .body = "spec: {completions: 5}"}) + Deleted(done, 5) +
             Node("n2", 90'000));
  ASSERT_TRUE(Reserve(store.cluster(), {"r", "me", {{"p", "n1"}}}).refusals.empty());
  const std::string digest = store.Digest();
  TrimTo(store, Seq(6));
  store.Reopen(std::make_shared<const JobKinds>(R"({"kinds":[{"apiGroup":"example.com","kind":"Run"}]})"));
  EXPECT_EQ(store.Post(GpuNode("n1", 4))["duplicates"].Int(), 1);
  store.Post(Added(stale, 3) + Deleted(done, 5));
  EXPECT_EQ(store.Digest(), digest);
  EXPECT_EQ(store.Rows("/v1/tasks?job=j", "name phase"), Lines{"done Succeeded"});
}

TEST(Retention, NoRepeatCountsTwiceAndWhatIsNewStillShows) {
  TestStore store;
  const std::string owner = OwnedBy("batch/v1 Job", "j");
  const Spec first{.name = "w", .uid = "u1", .version = 2, .meta = owner, .body = InPhase("Succeeded")};
  const Spec other{.name = "x", .version = 3, .meta = owner, .body = InPhase("Succeeded")};
  const std::string events =
      Added({.type = "batch/v1 Job", .name = "j", .body = "spec: {completions: 9}"}) + Deleted(first, 1) +
      Deleted(other, 1) +
      Added({.name = "w", .uid = "u2", .version = 5, .meta = owner, .body = InPhase("Running")}, 2) +
      Added({.name = "w", .uid = "u2", .version = 4, .meta = owner, .body = InPhase("Pending")}, 2) +
      Node("n1", 90'000) + Node("n2", 90'001);
  store.Post(events);
  TrimTo(store, Seq(7));
  EXPECT_EQ(store.Rows("/v1/history?kind=pod&name=w", "uid exists").back(), "u2 true");
  EXPECT_EQ(ViewsAtVersion(store.reader(), "Pod", "5"), store.reader().Live());
  store.Reopen();
  store.Post(events + EventLine("DELETED", ObjectJson(other)) +
             Added({.name = "new", .version = 6, .body = InPhase("Running")}, 3));
  const Spec old{.name = "old", .body = InPhase("Running")};
  store.Post(Added(old, 3) + ObjectJson(old));
  EXPECT_EQ(store.Rows("/v1/jobs", "tasks.succeeded"), Lines{"2"});
  EXPECT_EQ(store.Rows("/v1/tasks?name=new", "name"), Lines{"new"});
  EXPECT_EQ(Verify(store.reader()).problems, Lines{});
}

TEST(Retention, ATableThatFollowsATrimGivesTheSameViewsWhenEverTheTrimIsDone) {
  Lines digests;
  for (const bool done_at_once : {true, false}) {
    TestStore store;
    store.Post(Added({.type = "example.com/v1 Run", .name = "r"}) +
               Deleted({.name = "p", .meta = OwnedBy("example.com/v1 Run", "r"), .body = InPhase("Succeeded")}) +
               Node("n1", 90'000));
    store.writer().Append({.type = MessageType::Trim, .body = R"({"through":3})"});
    if (done_at_once) ReviewRetention(store.cluster(), {}, {});
    store.Reopen(std::make_shared<const JobKinds>(R"({"kinds":[{"apiGroup":"example.com","kind":"Run"}]})"));
    digests.push_back(store.Digest());
  }
  EXPECT_EQ(digests[0], digests[1]);
}

TEST(Retention, ANewJobKindReachesObjectsFromBeforeTheTrim) {
  TestStore store;
  store.Post(Added({.type = "example.com/v1 Run", .name = "r"}) + Node("n1", 1) + Node("n2", 2));
  TrimTo(store, Seq(3));
  store.Reopen(std::make_shared<const JobKinds>(R"({"kinds":[{"apiGroup":"example.com","kind":"Run"}]})"));
  EXPECT_EQ(store.Rows("/v1/jobs", "name"), Lines{"r"});
}

TEST(Retention, ATrimInTheMiddleOfAnOldListLosesNoneOfIt) {
  for (const Retention& retention : {Retention{.age = std::chrono::hours(1)}, Retention{.bytes = 1}}) {
    TestStore store;
    std::string first_part = Node("early", 0) + Node("early", 1, 2);
    for (int version = 100; version < 1300; ++version) first_part += Node(std::to_string(version), 5, version);
    store.Post(first_part);
    ReviewRetention(store.cluster(), retention, Now());
    EXPECT_EQ(store.cluster().log().base(), 2);
    store.Post(Node("rest", 5, 50));
    EXPECT_EQ(store.Rows("/v1/nodes?name=rest", "name"), Lines{"rest"});
  }
}

TEST(Retention, ACopyOfATrimmedLogKeepsItsEpochsAndCanBeResumed) {
  TestStore store;
  const Spec first{.name = "p", .version = 9, .body = InPhase("Running")};
  store.Post(Added({.name = "lost", .version = 500}) +
             EventLine("RESET", List("v1 Pod", 10, ObjectJson(first)), R"("epoch":1,)" + Timed(1)) +
             Added({.name = "q", .version = 11, .body = InPhase("Running")}, 2));
  TrimTo(store, Seq(4));
  const std::string lines = store.Call("GET", "/v1/events?to=4");
  Lines seqs;
  for (const std::string& line : SplitLines(lines)) seqs.push_back(Doc(line)["seq"].Scalar());
  EXPECT_EQ(seqs, (Lines{"0", "0", "4"}));
  TestStore copy;
  copy.Post(lines);
  EXPECT_EQ(copy.Rows("/v1/tasks", "name"), (Lines{"p", "q"}));
  copy.Post(Deleted({.name = "p", .version = 20}, 3));
  EXPECT_EQ(copy.Rows("/v1/tasks", "name"), Lines{"q"});
}

TEST(Retention, NothingGoesByDefaultAndASizeCapGivesTheSpaceBack) {
  TestStore store;
  store.Post(Sample("recordings/large/events.jsonl.xz"));
  const std::string digest = store.Digest();
  Log& log = store.cluster().log();
  ReviewRetention(store.cluster(), {}, Time::max());
  log.Flush();
  EXPECT_EQ(log.base(), 0);
  const std::uint64_t cap = log.DiskBytes() * 2 / 3;
  // A reader that stalls holds on to the old files, which is no reason to trim more.
  log.Scan(Seq(), Seq(1), [&](const Record& /*record*/) {
    std::async(std::launch::async, [&] {
      for (int round = 0; round < 12; ++round) ReviewRetention(store.cluster(), {.bytes = cap}, Now());
    }).get();
    return false;
  });
  EXPECT_LE(log.TableBytes(), cap);
  EXPECT_GT(log.last_seq() - log.base(), 1100);
  store.Reopen();
  EXPECT_EQ(store.Digest(), digest);
  EXPECT_LE(store.cluster().log().DiskBytes(), cap + cap / 10);
}

class Backups : public ::testing::Test {
 protected:
  void SetUp() override {
    store.Post(Sample("recordings/small/events.jsonl.xz"));
    store.Post(Node("n1"), "?cluster=other");
    TrimTo(store, Seq(200));
    TakeBackup(backup, {"default", "other"},
               [&](const std::string& name) { return std::make_unique<LocalApi>(store.clusters(), name); });
  }

  TestStore store;
  ScratchFolder folder;
  const std::filesystem::path backup = folder.path() / "backup";
  const std::filesystem::path data = folder.path() / "data";
};

TEST_F(Backups, RestoreToTheSameViewsUnderANewLogId) {
  EXPECT_EQ(Restore(backup, data).front().digest, store.Digest());
  EXPECT_TRUE(Contains(ErrorOf([&] { Restore(backup, data); }), "is not empty"));
  EXPECT_TRUE(Contains(ErrorOf([&] { Clusters(backup, StoreDirectory::IfMissing::kCreate); }), "is a backup"));
  Clusters restored(data, StoreDirectory::IfMissing::kRefuse);
  EXPECT_EQ(Digest(*restored.Get("default").reader().At(Seq(722))), store.Digest("?at=722"));
  EXPECT_EQ(restored.Get("other").reader().Live()->seq, 1);
  EXPECT_NE(restored.Get("default").reader().log_id(), store.reader().log_id());
}

TEST_F(Backups, OneThatIsDamagedOrWrongLeavesNoStore) {
  const std::string manifest = ReadFile(backup / "backup.json");
  std::ofstream(backup / "backup.json") << Replaced(manifest, store.Digest(), "0000000000000000");
  EXPECT_TRUE(Contains(ErrorOf([&] { Restore(backup, data); }), "do not have the digest"));
  std::ofstream(backup / "backup.json") << manifest;
  const std::vector<std::filesystem::directory_entry> files(
      std::filesystem::directory_iterator(backup / "clusters/default"), {});
  const auto largest = std::ranges::max(files, {}, [](const auto& file) { return file.file_size(); });
  std::fstream(largest.path(), std::ios::in | std::ios::out).seekp(100) << "damage";
  const std::string refusal = ErrorOf([&] { Restore(backup, data); });
  EXPECT_TRUE(Contains(refusal, "Damaged: the backup of default did not pass"));
  EXPECT_TRUE(Contains(refusal, largest.path().string()));
  std::filesystem::remove(backup / "backup.json");
  EXPECT_TRUE(Contains(ErrorOf([&] { Restore(backup, data); }), "cut short"));
  EXPECT_TRUE(std::filesystem::is_empty(data));
}

TEST(Redaction, DropsEnvironmentValuesAndChosenAnnotationsEverywhere) {
  TestStore store;
  store.options.redaction = {true, {"team/key", "vault.io/*"}};
  store.Reopen();
  const std::string spec =
      "{containers: [{name: c, env: [{name: A, value: hush}, {name: B, valueFrom: {fieldRef: {fieldPath: "
      "spec.nodeName}}}]}]}";
  const std::string notes =
      R"(annotations: {team/key: hush, vault.io/role: hush, team/other: stays, copy: '{"env":[{"value":"hush"}]}'})";
  store.Post(Added({.name = "p", .meta = notes, .body = "spec: " + spec}) +
             List("batch/v1 Job", 3,
                  ObjectJson({.type = "batch/v1 Job",
                              .name = "j",
                              .body = "spec: {template: {metadata: {" + notes + "}, spec: " + spec + "}}"})));
  store.Post(Added({.type = "ray.io/v1 RayJob",
                    .name = "r",
                    .meta = R"(annotations: {original: '{"metadata":{"team/key":"hush"}}'})",
                    .body = "spec: {runtimeEnvYAML: hush, driver: {envVars: {A: hush}, env: {B: hush}}}"}));
  store.Post(Added({.type = "example.com/v1 Run",
                    .name = "others",
                    .meta = "labels: {env: env_vars}, annotations: {a.io/applied: hush, b.io/last-applied: hush, "
                            "packed: H4sIhush, yaml: 'env: [hush]'}",
                    .body = "spec: {env: [A=hush], runtimeEnv: hush, serveConfigV2: 'env_vars: {A: hush}', "
                            "sparkConf: {spark.executorEnv.A: hush, spark.kubernetes.driverEnv.A: hush}}"}));
  const std::string log = store.Call("GET", "/v1/events");
  EXPECT_FALSE(Contains(log, "hush"));
  for (const std::string kept :
       {R"({"name":"A","value":""})", "spec.nodeName", R"("team/other":"stays")", R"("env":"env_vars")"})
    EXPECT_TRUE(Contains(log, kept));
  EXPECT_EQ(Verify(store.reader()).problems, Lines{});
}

std::string Verdict(const Access& access, Scope scope, const std::map<std::string_view, std::string_view>& headers) {
  const Request request{
      .header = [&](std::string_view name) { return headers.contains(name) ? headers.at(name) : ""; }};
  const std::string outcome = ErrorOf([&] { access.Check(scope, request); });
  return outcome.substr(0, outcome.find(':'));
}

TEST(Access, OtherOriginsAndBorrowedNamesAreRefused) {
  const Access access("", {"Reckon.example"});
  EXPECT_EQ(Verdict(access, Scope::kIngest, {{"Host", "127.0.0.1:7420"}, {"Origin", "http://127.0.0.1:7420"}}),
            "no error");
  for (const char* host : {"localhost:1", "[::1]:1", "reckon.example"})
    EXPECT_EQ(Verdict(access, Scope::kRead, {{"Host", host}}), "no error");
  EXPECT_EQ(Verdict(access, Scope::kRead, {{"Host", "rebound.example:7420"}}), "Forbidden");
  for (const char* origin : {"http://127.0.0.1:8080", "null"})
    EXPECT_EQ(Verdict(access, Scope::kIngest, {{"Host", "127.0.0.1:7420"}, {"Origin", origin}}), "Forbidden");
  EXPECT_EQ(Verdict(access, Scope::kRead, {{"Host", "127.0.0.1:7420"}, {"Sec-Fetch-Site", "same-site"}}), "Forbidden");
}

TEST(Access, ATokenFileIsReadAsEditorsSaveItAndNeverQuoted) {
  const ScratchFolder folder;
  const auto load = [&](const std::string& text) {
    std::ofstream(folder.path() / "tokens") << text;
    return Access(folder.path() / "tokens", {});
  };
  const Access access = load(
      "\xef\xbb\xbf"
      "0123456789abcdef\tread, reserve\r\n\r\n# a comment\r\nCN=someone-with-a-long-name ingest # why");
  EXPECT_EQ(Verdict(access, Scope::kReserve, {{"Authorization", "Bearer 0123456789abcdef"}}), "no error");
  EXPECT_EQ(Verdict(access, Scope::kIngest, {{"Authorization", "Bearer 0123456789abcdef"}}), "Forbidden");
  EXPECT_EQ(Verdict(access, Scope::kIngest, {{"Authorization", "Bearer CN=someone-with-a-long-name"}}), "Unauthorized");
  EXPECT_EQ(ErrorOf([&] { access.Check(Scope::kIngest, {.client_name = "someone-with-a-long-name"}); }), "no error");
  EXPECT_EQ(Verdict(access, Scope::kRead, {}), "Unauthorized");
  for (const std::string text :
       {"\nhush read", "\nhushhushhushhush", "\nhushhushhushhush admin", "\nhushhushhushhush open"}) {
    const std::string message = ErrorOf([&] { load(text); });
    EXPECT_TRUE(Contains(message, "line 2"));
    EXPECT_FALSE(Contains(message, "hush"));
  }
}

TEST(Limits, AReplayPastTheLimitIsRefusedAndLiveReadsGoOn) {
  TestStore store;
  store.options.replays = std::make_shared<ReplayLimit>(1, Duration());
  store.Reopen();
  store.Post(Node("n1") + Node("n2"));
  auto turn = store.options.replays->Enter();
  EXPECT_TRUE(
      Contains(ErrorOf([&] { store.Get("/v1/nodes?at=1"); }), "Unavailable: the server is at its limit of 1 replays"));
  store.cluster().reader().Maintain([&](Log&) {
    EXPECT_TRUE(Contains(ErrorOf([&] { store.Get("/v1/verify"); }), "at its limit"));
    std::async(std::launch::async, [&] { ReviewRetention(store.cluster(), {}, Now()); }).get();
  });
  EXPECT_EQ(store.Rows("/v1/nodes", "name").size(), 2);
  turn.reset();
  EXPECT_TRUE(Contains(ErrorOf([&] { Verify(store.reader(), [] { return true; }); }), "is stopping"));
  EXPECT_EQ(store.Rows("/v1/nodes?at=1", "name").size(), 1);
}

TEST(OpenApi, DescribesEveryRouteAndRowAndNothingElse) {
  TestStore store;
  const Doc description = store.Get("/openapi.json");
  std::set<std::string> described;
  for (const Json& path : description["paths"].Members()) {
    for (const Json& operation : path.Members()) {
      std::set<std::string> parameters;
      for (const Json& parameter : operation["parameters"].Items()) {
        if (parameter["in"].String() == "query") parameters.insert(parameter["name"].Scalar());
      }
      described.insert(fmt::format("{} {} {} {}", operation.key(), path.key(), operation["x-scope"].String(),
                                   Joined({parameters.begin(), parameters.end()}, " ")));
    }
  }
  std::set<std::string> served;
  for (const Route& route : AllRoutes()) {
    std::vector<std::string_view> parameters = Split(route.parameters, ' ');
    std::erase(parameters, "*");
    std::ranges::sort(parameters);
    if (!route.path.starts_with("/console/"))
      served.insert(fmt::format("{} {} {} {}", route.method == "*" ? "get" : Lowered(route.method), route.path,
                                ScopeName(route.scope), Joined({parameters.begin(), parameters.end()}, " ")));
  }
  EXPECT_EQ(described, served);

  store.Post(GpuNode("n1", 1) + Added(GpuPod("p", 1)) + Group("g", "") + Added(GpuPod("lost", 1, "nodeName: n9,")));
  Reserve(store.cluster(), {"r", "me", {{"p", "n1"}}});
  const auto keys = [](const Json& object) {
    Lines names;
    for (const Json& member : object.Members()) names.emplace_back(member.key());
    return names;
  };
  for (const std::string row : {"Node", "Task", "Job", "Queue", "Finding", "Reservation"})
    EXPECT_EQ(keys(store.Get("/v1/" + Lowered(row) + 's')["items"].Items().at(0)),
              keys(description["components"]["schemas"][row]["properties"]));
}

}  // namespace
}  // namespace reckon::testing
