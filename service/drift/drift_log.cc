#include "service/drift/drift_log.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "ingest/read/object_events.h"

namespace reckon {
namespace {

std::string DriftList(std::vector<const Drift*> drifts) {
  std::ranges::sort(drifts, {}, &Drift::Key);
  std::string text;
  JsonWriter json(text);
  json.BeginArray();
  for (const Drift* drift : drifts) WriteJson(*drift, json);
  json.EndArray();
  return text;
}

Message DriftMessage(MessageType type, const Identity& id, std::uint64_t version, Time created_at,
                     std::string_view drifts) {
  Message message{.type = type};
  JsonWriter json(message.body);
  json.BeginObject().Member("apiVersion", fmt::format("{}/v1", KindGroup(kDriftKind)));
  json.Member("kind", KindName(kDriftKind)).Key("metadata").BeginObject();
  json.Member("namespace", id.scope()).Member("name", id.name()).Member("uid", id.uid());
  json.Member("resourceVersion", std::to_string(version)).Member("creationTimestamp", created_at).EndObject();
  json.Key("drifts").Raw(drifts).EndObject();
  return message;
}

}  // namespace

std::string Drift::Key() const { return Joined({scheduler, pod.uid, node, lacks ? "-" : "+"}, {"\0", 1}); }

void WriteJson(const Drift& drift, JsonWriter& json) {
  json.BeginObject().Member("scheduler", drift.scheduler).Member("type", drift.lacks ? "Lacks" : "Keeps");
  json.Member("namespace", drift.pod.scope).Member("name", drift.pod.name).Member("uid", drift.pod.uid);
  json.Member("node", drift.node).Member("since", drift.since).Member("confirmedAt", drift.confirmed_at);
  json.Member("message", drift.message).EndObject();
}

std::vector<Drift> OpenDrifts(const Log& log, const Views& views, Time now) {
  const auto& objects = views.OfKind(kDriftKind).objects;
  if (objects.size() == 0) return {};
  std::vector<Drift> drifts;
  BodyReader bodies = log.Bodies();
  JsonParser parser;
  objects.ForEach([&](const Object& object) {
    for (const Json& item : parser.Parse(bodies.Read(object.seq))["drifts"].Items()) {
      const std::optional<Time> confirmed_at = item["confirmedAt"].Timestamp();
      if (!confirmed_at || *confirmed_at <= now - kDriftLapsesAfter) continue;
      drifts.push_back({.scheduler = item["scheduler"].Scalar(),
                        .pod = {std::string(object.id->scope()), std::string(object.id->name()), item["uid"].Scalar()},
                        .node = item["node"].Scalar(),
                        .lacks = item["type"].String() == "Lacks",
                        .message = item["message"].Scalar(),
                        .since = item["since"].Timestamp().value_or(*confirmed_at),
                        .confirmed_at = *confirmed_at});
    }
  });
  return drifts;
}

void LogDrifts(ClusterWriter& writer, const Log& log, const Views& views, const std::vector<Drift>& drifts) {
  const KindRows& logged = views.OfKind(kDriftKind);
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Drift*>> by_name;
  logged.objects.ForEach([&](const Object& object) { by_name[{object.id->scope(), object.id->name()}]; });
  for (const Drift& drift : drifts) by_name[{drift.pod.scope, drift.pod.name}].push_back(&drift);
  if (by_name.empty()) return;

  const JobKindsPtr kinds = writer.job_kinds();
  const std::unique_ptr<ResumableSink> sink = writer.OpenSink(kinds);
  EventMaker maker(kinds);
  BodyReader bodies = log.Bodies();
  JsonParser parser;
  // Replicas that log the same from the same views give it the same version and UID, so the log drops the repeat.
  std::uint64_t version = logged.highest.resource_version.low;
  for (const auto& [name, of_pod] : by_name) {
    const std::string list = DriftList(of_pod);
    const Object* before = logged.Find(name.first, name.second);
    if (before == nullptr) {
      ++version;
      const std::uint64_t hash = StableHash(fmt::format("{}/{}/{}", name.first, name.second, version));
      const Identity id(kDriftKind, name.first, name.second, fmt::format("{:016x}", hash));
      sink->Add(maker.FromBody(DriftMessage(MessageType::Added, id, version, of_pod.front()->since, list)));
    } else if (const std::string old = parser.Parse(bodies.Read(before->seq))["drifts"].Serialized();
               of_pod.empty() || old != parser.Parse(list).Serialized()) {
      const MessageType type = of_pod.empty() ? MessageType::Deleted : MessageType::Modified;
      sink->Add(maker.FromBody(DriftMessage(type, *before->id, ++version, before->created_at().value_or(views.time),
                                            of_pod.empty() ? old : list)));
    }
  }
  sink->Wait();
}

}  // namespace reckon
