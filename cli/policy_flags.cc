#include "cli/policy_flags.h"

#include "cli/flags.h"
#include "scheduler/core/policy.h"
#include "scheduler/policy_text.h"

namespace reckon {

void AddPolicyFlags(CLI::App& command, PolicyFlags& flags) {
  flags.patience = FormatAge(kDefaultPatience);
  command.add_option("--packing", flags.packing, "Take the first node with room, or the one with the least left")
      ->type_name("first|tight")
      ->check(ParsesWith(ParsePacking))
      ->capture_default_str();
  command
      .add_option("--patience", flags.patience,
                  "Hold room for a gang after this wait. With never, hold none, even for a higher priority")
      ->type_name("DURATION|never")
      ->check(ParsesWith(ParsePatience))
      ->capture_default_str();
}

}  // namespace reckon
