#include "service/cluster_writer.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "base/assert.h"
#include "base/error.h"
#include "base/text.h"
#include "ingest/facts/stamp.h"
#include "ingest/read/event_redactor.h"
#include "ingest/read/object_events.h"
#include "replay/rehearsal.h"
#include "store/kafka/topic_cursor.h"

namespace reckon {
namespace {

constexpr std::size_t kQueueBytes = std::size_t{4} << 20;

Error ReplicaOnly() {
  return {ErrorCode::kConflict,
          "this log is a replica of a Kafka topic; write to it through a server that has --kafka"};
}

}  // namespace

class ClusterWriter::Sink final : public ResumableSink {
 public:
  Sink(ClusterWriter& writer, JobKindsPtr described_with)
      : writer_(writer), described_with_(std::move(described_with)) {
    progress_->Succeed(0, {.seq = writer.reader_.Live()->seq});
  }

  void Add(Event event) override { Advance(std::move(event), {}); }
  void Advance(std::optional<Event> event, Position position) override {
    if (event) redactor_.Apply(*event);
    progress_->Begin();
    try {
      writer_.Submit({std::move(event), described_with_, std::move(position), progress_});
    } catch (const Error&) {
      progress_->Fail(std::current_exception());
      throw;
    }
  }
  void Wait() override { progress_->Wait(); }
  Receipt receipt() const override { return progress_->receipt(); }

 private:
  ClusterWriter& writer_;
  JobKindsPtr described_with_;
  EventRedactor redactor_{writer_.redaction_, described_with_};
  std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
};

ClusterWriter::ClusterWriter(const std::string& name, Log& log, ClusterReader& reader, const ClusterOptions& options)
    : log_(log),
      reader_(reader),
      redaction_(options.redaction),
      copies_topic_(!PositionOf(kTopicPosition).empty()),
      queue_(kQueueBytes) {
  if (options.kafka && !copies_topic_ && log_.last_seq() > 0) {
    throw Error(ErrorCode::kConflict,
                "the log of {0} was not written through Kafka; serve an empty store with --kafka, and copy the history "
                "with `reckon replay --data OLD --cluster {0} | reckon ingest - --cluster {0}`",
                name);
  }
  Rehearsal::ClearUpAfter(log_);
  try {
    const MutexLock lock(mutex_);
    Reload(false);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    spdlog::warn("rebuilding {}: {}", name, error.what());
    const MutexLock lock(mutex_);
    Reload(true);
  }
  if (const TopicCursor cursor(name, [this](std::string_view key) { return PositionOf(key); });
      !cursor.log_id().empty())
    AdoptLogId(cursor.log_id());
  if (options.kafka) {
    replica_ = std::make_unique<Replica>(*this, name, *options.kafka, options.job_kinds);
    return;
  }
  const JobKindsPtr kinds = job_kinds();
  if (options.job_kinds && options.job_kinds->user_table() != kinds->user_table()) {
    if (copies_topic_) throw ReplicaOnly();
    std::vector<Entry> table{
        {EventMaker(kinds).FromBody({.type = MessageType::JobKinds, .body = options.job_kinds->user_table()}), kinds}};
    Commit(table);
  }
  thread_ = std::thread(&ClusterWriter::DrainQueue, this);
}

ClusterWriter::~ClusterWriter() {
  replica_.reset();
  queue_.Close();
  if (thread_.joinable()) thread_.join();
  const MutexLock lock(mutex_);
  try {
    if (follower_) follower_->PrepareToStop();
  } catch (const std::exception& error) {
    spdlog::warn("no checkpoint was left, which only makes the next start slower: {}", error.what());
  }
}

std::unique_ptr<ResumableSink> ClusterWriter::OpenSink(JobKindsPtr described_with) {
  return std::make_unique<Sink>(*this, std::move(described_with));
}

void ClusterWriter::Submit(Entry entry) {
  if (replica_) return replica_->Submit(std::move(entry));
  if (copies_topic_) throw ReplicaOnly();
  const std::size_t bytes = entry.bytes();
  queue_.Push(std::move(entry), bytes);
}

void ClusterWriter::Recover() {
  const MutexLock lock(mutex_);
  RecoverLocked();
}

void ClusterWriter::RecoverLocked() {
  log_.Recover();
  if (!follower_ || follower_->fold().seq() != log_.last_seq()) Reload(false);
}

void ClusterWriter::DrainQueue() {
  for (std::vector<Entry> batch; !(batch = queue_.TakeAll()).empty();) {
    std::erase_if(batch, [](const Entry& entry) { return entry.progress->failed(); });
    try {
      Commit(batch);
    } catch (const std::exception& error) {
      spdlog::error("{} could not be written: {}", Counted(batch.size(), "event"), error.what());
    }
  }
}

void ClusterWriter::Commit(std::vector<Entry>& batch) {
  const Time received_at = batch.empty() ? Now() : batch.front().received_at;
  reader_.writing_since_ = received_at;
  const absl::Cleanup done = [this] { reader_.writing_since_ = Time::max(); };
  try {
    const MutexLock lock(mutex_);
    const auto began = std::chrono::steady_clock::now();
    Write(batch);
    stats_.seconds.Observe(std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
    if (Now() - received_at > kWriterLagMax) sources().Interrupt(received_at, "its events waited for the writer");
  } catch (const std::exception& error) {
    sources().Interrupt(received_at, error.what());
    for (const Entry& entry : batch) {
      if (entry.event) ++stats_.failed;
      if (entry.progress) entry.progress->Fail(std::current_exception());
    }
    throw;
  }
}

void ClusterWriter::Write(std::vector<Entry>& batch) {
  RecoverLocked();
  const JobKindsPtr kinds = job_kinds();
  // New facts must be of one piece with those in the log.
  RECKON_ASSERT(log_.job_kinds() == kinds->user_table() && log_.facts_stamp() == FactsStamp(*kinds));
  std::optional<Describer> describer;
  std::vector<Event> events;
  events.reserve(batch.size());
  Positions positions;
  for (auto& [event, described_with, position, progress, received_at] : batch) {
    if (!position.name.empty()) positions[position.name] = std::move(position.value);
    if (!event) continue;
    if (described_with != kinds) {
      if (!describer) describer.emplace(kinds);
      event->description = describer->Describe(event->message);
    }
    events.push_back(std::move(*event));
  }

  const std::vector<Placement> placements = AppendAndFold(events, positions);
  bool table_logged = false;
  for (const auto& [record, late] : placements) {
    ++(record ? stats_.accepted : stats_.duplicates);
    if (late) ++stats_.late;
    table_logged |= record && record->type == MessageType::JobKinds;
  }
  if (table_logged && log_.job_kinds() != kinds->user_table()) Reload(false);
  // What is acknowledged is visible.
  RECKON_ASSERT(follower_->fold().seq() == log_.last_seq());
  reader_.Publish(follower_->Publish());

  auto placement = placements.begin();
  for (const Entry& entry : batch) {
    Receipt receipt{.seq = log_.last_seq()};
    if (entry.event) {
      ++(placement->record ? receipt.accepted : receipt.duplicates);
      receipt.late = placement++->late ? 1 : 0;
    }
    if (entry.progress) entry.progress->Succeed(1, receipt);
  }
  RECKON_ASSERT(placement == placements.end());
}

std::vector<Placement> ClusterWriter::AppendAndFold(std::span<Event> events, const Positions& positions) {
  Follower& follower = *follower_;
  std::size_t folded = 0;
  const auto fold_meanwhile = [&](std::span<const Placement> placements) {
    while (folded < placements.size() && !follower.writes_are_due()) {
      if (const std::optional<Record>& record = placements[folded++].record) follower.ApplyUnstored(*record);
    }
  };
  std::vector<Placement> placements;
  try {
    placements = log_.Append(events, Now(), positions, fold_meanwhile);
  } catch (...) {
    if (folded > 0) follower_.reset();
    throw;
  }
  follower.WriteWhatIsDue();
  for (const Placement& placement : std::span(placements).subspan(folded)) {
    if (placement.record) follower.Apply(*placement.record);
  }
  return placements;
}

Receipt ClusterWriter::Append(Message message) {
  const JobKindsPtr kinds = job_kinds();
  Sink sink(*this, kinds);
  sink.Add(EventMaker(kinds).FromBody(std::move(message)));
  sink.Wait();
  return sink.receipt();
}

bool ClusterWriter::HadLogged(const Description& object, Epoch epoch, Seq by) const {
  return reader_.ReadDerived([&](const Log& log) {
    const Seq latest = log.LatestOf(object.kind, object.scope, object.name);
    bool logged = false;
    if (latest == 0 || latest > by) return false;
    log.Visit(latest, [&](const Record& record) {
      logged = record.uid == object.uid && record.version >= Version{epoch, object.resource_version};
    });
    return logged;
  });
}

}  // namespace reckon
