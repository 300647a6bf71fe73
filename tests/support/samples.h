// The files in samples/.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace reckon::testing {

using Lines = std::vector<std::string>;

std::filesystem::path SamplePath(const std::string& name);
// Unpacked, if it is an .xz file.
std::string Sample(const std::string& name);

Lines SplitLines(const std::string& text);
std::string JoinLines(std::span<const std::string> lines);
std::string Replaced(std::string text, const std::string& from, const std::string& to);

}  // namespace reckon::testing
