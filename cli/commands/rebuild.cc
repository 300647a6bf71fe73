// reckon rebuild
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/flags.h"

namespace reckon {
namespace {

void RunRebuild(ReckonApi& api) {
  JsonParser parser;
  const Json status = parser.Parse(api.Call({.method = "POST", .path = "/v1/rebuild"}));
  const std::int64_t trimmed = std::max<std::int64_t>(status["firstSeq"].Int().value_or(0) - 1, 0);
  Print(fmt::format("rebuilt from {}, digest {}\n", Counted(status["seq"].Int().value_or(0) - trimmed, "record"),
                    Printable(status["digest"].String())));
}

}  // namespace

void AddRebuildCommand(CommandLine& line) {
  CLI::App& command =
      line.AddWithApi("rebuild", "Make the indexes, checkpoints and views again from the events", RunRebuild);
  AddJobKinds(command, line.target())->needs(line.data_option());
}

}  // namespace reckon
