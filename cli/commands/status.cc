// reckon status
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/flags.h"
#include "cli/table.h"

namespace reckon {
namespace {

constexpr std::size_t kDriftsShown = 10;

struct StatusOptions {
  std::string at;
  TableOptions table;
};

std::string Listed(const Json& names) {
  std::vector<std::string> texts;
  for (const Json& name : names.Items()) texts.push_back(name.Scalar());
  return Joined(texts, ", ");
}

std::string Remark(const Json& source) {
  if (source["message"] || source["setAside"].Int() <= 0) return source["message"].Scalar();
  return fmt::format("{} set aside; {}", source["setAside"].Scalar(), source["lastSetAside"].Scalar());
}

std::string StatusLines(const Json& status) {
  std::vector<std::pair<std::string, std::string>> lines{
      {"Cluster", status["cluster"].Scalar()}, {"Log", status["logId"].Scalar()},
      {"Seq", status["seq"].Scalar()},         {"Time", status["time"] ? status["time"].Scalar() : "<none>"},
      {"Digest", status["digest"].Scalar()},   {"Synced", status["synced"].Scalar()}};
  if (status["currentAsOf"]) lines.emplace_back("Current as of", status["currentAsOf"].Scalar());
  if (status["partial"].Bool()) lines.emplace_back("Partial", kPartialAdvice);
  if (!status["gaps"].Items().empty()) lines.emplace_back("Open gaps", Listed(status["gaps"]));
  const std::vector<Json> drifts = status["drifts"].Items();
  for (std::size_t index = 0; index < std::min(drifts.size(), kDriftsShown); ++index)
    lines.emplace_back(
        "Drift", fmt::format("{} (since {})", drifts[index]["message"].Scalar(), drifts[index]["since"].Scalar()));
  if (drifts.size() > kDriftsShown)
    lines.emplace_back("Drift", fmt::format("and {} more, which -o json lists", drifts.size() - kDriftsShown));
  lines.emplace_back("All clusters", Listed(status["clusters"]));
  return LabelledLines(lines);
}

void RunStatus(ReckonApi& api, const StatusOptions& options) {
  Table sources = Table::Titled({"SOURCE", "STATE", "LAG", "VERSION", "MESSAGE"}, options.table);
  const std::string text = api.Call({.path = "/v1/status", .parameters = {{"at", WithTimeZone(options.at)}}});
  if (PrintAs(options.table.output, text)) return;
  JsonParser parser;
  const Json status = parser.Parse(text);
  for (const Json& source : status["sources"].Items()) {
    const std::int64_t lag = source["lagSeconds"].Int().value_or(0);
    const std::string version = source[source["offset"] ? "offset" : "resourceVersion"].Scalar();
    sources.AddRow({source["name"].Scalar(), source["state"].Scalar(),
                    TableCell::Number(FormatAge(std::chrono::seconds(lag)), std::to_string(lag)),
                    TableCell::Number(version, version), Remark(source)});
  }
  if (!options.table.only_table()) Print(StatusLines(status) + (status["sources"].Items().empty() ? "" : "\n"));
  Print(sources.Finish());
}

}  // namespace

void AddStatusCommand(CommandLine& line) {
  auto& options = line.NewOptions<StatusOptions>();
  CLI::App& status = line.AddWithApi("status", "Show how far the log goes, and whether its watches are current",
                                     [&](ReckonApi& api) { RunStatus(api, options); });
  AddPoint(status, "--at", options.at, "When");
  AddTableOptions(status, options.table);
}

}  // namespace reckon
