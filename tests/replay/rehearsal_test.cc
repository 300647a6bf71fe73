// A rebuild beside writes and reads.
#include "replay/rehearsal.h"

#include "ingest/facts/describe.h"
#include "tests/support/check.h"
#include "tests/support/world.h"

namespace reckon::testing {
namespace {

// Otherwise a rebuild would stop the writes of a log that is sound.
TEST(Rehearsal, FindsNoFaultInALogThatIsWrittenMeanwhile) {
  for (unsigned seed = 1; seed <= 8; ++seed) {
    TestStore store;
    const std::vector<Happening> history = seed % 2 == 0 ? ChaoticHistory(seed, 120) : PlausibleHistory(seed, 120);
    std::size_t sent = 0;
    for (; sent < history.size() / 2; ++sent) store.Post(AsEventLine(history[sent]));
    Log& log = store.cluster().log();
    const Seq half = log.last_seq();
    Describer describer(JobKinds::BuiltIn());
    const auto describe_and_write = [&](const Message& message) {
      if (sent < history.size()) store.Post(AsEventLine(history[sent++]));
      return describer.Describe(message);
    };
    const Rehearsal rehearsal(
        log, {.describe = describe_and_write, .facts_stamp = log.facts_stamp(), .fold_stamp = log.fold_stamp()});
    EXPECT_TRUE(rehearsal.found_log_sound()) << "seed " << seed;
    EXPECT_EQ(rehearsal.described(), half);
    EXPECT_GT(log.last_seq(), half);
  }
}

TEST(Rehearsal, WhatOneThatWasKilledHasLeftGoesAtTheNextStart) {
  TestStore store;
  store.Post(Node("n1"));
  store.Close();
  const std::filesystem::path left = store.path() / "clusters/default/rebuild";
  std::filesystem::create_directories(left / "part");
  store.Reopen();
  EXPECT_EQ(store.Rows("/v1/nodes", "name"), Lines{"n1"});
  EXPECT_FALSE(std::filesystem::exists(left));
}

}  // namespace
}  // namespace reckon::testing
