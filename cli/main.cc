// The list of commands. Exit status: 0 done, 1 failed, 2 wrong usage.
#include "cli/command_line.h"
#include "cli/logging.h"
#include "cli/time_zone.h"

// In the order of --help. Each is defined by its file in cli/commands/.
// clang-format off
#define RECKON_COMMANDS(COMMAND) \
  COMMAND(AddDemoCommand) \
  COMMAND(AddServeCommand) \
  COMMAND(AddIngestCommand) \
  COMMAND(AddGetCommand) \
  COMMAND(AddUsageCommand) \
  COMMAND(AddHistoryCommand) \
  COMMAND(AddExplainCommand) \
  COMMAND(AddDiffCommand) \
  COMMAND(AddKubeconfigCommand) \
  COMMAND(AddReplayCommand) \
  COMMAND(AddScheduleCommand) \
  COMMAND(AddSimulateCommand) \
  COMMAND(AddReapCommand) \
  COMMAND(AddStatusCommand) \
  COMMAND(AddVerifyCommand) \
  COMMAND(AddRebuildCommand) \
  COMMAND(AddBackupCommand) \
  COMMAND(AddRestoreCommand) \
  COMMAND(AddCompletionCommand) \
  COMMAND(AddHelpCommand)
// clang-format on

namespace reckon {

#define RECKON_DECLARE(add) void add(CommandLine& line);
RECKON_COMMANDS(RECKON_DECLARE)

}  // namespace reckon

int main(int argc, char** argv) {
  try {
    reckon::CommandLine line(argv[0]);
#define RECKON_ADD(add) reckon::add(line);
    RECKON_COMMANDS(RECKON_ADD)
    return line.Run(argc, argv);
  } catch (const std::exception& error) {
    reckon::ReportFailure(reckon::InChosenZone(error.what()).c_str());
    return 1;
  }
}
