#include "ingest/facts/link_facts.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "ingest/facts/footprint.h"
#include "ingest/facts/job_facts.h"
#include "model/waggle.h"

namespace reckon {
namespace {

// What a pod says of a gang that has no object.
struct LabelledGang {
  std::string_view kind;
  std::string_view name;
  std::int64_t min_member = 0;
  std::string_view queue;
  std::optional<Resources> demand;
  bool is_application = false;
  bool is_last_try = false;
};

std::string_view FirstString(std::initializer_list<Json> values) {
  const auto* found = std::ranges::find_if(values, [](const Json& value) { return !value.String().empty(); });
  return found == values.end() ? "" : found->String();
}

std::int64_t ReadGangSize(const Json& size) {
  if (!size) size.Complain("is missing");
  return ReadCount(size).value_or(0);
}

std::optional<LabelledGang> KueueGang(const FieldSource& pod) {
  constexpr std::string_view kName = "kueue.x-k8s.io/pod-group-name";
  const std::string_view name = FirstString({pod.labels[kName], pod.annotations[kName]});
  if (name.empty()) return std::nullopt;
  // A LeaderWorkerSet stands in the queue for all of its groups.
  const bool of_set = static_cast<bool>(pod.labels["leaderworkerset.sigs.k8s.io/name"]);
  return LabelledGang{.kind = "PodGroup.kueue.x-k8s.io",
                      .name = name,
                      .min_member = ReadGangSize(pod.annotations["kueue.x-k8s.io/pod-group-total-count"]),
                      .queue = of_set ? "" : KueueQueue(pod.object),
                      .is_last_try = pod.annotations["kueue.x-k8s.io/retriable-in-group"].String() == "false"};
}

std::optional<LabelledGang> KoordinatorGang(const FieldSource& pod) {
  const std::string_view name = FirstString(
      {pod.labels["pod-group.scheduling.sigs.k8s.io/name"], pod.annotations["gang.scheduling.koordinator.sh/name"]});
  // A PodGroup goes first.
  if (name.empty() || pod.labels["pod-group.scheduling.sigs.k8s.io"] || pod.labels["scheduling.x-k8s.io/pod-group"])
    return std::nullopt;
  const Json by_label = pod.labels["pod-group.scheduling.sigs.k8s.io/min-available"];
  return LabelledGang{.kind = "Gang.scheduling.koordinator.sh",
                      .name = name,
                      .min_member = ReadGangSize(
                          by_label ? by_label : pod.annotations["gang.scheduling.koordinator.sh/min-available"])};
}

// The annotation is a list in JSON. One that cannot be read in full states no gang.
void ReadTaskGroups(const Json& annotation, LabelledGang& gang) {
  if (annotation.String().empty()) return;
  JsonParser parser;
  Problems problems;
  const Json groups = parser.TryParse(annotation.String()).value_or(Json()).Noting(problems);
  std::int64_t members = 0;
  std::vector<Resources::Entry> demand;
  for (const Json& group : groups.EachItem()) {
    const std::int64_t count = ReadGangSize(group["minMember"]);
    members += count;
    for (const auto& [name, amount] : ReadQuantities(group["minResource"]))
      demand.push_back({name, TimesReplicas(amount, count)});
  }
  if (!groups || !problems.empty()) return annotation.Complain("is not a list of task groups");
  gang.min_member = members;
  if (members > 0) gang.demand = Resources(std::move(demand));
}

std::optional<LabelledGang> YuniKornApplication(const FieldSource& pod) {
  if (pod.object["spec"]["schedulerName"].String() != "yunikorn") return std::nullopt;
  constexpr std::string_view kId = "yunikorn.apache.org/app-id";
  constexpr std::string_view kQueue = "yunikorn.apache.org/queue";
  const std::string_view name = FirstString(
      {pod.labels[kId], pod.annotations[kId], pod.labels["applicationId"], pod.labels["spark-app-selector"]});
  // YuniKorn files all the other pods of a namespace under one id of its own.
  if (name.empty() || name.ends_with("-autogen")) return std::nullopt;
  LabelledGang gang{.kind = "Application.yunikorn.apache.org",
                    .name = name,
                    .queue = FirstString({pod.labels[kQueue], pod.annotations[kQueue], pod.labels["queue"]}),
                    .is_application = true};
  ReadTaskGroups(pod.annotations["yunikorn.apache.org/task-groups"], gang);
  return gang;
}

flatbuffers::Offset<fb::Link> PutLink(flatbuffers::FlatBufferBuilder& builder, std::string_view alias,
                                      fb::LinkRole role, std::string_view kind, std::string_view name,
                                      bool optional = false, flatbuffers::Offset<fb::GangTerms> terms = 0) {
  const auto alias_offset = PutText(builder, alias);
  const auto kind_offset = PutText(builder, kind);
  return fb::CreateLink(builder, alias_offset, role, kind_offset, PutText(builder, name), optional, terms);
}

flatbuffers::Offset<fb::Link> PutLink(flatbuffers::FlatBufferBuilder& builder, const LabelledGang& gang) {
  const auto queue = PutText(builder, gang.queue);
  const auto demand = PutAmounts(builder, gang.demand.value_or(Resources()));
  const auto terms =
      fb::CreateGangTerms(builder, gang.min_member, queue, demand, gang.is_application, gang.is_last_try);
  return PutLink(builder, (std::string(gang.kind) += '=').append(gang.name), fb::LinkRole::Gang, gang.kind, gang.name,
                 false, terms);
}

}  // namespace

flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<fb::Link>>> PutLinks(
    flatbuffers::FlatBufferBuilder& builder, const FieldSource& pod, const JobKinds& kinds) {
  std::vector<flatbuffers::Offset<fb::Link>> links;
  for (const auto& [field, kind, gang, optional] : kinds.name_links()) {
    const std::string_view name = field.Read(pod).String();
    if (name.empty()) continue;
    links.push_back(PutLink(builder, NameAlias(field, name), gang ? fb::LinkRole::Gang : fb::LinkRole::Member, kind,
                            name, optional));
  }
  // The first that a pod names is its gang, and its scheduler's goes before Kueue's.
  for (const auto read : {YuniKornApplication, KoordinatorGang, KueueGang}) {
    const std::optional<LabelledGang> gang = read(pod);
    if (gang && gang->name.find('\0') == std::string_view::npos) links.push_back(PutLink(builder, *gang));
  }
  const Json metadata = pod.object["metadata"];
  const auto goal = metadata["namespace"].String() == waggle::kNamespace
                        ? waggle::GoalNamedBy(metadata["name"].String(), pod.labels)
                        : std::nullopt;
  if (goal) {
    const std::string alias = goal->by_id ? waggle::GoalIdAlias(goal->value) : waggle::JobIdAlias(goal->value);
    links.push_back(PutLink(builder, alias, fb::LinkRole::Goal, waggle::kGoalKind, goal->value));
  }
  return PutVector(builder, links);
}

bool IsPlaceholder(const FieldSource& pod) {
  return pod.object["spec"]["schedulerName"].String() == "yunikorn" &&
         FirstString({pod.annotations["internal.yunikorn.apache.org/placeholder"],
                      pod.annotations["yunikorn.apache.org/placeholder"], pod.labels["placeholder"]}) == "true";
}

}  // namespace reckon
