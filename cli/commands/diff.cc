// reckon diff
#include <utility>

#include "base/text.h"
#include "cli/change_text.h"
#include "cli/command_line.h"
#include "cli/empty_answers.h"
#include "cli/flags.h"
#include "cli/time_zone.h"

namespace reckon {
namespace {

struct DiffOptions {
  std::string from;
  std::string to;
  std::string scope;
  TableOptions table;
};

void PrintDiff(ReckonApi& api, const Json& reply, const DiffOptions& options) {
  std::string text;
  std::string_view view;
  for (const Json& item : reply["items"].Items()) {
    if (std::exchange(view, item["view"].String()) != item["view"].String())
      text += fmt::format("{}{}:\n", text.empty() ? "" : "\n", Printable(view));
    const Json row = item["row"];
    const std::string_view change = item["change"].String();
    const std::string remark =
        view == "findings" ? fmt::format(": {}: {}", row["type"].String(), row["message"].String())
        : change == "Changed" || !row["phase"]
            ? ""
            : fmt::format(": {}{}{}", row["phase"].String(), row["node"] ? " on " : "", row["node"].String());
    text += fmt::format("  {} {}{}\n{}",
                        change == "Appeared" ? '+'
                        : change == "Went"   ? '-'
                                             : '~',
                        KindAndName(item), Printable(remark), view == "findings" ? "" : RowChangeLines(item));
  }
  Print(InChosenZone(text));
  if (text.empty()) {
    fmt::print(stderr, "No differences between those points.{}\n",
               WhyEmpty(api, options.to, {{"namespace", options.scope}}));
  } else {
    fmt::print(stderr, "{} from seq {} to {}.\n", Counted(reply["items"].Items().size(), "difference"),
               reply["fromSeq"].Scalar(), reply["seq"].Scalar());
  }
}

void PrintDiffTable(const Json& reply, const TableOptions& options) {
  Table table = ChangeTable({"VIEW", "CHANGE", "FINDING"}, options);
  for (const Json& item : reply["items"].Items()) {
    const std::string finding = item["view"].String() == "findings" ? item["row"]["type"].Scalar() : "";
    AddChanges(item, {item["view"].Scalar(), item["change"].Scalar(), finding}, item, table);
  }
  Print(table.Finish());
}

void RunDiff(ReckonApi& api, const DiffOptions& options) {
  PrintReply(api,
             {.path = "/v1/diff",
              .parameters = {{"from", WithTimeZone(options.from)},
                             {"to", WithTimeZone(options.to)},
                             {"namespace", options.scope}}},
             options.table.output, [&](const Json& reply) {
               options.table.any() ? PrintDiffTable(reply, options.table) : PrintDiff(api, reply, options);
             });
}

}  // namespace

void AddDiffCommand(CommandLine& line) {
  auto& options = line.NewOptions<DiffOptions>();
  CLI::App& command = line.AddWithApi("diff", "Show what appeared, went or changed between two points",
                                      [&](ReckonApi& api) { RunDiff(api, options); });
  AddPoint(command, "--from", options.from, "Before")->required();
  AddPoint(command, "--to", options.to, "After, if not now");
  command.add_option("-n,--namespace", options.scope, "Only this namespace")->type_name("NS");
  AddTableOptions(command, options.table);
}

}  // namespace reckon
