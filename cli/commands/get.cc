#include "cli/commands/get.h"

#include <cctype>
#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/command_line.h"
#include "cli/empty_answers.h"
#include "cli/flags.h"
#include "cli/period_filters.h"
#include "cli/spelling.h"
#include "cli/view_tables.h"
#include "model/point.h"
#include "model/selector.h"
#include "projections/views/view.h"

namespace reckon {
namespace {

std::vector<std::string> ViewNames() {
  std::vector<std::string> names{"cluster"};
  for (const View& view : AllViews()) {
    if (view.listed) names.emplace_back(view.name);
  }
  return names;
}

// Takes a view's singular and kubectl's words too.
std::string NameView(std::string& word) {
  static const std::map<std::string, std::string> kSynonyms{
      {"pod", "tasks"}, {"pods", "tasks"}, {"po", "tasks"}, {"no", "nodes"}};
  const std::vector<std::string> views = ViewNames();
  if (kSynonyms.contains(word)) word = kSynonyms.at(word);
  for (const std::string& view : views) {
    if (view != word && view != word + 's') continue;
    word = view;
    return "";
  }
  return fmt::format("there is no view {}; the views are {}.{}", Quoted(word), Joined(views, ", "),
                     DidYouMean(word, views));
}

Time AgesCountFrom(const std::string& at, const Json& reply) {
  const Point point = at.empty() ? Now() : ParsePoint(at, Now(), {SeqIn(reply["seq"])});
  return std::holds_alternative<Time>(point) ? std::get<Time>(point) : reply["time"].Timestamp().value_or(kLogBegins);
}

// A call with the filters, and with `parameters`.
ApiCall FilteredCall(std::string path, const GetOptions& options, Parameters parameters) {
  const View* view = FindView(options.view);
  for (const auto& [name, value] : options.filters) {
    // As kubectl does, ignore -n for what has no namespace.
    if (name != "namespace" || (view != nullptr && view->HasFilter(name))) parameters.emplace_back(name, value);
  }
  return {.path = std::move(path), .parameters = std::move(parameters)};
}

Table TableFor(TableColumns columns, const GetOptions& options) {
  if (options.Has("namespace") && !options.table.csv())
    std::erase_if(columns, [](const TableColumn& column) { return column.title == "NAMESPACE"; });
  return {columns, options.table};
}

void PrintPeriod(ReckonApi& api, const GetOptions& options, const std::string& to) {
  const bool runs = options.view == "tasks";
  if (!runs && options.view != "jobs" && options.view != "findings")
    throw Error(ErrorCode::kBadInput,
                "--from and --to go with tasks, jobs and findings; for the rest, see `reckon diff`");
  Table table = TableFor(PeriodColumns(options.view), options);
  ApiCall call = FilteredCall(runs ? "/v1/runs" : "/v1/timeline", options,
                              {{"from", WithTimeZone(options.from)}, {"to", WithTimeZone(to)}});
  if (runs && PrintPagesAs(options.table.output, api, call, options.rows_per_page)) return;
  if (!runs) {
    call.parameters.emplace_back("samples", "2");
    if (options.table.output == "json" || options.table.output == "yaml")
      return static_cast<void>(PrintAs(options.table.output, api.Call(call)));
    call.parameters.emplace_back("only", options.view);
  }
  bool begun = false;
  ForEachPage(api, call, runs || options.rows_per_page != kRowsPerPage ? options.rows_per_page : kRowsPerSummedPage,
              [&](const Json& page) {
                const std::vector<Json> rows = page[runs ? "items" : options.view].Items();
                if (!std::exchange(begun, true)) {
                  WarnIfBlind(page);
                  if (rows.empty())
                    fmt::print(stderr, "No {} {}.{}\n", options.view, PeriodShown(page),
                               WhyEmpty(api, to, options.filters));
                }
                for (const Json& row : rows) table.AddJson(row);
                Print(table.TakePart());
              });
  Print(table.Finish());
}

// The views have a deleted task only while its job exists, no deleted job, and no causes.
bool NeedsPeriod(ReckonApi& api, const GetOptions& options) {
  const bool deleted = options.Has("phase") && Lowered(options.filters.at("phase")) == "deleted";
  if (options.view != "tasks") return options.view == "jobs" && deleted;
  if (options.Has("cause") || options.Has("search")) return true;
  if (!options.Has("job")) return deleted;
  const std::string jobs = api.Call(
      {.path = "/v1/jobs", .parameters = {{"job", options.filters.at("job")}, {"at", WithTimeZone(options.at)}}});
  return JsonParser().Parse(jobs)["items"].Items().empty();
}

void SayThatNoneMatch(ReckonApi& api, const GetOptions& options, const Json& page) {
  const std::string when = WhenShown(options.at, page);
  // A finding goes by its subject's name, and a subject that has none is as it should be.
  if (options.Has("name") && options.view != "findings") {
    throw Error(ErrorCode::kNotFound,
                "none of the {} {} is named {}; leave out the name to list them, or look back with --at.{}",
                options.view, when, Quoted(options.filters.at("name")), WhyEmpty(api, options.at, options.filters));
  }
  fmt::print(stderr, "No {} {}.{}{}\n", options.view, when, WhyEmpty(api, options.at, options.filters),
             options.Has("job") ? " --job takes a UID, which `get jobs -o wide` shows." : "");
}

void PrintView(ReckonApi& api, const View& view, const ApiCall& call, const GetOptions& options) {
  if (PrintPagesAs(options.table.output, api, call, options.rows_per_page)) return;
  Table table = TableFor(view.columns, options);
  std::optional<Time> now;
  bool any = false;
  ForEachPage(api, call, options.rows_per_page, [&](const Json& page) {
    if (!now) {
      WarnUnlessSynced(page);
      now = AgesCountFrom(WithTimeZone(options.at), page);
    }
    const std::vector<Json> rows = page["items"].Items();
    if (rows.empty()) SayThatNoneMatch(api, options, page);
    any = any || !rows.empty();
    for (const Json& row : rows) table.AddJson(row, *now);
    Print(table.TakePart());
  });
  Print(table.Finish());
  if (any && !options.table.only_table()) fmt::print(stderr, "{}", table.Legend());
}

// "{a,b}", from which --help and completion show what the filter of this name takes in any view. Else "TEXT".
std::string TypeOfFilter(std::string_view name) {
  std::set<std::string> choices;
  for (const View& view : AllViews()) {
    for (const ViewFilter& filter : view.filters) {
      if (filter.name == name) choices.insert(filter.choices.begin(), filter.choices.end());
    }
  }
  return choices.empty() ? "TEXT" : '{' + Joined({choices.begin(), choices.end()}, ",") + '}';
}

// "minAge" is --min-age.
std::string FlagOf(const ViewFilter& filter) {
  std::string flag = "--";
  for (const char letter : filter.name)
    flag.append(std::isupper(static_cast<unsigned char>(letter)) != 0 ? "-" : "") += letter;
  return Lowered(flag);
}

}  // namespace

void RunGet(ReckonApi& api, const GetOptions& options) {
  if (!options.from.empty() || !options.to.empty()) return PrintPeriod(api, options, options.to);
  if (NeedsPeriod(api, options)) return PrintPeriod(api, options, options.at);
  const ApiCall call = FilteredCall("/v1/" + options.view, options, {{"at", WithTimeZone(options.at)}});
  if (const View* view = FindView(options.view)) return PrintView(api, *view, call, options);
  PrintReply(api, call, options.table.output, [&](const Json& reply) {
    Print(ClusterTable(reply, options.table));
    if (!reply["time"])
      fmt::print(stderr, "Nothing is known {}.{}\n", WhenShown(options.at, reply), WhyEmpty(api, options.at));
  });
}

void AddGetCommand(CommandLine& line) {
  auto& options = line.NewOptions<GetOptions>();
  CLI::App& get = line.AddWithApi("get", "List nodes, pods, jobs and more, now or in the past", [&](ReckonApi& api) {
    try {
      RunGet(api, options);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kBadInput) throw;
      throw CLI::ValidationError(error.what());
    }
  });
  get.add_option("VIEW", options.view, "What to show")
      ->type_name('{' + Joined(ViewNames(), ",") + '}')
      ->required()
      ->transform(CLI::Validator(NameView, ""));
  get.add_option("NAME", options.filters["name"], "Only rows of this name");
  auto* scope = get.add_option("-n,--namespace", options.filters["namespace"], "Only this namespace");
  get.add_flag("-A,--all-namespaces")->description("All namespaces, as without -n")->excludes(scope);
  get.add_option("-l,--selector", options.filters["labelSelector"], "A label selector")
      ->check(ParsesWith(Selector::Parse));
  auto* at = AddPoint(get, "--at", options.at, "When");
  AddPoint(get, "--from", options.from, "List the tasks, jobs or findings of a period, from")->excludes(at);
  AddPoint(get, "--to", options.to, "The period's end")->excludes(at);
  AddRunFilters(get, options.filters);
  AddTableOptions(get, options.table);
  get.add_option("--chunk-size", options.rows_per_page, "Ask for this many rows at a time, or with 0 for all at once")
      ->type_name("COUNT")
      ->check(CLI::Range(0, 1'000'000'000).description(""))
      ->capture_default_str();
  for (const View& view : AllViews()) {
    for (const ViewFilter& filter : view.filters) {
      if (const auto [value, added] = options.filters.try_emplace(std::string(filter.name)); added)
        get.add_option(FlagOf(filter), value->second, std::string(filter.purpose))
            ->type_name(TypeOfFilter(filter.name));
    }
  }
}

}  // namespace reckon
