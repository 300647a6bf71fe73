#include "cli/completion.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace reckon {
namespace {

// Where the words before the last have led.
struct PlaceInCommand {
  const CLI::App* command;
  const CLI::Option* awaiting_value = nullptr;
  std::size_t positionals = 0;
};

const CLI::Option* OptionWithValue(const CLI::App& command, const std::string& flag) {
  for (const CLI::Option* option : OptionsOf(command)) {
    if (option->nonpositional() && option->check_name(flag) && option->get_items_expected_max() > 0) return option;
  }
  return nullptr;
}

PlaceInCommand FollowWords(const CLI::App& app, const std::vector<std::string>& words) {
  PlaceInCommand place{&app};
  for (const std::string& word : words) {
    if (std::exchange(place.awaiting_value, nullptr) != nullptr) continue;
    const auto named =
        place.command->get_subcommands([&](const CLI::App* command) { return command->check_name(word); });
    if (word.size() > 1 && word.starts_with('-')) {
      place.awaiting_value = OptionWithValue(*place.command, word);
    } else if (!named.empty()) {
      place.command = named.front();
    } else {
      ++place.positionals;
    }
  }
  return place;
}

const CLI::Option* NextPositional(const PlaceInCommand& place) {
  const auto all = place.command->get_options([](const CLI::Option* option) { return !option->nonpositional(); });
  if (place.positionals < all.size()) return all[place.positionals];
  return !all.empty() && all.back()->get_items_expected_max() > 1 ? all.back() : nullptr;
}

// --help shows choices as {a,b}.
std::vector<std::string> ValuesOf(const CLI::Option& option, const CLI::App& app) {
  const std::string type = option.get_type_name();
  if (type == "POINT") return {"now", "today", "yesterday"};
  if (type == "ZONE") return {"local", "UTC"};
  std::vector<std::string> values;
  if (type == "COMMAND") {
    for (const CLI::App* command : app.get_subcommands({})) values.push_back(command->get_name());
  } else if (const std::size_t open = type.find('{'); open != std::string::npos) {
    const std::string_view choices = std::string_view(type).substr(open + 1, type.find('}') - open - 1);
    for (const std::string_view choice : Split(choices, ',')) values.emplace_back(choice);
  }
  return values;
}

bool TakesPath(const CLI::Option& option) {
  const std::string names = option.get_type_name() + ' ' + option.get_name();
  return std::ranges::any_of(std::array{"FILE", "DIR", "PATH"},
                             [&](const char* word) { return names.find(word) != std::string::npos; });
}

}  // namespace

std::vector<const CLI::Option*> OptionsOf(const CLI::App& command) {
  std::vector<const CLI::Option*> options = command.get_options();
  if (command.get_parent() == nullptr) return options;
  for (const CLI::Option* option : command.get_parent()->get_options()) {
    if (command.get_option_no_throw(option->get_name()) == nullptr) options.push_back(option);
  }
  return options;
}

std::string Completions(const CLI::App& app, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  std::string typed = std::move(words.back());
  words.pop_back();
  if (const std::size_t sign = typed.find('='); typed.starts_with("--") && sign != std::string::npos) {
    words.push_back(typed.substr(0, sign));
    typed.erase(0, sign + 1);
  }
  const PlaceInCommand place = FollowWords(app, words);
  std::string lines;
  const auto offer = [&](const std::string& candidate, const std::string& purpose) {
    if (candidate.starts_with(typed))
      lines.append(candidate).append(purpose.empty() ? "" : "\t").append(purpose) += '\n';
  };
  if (place.awaiting_value == nullptr && typed.starts_with('-')) {
    for (const CLI::Option* option : OptionsOf(*place.command)) {
      for (const std::string& name : option->get_lnames()) offer("--" + name, option->get_description());
    }
  } else if (const CLI::Option* option =
                 place.awaiting_value != nullptr ? place.awaiting_value : NextPositional(place)) {
    if (TakesPath(*option)) return ":0\n";
    for (const std::string& value : ValuesOf(*option, app)) offer(value, "");
  } else {
    for (const CLI::App* command : place.command->get_subcommands({}))
      offer(command->get_name(), command->get_description());
  }
  return lines + ":4\n";
}

}  // namespace reckon
