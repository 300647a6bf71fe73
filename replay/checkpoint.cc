#include "replay/checkpoint.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "replay/checkpoint_generated.h"
#include "replay/remarks.h"

namespace reckon {
namespace {

namespace stored = fb::checkpoint;
using Builder = flatbuffers::FlatBufferBuilder;

constexpr std::size_t kPartBytes = std::size_t{1} << 20;

enum Section : std::uint8_t { kAwake, kRemarks, kDormant };

stored::Rank Pack(const Rank& rank) {
  const auto& [epoch, version] = rank.version;
  return {version.high, version.low, epoch, rank.deleted};
}

Rank Unpack(const stored::Rank& rank) { return {{rank.epoch(), {rank.high(), rank.low()}}, rank.deleted()}; }

std::optional<Rank> Unpack(const stored::Rank* rank) {
  return rank == nullptr ? std::nullopt : std::optional(Unpack(*rank));
}

std::optional<Version> UnpackVersion(const stored::Rank* rank) {
  return rank == nullptr ? std::nullopt : std::optional(Unpack(*rank).version);
}

flatbuffers::Offset<stored::Object> Put(Builder& builder, const Object& object) {
  const auto facts = PutNested(builder, object.facts.bytes());
  const auto kind = PutText(builder, object.id->kind());
  const auto scope = PutText(builder, object.id->scope());
  const auto name = PutText(builder, object.id->name());
  const auto uid = PutText(builder, object.id->uid());
  stored::ObjectBuilder out(builder);
  const auto add_rank = [&](auto add, const std::optional<Rank>& rank) {
    if (!rank) return;
    const stored::Rank packed = Pack(*rank);
    (out.*add)(&packed);
  };
  add_rank(&stored::ObjectBuilder::add_rank, object.rank);
  if (object.absent_through) add_rank(&stored::ObjectBuilder::add_absent_through, Rank{*object.absent_through});
  add_rank(&stored::ObjectBuilder::add_first_terminating, object.ending().first_terminating);
  add_rank(&stored::ObjectBuilder::add_first_terminal, object.ending().first_terminal);
  add_rank(&stored::ObjectBuilder::add_newest_terminal, object.ending().newest_terminal);
  out.add_seq(object.seq);
  if (object.owner_logged_in) out.add_owner_logged_in(*object.owner_logged_in);
  if (object.gone) out.add_review_at(ToNanos(object.review_at));
  out.add_finished_at(ToNanos(object.ending().finished_at));
  out.add_stop_requested_at(ToNanos(object.ending().stop_requested_at));
  out.add_disrupted_at(ToNanos(object.ending().disrupted_at));
  out.add_seen_created_at(ToNanos(object.times.created_at()));
  out.add_bound_at(ToNanos(object.times.bound_at()));
  out.add_seen_ended_at(ToNanos(object.times.seen_ended_at()));
  out.add_kind(kind);
  out.add_scope(scope);
  out.add_name(name);
  out.add_uid(uid);
  out.add_facts(facts);
  out.add_gone(object.gone);
  out.add_terminal_phase(static_cast<std::uint8_t>(object.ending().phase));
  out.add_disrupted(object.ending().disrupted);
  out.add_disruption(static_cast<std::uint8_t>(object.ending().disruption));
  out.add_bound_by_own_word(object.times.bound_by_own_word());
  return out.Finish();
}

// A part's checksum has vouched for the facts, which were verified before they were written.
template <typename Stored>
SharedFacts TakeFacts(const Stored& in, const FactsSource& facts_of) {
  return facts_of ? facts_of(Seq(in.seq())) : SharedFacts(Bytes(in.facts()));
}

ObjectPtr Take(const stored::Object& in, const FactsSource& facts_of) {
  Object object{
      .id = std::make_shared<const Identity>(Text(in.kind()), Text(in.scope()), Text(in.name()), Text(in.uid())),
      .rank = Unpack(*in.rank()),
      .seq = Seq(in.seq()),
      .facts = TakeFacts(in, facts_of),
      .owner_logged_in = in.owner_logged_in() < 0 ? std::nullopt : std::optional<Epoch>(in.owner_logged_in()),
      .absent_through = UnpackVersion(in.absent_through()),
      .review_at = FromNanos(in.review_at()),
      .times = {StoredTime(in.seen_created_at()), StoredTime(in.bound_at()), in.bound_by_own_word(),
                StoredTime(in.seen_ended_at())},
      .gone = in.gone()};
  object.SetEnding({Unpack(in.first_terminating()), Unpack(in.first_terminal()), Unpack(in.newest_terminal()),
                    static_cast<Phase>(in.terminal_phase()), in.disrupted(), StoredTime(in.finished_at()),
                    StoredTime(in.stop_requested_at()), static_cast<fb::Disruption>(in.disruption()),
                    StoredTime(in.disrupted_at())});
  return std::make_shared<const Object>(std::move(object));
}

flatbuffers::Offset<stored::ForgottenGroup> Put(Builder& builder, const SavedGroup& saved) {
  std::vector<flatbuffers::Offset<stored::Place>> places;
  for (const auto& [role, by_index] : saved.group.tally.successes.places()) {
    const auto role_offset = PutText(builder, role);
    for (const auto& [index, count] : by_index)
      places.push_back(stored::CreatePlace(builder, role_offset, index, count));
  }
  std::vector<stored::ForgottenTask> tasks;
  for (const auto& block : saved.group.tasks) {
    for (const ForgottenTask& task : *block)
      tasks.emplace_back(task.seq, static_cast<std::uint8_t>(task.phase), task.interrupted);
  }
  const TaskCounts& counts = saved.group.tally.tasks.counts;
  return stored::CreateForgottenGroup(builder, PutText(builder, saved.key), Put(builder, *saved.representative),
                                      counts.succeeded, counts.failed, counts.interrupted, PutVector(builder, places),
                                      builder.CreateVectorOfStructs(tasks));
}

SavedGroup Take(const stored::ForgottenGroup& in, const FactsSource& facts_of) {
  SavedGroup saved{.key = std::string(Text(in.key())), .representative = Take(*in.representative(), facts_of)};
  auto& [tally, tasks] = saved.group;
  tally.tasks.counts = {.succeeded = in.succeeded(), .failed = in.failed(), .interrupted = in.interrupted()};
  for (const stored::Place* place : Each(in.places()))
    tally.successes.Add(Text(place->role()), place->index(), place->count());
  std::shared_ptr<std::vector<ForgottenTask>> block;
  for (const stored::ForgottenTask* task : Each(in.tasks())) {
    if (!block || block->size() == kForgottenPerBlock)
      tasks.push_back(block = std::make_shared<std::vector<ForgottenTask>>());
    block->push_back({Seq(task->seq()), static_cast<Phase>(task->phase()), task->interrupted()});
  }
  return saved;
}

flatbuffers::Offset<stored::Kind> Put(Builder& builder, const std::string& name, const KindHistory& history) {
  std::vector<flatbuffers::Offset<stored::Lists>> all;
  for (const auto& [key, lists] : history.lists) {
    const stored::Rank version = Pack({{key.second, lists.version}});
    all.push_back(stored::CreateLists(builder, PutText(builder, key.first), &version, ToNanos(lists.listed_at)));
  }
  std::vector<flatbuffers::Offset<stored::Awaited>> awaited;
  for (const auto& [uid, member] : history.awaited) {
    const stored::Rank absent_through = Pack({member.absent_through.value_or(Version{})});
    awaited.push_back(stored::CreateAwaited(builder, PutText(builder, uid), PutText(builder, member.scope),
                                            member.absent_through ? &absent_through : nullptr));
  }
  const KindSummary& summary = history.summary;
  const stored::Rank highest = Pack({summary.highest});
  return stored::CreateKind(builder, PutText(builder, name), history.epoch, PutVector(builder, all),
                            PutVector(builder, awaited), PutText(builder, summary.api_version), summary.namespaced,
                            &highest, summary.highest_seq, summary.last_seq);
}

KindHistory Take(const stored::Kind& in) {
  KindHistory history{in.epoch(),
                      {std::string(Text(in.api_version())), in.namespaced(), Unpack(*in.highest()).version,
                       Seq(in.highest_seq()), Seq(in.last_seq())}};
  for (const stored::Lists* lists : Each(in.lists())) {
    const Version version = Unpack(*lists->version()).version;
    history.lists[{std::string(Text(lists->scope())), version.epoch}] = {version.resource_version,
                                                                         StoredTime(lists->listed_at())};
  }
  for (const stored::Awaited* member : Each(in.awaited())) {
    history.awaited.emplace(Text(member->uid()), KindHistory::Awaited{std::string(Text(member->scope())),
                                                                      UnpackVersion(member->absent_through())});
  }
  return history;
}

auto Put(Builder& builder, const SavedBooks& saved) {
  std::vector<flatbuffers::Offset<stored::Book>> books;
  for (const auto& [name, book] : saved) {
    std::vector<flatbuffers::Offset<stored::Entry>> entries;
    entries.reserve(book.size());
    for (const SavedEntry& entry : book) {
      entries.push_back(stored::CreateEntry(builder, PutText(builder, entry.key), ToNanos(entry.time),
                                            PutText(builder, entry.bytes),
                                            entry.object ? Put(builder, *entry.object) : 0));
    }
    books.push_back(stored::CreateBook(builder, PutText(builder, name), PutVector(builder, entries)));
  }
  return PutVector(builder, books);
}

void AddBooks(const stored::Part& part, const FactsSource& facts_of, SavedBooks& books) {
  for (const stored::Book* book : Each(part.books())) {
    SavedBook& entries = books[std::string(Text(book->name()))];
    for (const stored::Entry* entry : Each(book->entries())) {
      entries.push_back({std::string(Text(entry->key())), FromNanos(entry->time()), std::string(Text(entry->bytes())),
                         entry->object() == nullptr ? nullptr : Take(*entry->object(), facts_of)});
    }
  }
}

// Earlier releases gave each book a field of its own, and the base of a trimmed log cannot be made again.
void AddEarlierBooks(const stored::Part& part, const FactsSource& facts_of, SavedBooks& books) {
  if (part.goals() != nullptr) books["goals"].push_back({.object = Take(*part.goals(), facts_of)});
  for (const stored::FindingDate* date : Each(part.finding_dates()))
    books["findings"].push_back({std::string(Text(date->key())), FromNanos(date->since())});
  for (const stored::Reservation* in : Each(part.reservations())) {
    const ReservationRow row(TakeFacts(*in, facts_of), Seq(in->seq()), FromNanos(in->created_at()));
    books["reservations"].push_back(
        {.time = row.created_at,
         .bytes = std::string(Bytes(in->open())),
         .object = std::make_shared<const Object>(Object{.id = row.id, .seq = row.seq, .facts = row.facts})});
  }
}

flatbuffers::Offset<stored::Part> PutAllButObjects(Builder& builder, const FoldState& state, const WakeKeys& keys,
                                                   bool remarks_apart) {
  std::vector<flatbuffers::Offset<stored::Kind>> kinds;
  std::vector<flatbuffers::Offset<stored::ForgottenGroup>> group;
  std::vector<flatbuffers::Offset<stored::Watcher>> watchers;
  kinds.reserve(state.kinds.size());
  group.reserve(state.forgotten.size());
  for (const auto& [name, history] : state.kinds) kinds.push_back(Put(builder, name, history));
  for (const SavedGroup& saved : state.forgotten) group.push_back(Put(builder, saved));
  const Coverage& coverage = state.coverage;
  for (const auto& [source, by_watcher] : coverage.in_gap) {
    const auto [since, seq] = coverage.uncovered.contains(source) ? coverage.uncovered.at(source) : Coverage::OpenGap();
    for (const auto& [name, in_gap] : by_watcher) {
      watchers.push_back(stored::CreateWatcher(builder, PutText(builder, source), PutText(builder, name), in_gap,
                                               ToNanos(since), seq, coverage.whole.contains(source)));
    }
  }
  std::vector<stored::Period> unnoticed;
  std::vector<std::string> unnoticed_sources;
  for (const auto& [source, from, to] : coverage.unnoticed) {
    unnoticed.emplace_back(ToNanos(from), ToNanos(to));
    unnoticed_sources.push_back(source);
  }
  return stored::CreatePart(builder, ToNanos(state.time), PutVector(builder, kinds), 0, PutVector(builder, group), 0,
                            PutVector(builder, watchers), builder.CreateVectorOfStructs(unnoticed), 0, 0,
                            PutVector(builder, keys), builder.CreateVectorOfStrings(unnoticed_sources),
                            Put(builder, state.books), remarks_apart);
}

// A base that an earlier release wrote has no dates of open gaps, and does not say whose the late ones were.
void AddCoverage(const stored::Part& part, FoldState& state) {
  for (const stored::Watcher* watcher : Each(part.watchers())) {
    const GapNote note{.source = std::string(Text(watcher->source())),
                       .watcher = std::string(Text(watcher->name())),
                       .open = watcher->in_gap(),
                       .whole = watcher->whole()};
    state.coverage.Apply(note, Seq(watcher->opened_at()), StoredTime(watcher->since()).value_or(state.time));
  }
  const Strings& sources = Each(part.unnoticed_sources());
  for (const stored::Period* gap : Each(part.unnoticed_gaps())) {
    const std::size_t index = state.coverage.unnoticed.size();
    state.coverage.unnoticed.push_back(
        {index < sources.size() ? sources.Get(index)->str() : "unknown", FromNanos(gap->from()), FromNanos(gap->to())});
  }
}

void AddAllButObjects(const stored::Part& part, const FactsSource& facts_of, FoldState& state) {
  state.time = std::max(state.time, FromNanos(part.time()));
  for (const stored::Kind* kind : Each(part.kinds())) state.kinds.emplace(Text(kind->name()), Take(*kind));
  for (const stored::ForgottenGroup* group : Each(part.forgotten())) state.forgotten.push_back(Take(*group, facts_of));
  AddCoverage(part, state);
  AddBooks(part, facts_of, state.books);
  AddEarlierBooks(part, facts_of, state.books);
}

void PutObjects(const std::vector<ObjectPtr>& all, Builder& builder, const CheckpointShelf::PartSink& sink) {
  for (auto object = all.begin(); object != all.end();) {
    builder.Clear();
    std::vector<flatbuffers::Offset<stored::Object>> objects;
    for (; object != all.end() && builder.GetSize() < kPartBytes; ++object) objects.push_back(Put(builder, **object));
    const auto object_list = PutVector(builder, objects);
    stored::PartBuilder part(builder);
    part.add_objects(object_list);
    sink(Finished(builder, part.Finish()));
  }
}

const stored::Part& VerifiedPart(Seq seq, std::string_view bytes) {
  if (const auto* part = Verified<stored::Part>(bytes)) return *part;
  throw Error(ErrorCode::kDamaged, "the checkpoint at seq {} is malformed; run `reckon rebuild`", seq);
}

// Only the first part of a section has anything but objects.
void AddSection(Seq seq, const CheckpointShelf& shelf, Section section, const FactsSource& facts_of, AwakeState& read) {
  std::array<std::vector<ObjectPtr>, CheckpointShelf::kReaders> objects;
  shelf.Read(seq, section, [&](std::size_t reader, std::string_view bytes) {
    const stored::Part& part = VerifiedPart(seq, bytes);
    for (const stored::Object* object : Each(part.objects())) objects.at(reader).push_back(Take(*object, facts_of));
    if (part.objects() != nullptr || reader != 0) return;
    AddAllButObjects(part, facts_of, read.state);
    read.wake_keys.insert(read.wake_keys.end(), Each(part.wake_keys()).begin(), Each(part.wake_keys()).end());
    read.remarks_apart |= part.remarks_apart();
  });
  for (std::vector<ObjectPtr>& some : objects) std::ranges::move(some, std::back_inserter(read.state.objects));
}

}  // namespace

void WriteCheckpoint(FoldState state, CheckpointShelf shelf) {
  // Pods of one job then stand together, and compress to little.
  SortByKey(state.objects);
  const std::optional<FoldState> remarks = TakeRemarks(state);
  WakeKeys keys;
  const std::vector<ObjectPtr> dormant = TakeDormant(state, keys);
  Builder builder;
  const auto put_state = [&](const FoldState& some, const WakeKeys& its_keys, const CheckpointShelf::PartSink& sink) {
    builder.Clear();
    sink(Finished(builder, PutAllButObjects(builder, some, its_keys, remarks.has_value())));
    PutObjects(some.objects, builder, sink);
  };
  // In the order of Section.
  shelf.Put(state.seq, {[&](const auto& sink) { put_state(state, keys, sink); },
                        [&](const auto& sink) {
                          if (remarks) put_state(*remarks, {}, sink);
                        },
                        [&](const auto& sink) { PutObjects(dormant, builder, sink); }});
}

FoldState ReadCheckpoint(Seq seq, const CheckpointShelf& shelf, const FactsSource& facts_of) {
  AwakeState read{.state = {.seq = seq}};
  for (const Section section : {kAwake, kRemarks, kDormant}) AddSection(seq, shelf, section, facts_of, read);
  return std::move(read.state);
}

AwakeState ReadAwake(Seq seq, const CheckpointShelf& shelf) {
  AwakeState read{.state = {.seq = seq}};
  AddSection(seq, shelf, kAwake, nullptr, read);
  return read;
}

std::optional<FoldState> ReadRemarks(Seq seq, const CheckpointShelf& shelf) {
  AwakeState read{.state = {.seq = seq}};
  AddSection(seq, shelf, kRemarks, nullptr, read);
  return read.remarks_apart ? std::optional(std::move(read.state)) : std::nullopt;
}

}  // namespace reckon
