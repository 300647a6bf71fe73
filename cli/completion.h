// What may come next on a command line, worked out from the commands and options themselves.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace reckon {

// The shells' scripts and kubectl call this, which is no command of --help.
inline constexpr std::string_view kCompleteCommand = "__complete";

// Its own, and those of the program that it is a command of.
std::vector<const CLI::Option*> OptionsOf(const CLI::App& command);

// For the last of `words`, in the form that kubectl takes from its plugins: lines of a candidate, perhaps with a tab
// and its purpose, and then ":0" if file names would do, or else ":4". It asks no server.
std::string Completions(const CLI::App& app, std::vector<std::string> words);

}  // namespace reckon
