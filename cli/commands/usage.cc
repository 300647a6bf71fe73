// reckon usage
#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "cli/command_line.h"
#include "cli/empty_answers.h"
#include "cli/flags.h"
#include "cli/pages.h"
#include "cli/period_filters.h"
#include "cli/table.h"
#include "cli/time_zone.h"
#include "model/selector.h"

namespace reckon {
namespace {

struct UsageOptions {
  std::vector<std::string> by;
  std::string step;
  std::string from;
  std::string to;
  std::map<std::string, std::string> filters;
  TableOptions table;
};

double NumberIn(const Json& number) { return ParseNumber<double>(number.Scalar()).value_or(0); }

TableCell Figure(double value) {
  return TableCell::Number(fmt::format("{:.{}f}", value,
                                       value == 0 || value >= 100 ? 0
                                       : value >= 1               ? 1
                                                                  : 3),
                           fmt::format("{}", value));
}

// `allocatable` has each step's hours, by its start.
TableColumns UsageColumns(const UsageOptions& options,
                          const std::map<std::string, std::pair<double, double>>& allocatable) {
  using namespace column;
  const auto scaled = [](std::string title, std::string_view map, std::string_view resource, double unit) {
    return Computed(std::move(title), [=](const Json& item) { return Figure(NumberIn(item[map][resource]) / unit); });
  };
  const auto utilisation = [&](std::string title, bool of_gpus) {
    return Computed(std::move(title), [&allocatable, of_gpus](const Json& item) {
      const auto hours = [&](const Json& of) { return NumberIn(of_gpus ? of["gpuHours"] : of["hours"]["cpu"]); };
      const auto [gpus, cpu] = allocatable.at(item["from"].Scalar());
      const double whole = item["allocatable"] ? hours(item["allocatable"]) : of_gpus ? gpus : cpu;
      if (whole == 0) return TableCell();
      return TableCell::Number(fmt::format("{:.1f}%", 100 * hours(item) / whole),
                               fmt::format("{}", hours(item) / whole));
    });
  };
  TableColumns columns;
  for (const std::string& dimension : options.by) {
    if (dimension == "job" && std::ranges::count(options.by, "namespace") == 0)
      columns.push_back(Value("NAMESPACE", "job.namespace"));
    columns.push_back(Computed(absl::AsciiStrToUpper(dimension),
                               [dimension](const Json& item) { return TableCell::Of(item["group"][dimension]); }));
    if (dimension == "job") columns.push_back(Wide(Value("JOB-UID", "job.uid")));
  }
  columns.insert(columns.end(),
                 {options.step.empty() ? Wide(When("FROM", "from")) : When("FROM", "from"), Wide(When("TO", "to")),
                  Computed("GPU-HOURS", [](const Json& item) { return Figure(NumberIn(item["gpuHours"])); }),
                  utilisation("GPU-UTIL", true),
                  Computed("PEAK-GPUS", [](const Json& item) { return InWholeGpus(item["peakMilliGpus"]); }),
                  scaled("CORE-HOURS", "hours", "cpu", 1000), utilisation("CPU-UTIL", false),
                  Wide(scaled("PEAK-CORES", "peak", "cpu", 1000)),
                  Wide(scaled("GIB-HOURS", "hours", "memory", 1 << 30)), Value("STARTED", "waits.count"),
                  Lasted("WAIT-P50", "waits.p50"), Lasted("WAIT-P95", "waits.p95"), Lasted("WAIT-MAX", "waits.max")});
  if (std::ranges::count(options.by, "queue") > 0) columns.push_back(Value("QUEUE-NAMESPACE", "group.queueNamespace"));
  return columns;
}

void RunUsage(ReckonApi& api, UsageOptions options) {
  for (const auto& [word, step] : {std::pair("hour", "1h"), std::pair("day", "1d"), std::pair("week", "1w")}) {
    if (std::erase(options.by, word) > 0) options.step = step;
  }
  ApiCall call{.path = "/v1/usage",
               .parameters = {{"by", Joined(options.by, ",")},
                              {"step", options.step},
                              {"from", WithTimeZone(options.from)},
                              {"to", WithTimeZone(options.to)}}};
  call.parameters.insert(call.parameters.end(), options.filters.begin(), options.filters.end());
  if (PrintPagesAs(options.table.output, api, call, kRowsPerSummedPage)) return;
  std::map<std::string, std::pair<double, double>> allocatable;
  Table table(UsageColumns(options, allocatable), options.table);
  std::string period;
  ForEachPage(api, call, kRowsPerSummedPage, [&](const Json& page) {
    if (period.empty()) {
      WarnIfBlind(page);
      period = page["items"].Items().empty()
                   ? fmt::format("Nothing ran {}.{}", PeriodShown(page), WhyEmpty(api, options.to, options.filters))
                   : fmt::format("Usage from {} to {}.", page["from"].String(), page["to"].String());
      for (const Json& step : page["steps"].Items())
        allocatable[step["from"].Scalar()] = {NumberIn(step["allocatable"]["gpuHours"]),
                                              NumberIn(step["allocatable"]["hours"]["cpu"])};
    }
    for (const Json& item : page["items"].Items()) table.AddJson(item);
    Print(table.TakePart());
  });
  Print(table.Finish());
  fmt::print(stderr, "{}\n", InChosenZone(Printable(period)));
}

}  // namespace

void AddUsageCommand(CommandLine& line) {
  auto& options = line.NewOptions<UsageOptions>();
  CLI::App& usage = line.AddQuestion("usage", "Show who used what in a period, and how long they waited",
                                     [&](ReckonApi& api) { RunUsage(api, options); });
  options.by = {"namespace"};
  usage.add_option("--by", options.by, "Any of namespace, queue, node, job, gpus and label:KEY, and hour, day or week")
      ->delimiter(',')
      ->capture_default_str();
  usage.add_option("--step", options.step, "Cut the period into parts this long")->type_name("DURATION");
  AddPoint(usage, "--from", options.from, "The period's start, by default the log's");
  AddPoint(usage, "--to", options.to, "Its end");
  auto* scope = usage.add_option("-n,--namespace", options.filters["namespace"], "Only this namespace");
  usage.add_flag("-A,--all-namespaces")->description("All namespaces, as without -n")->excludes(scope);
  usage.add_option("-l,--selector", options.filters["labelSelector"], "Only pods with these labels")
      ->check(ParsesWith(Selector::Parse));
  usage.add_option("--node", options.filters["node"], "Only this node");
  usage.add_option("--queue", options.filters["queue"], "Only this queue");
  usage.add_option("--job", options.filters["job"], "Only the job with this name or UID");
  AddRunFilters(usage, options.filters);
  AddTableOptions(usage, options.table);
}

}  // namespace reckon
