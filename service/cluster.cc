#include "service/cluster.h"

#include <spdlog/spdlog.h>

#include "ingest/object_events.h"
#include "model/error.h"
#include "model/text.h"

namespace reckon {
namespace {

constexpr std::size_t kQueueBytes = std::size_t{4} << 20;

}  // namespace

class Cluster::Sink final : public ResumableSink {
 public:
  Sink(Cluster& cluster, JobKindsPtr described_with) : cluster_(cluster) {
    stream_->described_with = std::move(described_with);
    stream_->progress.Succeed(0, {.seq = cluster.Live()->seq});
  }

  void Add(Event event) override { Advance(std::move(event), {}); }
  void Advance(std::optional<Event> event, Position position) override {
    stream_->progress.Begin();
    const std::size_t bytes = event ? event->message.body.size() : 0;
    cluster_.queue_.Push({std::move(event), std::move(position), stream_}, bytes);
  }
  void Wait() override { stream_->progress.Wait(); }
  Receipt receipt() const override { return stream_->progress.receipt(); }

 private:
  Cluster& cluster_;
  std::shared_ptr<Stream> stream_ = std::make_shared<Stream>();
};

Cluster::Cluster(const std::filesystem::path& directory) : log_(directory), queue_(kQueueBytes) {
  try {
    Reload(false);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    spdlog::warn("rebuilding {}: {}", directory.string(), error.what());
    Reload(true);
  }
  writer_ = std::thread(&Cluster::RunWriter, this);
}

Cluster::~Cluster() {
  queue_.Close();
  writer_.join();
}

std::unique_ptr<ResumableSink> Cluster::OpenSink(JobKindsPtr described_with) {
  return std::make_unique<Sink>(*this, std::move(described_with));
}

void Cluster::UseJobKinds(const JobKinds& kinds) {
  const JobKindsPtr current = job_kinds();
  if (kinds.user_table() == current->user_table()) return;
  Sink sink(*this, current);
  sink.Add(EventMaker(current).FromBody({.type = MessageType::JobKinds}, kinds.user_table()));
  sink.Wait();
}

void Cluster::Rebuild() {
  const std::lock_guard lock(writer_mutex_);
  Reload(true);
}

void Cluster::RunWriter() {
  for (std::vector<Queued> batch; !(batch = queue_.TakeAll()).empty();) {
    std::erase_if(batch, [](const Queued& queued) { return queued.stream->progress.failed(); });
    try {
      const std::lock_guard lock(writer_mutex_);
      Write(batch);
    } catch (const std::exception& error) {
      spdlog::error("{} could not be written: {}", Counted(batch.size(), "event"), error.what());
      for (const Queued& queued : batch) queued.stream->progress.Fail(std::current_exception());
    }
  }
}

void Cluster::Write(std::vector<Queued>& batch) {
  if (!follower_) Reload(false);
  std::optional<Describer> describer;
  std::vector<Event> events;
  events.reserve(batch.size());
  Positions positions;
  for (auto& [event, position, stream] : batch) {
    if (!position.name.empty()) positions[position.name] = std::move(position.value);
    if (!event) continue;
    if (stream->described_with != kinds_) {
      if (!describer) describer.emplace(kinds_);
      event->description = describer->Describe(event->message);
    }
    events.push_back(std::move(*event));
  }

  const std::vector<Placement> placements = log_.Append(events, Now(), positions);
  bool table_logged = false;
  for (const auto& [record, late] : placements) {
    if (!record) continue;
    follower_->Apply(*record);
    table_logged |= record->type == MessageType::JobKinds;
  }
  if (table_logged && log_.job_kinds() != kinds_->user_table()) Reload(false);
  Publish();

  auto placement = placements.begin();
  for (const Queued& queued : batch) {
    Receipt receipt{.seq = log_.last_seq()};
    if (queued.event) {
      ++(placement->record ? receipt.accepted : receipt.duplicates);
      receipt.late = placement++->late ? 1 : 0;
    }
    queued.stream->progress.Succeed(1, receipt);
  }
}

void Cluster::Reload(bool rederive) {
  const std::unique_lock derived(derived_mutex_);
  follower_.reset();
  recent_.Clear();
  if (std::string table = log_.job_kinds(); table != kinds_->user_table()) {
    auto kinds = std::make_shared<const JobKinds>(std::move(table));
    const std::lock_guard lock(live_mutex_);
    kinds_ = std::move(kinds);
  }
  Describer describer(kinds_);
  if (rederive || log_.facts_stamp() != describer.Stamp()) {
    if (log_.last_seq() > 1) spdlog::info("deriving the facts of {} again", Counted(log_.last_seq(), "record"));
    log_.Rederive(describer.Stamp(), [&](const Message& message) { return describer.Describe(message); });
  }
  follower_ = std::make_unique<Follower>(log_);
  Publish();
}

void Cluster::Publish() {
  ViewsPtr views = follower_->Publish();
  {
    const std::lock_guard lock(live_mutex_);
    live_.swap(views);
  }
  advanced_.notify_all();
}

ViewsPtr Cluster::Live() const {
  const std::lock_guard lock(live_mutex_);
  return live_;
}

ViewsPtr Cluster::Await(Seq seq, Duration patience) const {
  std::unique_lock lock(live_mutex_);
  advanced_.wait_for(lock, patience, [&] { return live_->seq >= seq; });
  return live_;
}

Seq Cluster::Resolve(const Point& point) const {
  const ViewsPtr live = Live();
  if (const Time* time = std::get_if<Time>(&point)) {
    if (*time >= live->time) return live->seq;
    const auto hold = HoldDerived();
    return log_.SeqAt(*time);
  }
  const Seq seq = std::get<Seq>(point);
  if (seq <= live->seq) return seq;
  throw Error(ErrorCode::kBeyondEnd, "seq {} is beyond the log, which ends at {}; ask for an earlier one", seq,
              live->seq);
}

ViewsPtr Cluster::At(Seq seq) {
  if (ViewsPtr live = Live(); live->seq == seq) return live;
  const auto hold = HoldDerived();
  return recent_.At(log_, seq);
}

std::vector<KnownObject> Cluster::Existing(std::string_view kind, std::string_view scope) {
  std::vector<ObjectPtr> objects;
  {
    const std::lock_guard lock(writer_mutex_);
    if (!follower_) Reload(false);
    objects = follower_->fold().Existing(kind);
  }
  std::vector<KnownObject> known;
  for (const ObjectPtr& object : objects) {
    if (scope.empty() || object->id->scope() == scope)
      known.push_back({object->id, object->rank.version, object->facts});
  }
  return known;
}

JobKindsPtr Cluster::job_kinds() const {
  const std::lock_guard lock(live_mutex_);
  return kinds_;
}

}  // namespace reckon
