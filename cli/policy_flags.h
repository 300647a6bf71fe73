// The options that `schedule` and `simulate` share.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace reckon {

// As the user gave them, and checked.
struct PolicyFlags {
  std::string packing = "first";
  std::string patience;
};

void AddPolicyFlags(CLI::App& command, PolicyFlags& flags);

}  // namespace reckon
