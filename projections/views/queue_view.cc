#include "projections/views/queue_view.h"

#include <algorithm>
#include <utility>

#include "base/string_map.h"
#include "projections/core/graph.h"
#include "projections/views/rows_of.h"

namespace reckon {
namespace {

class QueueBook final : public Book {
 public:
  using Book::Book;

  void CountTask(Vertex& task, int sign) override {
    if (task.place->queues.empty() || !task.object->Status().active) return;
    absl::InlinedVector<std::string, 2> keys;
    const auto add = [&](std::string key) {
      if (std::ranges::count(keys, key) > 0) return;
      Tally& tasks = Touch(keys.emplace_back(std::move(key))).tasks;
      tasks.Add(*task.object, sign);
      tasks.AddGpus(*task.object, sign * task.place->gpus.parts);
    };
    for (const Vertex* job : task.place->jobs) {
      if (job->object->job()->queue() != nullptr) add(QueueKey(*job->object->id, *job->object->job()));
    }
    if (const auto* own = task.object->task()->queue()) add(QueueKey(Text(own), task.object->id->scope()));
  }

  void CountJob(Vertex& job, int sign) override {
    if (!job.job->counted_in_queue) return;
    const fb::Job& facts = *job.object->job();
    const Phase phase = job.job->verdict.phase;
    Sums& queue = Touch(QueueKey(*job.object->id, facts));
    queue.jobs.at(static_cast<std::size_t>(phase)) += sign;
    if (!IsTerminal(phase)) queue.demand.Add(facts.demand(), sign);
  }

  void Publish(Views& views) override {
    for (const std::string& name : std::exchange(unpublished_, {})) {
      const auto& [tasks, jobs, demand] = queues_.at(name);
      if (tasks.active() == 0 && jobs == JobCounts{}) {
        RECKON_ASSERT(tasks == Tally() && demand == Resources());
        queues_.erase(name);
        rows_.Erase(name);
      } else {
        rows_.Put(std::make_shared<const QueueRow>(
            QueueRow{name, jobs, tasks.counts, demand, tasks.requested, tasks.waiting, tasks.gpus}));
      }
    }
    views.SetRows(rows_);
  }

  void Recount(const Views& views, Audit& audit) const override {
    QueueBook fresh(books());
    books().graph().ForEach([&](Vertex& vertex) {
      if (vertex.place) fresh.CountTask(vertex, 1);
      if (vertex.job) fresh.CountJob(vertex, 1);
    });
    Views expected;
    fresh.Publish(expected);
    views.Rows<QueueRow>().ForEachChangeSince(expected.Rows<QueueRow>(), [&](const QueueRow* was, const QueueRow* is) {
      audit.Expect(was != nullptr && is != nullptr && JsonText(*was) == JsonText(*is), "the sums",
                   (is != nullptr ? is : was)->name);
    });
  }

 private:
  struct Sums {
    Tally tasks;
    JobCounts jobs{};
    Resources demand;
  };

  Sums& Touch(std::string_view name) {
    if (!unpublished_.contains(name)) unpublished_.emplace(name);
    return queues_[name];
  }

  StringMap<Sums> queues_;
  StringSet unpublished_;
  RowMap<QueueRow> rows_;
};

class QueueRows final : public RowsOf<QueueRow> {
  std::string KeyPrefix(const RowFilter& filter) const override { return filter.name; }
  bool Matches(const RowQuery& query, const QueueRow& row) const override {
    const std::string_view name = NameOfQueue(row.name);
    return Allows(query.filter.name, name) && Allows(query.filter.queue, name) &&
           Allows(query.filter.scope, ScopeOfQueue(row.name));
  }
  IdentityPtr Subject(const QueueRow& row) const override {
    return std::make_shared<const Identity>("Queue", ScopeOfQueue(row.name), NameOfQueue(row.name), "");
  }
};

}  // namespace

std::string QueueKey(std::string_view name, std::string_view scope) {
  return scope.empty() ? std::string(name) : (std::string(name) += '\0').append(scope);
}

std::string QueueKey(const Identity& id, const fb::Job& job) {
  return QueueKey(Text(job.queue()), job.local_queue() ? id.scope() : "");
}

std::string_view NameOfQueue(std::string_view key) { return key.substr(0, key.rfind('\0')); }

std::string_view ScopeOfQueue(std::string_view key) {
  return key.substr(std::min(NameOfQueue(key).size() + 1, key.size()));
}

void WriteJson(const QueueRow& row, JsonWriter& json) {
  json.BeginObject().Member("name", NameOfQueue(row.name)).MemberOrNull("namespace", ScopeOfQueue(row.name));
  WriteJobs(row.jobs, json);
  WriteActiveTasks(row.tasks, json);
  WriteResources("demand", row.demand, json);
  WriteResources("requested", row.requested, json);
  WriteResources("waiting", row.waiting, json);
  WriteGpus(row.gpus, json);
  json.EndObject();
}

View QueueView() {
  using namespace schema;
  using namespace column;
  return {.name = "queues",
          .row_name = "Queue",
          .summary = "Demand, use and jobs by queue",
          .key = {"name", "namespace"},
          .fields = ObjectOf({{"name", String()},
                              {"namespace", OrNull(String())},
                              {"jobs", JobCountsSchema()},
                              {"tasks", ActiveTasksSchema()},
                              {"demand", ResourcesSchema()},
                              {"requested", ResourcesSchema()},
                              {"waiting", ResourcesSchema()},
                              {"milliGpus", Integer()},
                              {"waitingMilliGpus", Integer()}}),
          .filters = {filters::Name(), filters::Namespace(), filters::Queue()},
          .columns = {Value("NAME", "name"), Value("PENDING", "jobs.pending"), Value("RUNNING", "jobs.running"),
                      Value("SUSPENDED", "jobs.suspended"), Share("CPU", "demand", "cpu"),
                      Share("MEMORY", "demand", "memory"), GpusOfDemand(), Wide(Value("SUCCEEDED", "jobs.succeeded")),
                      Wide(Value("FAILED", "jobs.failed")), Value("NAMESPACE", "namespace")},
          .counted_in_totals = true,
          .extent = Extent::kSums,
          .new_book = MakeBook<QueueBook>,
          .rows = std::make_shared<QueueRows>()};
}

}  // namespace reckon
