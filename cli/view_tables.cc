#include "cli/view_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "base/text.h"
#include "model/quantity.h"

namespace reckon {
namespace {

std::string Counts(const Json& counts) {
  std::vector<std::string> parts;
  for (const Json& count : counts.Members()) parts.push_back(fmt::format("{} {}", count.Scalar(), count.key()));
  return Joined(parts, ", ");
}

// Cores for cpu. For bytes, the largest unit up to Gi that the largest amount fills.
std::vector<TableCell> InOneUnit(std::string_view resource, const std::vector<std::int64_t>& amounts) {
  double unit = resource == "cpu" ? 1000 : 1;
  std::string_view suffix;
  for (const char* larger : {"Ki", "Mi", "Gi"}) {
    if (!CountsBytes(resource) || static_cast<double>(std::ranges::max(amounts)) < unit * 1024) break;
    unit *= 1024;
    suffix = larger;
  }
  const double steps = resource == "cpu" ? 1000 : 10;
  std::vector<TableCell> cells;
  cells.reserve(amounts.size());
  for (const std::int64_t amount : amounts) {
    const double rounded = std::round(static_cast<double>(amount) / unit * steps) / steps;
    const std::string exact = std::to_string(amount);
    const std::string figure = rounded == 0 ? std::string(amount < 0 ? ">-0.1" : "<0.1") : fmt::format("{}", rounded);
    cells.push_back(TableCell::Number(amount == 0 || unit == 1 ? exact : figure + std::string(suffix), exact));
  }
  return cells;
}

// A finding that came and went within a second needs its decimals, for --at to show it.
TableCell FindingBegan(const Json& finding) {
  const auto since = finding["since"].Timestamp();
  if (!since) return {};
  const Time second = std::chrono::floor<std::chrono::seconds>(*since);
  if (finding["until"].Timestamp().value_or(Time::max()) >= second + std::chrono::seconds(1)) return FormatTime(second);
  return *since == second ? FormatTime(second).insert(std::string_view("0000-00-00T00:00:00").size(), ".0")
                          : FormatTime(*since);
}

TableCell JobOfRun(const Json& run) {
  const std::vector<Json> jobs = run["jobs"].Items();
  return jobs.empty() ? "" : jobs.front()["name"].Scalar();
}

TableCell WhoEndedRun(const Json& run) {
  std::vector<std::string> names;
  for (const Json& by : run["by"].Items())
    names.push_back(fmt::format("{}/{}{}{}", Lowered(by["kind"].String()), by["namespace"].String(),
                                by["namespace"] ? "/" : "", by["name"].String()));
  if (run["user"]) names.push_back("user/" + run["user"].Scalar());
  return Joined(names, ",");
}

}  // namespace

std::string ClusterTable(const Json& reply, const TableOptions& options) {
  std::set<std::string_view> names;
  for (const std::string_view key : {"allocatable", "requested", "waiting"}) {
    for (const Json& entry : reply[key].Members()) names.insert(entry.key());
  }
  Table resources = Table::Titled({"RESOURCE", "ALLOCATABLE", "REQUESTED", "RESERVED", "FREE", "WAITING"}, options);
  for (const std::string_view name : names) {
    std::vector<std::int64_t> amounts;
    for (const char* key : {"allocatable", "requested", "reserved", "free", "waiting"})
      amounts.push_back(reply[key][name].Int().value_or(0));
    std::vector<TableCell> cells = InOneUnit(name, amounts);
    cells.insert(cells.begin(), std::string(name));
    resources.AddRow(std::move(cells));
  }
  if (options.only_table()) return resources.Finish();
  return LabelledLines({{"Nodes", Counts(reply["nodes"])},
                        {"Tasks", Counts(reply["tasks"])},
                        {"Jobs", Counts(reply["jobs"])},
                        {"Findings", reply["findings"].Scalar()}}) +
         (names.empty() ? "" : "\n") + resources.Finish();
}

TableColumns PeriodColumns(std::string_view view) {
  using namespace column;
  if (view == "tasks") {
    return {Value("NAMESPACE", "namespace"),
            Value("NAME", "name"),
            Computed("JOB", JobOfRun),
            Value("NODE", "node"),
            Gpus(),
            Wide(Amount("CPU", "requests", "cpu")),
            Wide(Amount("MEMORY", "requests", "memory")),
            Wide(When("CREATED", "createdAt")),
            When("BOUND", "boundAt"),
            Wide(When("ENDED", "endedAt")),
            Lasted("WAITED", "waitSeconds"),
            Lasted("RAN", "runSeconds"),
            Value("CAUSE", "cause"),
            Value("EXIT", "exitCode"),
            Computed("BY", WhoEndedRun),
            Wide(Value("INFERRED", "inferred")),
            Wide(Value("UID", "uid")),
            Wide(Value("MESSAGE", "message"))};
  }
  if (view == "jobs") {
    return {Value("NAMESPACE", "namespace"), Value("NAME", "name"),        Value("KIND", "kind"),
            Value("OUTCOME", "outcome"),     When("CREATED", "createdAt"), Lasted("WAITED", "waitSeconds"),
            Lasted("RAN", "runSeconds"),     When("DELETED", "deletedAt"), Wide(Value("QUEUE", "queue")),
            Wide(Value("UID", "uid"))};
  }
  return {Value("NAMESPACE", "namespace"), Value("NAME", "name"),           Value("KIND", "kind"),
          Value("TYPE", "type"),           Computed("SINCE", FindingBegan), When("UNTIL", "until"),
          Wide(Value("UID", "uid")),       Value("MESSAGE", "message")};
}

}  // namespace reckon
