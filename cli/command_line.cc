#include "cli/command_line.h"

#include "base/text.h"
#include "cli/completion.h"
#include "cli/empty_answers.h"
#include "cli/flags.h"
#include "cli/logging.h"
#include "cli/spelling.h"
#include "cli/time_zone.h"

namespace reckon {
namespace {

constexpr int kWrongUsage = 2;

std::vector<std::string> CommandNames(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

std::string NoSuchCommand(const CLI::App& app, const std::string& name) {
  return fmt::format("there is no command {}.{}", Quoted(name), DidYouMean(name, CommandNames(app)));
}

void GivePointsTheLogsDate(CLI::App& command, ReckonApi& api) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_type_name() != "POINT" || option->count() != 1) continue;
    const std::string dated = WithLogsDate(option->results().front(), api);
    option->clear();
    option->add_result(dated)->run_callback();
  }
}

}  // namespace

CommandLine::CommandLine(std::string program) : program_(std::move(program)) {
  app_.set_version_flag("--version", "reckon " RECKON_VERSION);
  app_.require_subcommand(0, 1)->fallthrough();
  target_.server = "http://" + std::string(kDefaultAddress);
  app_.add_option("--server", target_.server, "The server to reach")
      ->envname("RECKON_SERVER")
      ->type_name("URL")
      ->capture_default_str();
  data_option_ = app_.add_option("--data", target_.data, "Work on this store, with no server")->type_name("DIR");
  app_.add_option("--cluster", target_.cluster, "Which cluster's log")
      ->envname("RECKON_CLUSTER")
      ->type_name("NAME")
      ->capture_default_str()
      ->check(ParsesWith(CheckClusterName));
  app_.add_option("--timezone", "The zone of the times that you type and that tables show: local, UTC, or Area/City")
      ->type_name("ZONE")
      ->default_str("local")
      ->check(ParsesWith(ChooseTimeZone));
  AddCredentials();
  AddLogging();
}

void CommandLine::AddCredentials() {
  app_.add_option("--bearer-token-file", target_.token_file, "The token to send, if not that in RECKON_TOKEN")
      ->type_name("FILE");
  app_.add_option("--server-ca", target_.authority_file, "The authority of the server's certificate")
      ->envname("RECKON_SERVER_CA")
      ->type_name("FILE");
  app_.add_option("--client-cert", target_.certificate_file, "A certificate to show the server")->type_name("FILE");
  app_.add_option("--client-key", target_.key_file, "Its key")->type_name("FILE");
}

void CommandLine::AddLogging() {
  ConfigureLogging(log_format_, log_level_);
  const auto add = [this](const std::string& flag, std::string& setting, const std::string& purpose) {
    const auto set = [this, &setting](const std::string& value) {
      setting = value;
      ConfigureLogging(log_format_, log_level_);
    };
    return app_.add_option_function<std::string>(flag, set, purpose);
  };
  add("--log-format", log_format_, "Of the lines on stderr")->check(CLI::IsMember({"text", "json"}));
  add("--log-level", log_level_, "The least that is logged")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
}

CLI::App& CommandLine::Add(const std::string& name, const std::string& purpose, std::function<void()> run) {
  return *app_.add_subcommand(name, purpose)
              ->callback(std::move(run))
              ->footer("It also takes --server, --data, --cluster and --timezone: see reckon --help.");
}

CLI::App& CommandLine::AddQuestion(const std::string& name, const std::string& purpose,
                                   std::function<void(ReckonApi&)> run) {
  return AddWithApi(name, purpose, [run = std::move(run)](ReckonApi& api) {
    try {
      run(api);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kBadInput) throw;
      throw CLI::ValidationError(error.what());
    }
  });
}

CLI::App& CommandLine::AddWithApi(const std::string& name, const std::string& purpose,
                                  std::function<void(ReckonApi&)> run) {
  return Add(name, purpose, [this, name, run = std::move(run)] {
    Session session(target_, StoreDirectory::IfMissing::kRefuse);
    GivePointsTheLogsDate(*app_.get_subcommand(name), session.api());
    try {
      run(session.api());
    } catch (const Error& error) {
      const std::string why = error.code() == ErrorCode::kNotFound ? WhyEmpty(session.api()) : "";
      if (why.empty()) throw;
      throw Error(error.code(), "nothing was found.{}", why);
    }
  });
}

const CLI::App& CommandLine::CommandNamed(const std::string& name) const {
  if (std::ranges::count(CommandNames(app_), name) == 0) throw CLI::ValidationError(NoSuchCommand(app_, name));
  return *app_.get_subcommand(name);
}

std::string CommandLine::Explain(const CLI::ParseError& error) const {
  const std::vector<std::string> extras = app_.remaining(true);
  if (extras.empty()) return error.what();
  const std::vector<CLI::App*> chosen = app_.get_subcommands();
  if (!extras.front().starts_with('-')) return chosen.empty() ? NoSuchCommand(app_, extras.front()) : error.what();
  std::vector<std::string> flags;
  for (const CLI::Option* option : OptionsOf(chosen.empty() ? app_ : *chosen.front())) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  const std::string suggestion = DidYouMean(extras.front().substr(0, extras.front().find('=')), flags);
  return suggestion.empty() ? error.what()
                            : fmt::format("there is no option {}.{}", Quoted(extras.front()), suggestion);
}

int CommandLine::Run(int argc, char** argv) {
  if (argc > 1 && argv[1] == kCompleteCommand) {
    Print(Completions(app_, {argv + 2, argv + argc}));
    return 0;
  }
  try {
    app_.parse(argc, argv);
    if (!app_.get_subcommands().empty()) return 0;
    fmt::print(stderr, "{}", app_.help());
    return kWrongUsage;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app_.exit(error);
    fmt::print(stderr, "reckon: {}\nRun it with --help to see what it takes.\n", Printable(Explain(error)));
    return kWrongUsage;
  }
}

}  // namespace reckon
