// Stores whose files have been damaged or lost.
#include <spdlog/spdlog.h>

#include <fstream>
#include <random>

#include "base/text.h"
#include "replay/checkpoint.h"
#include "service/verify.h"
#include "tests/store/faults/setting.h"
#include "tests/support/check.h"
#include "tests/support/events.h"
#include "tests/support/test_store.h"

namespace reckon::testing {
namespace {

void Flip(const std::filesystem::path& path, std::uintmax_t at) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(static_cast<std::streamoff>(at)).get();
  file.seekp(static_cast<std::streamoff>(at)).put(static_cast<char>(byte ^ 0x10));
}

// A table file names its column among its properties.
std::filesystem::path FileOfColumn(const std::filesystem::path& store, const std::string& column) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(store)) {
    if (entry.path().extension() == ".sst" && ReadFile(entry.path()).find("name" + column) != std::string::npos)
      return entry.path();
  }
  return {};
}

class FlippedBytes : public ::testing::Test {
 protected:
  void SetUp() override {
    spdlog::set_level(spdlog::level::off);
    store.Post(Sample("recordings/small/events.jsonl.xz"));
    WriteCheckpoint(FoldAt(store.cluster().log(), Seq(700))->Save(), store.cluster().log().checkpoints());
    for (const std::string& path : paths) answers.push_back(store.Call("GET", path));
  }
  void TearDown() override { spdlog::set_level(spdlog::level::info); }

  const Lines paths{"/v1/snapshot", "/v1/snapshot?at=722", "/v1/events", "/v1/history?kind=node&name=gru4-gpu-000"};
  TestStore store;
  Lines answers;
};

TEST_F(FlippedBytes, AreNeverServed) {
  std::minstd_rand random(1);
  // Once with all in the write-ahead log, as after a crash, and once with all in tables.
  const std::array<ScratchFolder, 2> saved;
  std::filesystem::copy(store.path(), saved[0].path(), std::filesystem::copy_options::recursive);
  store.Close();
  std::filesystem::copy(store.path(), saved[1].path(), std::filesystem::copy_options::recursive);
  int detected = 0;
  for (unsigned round = 0; round < 3 * Setting("RECKON_SEEDS", 12); ++round) {
    store.Close();
    std::filesystem::remove_all(store.path() / "clusters");
    std::filesystem::copy(saved.at(round % 3 == 0 ? 0 : 1).path() / "clusters", store.path() / "clusters",
                          std::filesystem::copy_options::recursive);
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(store.path() / "clusters/default")) {
      if (entry.file_size() > 0) files.push_back(entry.path());
    }
    std::ranges::sort(files);
    const std::filesystem::path& file = files[random() % files.size()];
    const std::uintmax_t at = random() % std::filesystem::file_size(file);
    SCOPED_TRACE(fmt::format("round {}: {} at {}", round, file.filename().string(), at));
    Flip(file, at);
    store.Reopen();
    for (std::size_t index = 0; index < paths.size(); ++index) {
      const std::string outcome =
          ErrorOf([&] { EXPECT_TRUE(store.Call("GET", paths[index]) == answers[index]) << paths[index]; });
      detected += outcome == "no error" ? 0 : 1;
    }
  }
  EXPECT_GT(detected, 0);
}

TEST_F(FlippedBytes, InACheckpointAreMendedFromTheLog) {
  store.Close();
  const std::filesystem::path file = FileOfColumn(store.path(), "checkpoints");
  ASSERT_FALSE(file.empty());
  Flip(file, std::filesystem::file_size(file) / 2);
  store.Reopen();
  for (std::size_t index = 0; index < paths.size(); ++index)
    EXPECT_TRUE(store.Call("GET", paths[index]) == answers[index]);
  EXPECT_EQ(Verify(store.reader()).problems, Lines{});
}

TEST_F(FlippedBytes, InABodyStopARebuildBeforeItChangesAnything) {
  store.Close();
  const std::filesystem::path file = FileOfColumn(store.path(), "bodies");
  ASSERT_FALSE(file.empty());
  Flip(file, 100);
  store.Reopen();
  EXPECT_TRUE(Contains(ErrorOf([&] { store.Call("POST", "/v1/rebuild"); }), "nothing was changed: restore a backup"));
  EXPECT_EQ(store.Post(Node("new"))["accepted"].Int(), 1);
  store.Reopen();
  EXPECT_TRUE(store.Call("GET", paths[1]) == answers[1]);
  EXPECT_EQ(store.Rows("/v1/nodes?name=new", "name"), Lines{"new"});
}

TEST_F(FlippedBytes, StopNoWritesWhenTheLogIsPacked) {
  const auto pack = [&] {
    while (store.cluster().log().PackSome()) {
    }
  };
  store.Reopen();
  pack();
  // The next file of the index shares its keys with this one.
  store.Close();
  Flip(FileOfColumn(store.path(), "index"), 100);
  store.Reopen();
  std::string widgets;
  for (int i = 0; i < 3000; ++i) {
    widgets += fmt::format(R"({{"type":"ADDED","object":{{"apiVersion":"v1","kind":"Widget","metadata":)"
                           R"({{"name":"{0}","uid":"{0}","resourceVersion":"1"}}}}}})"
                           "\n",
                           StableHash(std::to_string(i)));
  }
  store.Post(widgets);
  store.Reopen();
  EXPECT_TRUE(Contains(ErrorOf(pack), "Damaged"));
  EXPECT_EQ(ErrorOf(pack), "no error");
  EXPECT_EQ(store.Post(Node("new"))["accepted"].Int(), 1);
}

using LostFiles = FlippedBytes;

TEST_F(LostFiles, CostNothingMoreOnceTheyAreBack) {
  namespace fs = std::filesystem;
  store.Close();
  const fs::path log = store.path() / "clusters/default";
  const ScratchFolder saved;
  fs::copy(log, saved.path());
  int refused = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(saved.path())) {
    for (const bool cut_short : {false, true}) {
      const fs::path lost = log / file.path().filename();
      SCOPED_TRACE(fmt::format("{} {}", lost.filename().string(), cut_short ? "cut short" : "missing"));
      store.Close();
      fs::remove_all(log);
      fs::copy(saved.path(), log);
      cut_short ? fs::resize_file(lost, file.file_size() * 3 / 4) : void(fs::remove(lost));
      const auto read = [&] {
        store.Reopen();
        EXPECT_TRUE(store.Call("GET", paths[2]) == answers[2]);
      };
      // A service manager tries again.
      if (ErrorOf(read) == "no error" && ErrorOf(read) == "no error") continue;
      ++refused;
      EXPECT_NE(ErrorOf(read), "no error");
      store.Close();
      fs::copy(file.path(), lost, fs::copy_options::overwrite_existing);
      EXPECT_EQ(ErrorOf(read), "no error");
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace reckon::testing
