// Loads files into a log, for `ingest` and `demo`.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ingest/audit/baseline.h"
#include "service/clusters.h"

namespace reckon {

struct Loading {
  std::vector<std::string> files;
  std::optional<Time> time;
  std::optional<std::uint64_t> unpacked_bytes_max;

  // Throws kBadInput for one that is not there.
  void RequireFiles() const;
};

// Returns the option for the files.
CLI::Option* AddLoading(CLI::App& command, Loading& loading);

// Prints its progress, its warnings and a summary. `intake.kinds` is null for a server's sink.
void LoadFiles(const Loading& loading, const std::optional<std::string>& authoritative_scope,
               const Clusters::Intake& intake, BaselineReader baseline);

}  // namespace reckon
