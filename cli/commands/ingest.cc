// reckon ingest
#include "cli/command_line.h"
#include "cli/flags.h"
#include "cli/loading.h"
#include "client/remote_sink.h"

namespace reckon {
namespace {

struct IngestOptions {
  Loading loading;
  bool authoritative = false;
  std::string scope;
  bool all_namespaces = false;
  bool allow_late = false;
};

void RunIngest(const Target& target, const IngestOptions& options) {
  // A missing file must not leave a new store behind.
  options.loading.RequireFiles();
  Session session(target, StoreDirectory::IfMissing::kCreate);
  // A server derives the facts itself. The files are still parsed here, so that errors name their file and line, and
  // Secrets are never sent.
  const Clusters::Intake intake =
      session.clusters() != nullptr
          ? session.clusters()->OpenIntake(target.cluster, options.allow_late ? LateHandler() : RefuseLate)
          : Clusters::Intake{nullptr, std::make_unique<RemoteSink>(session.api(), !options.allow_late)};
  const std::unique_ptr<ReckonApi> reader = session.ApiOf(target.cluster);
  LoadFiles(options.loading, options.authoritative ? std::optional(options.scope) : std::nullopt, intake,
            BaselineIn(*reader, target.cluster));
}

}  // namespace

void AddIngestCommand(CommandLine& line) {
  auto& options = line.NewOptions<IngestOptions>();
  CLI::App& ingest = line.Add("ingest", "Add watch events, objects, dumps or audit logs to the log", [&] {
    if (options.authoritative && options.scope.empty() && !options.all_namespaces) {
      throw CLI::ValidationError(
          "--authoritative removes what a list lacks, so say what it covers: -n NAMESPACE or -A");
    }
    RunIngest(line.target(), options);
  });
  AddLoading(ingest, options.loading)->required();
  auto* authoritative =
      ingest.add_flag("--authoritative", options.authoritative, "Each list is complete: what it lacks is gone");
  auto* scope =
      ingest.add_option("-n,--namespace", options.scope, "The namespace that the lists cover")->needs(authoritative);
  ingest.add_flag("-A,--all-namespaces", options.all_namespaces, "The lists cover all namespaces")
      ->needs(authoritative)
      ->excludes(scope);
  ingest.add_flag("--allow-late", options.allow_late, "Also take events over an hour older than the log, at its time");
  AddJobKinds(ingest, line.target())->needs(line.data_option());
  for (CLI::Option* option : AddRedaction(ingest, line.target().store.redaction)) option->needs(line.data_option());
}

}  // namespace reckon
