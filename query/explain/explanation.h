// Says in plain sentences where a job, task or node stands, and why.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "query/subjects.h"
#include "scheduler/core/reason.h"
#include "service/cluster_reader.h"

namespace reckon {

// What an explanation is read from.
struct Scene {
  ClusterReader& cluster;
  const Views& views;
  Time now;
  const Sync& sync;
  Seq runs_up_to = views.seq;  // Later than the views, for what is explained as it last was.
};

using Sentences = std::vector<std::string>;

// One line of an explanation.
struct Statement {
  std::string message;
  std::optional<ReasonCode> code;  // Only for a cause of the wait. The rest is evidence, or follows from a cause.
  std::vector<Reference> about;
};

using Statements = std::vector<Statement>;

struct ExplainedCause {
  std::string_view code;
  std::string message;
  std::vector<Reference> about;
};

using Causes = std::vector<ExplainedCause>;

struct Explanation {
  struct Section {
    std::string title;
    Statements lines;
  };

  IdentityPtr subject;
  std::string summary;
  std::vector<Section> sections;  // None is empty.
  Causes causes;                  // Of its wait or of its end, the decisive one first.
};

// What the words name at the moment. What is gone is explained as it last was. Throws kNotFound and kBadInput.
Explanation Explain(ClusterReader& cluster, const Moment& moment, const SubjectName& name);

// "TFJob ml/train"
std::string Named(const Identity& id);

// Adds "kind", "namespace", "name" and "uid" to the open object.
void WriteNamedObject(const Reference& object, JsonWriter& json);

}  // namespace reckon
