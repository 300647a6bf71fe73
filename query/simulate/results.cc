#include "query/simulate/results.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "scheduler/simulate/fleet.h"

namespace reckon {
namespace {

struct OutcomeSums {
  std::size_t jobs = 0;
  std::vector<Duration> waits;
  double gpu_hours = 0;
  double core_hours = 0;

  void Add(const RecordedJob& job, const JobOutcome& outcome) {
    gpu_hours += outcome.gpu_hours;
    core_hours += outcome.core_hours;
    if (!job.counts) return;
    ++jobs;
    if (outcome.started_at) waits.push_back(*outcome.started_at - job.created_at);
  }

  void WriteMembers(JsonWriter& json) {
    std::ranges::sort(waits);
    json.Member("jobs", jobs).Member("neverStarted", jobs - waits.size());
    json.Key("waits").BeginObject().Member("count", waits.size()).Member("p50", PercentileOf(waits, 50));
    json.Member("p95", PercentileOf(waits, 95)).Member("max", PercentileOf(waits, 100)).EndObject();
    json.Member("gpuHours", gpu_hours);
  }
};

void WriteUtilization(std::string_view key, double used, double offered, JsonWriter& json) {
  offered > 0 ? json.Member(key, used / offered) : json.Key(key).Null();
}

}  // namespace

std::vector<Duration> WaitsOf(const std::vector<RecordedJob>& jobs, const Outcomes& outcomes) {
  OutcomeSums sums;
  for (std::size_t job = 0; job < jobs.size(); ++job) sums.Add(jobs[job], outcomes.jobs[job]);
  std::ranges::sort(sums.waits);
  return std::move(sums.waits);
}

std::optional<Duration> PercentileOf(const std::vector<Duration>& sorted, std::size_t percent) {
  return sorted.empty() ? std::nullopt : std::optional(sorted[(sorted.size() * percent + 99) / 100 - 1]);
}

void WriteResult(const std::vector<RecordedJob>& jobs, const Outcomes& outcomes, const Fleet& fleet,
                 const Stretch& period, JsonWriter& json) {
  OutcomeSums all;
  std::map<std::pair<std::string_view, std::string_view>, OutcomeSums> by_queue;
  std::map<std::int64_t, OutcomeSums> by_size;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const RecordedJob& job = jobs[index];
    all.Add(job, outcomes.jobs[index]);
    if (!job.counts && job.milli_gpus == 0) continue;
    by_queue[{job.queue, job.queue_scope}].Add(job, outcomes.jobs[index]);
    by_size[job.milli_gpus].Add(job, outcomes.jobs[index]);
  }
  const Stretch whole{period.from, std::max(period.to, outcomes.ended_at)};
  const FleetCapacity capacity = CapacityOf(fleet, whole);
  all.WriteMembers(json.BeginObject());
  WriteUtilization("utilization", all.gpu_hours, capacity.gpu_hours, json);
  WriteUtilization("cpuUtilization", all.core_hours, capacity.core_hours, json);
  json.Member("nodes", capacity.nodes).Member("endedAt", LogTimeIfAny(whole.to)).Key("byQueue").BeginArray();
  for (auto& [queue, sums] : by_queue) {
    sums.WriteMembers(
        json.BeginObject().MemberOrNull("queue", queue.first).MemberOrNull("queueNamespace", queue.second));
    json.EndObject();
  }
  json.EndArray().Key("bySize").BeginArray();
  for (auto& [milli_gpus, sums] : by_size) {
    sums.WriteMembers(json.BeginObject().Member("gpus", static_cast<double>(milli_gpus) / 1000));
    json.EndObject();
  }
  json.EndArray().EndObject();
}

}  // namespace reckon
