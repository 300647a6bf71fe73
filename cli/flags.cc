#include "cli/flags.h"

#include "base/text.h"
#include "model/point.h"

namespace reckon {
namespace {

std::string TidyAnnotationKey(std::string& key) {
  key = std::string(Trimmed(key));
  if (!key.empty() && key.find_first_of("* ") >= key.size() - 1) return "";
  return fmt::format("{} would match nothing; give a key, or its start and a last *", Quoted(key));
}

}  // namespace

CLI::Option* AddOutput(CLI::App& command, std::string& output) {
  return command.add_option("-o,--output", output, "Print JSON or YAML")->check(CLI::IsMember({"json", "yaml"}));
}

CLI::Option* AddPoint(CLI::App& command, const std::string& flag, std::string& point, const std::string& purpose) {
  return command.add_option(flag, point, purpose + ": a time, yesterday, -2h, or an event's seq")
      ->type_name("POINT")
      ->check(ParsesWith([](const std::string& text) { ParsePoint(WithTimeZone(text), Now()); }));
}

CLI::Option* AddDuration(CLI::App& command, const std::string& flag, std::function<void(Duration)> set,
                         const std::string& purpose) {
  const auto parse = [flag, set = std::move(set)](const std::string& text) {
    const auto parsed = ParseDuration(text);
    if (parsed < std::chrono::seconds(1))
      throw CLI::ValidationError(flag, "give a duration of at least 1s, such as 30s, 5m or 30d");
    set(*parsed);
  };
  return command.add_option_function<std::string>(flag, parse, purpose)->type_name("DURATION");
}

void AddPeriod(CLI::App& command, const std::string& flag, Duration& period, const std::string& purpose) {
  AddDuration(
      command, flag, [&period](Duration given) { period = given; }, purpose)
      ->default_str(FormatAge(period));
}

void AddClusterAccess(CLI::App& command, WatchFlags& watch) {
  auto* file =
      command.add_option("--kubeconfig", watch.kubeconfig, "The cluster's kubeconfig, or several with : between")
          ->type_name("FILE");
  auto* context =
      command
          .add_option("--context", watch.contexts, "Its context; without --kubeconfig, of KUBECONFIG or ~/.kube/config")
          ->type_name("[CLUSTER=]NAME");
  command.add_flag("--in-cluster", watch.in_cluster, "Use the service account of the pod that this runs in")
      ->excludes(file)
      ->excludes(context);
}

void AddNamespaces(CLI::App& command, WatchFlags& watch) {
  command.add_option("-n,--namespace", watch.namespaces, "Only this namespace; may be repeated")
      ->type_name("NS")
      ->delimiter(',');
}

std::vector<CLI::Option*> AddRedaction(CLI::App& command, Redaction& redaction) {
  return {command.add_flag("--keep-credentials", redaction.keep_credentials,
                           "Log the passwords and tokens in pods and jobs, which are otherwise blanked"),
          command.add_flag("--redact", redaction.environment,
                           "Keep the values of all environment variables out of the log"),
          command
              .add_option("--redact-annotation", redaction.annotations,
                          "Keep this annotation's value out too; it may end in *")
              ->type_name("KEY")
              ->delimiter(',')
              ->transform(CLI::Validator(TidyAnnotationKey, ""))
              ->allow_extra_args(false)};
}

CLI::Option* AddJobKinds(CLI::App& command, Target& target) {
  return command
      .add_option("--job-kinds", target.job_kinds_file, "More job kinds, for all of history; the log keeps them")
      ->type_name("FILE");
}

}  // namespace reckon
