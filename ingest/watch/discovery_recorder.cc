#include "ingest/watch/discovery_recorder.h"

#include <spdlog/spdlog.h>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "ingest/read/object_events.h"
#include "model/definition_kinds.h"
#include "model/selector.h"

namespace reckon {
namespace {

constexpr std::string_view kEntryHashLabel = "hash";

std::string DiscoveredObject(const std::string& kind, const Json& entry, const std::string& hash,
                             std::uint64_t version) {
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Member("apiVersion", kDiscoveredApiVersion).Member("kind", KindName(kDiscoveredKind));
  json.Key("metadata").BeginObject().Member("name", kind).Member("uid", "discovery/" + kind);
  json.Member("resourceVersion", std::to_string(version));
  json.Key("labels").BeginObject().Member(kEntryHashLabel, hash).EndObject().EndObject();
  json.Key("spec").Raw(entry.Serialized()).EndObject();
  return text;
}

}  // namespace

void DiscoveryRecorder::Record(Discovery& discovery, const std::vector<ApiResource>& resources) {
  const ObjectViewsPtr views = log_.Objects();
  const KindRows& logged = views->OfKind(kDiscoveredKind);
  const auto version = ParseNumber<std::uint64_t>(logged.highest.resource_version.ToString()).value_or(0) + 1;
  const JobKindsPtr kinds = log_.job_kinds();
  std::map<std::string, std::string> seen = seen_;
  try {
    const auto sink = log_.OpenSink(kinds);
    EventMaker maker(kinds);
    JsonParser parser;
    for (const ApiResource& resource : resources) {
      const std::string kind = resource.kind();
      // The core group's names change only with Kubernetes itself, and no round asks for them otherwise.
      if (KindGroup(kind).empty() && seen.contains(kind)) continue;
      const std::string entry = discovery.EntryOf(resource);
      const std::string hash = fmt::format("{:016x}", StableHash(entry));
      if (std::exchange(seen[kind], hash) == hash || entry.empty()) continue;
      const Object* known = logged.Find("", kind);
      if (known != nullptr && LabelMapOf(known->facts->labels())[std::string(kEntryHashLabel)] == hash) continue;
      sink->Add(maker.FromBody(
          {.type = MessageType::Added, .body = DiscoveredObject(kind, parser.Parse(entry), hash, version)}));
    }
    sink->Wait();
    seen_ = std::move(seen);
  } catch (const Error& error) {
    spdlog::debug("the names of the cluster's kinds were not logged: {}", error.what());
  }
}

}  // namespace reckon
