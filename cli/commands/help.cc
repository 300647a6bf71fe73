// reckon help
#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "cli/command_line.h"

namespace reckon {
namespace {

struct HelpOptions {
  std::string command;
  bool as_manual_page = false;
};

// The \& keeps a line that starts with a dot from being a request.
std::string AsRoff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n", " "}});
}

std::string OptionParagraphs(const CLI::App& command) {
  std::string text;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr() || option->get_group().empty()) continue;
    const std::string type = option->get_items_expected_max() == 0 ? "" : option->get_type_name();
    std::string purpose = option->get_description() + '.';
    if (!type.empty() && !option->get_default_str().empty())
      purpose += " The default is " + option->get_default_str() + '.';
    if (!option->get_envname().empty()) purpose += " It is also read from " + option->get_envname() + '.';
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                        AsRoff(absl::StrReplaceAll(option->get_name(!option->nonpositional(), true), {{",", ", "}})),
                        AsRoff(absl::StrReplaceAll(type, {{"TEXT:", ""}, {",", ", "}})), AsRoff(purpose));
  }
  return text;
}

std::string ManualPage(const CLI::App& app) {
  std::string text = fmt::format(R"(.TH RECKON 1 "" "reckon {}" "User Commands"
.nh
.ad l
.SH NAME
reckon \- {}
.SH SYNOPSIS
.B reckon
.I COMMAND
[\fIOPTIONS\fR]
.br
.B kubectl reckon
.I COMMAND
[\fIOPTIONS\fR]
.SH OPTIONS
Every command takes these.
{}.SH COMMANDS
)",
                                 RECKON_VERSION, AsRoff(app.get_description()), OptionParagraphs(app));
  for (const CLI::App* command : app.get_subcommands({})) {
    text += fmt::format(".SS reckon {}\n{}.\n{}", AsRoff(command->get_name()), AsRoff(command->get_description()),
                        OptionParagraphs(*command));
  }
  return text + R"(.SH EXIT STATUS
0 if the command is done, 1 if it failed, and 2 for wrong usage.
.SH SEE ALSO
.BR kubectl (1),
and the pages in
.IR /usr/share/doc/reckon .
)";
}

}  // namespace

void AddHelpCommand(CommandLine& line) {
  auto& options = line.NewOptions<HelpOptions>();
  CLI::App& help = line.Add("help", "Show the commands, or what one of them takes", [&] {
    const CLI::App& app = line.app();
    if (options.as_manual_page) return Print(ManualPage(app));
    // App::help would show the command that is running, which is this one.
    Print(options.command.empty() ? app.get_formatter()->make_help(&app, app.get_name(), CLI::AppFormatMode::Normal)
                                  : line.CommandNamed(options.command).help(app.get_name()));
  });
  auto* command = help.add_option("COMMAND", options.command, "Which command")->type_name("COMMAND");
  help.add_flag("--man", options.as_manual_page, "Print the whole as a manual page, in roff")->excludes(command);
}

}  // namespace reckon
