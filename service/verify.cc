#include "service/verify.h"

#include "base/error.h"
#include "ingest/facts/describe.h"
#include "replay/base.h"
#include "replay/checkpoint.h"

namespace reckon {
namespace {

constexpr std::size_t kProblemsMax = 20;
constexpr std::uint64_t kAbandonStride = 1024;

class Verifier {
 public:
  Verifier(Log& log, JobKindsPtr kinds)
      : log_(log),
        describer_(std::move(kinds)),
        bodies_(log_.Bodies(BodyReader::Reach::kWholeLog)),
        fold_(BaseOf(log_)) {}

  Verification Run(const Views& live, const std::function<bool()>& abandoned) {
    std::vector<Seq> checkpoints;
    for (Seq seq = live.seq; (seq = log_.checkpoints().LatestUpTo(seq)) > log_.base(); --seq)
      checkpoints.push_back(seq);
    result_ = {.seq = live.seq, .records = live.seq - log_.base(), .checkpoints = checkpoints.size()};
    try {
      log_.VerifyFiles();
      // Its blocks have checksums, and one must follow on the other.
      for (const RunPart part : {RunPart::kNotes, RunPart::kEndings})
        log_.runs().Read(part, log_.base(), log_.runs().End(), log_.base(), [](std::string_view) { return true; });
      log_.ScanKept([&](const Record& record) { bodies_.Read(record.seq); });
      log_.Scan(log_.base(), live.seq, [&](const Record& record) {
        if (record.seq % kAbandonStride == 1 && abandoned && abandoned())
          throw Error(ErrorCode::kUnavailable, "the server is stopping; ask again");
        CheckRecord(record);
        if (!checkpoints.empty() && checkpoints.back() == record.seq) {
          CheckCheckpoint(record.seq);
          checkpoints.pop_back();
        }
        return true;
      });
      result_.digest = Digest(*fold_.Publish());
      if (result_.digest != Digest(live))
        NoteDerived(fmt::format("the live views have digest {}, and a fresh fold {}", Digest(live), result_.digest));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kUnavailable) throw;
      Note(error);
    }
    return std::move(result_);
  }

 private:
  void CheckRecord(Record record) {
    const Description fresh = describer_.Describe(MessageOf(record, bodies_));
    const bool same_object = fresh.kind == record.kind && fresh.scope == record.scope && fresh.name == record.name &&
                             fresh.resource_version == record.version.resource_version &&
                             (!IsObject(record.type) || fresh.uid == record.uid);
    if (!same_object || record.time < std::exchange(time_, record.time)) {
      throw Error(ErrorCode::kDamaged,
                  "record {} does not match its body or its place; restore the store from a backup", record.seq);
    }
    if (fresh.facts != record.facts)
      NoteDerived(fmt::format("the facts of record {} differ from its body", record.seq));
    if (!log_.IsIndexed(record)) NoteDerived(fmt::format("record {} is not in the index", record.seq));
    record.facts = fresh.facts;
    fold_.Apply(record);
  }

  void CheckCheckpoint(Seq seq) {
    try {
      if (Digest(*Fold(ReadCheckpoint(seq, log_.checkpoints())).Publish()) == Digest(*fold_.Publish())) return;
      NoteDerived(fmt::format("the checkpoint at seq {} differs from a fresh fold", seq));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kUnavailable) throw;
      Note(error);
    }
  }

  void Note(const Error& problem) {
    if (result_.problems.empty()) result_.first_cause = problem.cause();
    result_.problems.emplace_back(problem.what());
  }

  void NoteDerived(const std::string& problem) {
    if (result_.problems.size() < kProblemsMax) Note(Error(ErrorCode::kDamaged, "{}; run `reckon rebuild`", problem));
  }

  Log& log_;
  Describer describer_;
  BodyReader bodies_;
  Fold fold_;
  Time time_;
  Verification result_;
};

}  // namespace

Verification Verify(ClusterReader& cluster, const std::function<bool()>& abandoned) {
  const ReplayLimit::Turn turn = cluster.TakeReplayTurn();
  return cluster.Maintain([&](Log& log) { return Verifier(log, cluster.job_kinds()).Run(*cluster.Live(), abandoned); });
}

}  // namespace reckon
