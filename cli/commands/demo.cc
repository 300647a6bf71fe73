// reckon demo
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "api/api.h"
#include "api/http/server.h"
#include "api/local_api.h"
#include "base/pause.h"
#include "base/scratch_folder.h"
#include "base/unpack.h"
#include "cli/command_line.h"
#include "cli/commands/get.h"
#include "cli/listening.h"
#include "cli/loading.h"
#include "service/upkeep.h"

namespace reckon {

// Files from samples/, which the build embeds.
std::string_view DemoRecording();
std::string_view DemoKueue();
std::string_view DemoKubeBatch();
std::string_view DemoVolcano();
std::string_view DemoMcad();
std::string_view DemoTfOperator();
std::string_view DemoWaggle();

namespace {

struct DemoOptions {
  Listening listening;
  Loading loading;
  bool no_browser = false;
};

struct Incident {
  std::string cluster;
  std::string_view events;
  std::string_view story;
  GetOptions evidence;
};

std::vector<Incident> Incidents() {
  return {
      {"kube-batch",
       DemoKubeBatch(),
       "kube-batch #931: a rebooted node briefly reported no GPUs, the cache dropped the task that held them,\n"
       "and they were given out twice. Here the task still counts:",
       {.view = "nodes", .at = "5"}},
      {"volcano",
       DemoVolcano(),
       "Volcano #3375: a PodGroup was made again under its name, and the old one's clean-up removed it.\n"
       "Here it outlives that late deletion, with its new pod and without the old one's success:",
       {.view = "jobs"}},
      {"mcad",
       DemoMcad(),
       "MCAD #347: a short job's pod succeeded and was cleaned up, so the job looked empty and was preempted.\n"
       "Here the success outlives the pod:",
       {.view = "jobs"}},
      {"tf-operator",
       DemoTfOperator(),
       "tf-operator #500: the operator could not find its master's pod, so a finished TFJob stayed Running.\n"
       "Here that is a finding:",
       {.view = "findings", .at = "4"}},
      {"waggle",
       DemoWaggle(),
       "Waggle #112: a goal was removed while its plugins were Pending, and their pods were left behind.\n"
       "Here they are named:",
       {.view = "findings", .at = "8"}},
  };
}

// Loads `events` into a cluster, and prints a command on it with its real output.
void ShowIncident(Clusters& clusters, const std::string& command, const Incident& incident) {
  LocalApi api(clusters, incident.cluster);
  api.Call({.method = "POST", .path = "/v1/events", .body = incident.events});
  const GetOptions& get = incident.evidence;
  Print(fmt::format("\n{}\n\n$ {} get {}{}{}\n", incident.story, command, get.view,
                    incident.cluster == kDefaultCluster ? "" : " --cluster " + incident.cluster,
                    get.at.empty() ? "" : " --at " + get.at));
  RunGet(api, get);
}

void ShowKueue(Clusters& clusters, const std::string& command) {
  LocalApi api(clusters, "kueue");
  const std::string events = Unpacked(DemoKueue());
  api.Call({.method = "POST", .path = "/v1/events", .body = events});
  Print("\nThe cluster `kueue` is a recording of a real Kueue. One job waits for quota, and another is preempted:\n");
  for (const auto& [kind, name, at] :
       {std::array{"job", "a-wait", "177"}, std::array{"pod", "a-borrow-t85rq", "254"}}) {
    const std::string reply =
        api.Call({.path = "/v1/explain", .parameters = {{"kind", kind}, {"name", name}, {"at", at}}});
    Print(fmt::format("\n$ {} explain {} {} --cluster kueue --at {}\n{}\n", command, kind, name, at,
                      JsonParser().Parse(reply)["summary"].String()));
  }
}

// Returns what to try.
std::string ShowSamples(Clusters& clusters, const std::string& command, const std::string& url) {
  ShowIncident(clusters, command,
               {std::string(kDefaultCluster),
                Unpacked(DemoRecording()),
                "The cluster `default` is a recording of a real API server, scheduler and controllers.\n"
                "At seq 722 a GPU node is back from a reboot with no GPUs yet, and a deleted node still has pods:",
                {.view = "nodes", .at = "722"}});
  for (const Incident& incident : Incidents()) ShowIncident(clusters, command, incident);
  ShowKueue(clusters, command);
  return fmt::format(
      "  {0} get cluster\n"
      "  {0} get jobs\n"
      "  {0} usage\n"
      "  {0} get tasks --cause OOMKilled\n"
      "  {0} explain node gru4-gpu-000 --at 722\n"
      "  {0} get findings --at 722\n"
      "  {0} get tasks --node gru4-gpu-000 --at 722\n"
      "  {0} replay --cluster kube-batch --speed 20\n"
      "  curl '{1}/v1/nodes?name=gru4-gpu-000&at=722'\n",
      command, url);
}

// Signals are held back for StopSignal, and a large log takes minutes to load.
std::jthread ExitOnSignal(const ScratchFolder& scratch) {
  return std::jthread([&scratch](const std::stop_token& loaded) {
    while (Pause(std::chrono::milliseconds(100), loaded)) {
      sigset_t pending;
      sigpending(&pending);
      if (sigismember(&pending, SIGINT) == 0 && sigismember(&pending, SIGTERM) == 0) continue;
      std::error_code ignored;
      std::filesystem::remove_all(scratch.path(), ignored);
      std::_Exit(1);
    }
  });
}

// Returns what to try. A part of the files is better than none.
std::string ShowFiles(Clusters& clusters, const std::string& command, const Loading& loading) {
  const std::string cluster(kDefaultCluster);
  const Clusters::Intake intake = clusters.OpenIntake(cluster);
  try {
    LoadFiles(loading, std::nullopt, intake, nullptr);
  } catch (const Error& error) {
    if (intake.sink->receipt().accepted == 0) throw;
    fmt::print(stderr, "warning: {}\n", error.what());
  }
  if (intake.sink->receipt().accepted == 0)
    throw Error(ErrorCode::kBadInput, "the files hold no objects; name a dump, an audit log or a recorded watch");
  LocalApi api(clusters, cluster);
  Print(fmt::format("\n$ {} get cluster\n", command));
  RunGet(api, {.view = "cluster"});
  return fmt::format(
      "  {0} get jobs\n"
      "  {0} get findings\n"
      "  {0} get tasks --cause Preempted\n"
      "  {0} explain pod NAME\n"
      "  {0} history pod NAME\n",
      command);
}

// Only for a person at a desktop. The browser gets a session of its own, so that Ctrl-C leaves it open.
void OpenInBrowser(std::string url) {
  const bool on_desktop = std::getenv("DISPLAY") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr;
  if (!on_desktop || ::isatty(STDOUT_FILENO) == 0) return;
  std::string shell = "sh";
  std::string flag = "-c";
  std::string script = R"(xdg-open "$0" </dev/null >/dev/null 2>&1 &)";
  const std::array<char*, 5> arguments{shell.data(), flag.data(), script.data(), url.data(), nullptr};
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (pid_t child = 0; posix_spawn(&child, "/bin/sh", &actions, &attributes, arguments.data(), environ) == 0)
    ::waitpid(child, nullptr, 0);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
}

void RunDemo(const std::string& program, const DemoOptions& options) {
  const bool has_files = !options.loading.files.empty();
  options.loading.RequireFiles();
  const StopSignal stop;
  const ScratchFolder scratch;
  Clusters clusters(scratch.path(), StoreDirectory::IfMissing::kCreate);
  const Listening& listening = options.listening;
  const Access access = listening.ReadAccess();
  HttpServer server(listening.address, listening.ForServer());
  const std::string command = listening.address == kDefaultAddress ? program : program + " --server " + server.url();
  std::string to_try;
  {
    const std::jthread interruption = ExitOnSignal(scratch);
    to_try = has_files ? ShowFiles(clusters, command, options.loading) : ShowSamples(clusters, command, server.url());
  }
  const Upkeep upkeep(clusters, {});
  server.Start([&](const Request& request, Reply& reply) { Dispatch(clusters, &access, request, reply); });
  Print(
      fmt::format("\nTry these in another terminal:\n\n{}"
                  "\nServing on {} until Ctrl-C; open it in a browser for the console. Nothing is kept.\n",
                  to_try, server.url()));
  if (has_files && !options.no_browser) OpenInBrowser(server.url());
  stop.Wait();
}

}  // namespace

void AddDemoCommand(CommandLine& line) {
  auto& options = line.NewOptions<DemoOptions>();
  CLI::App& demo = line.Add("demo", "Show your files, or recorded clusters and known incidents, from a throwaway store",
                            [&] { RunDemo(line.program(), options); });
  AddLoading(demo, options.loading);
  demo.add_flag("--no-browser", options.no_browser, "Do not open the console on the files");
  AddListening(demo, options.listening);
}

}  // namespace reckon
