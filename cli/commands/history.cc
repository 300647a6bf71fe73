// reckon history
#include <algorithm>

#include "base/text.h"
#include "cli/change_text.h"
#include "cli/command_line.h"
#include "cli/flags.h"
#include "cli/time_zone.h"

namespace reckon {
namespace {

struct HistoryOptions {
  std::string kind;
  std::string name;
  std::string scope;
  std::string at;
  std::string limit;
  TableOptions table;
  bool managed_fields = false;
};

void WarnOfGaps(const Json& reply) {
  for (const Json& gap : reply["gaps"].Items()) {
    const auto of_kind = [&](const Json& item) {
      return item["kind"].String() == KindName(KindOfSource(gap.String()));
    };
    if (std::ranges::any_of(reply["items"].Items(), of_kind))
      fmt::print(stderr, "warning: {} was not being watched then, so versions may be missing\n",
                 Printable(gap.String()));
  }
}

void PrintHistoryTable(const Json& reply, const TableOptions& options) {
  const bool has_users = std::ranges::any_of(reply["items"].Items(), [](const Json& item) {
    return std::ranges::any_of(item["versions"].Items(), [](const Json& version) { return !!version["user"]; });
  });
  std::vector<std::string> titles{"SEQ", "TIME", "TYPE"};
  if (has_users) titles.emplace_back("USER");
  Table table = ChangeTable(std::move(titles), options);
  for (const Json& item : reply["items"].Items()) {
    for (const Json& version : item["versions"].Items()) {
      std::vector<TableCell> cells{TableCell::Of(version["seq"]), version["time"].Scalar(), version["type"].Scalar()};
      if (has_users) cells.emplace_back(version["user"].Scalar());
      AddChanges(item, std::move(cells), version, table);
    }
  }
  Print(table.Finish());
}

// "  create eviction by alice"
std::string AuthorOf(const Json& version) {
  if (!version["user"]) return "";
  return fmt::format("  {} by {}{}", version["verb"].String(), version["user"].String(),
                     version["rebuilt"].Bool() ? " (rebuilt from the request)" : "");
}

void PrintHistory(const Json& reply) {
  std::string text;
  for (const Json& item : reply["items"].Items()) {
    text += fmt::format("{}{}, UID {}, {}\n", text.empty() ? "" : "\n", KindAndName(item),
                        Printable(item["uid"].String()), item["exists"].Bool() ? "exists" : "gone");
    if (item["omitted"].Int() > 0)
      text += fmt::format("  ({} left out)\n", Counted(*item["omitted"].Int(), "earlier version"));
    for (const Json& version : item["versions"].Items()) {
      const std::string remark = version["inferredFrom"]  ? " (inferred: " + version["inferredFrom"].Scalar() + ')'
                                 : version["late"].Bool() ? " (arrived late)"
                                                          : "";
      text += Printable(fmt::format("  seq {}  {}  {}{}{}", version["seq"].Scalar(), version["time"].String(),
                                    version["type"].String(), AuthorOf(version), remark)) +
              '\n' + ChangeLines(version);
    }
  }
  text.empty() ? fmt::print(stderr, "It had not appeared by then; leave out --at to see when it did.\n")
               : Print(InChosenZone(text));
}

void RunHistory(ReckonApi& api, const HistoryOptions& options) {
  PrintReply(api,
             {.path = "/v1/history",
              .parameters = {{"kind", options.kind},
                             {"name", options.name},
                             {"namespace", options.scope},
                             {"at", WithTimeZone(options.at)},
                             {"limit", options.limit},
                             {"managedFields", options.managed_fields ? "true" : ""}}},
             options.table.output, [&](const Json& reply) {
               WarnOfGaps(reply);
               options.table.any() ? PrintHistoryTable(reply, options.table) : PrintHistory(reply);
             });
}

}  // namespace

void AddHistoryCommand(CommandLine& line) {
  auto& options = line.NewOptions<HistoryOptions>();
  CLI::App& command = line.AddWithApi("history", "Show every version of one name, deleted ones too",
                                      [&](ReckonApi& api) { RunHistory(api, options); });
  command.add_option("KIND", options.kind, "As for kubectl; job is any job kind")->required();
  command.add_option("NAME", options.name, "Its name")->required();
  AddPoint(command, "--at", options.at, "As of when");
  command.add_option("--limit", options.limit, "Only the last so many versions of each UID")->type_name("COUNT");
  command.add_flag("--show-managed-fields", options.managed_fields, "Also the changes to metadata.managedFields");
  command.add_option("-n,--namespace", options.scope, "Only this namespace")->type_name("NS");
  AddTableOptions(command, options.table);
}

}  // namespace reckon
