#include "ingest/facts/describe.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "ingest/facts/field.h"
#include "ingest/facts/job_facts.h"
#include "ingest/facts/kinds.h"
#include "ingest/facts/reservation_facts.h"
#include "ingest/facts/stamp.h"
#include "ingest/limits.h"

namespace reckon {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;

constexpr std::size_t kProblemsMax = 5;
constexpr std::string_view kAsServed = "send objects as the API server gives them (kubectl get -o json)";

std::string_view ReadName(const Json& value) {
  const std::string_view text = value.String();
  if (text.size() > kNameBytesMax || text.find('\0') != std::string_view::npos ||
      (value && value.type() != Json::Type::kString)) {
    throw Error(ErrorCode::kBadInput, "an object's {} is not text of at most {} bytes; {}", value.key(), kNameBytesMax,
                kAsServed);
  }
  return text;
}

std::string_view RequireName(const Json& value, const Json& object) {
  const std::string_view text = ReadName(value);
  if (text.empty()) {
    const std::string_view name = object["metadata"]["name"].String();
    throw Error(ErrorCode::kBadInput, "{} has no {}; {}, not manifests or trimmed copies",
                name.empty() ? "an object" : "the object " + Quoted(name), value.key(), kAsServed);
  }
  return text;
}

std::string ReadKind(const Json& object, std::string_view suffix = "") {
  const std::string_view kind = RequireName(object["kind"], object);
  return QualifiedKind(RequireName(object["apiVersion"], object), kind.substr(0, kind.size() - suffix.size()));
}

auto PutLabels(Builder& builder, const Json& labels) {
  std::vector<Json> members = labels.Members();
  std::ranges::sort(members, {}, &Json::key);
  std::vector<flatbuffers::Offset<fb::Label>> offsets;
  offsets.reserve(members.size());
  for (const Json& label : members) {
    const auto key = builder.CreateString(label.key().data(), label.key().size());
    offsets.push_back(fb::CreateLabel(builder, key, PutText(builder, label.String())));
  }
  return PutVector(builder, offsets);
}

flatbuffers::Offset<fb::Owner> PutOwner(Builder& builder, const Json& controller, const JobKinds& kinds) {
  if (!controller) return 0;
  const std::string kind = QualifiedKind(controller["apiVersion"].String(), controller["kind"].String());
  const auto kind_offset = PutText(builder, kind);
  const auto name = PutText(builder, controller["name"].String());
  return fb::CreateOwner(builder, kind_offset, name, PutText(builder, controller["uid"].String()),
                         kinds.Find(kind) != nullptr, kinds.IsOptional(kind));
}

auto PutProblems(Builder& builder, Problems& problems) {
  std::ranges::sort(problems);
  problems.erase(std::unique(problems.begin(), problems.end()), problems.end());
  problems.resize(std::min(problems.size(), kProblemsMax));
  return problems.empty() ? 0 : builder.CreateVectorOfStrings(problems);
}

// The job-kind table goes first, so that a user can call any kind a job.
Detail PutDetail(Builder& builder, const Json& object, const Description& id, const JobKinds& kinds) {
  if (const JobKind* job = kinds.Find(id.kind, object["apiVersion"].String()))
    return {fb::Detail::Job, PutJob(builder, object, *job).Union()};
  const ListedKind* listed = FindListedKind(id.kind);
  if (listed == nullptr || listed->extractor.put == nullptr) return {};
  if (!listed->only_name.empty() && (id.scope != listed->only_scope || id.name != listed->only_name)) return {};
  return listed->extractor.put(builder, object, kinds);
}

// A watch that broke off before its first event may have been of any kind, and pods are the one that matters most.
flatbuffers::Offset<fb::BrokenWatch> PutBrokenWatch(Builder& builder, const Json& status) {
  std::vector<std::string> kinds;
  for (const Json& kind : status["watched"].EachItem()) kinds.emplace_back(ReadName(kind));
  if (kinds.empty()) kinds.emplace_back("Pod");
  return fb::CreateBrokenWatch(builder, builder.CreateVectorOfStrings(kinds));
}

Horizon ReadHorizon(const Json& trim) {
  Horizon horizon{SeqIn(trim["through"]), trim["time"].Timestamp().value_or(kLogBegins)};
  for (const Json& kind : trim["highest"].EachMember())
    horizon.highest.emplace(kind.key(), Version{static_cast<Epoch>(kind["epoch"].Int().value_or(0)),
                                                ReadResourceVersion(kind["resourceVersion"])});
  return horizon;
}

std::string Fingerprint(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

}  // namespace

ResourceVersion ReadResourceVersion(const Json& text) {
  if (const auto version = ResourceVersion::Parse(text.Scalar())) return *version;
  throw Error(ErrorCode::kBadInput,
              "the resourceVersion {} is not a number below 2^128, so it cannot be ordered; leave this kind out",
              Quoted(text.Scalar()));
}

Description Describer::Describe(const Message& message) { return Describe(message, parser_.Parse(message.body)); }

Description Describer::Describe(const Message& message, const Json& body) {
  builder_.Clear();
  if (IsObject(message.type)) return DescribeObject(body);
  return IsListEnd(message.type) ? DescribeListEnd(message, body) : DescribeOther(message, body);
}

std::string Describer::Stamp() const { return FactsStamp(*kinds_); }

Description Describer::DescribeObject(const Json& object) {
  const Json metadata = object["metadata"];
  const Json controller = FindController(metadata);
  Description description{.kind = ReadKind(object),
                          .scope = std::string(ReadName(metadata["namespace"])),
                          .name = std::string(RequireName(metadata["name"], object)),
                          .uid = std::string(RequireName(metadata["uid"], object)),
                          .owner_uid = std::string(controller["uid"].String())};
  const Json version = metadata["resourceVersion"];
  if (version.type() != Json::Type::kNumber) RequireName(version, object);
  description.resource_version = ReadResourceVersion(version);
  if (kinds_) description.facts = ObjectFacts(object, description, controller);
  return description;
}

std::string Describer::ObjectFacts(const Json& object, const Description& description, const Json& controller) {
  Problems problems;
  const Json noted = object.Noting(problems);
  const auto [detail_type, detail] = PutDetail(builder_, noted, description, *kinds_);
  const std::optional<Time> created_at = noted["metadata"]["creationTimestamp"].Timestamp();
  const auto owner = PutOwner(builder_, controller, *kinds_);
  const auto labels = PutLabels(builder_, noted["metadata"]["labels"]);
  const auto api_version = PutText(builder_, object["apiVersion"].String());
  const auto problem_list = PutProblems(builder_, problems);
  return std::string(Finished(builder_, fb::CreateFacts(builder_, api_version, ToNanos(created_at), labels, owner,
                                                        problem_list, detail_type, detail)));
}

Description Describer::DescribeListEnd(const Message& message, const Json& list) {
  Description description{.kind = ReadKind(list, "List"),
                          .scope = std::string(ReadName(list["namespace"])),
                          .resource_version = ReadResourceVersion(list["metadata"]["resourceVersion"])};
  const std::optional<Time> listed_at = list["listedAt"].Timestamp();
  // The same list at a later time says more about owners that it lacks, but a RESET happens once.
  const std::int64_t occasion = message.type == MessageType::Reset ? 0 : ToNanos(listed_at);
  std::uint64_t hash = StableHash(fmt::format("{}/{}", description.scope, occasion));
  std::vector<flatbuffers::Offset<flatbuffers::String>> members;
  for (const Json& member : list["members"].EachItem()) {
    hash += StableHash(RequireName(member, list));
    members.push_back(PutText(builder_, member.String()));
  }
  description.uid = Fingerprint(hash);
  if (!kinds_) return description;
  const auto member_list = PutVector(builder_, members);
  const bool of_jobs = kinds_->Find(description.kind) != nullptr;
  description.facts =
      Finish(fb::Detail::List, fb::CreateList(builder_, of_jobs, ToNanos(listed_at), member_list).Union(),
             list["apiVersion"].String());
  return description;
}

Description Describer::DescribeOther(const Message& message, const Json& body) {
  Description description;
  // Without a time, the same body twice may be two occasions. A stream's own error is worth marking once.
  if (message.type == MessageType::Trim) description.trim_to = ReadHorizon(body);
  if (message.type == MessageType::Release || message.type == MessageType::Trim) {
    // Each replica may log the same one.
    description.uid = Fingerprint(StableHash(message.body));
  } else if (message.time || message.type == MessageType::Error) {
    description.uid = Fingerprint(StableHash(message.body) + ToNanos(message.time));
  }
  if (message.type == MessageType::Gap) {
    const auto source = PutText(builder_, RequireName(body["source"], body));
    const auto watcher = PutText(builder_, ReadName(body["watcher"]));
    const auto gap = fb::CreateGap(builder_, source, watcher, body["open"].Bool(), body["retired"].Bool(),
                                   ToNanos(body["since"].Timestamp()), body["whole"].Bool());
    description.facts = Finish(fb::Detail::Gap, gap.Union());
  } else if (message.type == MessageType::Error) {
    description.facts = Finish(fb::Detail::BrokenWatch, PutBrokenWatch(builder_, body).Union());
  } else if (message.type == MessageType::Reserve) {
    description.facts = Finish(fb::Detail::Reservation, PutReservation(builder_, body, description).Union());
  } else if (message.type == MessageType::Release) {
    description.facts = Finish(fb::Detail::Release, PutRelease(builder_, body).Union());
  } else {
    description.facts = Finish(fb::Detail::NONE, 0);
  }
  return description;
}

std::string Describer::Finish(fb::Detail type, flatbuffers::Offset<void> detail, std::string_view api_version) {
  const auto api_version_offset = PutText(builder_, api_version);
  fb::FactsBuilder facts(builder_);
  facts.add_api_version(api_version_offset);
  facts.add_detail(detail);
  facts.add_detail_type(type);
  return std::string(Finished(builder_, facts.Finish()));
}

}  // namespace reckon
