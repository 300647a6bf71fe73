// reckon kubeconfig
#include <filesystem>

#include "base/json_writer.h"
#include "cli/command_line.h"
#include "cli/flags.h"

namespace reckon {
namespace {

void RunKubeconfig(const Target& target, const std::string& at) {
  Session session(target, StoreDirectory::IfMissing::kRefuse);
  const std::string point = at.empty() || at == "now" ? "now" : AbsolutePoint(WithLogsDate(at, session.api()));
  session.api().Call({.path = "/v1/cluster", .parameters = {{"at", point}}});
  std::string server = target.server.find("://") == std::string::npos ? "http://" + target.server : target.server;
  while (server.ends_with('/')) server.pop_back();
  const std::string name = fmt::format("reckon-{}-{}", target.cluster, point);
  std::string text;
  JsonWriter json(text);
  json.BeginObject().Member("apiVersion", "v1").Member("kind", "Config").Member("current-context", name);
  const auto entry = [&](std::string_view list, std::string_view key) -> JsonWriter& {
    return json.Key(list).BeginArray().BeginObject().Member("name", name).Key(key).BeginObject();
  };
  const auto end_entry = [&] { json.EndObject().EndObject().EndArray(); };
  entry("contexts", "context").Member("cluster", name).Member("user", name);
  end_entry();
  entry("clusters", "cluster").Member("server", fmt::format("{}/kube/{}/{}", server, target.cluster, point));
  const auto path = [&](std::string_view key, const std::string& file) {
    if (!file.empty()) json.Member(key, std::filesystem::absolute(file).string());
  };
  path("certificate-authority", target.authority_file);
  end_entry();
  entry("users", "user");
  path("client-certificate", target.certificate_file);
  path("client-key", target.key_file);
  // Over TLS, kubectl would ask for a password if it had no credentials at all.
  const std::string token = target.ReadCredentials().token;
  if (!token.empty() || (target.key_file.empty() && server.starts_with("https")))
    json.Member("token", token.empty() ? "none" : token);
  end_entry();
  json.EndObject();
  PrintAs("yaml", text);
}

}  // namespace

void AddKubeconfigCommand(CommandLine& line) {
  auto& at = line.NewOptions<std::string>();
  CLI::App& command = line.Add("kubeconfig", "Print a kubeconfig that shows kubectl the cluster at a point", [&] {
    if (!line.target().data.empty())
      throw CLI::ValidationError("kubectl needs a server; run `reckon serve --data DIR`, and leave out --data here");
    RunKubeconfig(line.target(), at);
  });
  AddPoint(command, "--at", at, "When, if not always now");
}

}  // namespace reckon
