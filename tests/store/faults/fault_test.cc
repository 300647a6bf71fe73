// Random work on a disk that fails. RECKON_SEEDS says how many seeds to run, and RECKON_FIRST_SEED where to start.
#include <spdlog/spdlog.h>

#include <future>
#include <random>

#include "replay/checkpoint.h"
#include "service/retention.h"
#include "service/verify.h"
#include "tests/store/faults/faulty_disk.h"
#include "tests/store/faults/setting.h"
#include "tests/support/check.h"
#include "tests/support/devices.h"
#include "tests/support/quotas.h"
#include "tests/support/world.h"

namespace reckon::testing {
namespace {

// A change to a device or a quota, or to what holds one.
Spec DeviceOrQuota(std::minstd_rand& random) {
  const std::string name = fmt::format("x{}", random() % 3);
  const int gpus = 1 + static_cast<int>(random() % 4);
  const std::string card = fmt::format("g{}", random() % 2);
  const std::array specs{
      devices::GpuClass(), devices::Slice("slice-" + name, name, fmt::format("{{name: {}}}", card)),
      devices::GpuClaim("claim-" + name, devices::Allocated(name, devices::Result(name, card), {})),
      quotas::KueueObject("ClusterQueue", name, "spec: {" + quotas::GpuGroup(quotas::GpuFlavor("std", gpus)) + "}"),
      quotas::KueueObject("Workload", name, "status: {" + quotas::AdmittedTo("x0", gpus) + "}", "ml")};
  return specs.at(random() % specs.size());
}

Lines HistoryWithDevicesAndQuotas(unsigned seed) {
  std::minstd_rand random(seed);
  Lines lines;
  // A check reads the whole log, so short ones give many more faults in the same time.
  for (const Happening& happening : PlausibleHistory(seed, seed % 10 == 0 ? 240 : 60)) {
    lines.push_back(AsEventLine(happening));
    if (random() % 8 == 0)
      lines.push_back(Added(devices::AtVersion(static_cast<int>(lines.size()), DeviceOrQuota(random)), happening.time));
  }
  return lines;
}

// Beside the store, one on a sound disk gets every acknowledged event. It logs each TRIM, but drops nothing.
class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed), disk_(seed), history_(HistoryWithDevicesAndQuotas(seed)) {
    store_.options.env = disk_.env();
    store_.Reopen();
    store_.cluster();
  }

  void Run(std::map<std::string, int>& struck) {
    while (next_ < history_.size() && !::testing::Test::HasFailure()) {
      const auto fault = static_cast<Fault>(random_() % 4);
      SCOPED_TRACE(fmt::format("fault {} after event {}", static_cast<int>(fault), next_));
      disk_.Arm(fault, static_cast<int>(random_() % (random_() % 2 == 0 ? 120 : 8)));
      const std::string step = WorkUntilFailure();
      disk_.Strike();
      ++struck[step];
      // A full or failing disk needs no restart, unless it struck during one.
      const bool restart =
          fault == Fault::kKill || fault == Fault::kPowerCut || step == "restart" || random_() % 4 == 0;
      if (!restart) {
        EXPECT_GE(store_.Get("/v1/nodes")["seq"].Int(), acknowledged_);
      }
      if (restart) store_.Close();
      disk_.Heal();
      if (restart) store_.Reopen();
      // A flush that failed in the background just before the disk healed may still fail one more write.
      const std::string outcome = ErrorOf([&] { Check(); });
      if (outcome == "no error") continue;
      ASSERT_TRUE(!restart &&
                  (fault == Fault::kDiskFull ? outcome.starts_with("DiskFull") : Contains(outcome, "injected")))
          << outcome;
      ++struck["recovery"];
      Check();
    }
  }

 private:
  // Gives the name of the step that failed.
  std::string WorkUntilFailure() {
    const std::array<std::pair<const char*, void (Trial::*)()>, 9> steps{{{"append", &Trial::Append},
                                                                          {"append", &Trial::Append},
                                                                          {"append", &Trial::Append},
                                                                          {"append", &Trial::Append},
                                                                          {"repeat", &Trial::Repeat},
                                                                          {"checkpoint", &Trial::Checkpoint},
                                                                          {"trim", &Trial::Trim},
                                                                          {"rebuild", &Trial::RebuildUnderWrites},
                                                                          {"restart", &Trial::Restart}}};
    for (int count = 0; count < 10 && next_ < history_.size(); ++count) {
      const auto& [name, step] = steps.at(random_() % steps.size());
      try {
        (this->*step)();
      } catch (const Error& error) {
        EXPECT_TRUE(error.code() == ErrorCode::kDiskFull || error.code() == ErrorCode::kUnavailable)
            << name << ": " << error.what();
        return name;
      }
    }
    return "idle";
  }

  void Append() {
    const std::size_t end = std::min(next_ + 1 + random_() % 12, history_.size());
    last_sent_.clear();
    for (std::size_t index = next_; index < end; ++index) last_sent_ += history_[index];
    unacknowledged_ = true;
    acknowledged_ = *store_.Post(last_sent_)["seq"].Int();
    unacknowledged_ = false;
    sent_.Post(last_sent_);
    next_ = end;
  }

  void Repeat() {
    if (!unacknowledged_ && store_.cluster().log().horizon() == 0) {
      EXPECT_EQ(store_.Post(last_sent_)["accepted"].Int(), 0);
    }
  }

  void Checkpoint() {
    Log& log = store_.cluster().log();
    if (log.last_seq() > log.base()) WriteCheckpoint(FoldAt(log, log.last_seq())->Save(), log.checkpoints());
  }

  void Trim() {
    ReviewRetention(store_.cluster(), {.age = std::chrono::hours(random_() % 100)}, store_.reader().Live()->time);
    MirrorTrim();
  }

  void MirrorTrim() {
    Cluster& twin = sent_.cluster();
    if (const Seq horizon = store_.cluster().log().horizon(); horizon > twin.log().horizon())
      twin.writer().Append(TrimMessage(*twin.reader().At(horizon)));
  }

  void RebuildUnderWrites() {
    std::future<void> rebuild = std::async(std::launch::async, &ClusterWriter::Rebuild, &store_.writer());
    Append();
    rebuild.get();
  }

  void Restart() {
    store_.Reopen();
    store_.cluster();
  }

  void Check() {
    Cluster& cluster = store_.cluster();
    cluster.writer().Recover();
    ASSERT_GE(cluster.reader().Live()->seq, acknowledged_);
    EXPECT_EQ(Verify(cluster.reader()).problems, Lines{});
    // Part of the events that failed may be there. With the rest, it must be as if nothing had happened.
    if (unacknowledged_) Resend();
    MirrorTrim();
    EXPECT_EQ(store_.Digest(), sent_.Digest());
    const Log& log = cluster.log();
    const std::string point =
        "?at=" + FormatTime(log.TimeOf(log.base() + random_() % (log.last_seq() - log.base() + 1)));
    EXPECT_EQ(store_.Digest(point), sent_.Digest(point));
    // What ended in the very instant of a trim is dropped with it.
    const Time from = log.TimeOf(log.base()) + std::chrono::seconds(1);
    if (from >= log.TimeOf(log.last_seq())) return;
    const std::string runs = "/v1/runs?from=" + FormatTime(from) + "&to=" + FormatTime(log.TimeOf(log.last_seq()));
    // What tells why a pod ended may be from before a trim.
    const std::string fields =
        "uid node phase milliGpus createdAt boundAt endedAt" + std::string(log.base() == 0 ? " cause inferred" : "");
    EXPECT_EQ(store_.Rows(runs, fields), sent_.Rows(runs, fields));
  }

  void Resend() {
    acknowledged_ = *store_.Post(last_sent_)["seq"].Int();
    sent_.Post(last_sent_);
    next_ += SplitLines(last_sent_).size();
    unacknowledged_ = false;
  }

  std::minstd_rand random_;
  FaultyDisk disk_;
  TestStore store_;
  TestStore sent_;
  Lines history_;
  std::size_t next_ = 0;
  std::string last_sent_;
  bool unacknowledged_ = false;
  std::int64_t acknowledged_ = 0;
};

TEST(Faults, NothingAcknowledgedIsLostAndTheViewsEqualAFreshFold) {
  const auto level = spdlog::get_level();
  spdlog::set_level(spdlog::level::off);
  std::map<std::string, int> struck;
  const unsigned first = Setting("RECKON_FIRST_SEED", 1);
  for (unsigned seed = first; seed < first + Setting("RECKON_SEEDS", 40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("RECKON_FIRST_SEED={}", seed));
    EXPECT_EQ(ErrorOf([&] { Trial(seed).Run(struck); }), "no error");
  }
  spdlog::set_level(level);
  EXPECT_GT(struck["append"], 0);
  for (const auto& [step, count] : struck) fmt::print("faults during {}: {}\n", step, count);
}

}  // namespace
}  // namespace reckon::testing
