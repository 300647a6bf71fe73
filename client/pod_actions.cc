#include "client/pod_actions.h"

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"

namespace reckon {

std::string PathOf(const PodName& pod) {
  return "/api/v1/namespaces/" + UrlEscaped(pod.scope) + "/pods/" + UrlEscaped(pod.name);
}

Json GetIfExists(KubeClient& client, const std::string& path, JsonParser& parser) {
  try {
    return parser.Parse(client.Get(path));
  } catch (const KubeError& error) {
    if (error.http_status() != 404) throw;
    return {};
  }
}

void BindPod(KubeClient& client, const PodName& pod, const std::string& node, bool trial) {
  std::string body;
  JsonWriter json(body);
  json.BeginObject().Member("apiVersion", "v1").Member("kind", "Binding");
  json.Key("metadata").BeginObject().Member("name", pod.name).Member("uid", pod.uid).EndObject();
  json.Key("target").BeginObject().Member("kind", "Node").Member("name", node).EndObject().EndObject();
  client.Write("POST",
               fmt::format("{}/binding?timeout={}s{}", PathOf(pod), kBindTimeout.count(), trial ? "&dryRun=All" : ""),
               body);
}

void MarkUnschedulable(KubeClient& client, const PodName& pod, const std::string& message) {
  JsonParser parser;
  const Json current = GetIfExists(client, PathOf(pod), parser);
  if (current["metadata"]["uid"].String() != pod.uid || !current["spec"]["nodeName"].String().empty()) return;
  const bool first = std::ranges::none_of(current["status"]["conditions"].Items(), [](const Json& condition) {
    return condition["type"].String() == "PodScheduled";
  });
  std::string body;
  JsonWriter json(body);
  json.BeginObject().Key("metadata").BeginObject();
  json.Member("resourceVersion", current["metadata"]["resourceVersion"].String()).EndObject();
  json.Key("status").BeginObject().Key("conditions").BeginArray().BeginObject();
  json.Member("type", "PodScheduled").Member("status", "False").Member("reason", "Unschedulable");
  if (first) json.Member("lastTransitionTime", Time(std::chrono::floor<std::chrono::seconds>(Now())));
  json.Member("message", message).EndObject().EndArray().EndObject().EndObject();
  client.Write("PATCH", PathOf(pod) + "/status", body);
}

void DeletePod(KubeClient& client, const PodName& pod, std::string_view resource_version) {
  std::string body;
  JsonWriter json(body);
  json.BeginObject().Member("apiVersion", "v1").Member("kind", "DeleteOptions").Key("preconditions").BeginObject();
  json.Member("uid", pod.uid).Member("resourceVersion", resource_version).EndObject().EndObject();
  client.Write("DELETE", PathOf(pod), body);
}

void Binder::Bind(const PodName& pod, const std::string& node) {
  WithClient([&](KubeClient& client) { BindPod(client, pod, node); });
}

// Through its status, since the right to patch a pod itself would cover its images too.
void Binder::Touch(const PodName& pod) {
  std::string body;
  JsonWriter json(body);
  json.BeginObject().Key("metadata").BeginObject().Member("uid", pod.uid).Key("annotations").BeginObject();
  json.Member("reckon.internal/room-freed-at", Now()).EndObject().EndObject().EndObject();
  WithClient([&](KubeClient& client) { client.Write("PATCH", PathOf(pod) + "/status", body); });
}

void Binder::NominateAndWithdraw(const PodName& pod) {
  const auto change = [&](KubeClient& client, std::string_view from, std::string_view to) {
    std::string body;
    JsonWriter json(body);
    const auto step = [&](std::string_view op, std::string_view path) -> JsonWriter& {
      return json.BeginObject().Member("op", op).Member("path", path).Key("value");
    };
    json.BeginArray();
    step("test", "/metadata/uid").Value(pod.uid).EndObject();
    step("test", "/status/nominatedNodeName").Raw(from).EndObject();
    step("add", "/status/nominatedNodeName").Raw(to).EndObject().EndArray();
    client.Write("PATCH", PathOf(pod) + "/status", body);
  };
  constexpr std::string_view kNowhere = R"("room-freed.reckon.internal")";
  WithClient([&](KubeClient& client) {
    change(client, "null", kNowhere);
    change(client, kNowhere, "null");
  });
}

void Binder::WithClient(const std::function<void(KubeClient&)>& use) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<KubeClient>(session_, 2 * kBindTimeout));
  std::unique_ptr<KubeClient> client = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();
  use(*client);
  lock.lock();
  idle_.push_back(std::move(client));
}

}  // namespace reckon
