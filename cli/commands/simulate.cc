// reckon simulate
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

#include "base/text.h"
#include "cli/command_line.h"
#include "cli/empty_answers.h"
#include "cli/flags.h"
#include "cli/policy_flags.h"
#include "cli/table.h"
#include "cli/time_zone.h"
#include "scheduler/core/policy.h"
#include "scheduler/simulate/fleet.h"

namespace reckon {
namespace {

struct SimulateOptions {
  std::string from;
  std::string to;
  std::vector<std::string> nodes;
  PolicyFlags policy;
  std::string output;
};

// On stderr: one line that is rewritten on a terminal, and else a line for each step and every few seconds.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (on_terminal_ && !step_.empty()) std::fputs("\r\033[K", stderr);
  }

  void Show(const Json& progress) {
    constexpr std::chrono::seconds kLineEvery{5};
    const auto now = std::chrono::steady_clock::now();
    const bool is_new = std::exchange(step_, progress["step"].Scalar()) != progress["step"].String();
    if (!on_terminal_ && !is_new && now - shown_at_ < kLineEvery) return;
    shown_at_ = now;
    const std::int64_t percent =
        100 * progress["done"].Int().value_or(0) / std::max<std::int64_t>(progress["total"].Int().value_or(0), 1);
    fmt::print(stderr, "{}{}: {}%{}", on_terminal_ ? "\r\033[K" : "", Printable(step_), percent,
               on_terminal_ ? "" : "\n");
  }

 private:
  const bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::string step_;
  std::chrono::steady_clock::time_point shown_at_;
};

std::string AskToSimulate(ReckonApi& api, const SimulateOptions& options) {
  ApiCall call{.path = "/v1/simulate",
               .parameters = {{"from", WithTimeZone(options.from)},
                              {"to", WithTimeZone(options.to)},
                              {"packing", options.policy.packing},
                              {"patience", options.policy.patience},
                              {"progress", "true"}}};
  for (const std::string& nodes : options.nodes) call.parameters.emplace_back("nodes", nodes);
  ProgressLine shown;
  JsonParser parser;
  std::string reply;
  call.stream = ByLine([&](std::string_view line) {
    if (const Json progress = parser.Parse(line)["progress"]) return shown.Show(progress);
    reply = line;
  });
  api.Call(std::move(call));
  if (reply.empty()) throw Error(ErrorCode::kUnavailable, "the server broke off the simulation; ask again");
  if (parser.Parse(reply)["error"]) ThrowErrorReply(200, reply);
  return reply;
}

std::string ShownFigure(const Json& number, double scale = 1, std::string_view unit = "") {
  const std::optional<double> value = ParseNumber<double>(number.Scalar());
  return value ? fmt::format("{:.1f}{}", *value * scale, unit) : "-";
}

std::string ShownWait(const Json& sums, std::string_view rank) {
  const std::optional<double> seconds = ParseNumber<double>(sums["waits"][rank].Scalar());
  return seconds ? FormatAge(std::chrono::duration_cast<Duration>(std::chrono::duration<double>(*seconds))) : "-";
}

std::string SideBySide(const Json& reply) {
  Table table = Table::Titled({"FIGURE", "RECORDED", "SIMULATED", "UNCHANGED"}, {});
  const auto add = [&](const char* title, const auto& read) {
    table.AddRow({title, read(reply["recorded"]), read(reply["simulated"]), read(reply["unchanged"])});
  };
  add("Nodes", [](const Json& result) { return result["nodes"].Scalar(); });
  add("Jobs", [](const Json& result) { return result["jobs"].Scalar(); });
  add("Never started", [](const Json& result) { return result["neverStarted"].Scalar(); });
  add("Wait p50", [](const Json& result) { return ShownWait(result, "p50"); });
  add("Wait p95", [](const Json& result) { return ShownWait(result, "p95"); });
  add("Wait max", [](const Json& result) { return ShownWait(result, "max"); });
  add("GPU hours", [](const Json& result) { return ShownFigure(result["gpuHours"]); });
  add("GPU utilization", [](const Json& result) { return ShownFigure(result["utilization"], 100, "%"); });
  add("CPU utilization", [](const Json& result) { return ShownFigure(result["cpuUtilization"], 100, "%"); });
  add("Ended",
      [](const Json& result) { return result["endedAt"] ? result["endedAt"].Scalar().substr(0, 19) + 'Z' : "-"; });
  return table.Finish();
}

// Empty if all jobs are in one group. Both results have the same groups.
std::string ByGroup(const Json& reply, std::string_view groups, std::string_view key, const std::string& title) {
  const std::vector<Json> recorded = reply["recorded"][groups].Items();
  const std::vector<Json> simulated = reply["simulated"][groups].Items();
  if (recorded.size() < 2 || recorded.size() != simulated.size()) return {};
  Table table = Table::Titled({title, "JOBS", "NEVER-STARTED", "WAIT-P50", "WAIT-P95", "WAIT-MAX"}, {});
  for (std::size_t index = 0; index < recorded.size(); ++index) {
    const Json& was = recorded[index];
    const Json& is = simulated[index];
    const auto waits = [&](std::string_view rank) {
      const std::string both = ShownWait(was, rank) + " -> " + ShownWait(is, rank);
      return both == "- -> -" ? "-" : both;
    };
    const std::string scope = was["queueNamespace"] ? was["queueNamespace"].Scalar() + '/' : "";
    table.AddRow({was[key] ? scope + was[key].Scalar() : "<none>", was["jobs"].Scalar(),
                  was["neverStarted"].Scalar() + " -> " + is["neverStarted"].Scalar(), waits("p50"), waits("p95"),
                  waits("max")});
  }
  return '\n' + table.Finish();
}

// Empty if the simulation has the policy that comes closest to the record.
std::string NoteOnPolicy(const Json& reply) {
  const Json closest = reply["reproduction"];
  if (closest["packing"].Scalar() == reply["packing"].Scalar() &&
      closest["patienceSeconds"].Scalar() == reply["patienceSeconds"].Scalar())
    return {};
  return fmt::format("That is with --packing {} --patience {}. Give these to see what other nodes alone would do.\n",
                     Printable(closest["packing"].Scalar()),
                     closest["patienceSeconds"] ? FormatAge(kDefaultPatience) : "never");
}

void RunSimulate(ReckonApi& api, const SimulateOptions& options) {
  const std::string text = AskToSimulate(api, options);
  if (PrintAs(options.output, text)) return;
  JsonParser parser;
  const Json reply = parser.Parse(text);
  if (!reply["from"])
    return Print(InChosenZone(fmt::format("There is nothing to simulate.{}\n", WhyEmpty(api, options.to))));
  std::string out =
      fmt::format("From {} to {}, with --packing {} --patience {}.\n\n", Printable(reply["from"].String()),
                  Printable(reply["to"].String()), options.policy.packing, options.policy.patience);
  out = InChosenZone(out) + SideBySide(reply) + ByGroup(reply, "bySize", "gpus", "GPUS") +
        ByGroup(reply, "byQueue", "queue", "QUEUE");
  out += fmt::format("\n{}\n{}\nNot modelled:\n", Printable(reply["reproduction"]["message"].String()),
                     options.nodes.empty() ? "" : NoteOnPolicy(reply));
  for (const Json& note : reply["notModelled"].Items())
    out += fmt::format("- {}\n", Printable(note["message"].String()));
  Print(out);
}

}  // namespace

void AddSimulateCommand(CommandLine& line) {
  auto& options = line.NewOptions<SimulateOptions>();
  CLI::App& simulate = line.AddQuestion("simulate", "Play a period again with other nodes or another policy",
                                        [&](ReckonApi& api) { RunSimulate(api, options); });
  AddPoint(simulate, "--from", options.from, "The period's start, by default the log's");
  AddPoint(simulate, "--to", options.to, "Its end");
  simulate.add_option("--nodes", options.nodes, "How many of the matching nodes there are")
      ->type_name("[SELECTOR:]COUNT")
      ->allow_extra_args(false)
      ->check(ParsesWith(NodeTarget::Parse));
  AddPolicyFlags(simulate, options.policy);
  AddOutput(simulate, options.output);
}

}  // namespace reckon
