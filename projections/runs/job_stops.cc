#include "projections/runs/job_stops.h"

#include <algorithm>

#include "projections/runs/run_maker.h"

namespace reckon {
namespace {

// How long after its pods a job may be seen to stop.
constexpr std::chrono::seconds kRequestLag{5};
constexpr std::chrono::minutes kFailureLag{2};

// Versions tell apart what happened within one second.
Rank FirstStopping(const Object& task) {
  const Ending& ending = task.ending();
  return std::min({task.rank, ending.first_terminating.value_or(task.rank), ending.first_terminal.value_or(task.rank)});
}

}  // namespace

std::vector<const Vertex*> TasksOf(const Graph& graph, const Vertex& top) {
  std::vector<const Vertex*> tasks;
  const auto add = [&](const Vertex& vertex) {
    if (vertex.place && !vertex.forgotten) tasks.push_back(&vertex);
  };
  Graph::ForEachBelow(top, add);
  for (const flatbuffers::String* alias : Each(top.job ? top.object->job()->aliases() : nullptr)) {
    for (const Vertex* task : graph.NamedBy(top.object->id->scope(), alias).tasks) {
      if (task->place && std::ranges::count(task->place->jobs, &top) > 0 &&
          std::ranges::count(Graph::OwnersOf(*task), &top) == 0)
        add(*task);
    }
  }
  return tasks;
}

std::vector<StoppedTask> TasksStoppedBy(const Graph& graph, const Vertex& job, Time now, bool by_request) {
  const std::vector<const Vertex*> tasks = TasksOf(graph, job);
  std::optional<Rank> first_to_go;
  for (const Vertex* vertex : tasks) {
    const Object& task = *vertex->object;
    if (std::max(StopTimeOf(task), task.times.seen_ended_at()) >= now - kFailureLag)
      first_to_go = std::min(FirstStopping(task), first_to_go.value_or(FirstStopping(task)));
  }
  std::vector<StoppedTask> stopped;
  for (const Vertex* vertex : tasks) {
    const Object& task = *vertex->object;
    const std::optional<Time> stop = StopTimeOf(task);
    if (!stop) {
      if (task.Status().active) stopped.push_back({&task, now, false});
    } else if ((by_request && *stop >= now - kRequestLag) ||
               (*stop >= now - kFailureLag && first_to_go < FirstStopping(task))) {
      stopped.push_back({&task, *stop, true});
    }
  }
  return stopped;
}

}  // namespace reckon
