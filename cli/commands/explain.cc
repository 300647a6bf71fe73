// reckon explain
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/flags.h"
#include "cli/time_zone.h"

namespace reckon {
namespace {

struct ExplainOptions {
  std::string kind;
  std::string name;
  std::string scope;
  std::string uid;
  std::string at;
  std::string from;
  std::string to;
  std::string output;
};

void PrintExplanation(const Json& reply) {
  std::string text = Printable(reply["summary"].String()) + '\n';
  for (const Json& section : reply["sections"].Items()) {
    text += '\n' + Printable(section["title"].String()) + '\n';
    for (const Json& line : section["lines"].Items()) text += "  " + Printable(line.String()) + '\n';
  }
  Print(InChosenZone(text));
}

void RunExplain(ReckonApi& api, const ExplainOptions& options) {
  PrintReply(api,
             {.path = "/v1/explain",
              .parameters = {{"kind", options.kind},
                             {"name", options.name},
                             {"namespace", options.scope},
                             {"uid", options.uid},
                             {"from", WithTimeZone(options.from)},
                             {"to", WithTimeZone(options.to)},
                             {"at", WithTimeZone(options.at)}}},
             options.output, PrintExplanation);
}

}  // namespace

void AddExplainCommand(CommandLine& line) {
  auto& options = line.NewOptions<ExplainOptions>();
  CLI::App& command = line.AddWithApi("explain", "Say where a job, task or node stands, and why",
                                      [&](ReckonApi& api) { RunExplain(api, options); });
  command.add_option("KIND", options.kind, "What it is; a job kind such as tfjob will do too")
      ->type_name("{job,pod,node}")
      ->required();
  command.add_option("NAME", options.name, "Its name")->required();
  auto* at = AddPoint(command, "--at", options.at, "As of when");
  AddPoint(command, "--from", options.from, "Cover all of a job's waiting in a period, from")->excludes(at);
  AddPoint(command, "--to", options.to, "The period's end")->excludes(at);
  command.add_option("-n,--namespace", options.scope, "Only this namespace")->type_name("NS");
  command.add_option("--uid", options.uid, "Which one, if the name has been used again")->type_name("UID");
  AddOutput(command, options.output);
}

}  // namespace reckon
