#include "cli/session.h"

#include <cstdio>

#include "api/local_api.h"
#include "base/error.h"
#include "base/text.h"
#include "base/yaml.h"

namespace reckon {

Credentials Target::ReadCredentials() const {
  const auto read = [](const std::string& path) { return path.empty() ? "" : ReadFile(path); };
  const char* from_environment = std::getenv("RECKON_TOKEN");
  const std::string token = token_file.empty() && from_environment != nullptr ? from_environment : read(token_file);
  return {std::string(Trimmed(SkipBlanks(token))), {read(authority_file), read(certificate_file), read(key_file)}};
}

Session::Session(const Target& target, StoreDirectory::IfMissing if_missing) : target_(target) {
  if (!target.data.empty()) {
    ClusterOptions options = target.store;
    if (!target.job_kinds_file.empty()) options.job_kinds = LoadJobKinds(target.job_kinds_file);
    clusters_ = std::make_unique<Clusters>(target.data, if_missing, std::move(options), target.only_clusters);
  }
  api_ = ApiOf(target.cluster);
}

std::unique_ptr<ReckonApi> Session::ApiOf(const std::string& cluster) const {
  if (clusters_) return std::make_unique<LocalApi>(*clusters_, cluster);
  return std::make_unique<RemoteApi>(target_.server, cluster, target_.ReadCredentials());
}

std::string WithTimeZone(const std::string& point) { return CompletedTime(point, Now()); }

std::string AbsolutePoint(const std::string& point) {
  if (point != "now" && !point.starts_with('-')) return WithTimeZone(point);
  return FormatTime(std::get<Time>(ParsePoint(point, Now())));
}

std::string WithLogsDate(const std::string& point, ReckonApi& api) {
  if (!IsTimeOfDay(point)) return point;
  JsonParser parser;
  return CompletedTime(point, Now(), {.time = parser.Parse(api.Call({.path = "/v1/cluster"}))["time"].Timestamp()});
}

void WarnUnlessSynced(const Json& reply) {
  if (reply["synced"] && !reply["synced"].Bool()) {
    std::vector<std::string> gaps;
    for (const Json& gap : reply["gaps"].Items()) gaps.push_back(Printable(gap.String()));
    fmt::print(stderr, "warning: the log has gaps then{}, so this may be out of date\n",
               gaps.empty() ? "" : " (" + Joined(gaps, ", ") + ')');
  }
  if (reply["partial"].Bool()) fmt::print(stderr, "warning: only some namespaces were watched, so this is partial\n");
}

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  throw Error(ErrorCode::kInternal, "cannot write the output ({}); check where it goes", SystemReason());
}

bool PrintAs(const std::string& output, const std::string& reply) {
  if (output != "json" && output != "yaml") return false;
  const std::string text = output == "json" ? reply : JsonAsYaml(JsonParser().Parse(reply));
  Print(text.ends_with('\n') ? text : text + '\n');
  return true;
}

void PrintReply(ReckonApi& api, ApiCall call, const std::string& output,
                const std::function<void(const Json&)>& print) {
  const std::string text = api.Call(std::move(call));
  if (PrintAs(output, text)) return;
  JsonParser parser;
  const Json reply = parser.Parse(text);
  WarnUnlessSynced(reply);
  print(reply);
}

StopSignal::StopSignal() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

void StopSignal::Wait() const {
  int received = 0;
  sigwait(&signals_, &received);
}

}  // namespace reckon
