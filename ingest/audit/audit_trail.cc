#include "ingest/audit/audit_trail.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/yaml.h"
#include "ingest/audit/entry_reader.h"
#include "ingest/audit/export_forms.h"
#include "ingest/audit/rebuilder.h"
#include "ingest/facts/kinds.h"
#include "ingest/limits.h"
#include "ingest/read/record_scanner.h"

namespace reckon {
namespace {

constexpr std::size_t kResourcesNamedMax = 8;

// Where a clock gives several entries one time, an object's creation comes first.
std::uint64_t SortKeyOf(const AuditEntry& entry) {
  return 2 * static_cast<std::uint64_t>(ToNanos(entry.time())) + (entry.created ? 0 : 1);
}

ByteSource YamlAsJson(ByteSource source) {
  struct State {
    YamlToJson yaml;
    std::string json;
    std::size_t given = 0;
  };
  const std::shared_ptr<State> state(new State{YamlToJson(std::move(source), kValueBytesMax)});
  return [state](std::span<char> buffer) {
    const auto keep = [&](std::string_view json) {
      state->json += json;
      if (state->json.size() > kValueBytesMax)
        throw Error(ErrorCode::kTooLarge, "an entry is larger than {} MiB; leave it out", kValueBytesMax >> 20);
    };
    if (state->given == state->json.size()) {
      state->json.clear();
      state->given = 0;
      while (state->json.empty() && state->yaml.ConvertDocument(keep)) {
      }
    }
    const std::size_t size = state->json.copy(buffer.data(), buffer.size(), state->given);
    state->given += size;
    return size;
  };
}

// Exports overlap, and deliver some entries twice.
class DistinctEntries {
 public:
  explicit DistinctEntries(SortedSpool& spool) : cursor_(spool) {}

  std::optional<AuditEntry> Next() {
    while (const std::optional<std::uint64_t> key = cursor_.key()) {
      if (std::exchange(key_, key) != key) seen_.clear();
      AuditEntry entry = AuditEntry::Decode(cursor_.Take());
      const std::string identity =
          fmt::format("{} {} {} {} {} {} {}", entry.id, static_cast<int>(entry.act), entry.verb, entry.resource,
                      entry.scope, entry.name, entry.id.empty() ? entry.Encoded() : "");
      if (seen_.insert(StableHash(identity)).second) return entry;
    }
    return std::nullopt;
  }

 private:
  SortedSpool::Cursor cursor_;
  std::optional<std::uint64_t> key_;
  std::set<std::uint64_t> seen_;
};

}  // namespace

class AuditTrail::Replay {
 public:
  explicit Replay(AuditTrail& trail)
      : entries(trail.entries_),
        next(entries.Next()),
        now(next ? next->time() : trail.first_request_.value_or(Time())),
        ledger(trail.kinds_, trail.baseline_, now),
        foresight([this](std::string_view kind) { return ledger.ResourceOf(kind); }) {
    DistinctEntries all(trail.entries_);
    for (std::uint64_t place = 0; const auto entry = all.Next(); ++place) foresight.Show(place, *entry);
  }

  // A log shows only what was written to while it was kept. Nodes that are older than it may hold pods that are too.
  void DoubtEarlierObjects() {
    bool began_earlier = false;
    for (const char* resource : {"nodes", "pods"}) {
      const ObjectLedger::Kind& kind = ledger.KindOf("v1", resource);
      if (kind.highest_version > 0 || (!began_earlier && foresight.SawAllMade(resource))) continue;
      began_earlier = true;
      ledger.doubts().Doubt(kind.name, AuditDoubts::kEarlierObjects,
                            "objects from before the log are missing until something writes them whole");
    }
  }

  std::vector<Event> TakeEvents() {
    std::vector<Event> events(std::make_move_iterator(ledger.events().begin()),
                              std::make_move_iterator(ledger.events().end()));
    ledger.events().clear();
    return events;
  }

  DistinctEntries entries;
  std::optional<AuditEntry> next;
  std::uint64_t ordinal = 0;
  Time now;
  ObjectLedger ledger;
  Foresight foresight;
  AuditRebuilder rebuilder{ledger};
  JsonParser parser;
};

AuditTrail::AuditTrail(JobKindsPtr kinds, BaselineReader baseline, std::function<void(const Error&)> fail)
    : kinds_(std::move(kinds)), baseline_(std::move(baseline)), fail_(std::move(fail)) {}

AuditTrail::~AuditTrail() = default;

void AuditTrail::Add(const InputFile& file) {
  std::optional<Time> reached;
  bool broke_off = true;
  try {
    broke_off = AddRecords(file.name, IsCloudLoggingYaml(file.head) ? YamlAsJson(file.bytes) : file.bytes, reached);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBadInput && error.code() != ErrorCode::kTooLarge) throw;
    fail_(error.Prefixed(file.name + ": "));
  }
  last_request_ = std::max(last_request_, reached);
  if (broke_off && reached) earliest_cut_ = std::min(*reached, earliest_cut_.value_or(*reached));
}

bool AuditTrail::AddRecords(const std::string& name, ByteSource source, std::optional<Time>& reached) {
  using State = ScannedRecord::State;
  RecordScanner scanner(std::move(source));
  AuditUnwrapper unwrapper;
  std::optional<Time> latest;
  bool lost = false;
  bool has_events = false;
  while (const std::optional<ScannedRecord> record = scanner.Next()) {
    AuditUnwrapper::Unwrapped unwrapped;
    ReadRequest request;
    try {
      if (record->state == State::kCutOff)
        throw Error(ErrorCode::kBadInput, "the entry is cut off or malformed; save the log again in full");
      if (record->state == State::kNoJson)
        throw Error(ErrorCode::kBadInput, "this line has no entry in JSON; remove it, or save the log again");
      unwrapped = unwrapper.Unwrap(record->text, record->state == State::kTooLarge);
      if (unwrapped.event) request = ReadAuditEvent(unwrapped.event, unwrapped.time ? unwrapped.time : latest);
    } catch (const Error& error) {
      fail_(error.AtLine(record->line).Prefixed(name + ", "));
      lost = true;
      continue;
    }
    if (!unwrapped.event) {
      ++passed_over_["records of other logs"];
      continue;
    }
    if (cluster_.empty()) cluster_ = unwrapped.cluster;
    if (!unwrapped.cluster.empty() && unwrapped.cluster != cluster_) {
      throw Error(ErrorCode::kConflict,
                  "{}, line {}: the entries are of two clusters, {} and {}; export each by itself", name, record->line,
                  Printable(cluster_), Printable(unwrapped.cluster));
    }
    if (std::exchange(lost, false)) {
      const Time time = std::min(latest.value_or(request.time), request.time);
      request.entries.push_back({.received = time, .finished = time});
    }
    has_events = true;
    latest = request.time;
    first_request_ = std::min(request.time, first_request_.value_or(request.time));
    reached = std::max(reached, latest);
    if (!request.passed_over_as.empty()) ++passed_over_[std::string(request.passed_over_as)];
    for (const AuditEntry& entry : request.entries) entries_.Add(SortKeyOf(entry), entry.Encoded());
  }
  if (!has_events && !lost) ++passed_over_["files without audit events"];
  return lost;
}

AuditTrail::Replay& AuditTrail::replay() {
  if (replay_) return *replay_;
  // What is lost at the very end, as in a copy of a log that is being written, only ends it sooner.
  if (earliest_cut_ && earliest_cut_ < last_request_) {
    const AuditEntry lost{.received = *earliest_cut_, .finished = *earliest_cut_};
    entries_.Add(SortKeyOf(lost), lost.Encoded());
  }
  replay_ = std::make_unique<Replay>(*this);
  return *replay_;
}

std::optional<Time> AuditTrail::NextTime() {
  const std::optional<AuditEntry>& next = replay().next;
  return next ? std::optional(next->time()) : std::nullopt;
}

std::vector<Event> AuditTrail::Step() {
  Replay& state = replay();
  const AuditEntry entry = std::move(*std::exchange(state.next, state.entries.Next()));
  state.now = entry.time();
  if (state.ordinal == 0) state.DoubtEarlierObjects();
  state.ledger.Expire(state.now);
  state.rebuilder.Apply(entry, state.foresight.About(state.ordinal++));
  // A gap that closed and opened again in one instant would look like a repeat to the store.
  state.ledger.AnnounceGaps(NextTime() != state.now, state.now);
  std::vector<Event> events = state.TakeEvents();
  // What is in doubt must say so from its first version on.
  std::ranges::stable_partition(events, [](const Event& event) {
    return event.message.type == MessageType::Gap && event.message.body.starts_with(R"({"open":true)");
  });
  return events;
}

std::vector<Event> AuditTrail::Notice(const Event& event) {
  Replay& state = replay();
  const Description& about = event.description;
  if (!IsObject(event.message.type) || state.ledger.ResourceOf(about.kind).empty()) return {};
  const Json object = state.parser.Parse(event.message.body);
  const Time time = event.message.time.value_or(state.now);
  ObjectLedger::Kind& kind = state.ledger.KindOf(object["apiVersion"].Scalar(), ResourceName(about.kind));
  if (state.ledger.Note(kind, object, event.message.type == MessageType::Deleted, time))
    state.ledger.doubts().Settle(kind.name, ObjectLedger::KeyOf(about.scope, about.name));
  state.ledger.doubts().Settle(kind.name, AuditDoubts::kEarlierObjects);
  state.ledger.AnnounceGaps(true, time);
  return state.TakeEvents();
}

std::vector<std::string> AuditTrail::Warnings() const {
  std::vector<std::string> warnings;
  std::vector<std::string> counts;
  counts.reserve(passed_over_.size() + 1);
  for (const auto& [what, count] : passed_over_) counts.push_back(fmt::format("{}: {}", what, count));
  std::vector<std::string> resources;
  std::uint64_t unused = 0;
  for (const auto& [resource, count] : replay_->rebuilder.unused()) {
    unused += count;
    if (resources.size() <= kResourcesNamedMax)
      resources.push_back(resources.size() < kResourcesNamedMax ? Printable(resource) : "...");
  }
  if (unused > 0)
    counts.push_back(
        fmt::format("writes without results to what no view reads ({}): {}", Joined(resources, ", "), unused));
  if (!counts.empty()) warnings.push_back("passed over in the audit log: " + Joined(counts, "; "));
  if (replay_->ordinal == 0) {
    warnings.emplace_back(
        "the audit log has no finished write of an object, so it is blind to Pod, Node and every other kind");
  }
  const auto& blind = replay_->ledger.doubts().kinds_by_reason();
  for (const auto& [reason, kinds] : blind)
    warnings.push_back(fmt::format("the answers are partly blind to {}: {}", Printable(Joined(kinds, ", ")), reason));
  if (!blind.empty()) {
    warnings.emplace_back(
        "answers name those kinds under `gaps`; to see more, add a dump of the cluster, or log their writes at the "
        "level RequestResponse");
  }
  return warnings;
}

}  // namespace reckon
