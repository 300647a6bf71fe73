#include "ingest/audit/entry_reader.h"

#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/packed.h"
#include "base/text.h"
#include "ingest/audit/patches.h"
#include "ingest/limits.h"
#include "ingest/read/event_time.h"
#include "model/message.h"
#include "model/waggle.h"

namespace reckon {
namespace {

using AuditAct = AuditEntry::Act;

// OpenShift's tokens are objects, and cloud operators' resources are named alike. Its Routes hold private keys. Nothing
// can find the credentials in a ConfigMap, so only the one that a watcher reads is kept.
bool MayHoldCredential(const Json& target) {
  const std::string_view resource = target["resource"].String();
  const std::string_view group = target["apiGroup"].String();
  if (resource == "configmaps")
    return target["namespace"].String() != waggle::kNamespace || target["name"].String() != waggle::kGoalsConfigMap;
  return target["subresource"].String() == "token" || resource == "certificatesigningrequests" ||
         group == "oauth.openshift.io" || group == "route.openshift.io" ||
         resource.find("secret") != std::string_view::npos || resource.find("token") != std::string_view::npos ||
         resource.find("credential") != std::string_view::npos;
}

// The server gave up waiting for etcd, which may have stored the write all the same.
bool TimedOutInStorage(const Json& status) {
  const std::string_view message = status["message"].String();
  return message.find("etcdserver: request timed out") != std::string_view::npos;
}

// Heartbeats and questions, which are most of a log's writes.
bool IsChatter(std::string_view resource) {
  return resource == "leases" || resource == "endpoints" || resource == "endpointslices" ||
         resource.ends_with("reviews");
}

std::optional<AuditAct> ActOf(std::string_view verb, std::string_view resource, std::string_view subresource) {
  if (verb == "create" && (resource == "bindings" || (resource == "pods" && subresource == "binding")))
    return AuditAct::kBind;
  if (verb == "create" && resource == "pods" && subresource == "eviction") return AuditAct::kEvict;
  constexpr auto kOfObject =
      std::to_array<std::string_view>({"", "status", "scale", "resize", "ephemeralcontainers", "finalize"});
  constexpr auto kActs =
      std::to_array<std::pair<std::string_view, AuditAct>>({{"create", AuditAct::kCreate},
                                                            {"update", AuditAct::kUpdate},
                                                            {"patch", AuditAct::kPatch},
                                                            {"delete", AuditAct::kDelete},
                                                            {"deletecollection", AuditAct::kDeleteAll},
                                                            {"get", AuditAct::kRead},
                                                            {"list", AuditAct::kRead}});
  const auto* found = std::ranges::find(kActs, verb, &std::pair<std::string_view, AuditAct>::first);
  if (found == kActs.end() || std::ranges::count(kOfObject, subresource) == 0) return std::nullopt;
  return found->second;
}

std::string UserOf(const Json& event) {
  const std::string_view sender = event["user"]["username"].String();
  const std::string_view acting_as = event["impersonatedUser"]["username"].String();
  return acting_as.empty() ? std::string(sender) : fmt::format("{} (impersonated by {})", acting_as, sender);
}

bool IsDryRun(const AuditEntry& entry, const Json& request, const Json& response) {
  const Json options = entry.act == AuditAct::kEvict ? request["deleteOptions"] : request;
  const bool has_options = entry.deletes() || entry.act == AuditAct::kDeleteAll;
  // GKE leaves the URL out, but what is not stored has no version.
  const bool unstored = entry.act == AuditAct::kCreate && response["metadata"]["uid"] &&
                        response["metadata"]["resourceVersion"].Scalar().empty();
  return !ValueInQuery(entry.query, "dryRun").empty() || (has_options && !options["dryRun"].Items().empty()) ||
         unstored;
}

// The two groups serve the same Events, and the views read those of the core group.
std::string AsCoreEvent(const Json& event) {
  constexpr auto kRenamed =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"regarding", "involvedObject"},
                                                                    {"note", "message"},
                                                                    {"reportingController", "reportingComponent"},
                                                                    {"deprecatedSource", "source"},
                                                                    {"deprecatedFirstTimestamp", "firstTimestamp"},
                                                                    {"deprecatedLastTimestamp", "lastTimestamp"},
                                                                    {"deprecatedCount", "count"}});
  std::string text;
  JsonWriter json(text);
  json.BeginObject();
  for (const Json& member : event.Members()) {
    const auto* renamed = std::ranges::find(kRenamed, member.key(), [](const auto& names) { return names.first; });
    json.Key(renamed == kRenamed.end() ? member.key() : renamed->second);
    json.Raw(member.key() == "apiVersion" ? "\"v1\"" : member.Serialized());
  }
  json.EndObject();
  return text;
}

std::string BodyText(const AuditEntry& entry, const Json& body) {
  if (body.type() < Json::Type::kArray || !FitsInTree(body)) return "";
  return entry.resource == "events" && body.type() == Json::Type::kObject ? AsCoreEvent(body) : body.Serialized();
}

// Not a part or a digest of the object, nor what a subresource takes.
bool IsKindOfObject(std::string_view kind) {
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"", "Status", "Table", "PartialObjectMetadata", "Scale", "Binding", "Eviction", "DeleteOptions"});
  return std::ranges::count(kOthers, kind) == 0;
}

void FillIfEmpty(std::string& field, const Json& value) {
  if (field.empty() && value.String().size() <= kNameBytesMax) field = value.String();
}

void NoteNode(std::string_view name, AuditEntry& entry) {
  const bool places_pod = entry.resource == "pods" && (entry.act == AuditAct::kBind || entry.act == AuditAct::kCreate);
  if (name.empty() || !places_pod) return;
  for (const std::string_view part : {std::string_view("Node"), name, std::string_view()}) Pack(part, entry.mentions);
}

void NoteMentions(const Json& body, AuditEntry& entry) {
  NoteNode((entry.act == AuditAct::kBind ? body["target"]["name"] : body["spec"]["nodeName"]).String(), entry);
  std::vector<Json> references = body["metadata"]["ownerReferences"].Items();
  if (entry.resource == "events")
    references.insert(references.end(), {body["involvedObject"], body["regarding"], body["related"]});
  for (const Json& reference : references) {
    if (reference["uid"].String().empty()) continue;
    const std::string_view api_version = reference["apiVersion"].String();
    Pack(QualifiedKind(api_version, reference["kind"].String()), entry.mentions);
    Pack(reference["name"].String(), entry.mentions);
    Pack(reference["uid"].String(), entry.mentions);
  }
}

void TakeObject(const Json& object, std::string_view kind, AuditEntry& entry) {
  const Json metadata = object["metadata"];
  FillIfEmpty(entry.name, metadata["name"]);
  FillIfEmpty(entry.scope, metadata["namespace"]);
  FillIfEmpty(entry.uid, metadata["uid"]);
  if (!IsKindOfObject(kind) || metadata["uid"].String().empty() || metadata["name"].String().empty() ||
      !ParseNumber<std::uint64_t>(metadata["resourceVersion"].Scalar())) {
    return;
  }
  entry.kind = kind;
  entry.uid = metadata["uid"].String();
  entry.object = BodyText(entry, object);
  NoteMentions(object, entry);
}

void TakeRequest(const Json& event, AuditEntry& entry) {
  const Json request = event["requestObject"];
  const std::string_view level = event["level"].String();
  const bool truncated = event["annotations"]["audit.k8s.io/truncated"].Scalar() == "true";
  const bool may_have_none = entry.act == AuditAct::kDelete || entry.act == AuditAct::kDeleteAll;
  entry.request = BodyText(entry, request);
  entry.request_known = !entry.request.empty() || (may_have_none && !request && !truncated &&
                                                   (level.starts_with("Request") || event["responseObject"]));
  const Json metadata = request["metadata"];
  FillIfEmpty(entry.name, metadata["name"]);
  if (entry.act == AuditAct::kCreate) {
    // The server gives it a UID of its own, even if it is a copy of another object.
    entry.uid.clear();
    FillIfEmpty(entry.name_prefix, metadata["generateName"]);
  } else {
    for (const Json& holder : {metadata, request["preconditions"], request["deleteOptions"]["preconditions"]})
      FillIfEmpty(entry.uid, holder["uid"]);
  }
  if (IsKindOfObject(request["kind"].String())) FillIfEmpty(entry.kind, request["kind"]);
  NoteMentions(request, entry);
}

// A deletecollection lists the objects as they were before it.
std::vector<AuditEntry> EntriesOfList(const AuditEntry& request, const Json& list) {
  std::string_view kind = list["kind"].String();
  kind.remove_suffix(std::string_view("List").size());
  std::vector<AuditEntry> entries;
  for (const Json& item : list["items"].Items()) {
    AuditEntry entry = request;
    entry.act = AuditAct::kRead;
    entry.name = entry.uid = "";
    TakeObject(item, kind, entry);
    if (request.act == AuditAct::kDeleteAll) entry.finished = entry.received;
    if (!entry.object.empty()) entries.push_back(entry);
    if (request.act != AuditAct::kDeleteAll || entry.name.empty()) continue;
    entry.act = AuditAct::kDelete;
    entry.finished = request.finished;
    entry.object.clear();
    entries.push_back(std::move(entry));
  }
  return entries;
}

AuditEntry EntryOfRequest(const Json& event, AuditAct act) {
  const Json target = event["objectRef"];
  AuditEntry entry{.act = act, .user = UserOf(event)};
  FillIfEmpty(entry.id, event["auditID"]);
  FillIfEmpty(entry.resource, target["resource"]);
  FillIfEmpty(entry.subresource, target["subresource"]);
  FillIfEmpty(entry.name, target["name"]);
  FillIfEmpty(entry.uid, target["uid"]);
  if (entry.resource != "namespaces") FillIfEmpty(entry.scope, target["namespace"]);
  if (entry.resource == "bindings") std::tie(entry.resource, entry.subresource) = std::pair("pods", "binding");
  entry.verb = Trimmed(fmt::format("{} {}", event["verb"].String(), entry.subresource));
  const std::string_view group = target["apiGroup"].String();
  const std::string_view version = target["apiVersion"].String();
  // For a subresource, the reference may have the group of its body, such as an Eviction's.
  const bool core = group.empty() || group == "events.k8s.io" || act == AuditAct::kEvict;
  entry.api_version = core ? "v1" : fmt::format("{}/{}", group, version.substr(version.rfind('/') + 1));
  const std::string_view uri = event["requestURI"].String();
  entry.query_known = !uri.empty();
  if (const std::size_t mark = uri.find('?'); mark != std::string_view::npos) entry.query = uri.substr(mark + 1);
  return entry;
}

}  // namespace

ReadRequest ReadAuditEvent(const Json& event, std::optional<Time> time_otherwise) {
  const std::optional<Time> received = ReadEventTime(event["requestReceivedTimestamp"]);
  const std::optional<Time> staged = ReadEventTime(event["stageTimestamp"]);
  const std::optional<Time> began = received ? received : staged ? staged : time_otherwise;
  const std::string_view stage = event["stage"].String();
  if (!began || stage.empty() || event["verb"].String().empty()) {
    throw Error(ErrorCode::kBadInput, "the audit event has no stage, verb or time; export it with all its fields");
  }
  const auto passed_over = [&](std::string_view as) { return ReadRequest{{}, as, *began}; };
  if (stage != "ResponseComplete" && stage != "Panic") return passed_over("");

  const Json target = event["objectRef"];
  const std::string_view resource = target["resource"].String();
  const Json response = event["responseObject"];
  const auto act = ActOf(event["verb"].String(), resource, target["subresource"].String());
  if (resource.empty() || !act || IsChatter(resource) || (act == AuditAct::kRead && !response)) return passed_over("");
  if (MayHoldCredential(target))
    return passed_over(act == AuditAct::kRead ? "" : "writes of Secrets, ConfigMaps and tokens");

  AuditEntry entry = EntryOfRequest(event, *act);
  entry.received = *began;
  entry.finished = std::max(*began, staged.value_or(*began));
  const Json status = response["kind"].String() == "Status" ? response : event["responseStatus"];
  const Json code_field = event["responseStatus"]["code"] ? event["responseStatus"]["code"] : status["code"];
  const int code = code_field ? ParseNumber<int>(code_field.Scalar()).value_or(0) : 200;
  if (code == 0) throw Error(ErrorCode::kBadInput, "the audit event's status code is no number; export it unchanged");
  entry.timed_out =
      act != AuditAct::kRead && (code == 504 || stage == "Panic" || (code == 500 && TimedOutInStorage(status)));
  if (!entry.timed_out && (code < 200 || code > 299 || status["status"].String() == "Failure"))
    return passed_over(act == AuditAct::kRead ? "" : "refused requests");
  if (act != AuditAct::kRead && IsDryRun(entry, event["requestObject"], response)) return passed_over("dry runs");

  if (act != AuditAct::kRead) TakeRequest(event, entry);
  entry.created = act == AuditAct::kCreate || (code == 201 && (act == AuditAct::kPatch || act == AuditAct::kUpdate));
  if ((act == AuditAct::kRead || act == AuditAct::kDeleteAll) && response["kind"].String().ends_with("List") &&
      response.Has("items")) {
    return {EntriesOfList(entry, response), "", *began};
  }
  if (act == AuditAct::kDelete && status["status"].String() == "Success") {
    entry.removed = true;
    FillIfEmpty(entry.uid, status["details"]["uid"]);
  }
  TakeObject(response, response["kind"].String(), entry);
  if (act == AuditAct::kRead && entry.object.empty()) return passed_over("");
  if (!entry.object.empty()) entry.request.clear();
  return {{std::move(entry)}, "", *began};
}

}  // namespace reckon
