// reckon completion
#include "cli/command_line.h"

namespace reckon {
namespace {

// Bash cuts its own words at = and :, so the line is split afresh. With no candidate, it offers files only if told to.
constexpr std::string_view kBashCompletion = R"sh(_reckon() {
  local line=${COMP_LINE:0:COMP_POINT} words candidate
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    case $candidate in
      :0) compopt -o default ;;
      :*) ;;
      *) COMPREPLY+=("$candidate") ;;
    esac
  done < <("${words[0]/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
}
complete -F _reckon reckon
)sh";

constexpr std::string_view kZshCompletion = R"sh(#compdef reckon
_reckon() {
  local -a lines
  lines=("${(@f)$("${words[1]/#\~/$HOME}" __complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  compset -P '--[^=]#='
  if [[ $lines[-1] == :0 ]]; then
    _files
  else
    lines=("${(@)${(@)lines[1,-2]//:/\\:}/$'\t'/:}")
    _describe reckon lines
  fi
}
if [[ $funcstack[1] == _reckon ]]; then _reckon "$@"; else compdef _reckon reckon; fi
)sh";

}  // namespace

void AddCompletionCommand(CommandLine& line) {
  auto& shell = line.NewOptions<std::string>();
  line.Add("completion", "Print the script that completes commands in a shell",
           [&] { Print(shell == "bash" ? kBashCompletion : kZshCompletion); })
      .footer("The package installs both. Otherwise: source <(reckon completion bash)")
      ->add_option("SHELL", shell, "Which shell")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh"}));
}

}  // namespace reckon
