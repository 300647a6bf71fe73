// reckon schedule
#include <array>
#include <thread>

#include "base/text.h"
#include "cli/command_line.h"
#include "cli/flags.h"
#include "cli/policy_flags.h"
#include "cli/table.h"
#include "scheduler/core/from_feed.h"
#include "scheduler/core/plan.h"
#include "scheduler/live/gang_scheduler.h"
#include "scheduler/policy_text.h"

namespace reckon {
namespace {

struct ScheduleOptions {
  std::string scheduler_name = "reckon";
  PolicyFlags policy;
  bool dry_run = false;
  std::string at;
  TableOptions table;
  WatchFlags cluster;
};

Policy PolicyOf(const ScheduleOptions& options) {
  return {.scheduler_name = options.scheduler_name,
          .packing = ParsePacking(options.policy.packing),
          .patience = ParsePatience(options.policy.patience)};
}

// Up to when the gangs have waited. A log that nobody feeds from a cluster knows no time after its last record.
Time TimeOfPlan(ReckonApi& api, const std::string& at, const Json& snapshot) {
  if (const std::optional<Time> time = ParseTime(at)) return *time;
  const bool watched = at.empty() && !JsonParser().Parse(api.Call({.path = "/v1/status"}))["sources"].Items().empty();
  return watched ? Now() : snapshot["time"].Timestamp().value_or(Now());
}

// Fills `state`, which the plan points into. Bound tasks are most of a snapshot, so like the scheduler itself it reads
// them only if they matter.
Actions PlanFromSnapshot(ReckonApi& api, const ScheduleOptions& options, ClusterState& state) {
  const std::string at = options.at.empty() ? "" : AbsolutePoint(options.at);
  JsonParser parser;
  const auto read = [&](const char* tasks) {
    return parser.Parse(api.Call({.path = "/v1/snapshot", .parameters = {{"at", at}, {"tasks", tasks}}}));
  };
  const auto plan = [&](const Json& snapshot) {
    ApplyFeedStep(snapshot, state);
    return Plan(state, PolicyOf(options), TimeOfPlan(api, at, snapshot));
  };
  if (const Json waiting = read("waiting"); !NeedsBoundTasks(waiting, options.scheduler_name)) {
    if (Actions actions = plan(waiting); !actions.HoldRoom()) return actions;
  }
  return plan(read("all"));
}

void PrintPlan(ReckonApi& api, const ScheduleOptions& options) {
  ClusterState state;
  const Actions actions = PlanFromSnapshot(api, options, state);
  Table table = Table::Titled({"NAMESPACE", "POD", "GANG", "NODE", "WHY NOT"}, options.table);
  std::string text;
  JsonWriter json(text);
  json.BeginObject()
      .Member("seq", state.seq)
      .Member("synced", state.synced)
      .Member("partial", state.partial)
      .Key("items")
      .BeginArray();
  std::array<std::size_t, 2> counts{};
  for (const Actions::Place& gang : actions.gangs) {
    const Decision& decision = gang.decision;
    const auto add = [&](const TaskInfo& task, const std::string& node, const std::string& reason) {
      const std::string name =
          decision.job == nullptr ? "" : decision.job->reference.kind + '/' + decision.job->reference.name;
      ++counts.at(node.empty() ? 1 : 0);
      table.AddRow({task.pod.scope,
                    task.pod.name,
                    {name.empty() ? "<none>" : name, name},
                    {node.empty() ? "<none>" : node, node},
                    reason});
      json.BeginObject().Member("namespace", task.pod.scope).Member("name", task.pod.name).Member("uid", task.pod.uid);
      json.MemberOrNull("gang", name).MemberOrNull("node", node).MemberOrNull("reason", reason);
      json.Member("holdsRoom", node.empty() && !gang.held.empty()).EndObject();
    };
    for (const auto& [task, node] : decision.placed) add(*task, node, "");
    for (const auto& [task, reason] : decision.waiting) add(*task, "", reason->message);
  }
  json.EndArray().EndObject();
  if (PrintAs(options.table.output, text)) return;
  Print(table.Finish());
  if (counts[0] + counts[1] == 0) {
    return fmt::print(stderr, "No pod with the schedulerName {} is waiting; --scheduler-name takes another.\n",
                      Quoted(options.scheduler_name));
  }
  fmt::print(stderr, "At seq {} it would place {}, and leave {} waiting.\n", state.seq, Counted(counts[0], "pod"),
             counts[1]);
}

void RunSchedule(const Target& target, const ScheduleOptions& options) {
  if (options.dry_run) return PrintPlan(Session(target, StoreDirectory::IfMissing::kRefuse).api(), options);
  const StopSignal stop;
  KubeSession access(OnlyAccess(options.cluster));
  KubeClient kube(access, 2 * kBindTimeout);
  Session feed(target, StoreDirectory::IfMissing::kRefuse);
  Session calls(target, StoreDirectory::IfMissing::kRefuse);
  GangScheduler scheduler(PolicyOf(options), feed.api(), calls.api(), kube);
  const std::jthread loop([&](const std::stop_token& token) { scheduler.Run(token); });
  stop.Wait();
}

}  // namespace

void AddScheduleCommand(CommandLine& line) {
  auto& options = line.NewOptions<ScheduleOptions>();
  CLI::App& schedule = line.Add("schedule", "Place gangs of pods, all or none, from the feed", [&] {
    if (!options.dry_run && (!options.cluster.NamesCluster() || !line.target().data.empty()))
      throw CLI::ValidationError(
          "schedule needs a --server with --kubeconfig, --context or --in-cluster; or --dry-run");
    RunSchedule(line.target(), options);
  });
  AddClusterAccess(schedule, options.cluster);
  schedule.add_option("--scheduler-name", options.scheduler_name, "The schedulerName of the pods to place")
      ->capture_default_str();
  AddPolicyFlags(schedule, options.policy);
  auto* dry_run = schedule.add_flag("--dry-run", options.dry_run, "Print what it would place, and why not the rest");
  AddPoint(schedule, "--at", options.at, "When")->needs(dry_run);
  for (CLI::Option* option : AddTableOptions(schedule, options.table)) option->needs(dry_run);
}

}  // namespace reckon
