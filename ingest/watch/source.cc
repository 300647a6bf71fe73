#include "ingest/watch/source.h"

#include <atomic>
#include <future>

#include "ingest/json_splitter.h"
#include "model/string_map.h"
#include "model/text.h"

namespace reckon {
namespace {

using std::chrono::seconds;

constexpr seconds kCatchUpRound{1};
constexpr seconds kRoundBeforeAudit{10};
constexpr std::chrono::hours kAuditEvery{1};
// An audit waits this many times as long as the last one took, so a network that flaps does not keep the server
// listing.
constexpr int kAuditSpacing = 20;
constexpr std::chrono::milliseconds kSecondOpinionAfter{500};
constexpr int kFruitlessWatchesMax = 3;
constexpr seconds kForbiddenPause{5};
constexpr std::size_t kPageItemsMax = 32'000;

// What the log held of a collection before a list was asked for. A consistent list is later than all of it, so it
// can only contradict this if the cluster's storage went back in time.
class Memory {
 public:
  Memory(WatchedLog& log, const Collection& collection, Epoch epoch, std::optional<ResourceVersion> complete_to)
      : epoch_(epoch),
        complete_to_(complete_to),
        highest_{epoch, complete_to.value_or(ResourceVersion{})},
        objects_(log.Live()->OfKind(collection.resource.kind()).In(collection.scope)) {
    for (const ObjectPtr& object : objects_) {
      versions_.emplace(object->id->uid(), object->rank.version);
      highest_ = std::max(highest_, object->rank.version);
    }
  }

  bool Contradicts(ResourceVersion list_version) const { return Version{epoch_, list_version} < highest_; }

  // An object that is older than it was, or that is back from its deletion.
  bool Contradicts(const Description& item) const {
    const auto known = versions_.find(item.uid);
    return known != versions_.end() ? Version{epoch_, item.resource_version} < known->second
                                    : item.resource_version <= complete_to_;
  }

  bool Holds(const Description& item) const {
    const auto known = versions_.find(item.uid);
    return known != versions_.end() && known->second == Version{epoch_, item.resource_version};
  }

 private:
  Epoch epoch_;
  std::optional<ResourceVersion> complete_to_;
  Version highest_;
  std::vector<ObjectPtr> objects_;
  ViewMap<Version> versions_;
};

std::string RuleToAdd(const Collection& collection) {
  const std::string kind = collection.resource.kind();
  return fmt::format(
      "RBAC forbids it; add this rule to reckon's {}: {{apiGroups: [\"{}\"], resources: [\"{}\"], {}verbs: [\"list\", "
      "\"watch\"]}}",
      collection.scope.empty() ? "ClusterRole" : "Role in " + collection.scope, KindGroup(kind),
      collection.resource.plural,
      collection.only_name.empty() ? "" : "resourceNames: [\"" + collection.only_name + "\"], ");
}

}  // namespace

std::optional<ResumePoint> ResumePoint::Parse(const std::string& position) {
  const std::vector<std::string_view> fields = Split(position, ' ');
  if (fields.size() < 4) return std::nullopt;
  return ResumePoint{
      {ParseNumber<Epoch>(fields[0]).value_or(0), ResourceVersion::Parse(fields[1]).value_or(ResourceVersion{})},
      std::string(fields[2]),
      ParseNumber<std::uint64_t>(fields[3]).value_or(0)};
}

std::string ResumePoint::ToString() const {
  return fmt::format("{} {} {} {}", version.epoch, version.resource_version.ToString(), api_version, server);
}

class Source::Attempt {
 public:
  Attempt(Source& source, std::stop_token stop)
      : source_(source),
        context_(source.context_),
        log_(context_.log),
        collection_(source.collection_),
        stop_(std::move(stop)) {
    const auto resume = ResumePoint::Parse(log_.PositionOf(collection_.Name()));
    epoch_ = log_.EpochOf(kind_);
    if (resume && resume->version.epoch == epoch_) at_ = resume->version.resource_version;
    if (resume && resume->server != server_) source_.must_list_ = true;
  }

  ~Attempt() {
    over_ = true;
    try {
      // The next attempt starts from the stored position, so that must have stopped moving.
      sink_->Wait();
    } catch (const std::exception&) {
      // The events that were not stored will come again.
    }
  }

  // Ends only by throwing.
  [[noreturn]] void Run() {
    std::optional<ResourceVersion> catch_up_to;
    if (at_ && !source_.must_list_) {
      catch_up_to = Probe();
      audit_wanted_ = true;
    } else {
      Relist();
      BecomeCurrent();
    }
    while (true) {
      // The server accepts any watch at first. Only a short one that ends well shows that resuming has worked.
      const std::size_t events = Watch(catch_up_to     ? kCatchUpRound
                                       : audit_wanted_ ? std::min<Duration>(kRoundBeforeAudit, context_.timeout)
                                                       : context_.timeout);
      Probe();
      if (fruitless_watches_ > 0 || (catch_up_to && events > 0 && at_ < catch_up_to)) continue;
      BecomeCurrent();
      if (catch_up_to) {
        catch_up_to.reset();
      } else {
        source_.backoff_.Reset();
        AuditIfDue();
      }
    }
  }

 private:
  KubeClient NewClient() {
    return {context_.session, context_.quiet_max(),
            [this] { return stop_.stop_requested() || over_ || contradicted_ || log_.EpochOf(kind_) > epoch_; }};
  }

  void Store(std::optional<Event> event, ResourceVersion version) {
    at_ = std::max(version, at_.value_or(version));
    sink_->Advance(
        std::move(event),
        {collection_.Name(), ResumePoint{{epoch_, *at_}, collection_.resource.api_version, server_}.ToString()});
    source_.health_.NoteContact({epoch_, *at_});
  }

  void BecomeCurrent() {
    sink_->Wait();
    source_.health_.Regain();
  }

  // A watch from a version that is in the future just stays silent, so each one is preceded by this check.
  ResourceVersion Probe() {
    const ResourceVersion current = CurrentVersion(client_, collection_);
    if (current >= at_) return current;
    source_.must_list_ = true;
    throw Error(ErrorCode::kUnavailable, "the cluster is at version {}, behind the log's {}; listing again",
                current.ToString(), at_->ToString());
  }

  // Logs a whole list. Gives nothing, and removes nothing, if it contradicts `memory`.
  std::optional<std::pair<Event, ResourceVersion>> List(KubeClient& client, EventSink& sink, MessageType type,
                                                        const Memory* memory) const {
    Listing listing(client, collection_, kinds_, epoch_, source_.page_items_);
    if (memory != nullptr && memory->Contradicts(listing.version())) return std::nullopt;
    while (auto item = listing.Next()) {
      if (memory != nullptr && memory->Contradicts(item->description)) return std::nullopt;
      if (memory == nullptr || !memory->Holds(item->description)) sink.Add(std::move(*item));
    }
    ListEnd end = listing.end();
    // A list of one name cannot speak for its neighbours, and at version 0 it removes none.
    if (!collection_.only_name.empty()) end.version = {};
    return std::pair(EventMaker(kinds_).FromListEnd({.type = type, .epoch = epoch_}, end), listing.version());
  }

  void Relist() {
    source_.must_list_ = true;
    const auto checked_list = [&] {
      sink_->Wait();
      const Memory memory(log_, collection_, epoch_, at_);
      return List(client_, *sink_, MessageType::List, &memory);
    };
    auto listed = checked_list();
    // A RESET wipes the tallies, so it takes two lists to cause one.
    if (!listed && Pause(kSecondOpinionAfter, stop_)) listed = checked_list();
    if (!listed) {
      if (stop_.stop_requested()) throw Error(ErrorCode::kUnavailable, "stopped");
      source_.health_.Lose(SourceState::kListing,
                           fmt::format("the cluster was restored, or is another one; starting epoch {}", ++epoch_));
      listed = List(client_, *sink_, MessageType::Reset, nullptr);
      WarnOtherNamespaces();
    }
    at_.reset();
    Store(std::move(listed->first), listed->second);
    sink_->Wait();
    source_.must_list_ = false;
    source_.last_audit_ = Now();
  }

  // The RESET is about to end their objects too, and they take a moment to notice.
  void WarnOtherNamespaces() {
    for (const SourceStatus& other : log_.sources().All()) {
      if (other.kind != kind_ || other.state != SourceState::kWatching) continue;
      log_.sources().Update(other.name, [](SourceStatus& status) { status.state = SourceState::kListing; });
    }
  }

  // Returns how many objects changed.
  std::size_t Watch(Duration length) {
    const auto started = std::chrono::steady_clock::now();
    const std::string query = fmt::format("watch=true&allowWatchBookmarks=true&resourceVersion={}&timeoutSeconds={}",
                                          at_->ToString(), std::chrono::ceil<seconds>(length).count());
    JsonSplitter splitter;
    std::size_t events = 0;
    const auto read = [&](std::string_view bytes) {
      splitter.Feed(bytes);
      while (const auto value = splitter.Next()) events += Take(*value) ? 1 : 0;
    };
    client_.Stream(collection_.Path(query), read, length + context_.quiet_max() - context_.timeout);
    splitter.Finish();
    source_.health_.NoteContact({epoch_, *at_});
    const bool fruitless = events == 0 && std::chrono::steady_clock::now() - started < length / 2;
    fruitless_watches_ = fruitless ? fruitless_watches_ + 1 : 0;
    if (fruitless_watches_ == kFruitlessWatchesMax) {
      source_.must_list_ = true;
      throw Error(ErrorCode::kUnavailable, "every watch is closed at once; check the proxies before the API server");
    }
    return events;
  }

  bool Take(const StreamValue& value) {
    const Json object = value.root["object"];
    const std::string_view type_name = value.root["type"].String();
    if (type_name == "ERROR") throw KubeError(object["code"].Int().value_or(500), object);
    const ResourceVersion version = ReadResourceVersion(object["metadata"]["resourceVersion"]);
    const auto type = TypeNamed(type_name);
    const bool changed = type && IsObject(*type);
    Store(changed ? std::optional(maker_.FromObject({.type = *type, .epoch = epoch_}, object, value.object_text))
                  : std::nullopt,
          version);
    return changed;
  }

  // After a restore the counter can pass the log's version before the probe sees it, and then only a list tells.
  // The order of events makes no difference to the views, so the list runs beside the watch.
  void AuditIfDue() {
    if (audit_.valid() && audit_.wait_for(seconds(0)) != std::future_status::ready) return;
    if (audit_.valid()) audit_wanted_ |= !audit_.get();
    if (Now() - source_.last_audit_ < (audit_wanted_ ? source_.audit_took_.load() * kAuditSpacing : kAuditEvery))
      return;
    audit_wanted_ = false;
    source_.last_audit_ = Now();
    auto memory = std::make_shared<const Memory>(log_, collection_, epoch_, at_);
    audit_ = std::async(std::launch::async, [this, memory] { return Audit(*memory); });
  }

  // Returns whether it got to a verdict.
  bool Audit(const Memory& memory) {
    const Time started = Now();
    bool finished = true;
    try {
      KubeClient client = NewClient();
      const auto sink = log_.OpenSink(kinds_);
      auto listed = List(client, *sink, MessageType::List, &memory);
      if (listed) sink->Add(std::move(listed->first));
      sink->Wait();
      if (!listed) contradicted_ = source_.must_list_ = true;
    } catch (const std::exception&) {
      finished = false;
    }
    source_.audit_took_ = Now() - started;
    return finished;
  }

  Source& source_;
  const WatchContext& context_;
  WatchedLog& log_;
  const Collection& collection_;
  const std::string kind_ = collection_.resource.kind();
  const std::uint64_t server_ = StableHash(context_.session.server());
  const std::stop_token stop_;
  const JobKindsPtr kinds_ = log_.job_kinds();
  const std::unique_ptr<ResumableSink> sink_ = log_.OpenSink(kinds_);
  EventMaker maker_{kinds_};
  KubeClient client_ = NewClient();
  Epoch epoch_ = 0;
  std::optional<ResourceVersion> at_;
  int fruitless_watches_ = 0;
  bool audit_wanted_ = false;
  std::atomic<bool> over_ = false;
  std::atomic<bool> contradicted_ = false;
  std::future<bool> audit_;  // Last, because its destructor waits for a thread that uses the rest.
};

Source::Source(const WatchContext& context, Collection collection, bool essential)
    : context_(context),
      collection_(std::move(collection)),
      health_(context.log, context.cluster,
              {collection_.Name(), collection_.resource.kind(), collection_.scope, collection_.only_name, essential}) {}

void Source::Start() {
  if (thread_.joinable()) return;
  health_.Announce();
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

void Source::Run(const std::stop_token& stop) {
  for (Duration pause{}; Pause(pause, stop);) {
    std::optional<Attempt> attempt;
    try {
      if (!health_.Announce())
        throw Error(ErrorCode::kUnavailable, "the log cannot be written; see the other sources and the disk");
      attempt.emplace(*this, stop).Run();
    } catch (const std::exception& failure) {
      if (!stop.stop_requested()) pause = Report(failure);
    }
  }
  if (!health_.status().excused()) health_.Lose(SourceState::kRetrying, "");
}

// Returns how long to wait.
Duration Source::Report(const std::exception& failure) {
  const auto* refusal = dynamic_cast<const KubeError*>(&failure);
  const long status = refusal == nullptr ? 0 : refusal->http_status();
  if (status == 403) {
    health_.Lose(SourceState::kForbidden, RuleToAdd(collection_));
    return kForbiddenPause;
  }
  // A list that outlasted its continue token gets through in fewer pages.
  if (status == 410 && must_list_.exchange(true)) page_items_ = std::min(page_items_ * 4, kPageItemsMax);
  const bool was_silent = dynamic_cast<const SilenceError*>(&failure) != nullptr;
  health_.Lose(SourceState::kRetrying, failure.what(), was_silent ? health_.status().last_contact : Time{});
  return backoff_.Next() + (refusal == nullptr ? seconds(0) : refusal->retry_after());
}

}  // namespace reckon
