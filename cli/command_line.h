#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/session.h"

namespace reckon {

// What a command declares itself to. A command prints its result to stdout. It throws CLI::ParseError for wrong usage,
// and Error if it fails.
class CommandLine {
 public:
  // `program` is how the user started reckon.
  explicit CommandLine(std::string program);

  // Returns the command, to add options to. `run` is called once they are parsed.
  CLI::App& Add(const std::string& name, const std::string& purpose, std::function<void()> run);
  // The same, for a command that asks a server, or a store that exists.
  CLI::App& AddWithApi(const std::string& name, const std::string& purpose, std::function<void(ReckonApi&)> run);

  // The same for a command whose flags only the API can judge: what that refuses is wrong usage.
  CLI::App& AddQuestion(const std::string& name, const std::string& purpose, std::function<void(ReckonApi&)> run);

  // A place for a command's options, which lasts as long as this does.
  template <typename Options>
  Options& NewOptions() {
    const auto options = std::make_shared<Options>();
    options_.push_back(options);
    return *options;
  }

  const std::string& program() const { return program_; }
  // What the options that every command takes have set.
  Target& target() { return target_; }
  // --data, for options that need or exclude it.
  CLI::Option* data_option() const { return data_option_; }

  // Every command and option that has been added.
  const CLI::App& app() const { return app_; }
  // Throws CLI::ValidationError, with a suggestion, if there is none of that name.
  const CLI::App& CommandNamed(const std::string& name) const;

  // Runs the command that the arguments name. Returns 0, or 2 for wrong usage.
  int Run(int argc, char** argv);

 private:
  void AddCredentials();
  void AddLogging();
  std::string Explain(const CLI::ParseError& error) const;

  std::string program_;
  Target target_;
  std::string log_format_ = "text";
  std::string log_level_ = "info";
  std::vector<std::shared_ptr<void>> options_;
  CLI::App app_{"Records a Kubernetes cluster's pods, nodes and jobs, and explains them at any moment.", "reckon"};
  CLI::Option* data_option_ = nullptr;
};

}  // namespace reckon
