#include "query/simulate/what_if.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/text.h"
#include "query/simulate/results.h"
#include "scheduler/simulate/simulate.h"

namespace reckon {
namespace {

// A real scheduler takes a moment, and a simulated one none.
constexpr std::chrono::minutes kSameStartWithin{1};

void WritePolicyMembers(const Policy& policy, JsonWriter& json) {
  json.Member("packing", PackingName(policy.packing)).Member("patienceSeconds", policy.patience);
}

std::string WaitInWords(std::optional<Duration> wait) { return wait ? FormatAge(*wait) : "none"; }

}  // namespace

WhatIf::WhatIf(ClusterReader& cluster, const Period& period, WhatIfQuestion question, const WhatIfProgress& progress)
    : turn_(cluster.TakeReplayTurn(ReplayLane::kSimulations)),
      period_(period),
      question_(std::move(question)),
      blindness_(BlindnessOf(cluster, period)),
      recorded_(ReadRecordedPeriod(cluster, period,
                                   [&](std::uint64_t done, std::uint64_t total) { progress("reading", done, total); })),
      fleet_(recorded_.scenario.fleet) {
  for (const NodeTarget& target : question_.nodes) {
    progress("simulating", 0, recorded_.scenario.submissions.size());
    ResizeFleet(target, recorded_.scenario, fleet_);
  }
  simulated_ = Play(fleet_, question_.policy, "simulating", progress);
  Reproduce(progress);
}

Outcomes WhatIf::Play(const Fleet& fleet, const Policy& policy, std::string_view step,
                      const WhatIfProgress& progress) const {
  const Scenario& scenario = recorded_.scenario;
  return Simulate(scenario, fleet, policy,
                  [&](std::size_t done) { progress(step, done, scenario.submissions.size()); });
}

// The log does not say which policy made the record. Most schedulers hold no room, and `reckon schedule` does.
void WhatIf::Reproduce(const WhatIfProgress& progress) {
  const Policy& asked = question_.policy;
  std::optional<std::size_t> most;
  for (const std::optional<Duration> patience : {std::optional<Duration>(), Policy().patience}) {
    if (most == JobsThatCount()) break;
    const Policy policy{.patience = patience};
    const bool is_known = question_.nodes.empty() && asked.packing == policy.packing && asked.patience == patience;
    Outcomes outcomes = is_known ? simulated_ : Play(recorded_.scenario.fleet, policy, "checking", progress);
    const std::size_t alike = JobsAsRecorded(outcomes);
    if (most && alike <= *most) continue;
    most = alike;
    unchanged_policy_ = policy;
    unchanged_ = std::move(outcomes);
  }
}

std::size_t WhatIf::JobsThatCount() const { return std::ranges::count(recorded_.jobs, true, &RecordedJob::counts); }

std::size_t WhatIf::JobsAsRecorded(const Outcomes& outcomes) const {
  std::size_t alike = 0;
  for (std::size_t job = 0; job < recorded_.jobs.size(); ++job) {
    const std::optional<Time> was = recorded_.outcomes.jobs[job].started_at;
    const std::optional<Time> is = outcomes.jobs[job].started_at;
    alike += recorded_.jobs[job].counts && (was && is ? std::chrono::abs(*was - *is) <= kSameStartWithin : was == is)
                 ? 1
                 : 0;
  }
  return alike;
}

void WhatIf::WriteMembers(JsonWriter& json) const {
  WriteBlindness(blindness_, period_, json);
  WritePolicyMembers(question_.policy, json);
  WriteResult(recorded_.jobs, recorded_.outcomes, recorded_.scenario.fleet, period_, json.Key("recorded"));
  WriteResult(recorded_.jobs, simulated_, fleet_, period_, json.Key("simulated"));
  WriteResult(recorded_.jobs, unchanged_, recorded_.scenario.fleet, period_, json.Key("unchanged"));
  WriteReproduction(json.Key("reproduction"));
  WriteNotModelled(json.Key("notModelled"));
}

void WhatIf::WriteReproduction(JsonWriter& json) const {
  const std::size_t alike = JobsAsRecorded(unchanged_);
  const std::optional<Duration> was = PercentileOf(WaitsOf(recorded_.jobs, recorded_.outcomes), 95);
  const std::optional<Duration> is = PercentileOf(WaitsOf(recorded_.jobs, unchanged_), 95);
  WritePolicyMembers(unchanged_policy_, json.BeginObject());
  json.Member("jobsAsRecorded", alike).Member("p95ErrorSeconds", was && is ? std::optional(*is - *was) : std::nullopt);
  json.Member("message", JobsThatCount() == 0
                             ? "No job was waiting or submitted in the period, so there is nothing to compare."
                             : fmt::format("With nothing changed, {} of {} within a minute of the record, and the p95 "
                                           "wait is {} against the recorded {}.",
                                           alike, Counted(JobsThatCount(), "job") + (alike == 1 ? " starts" : " start"),
                                           WaitInWords(is), WaitInWords(was)));
  json.EndObject();
}

void WhatIf::WriteNotModelled(JsonWriter& json) const {
  const Simplifications& counts = recorded_.simplifications;
  const auto say = [&](std::string_view code, std::optional<std::size_t> count, const std::string& message) {
    json.BeginObject().Member("code", code).Key("count");
    count ? json.Value(*count) : json.Null();
    json.Member("message", message).EndObject();
  };
  const auto say_if_any = [&](std::string_view code, std::size_t count, std::string_view noun, std::string_view rest) {
    if (count > 0) say(code, count, fmt::format("{} {}", Counted(count, noun), rest));
  };
  json.BeginArray();
  say("Quotas", std::nullopt,
      "Quotas, fair shares and suspension: a job may start as soon as it is created, and one that never had a pod is "
      "left out.");
  say("Preemption", counts.preempted_pods,
      fmt::format("Preemption: no pod makes room for another. The record has {}, each played for as long as it ran.",
                  Counted(counts.preempted_pods, "preempted pod")));
  say("CutOff", counts.cut_off_jobs,
      fmt::format(
          "Jobs cut off by the period's end: {} still ran then, and each is played only for as long as it had run.",
          counts.cut_off_jobs));
  say_if_any("NeverRan", counts.unstarted_jobs, "job",
             "never started in the record. Each waits until it was deleted or the period ends, and takes no time if it "
             "starts.");
  say_if_any("Constraints", counts.simplified_pods, "pod",
             "had volumes, devices or resources that no node lists. Those are left out.");
  say_if_any("Daemons", counts.daemons, "pod",
             "belonged to a DaemonSet or a node. Each takes room on its node, and counts in no figure.");
  say_if_any("Displaced",
             std::ranges::count_if(fleet_.residents, [](const Resident& resident) { return resident.node.empty(); }),
             "pod",
             "ran at the start on a node that is taken away. Each queues for another, and runs for what it had left.");
  say_if_any("Unplaced", simulated_.unplaced_pods, "pod",
             "ran in the record and got no node in the simulation. A job counts as started once any of its pods has, "
             "so the waits may not show this.");
  const double blind = SecondsWithin(blindness_.unsynced, period_) + SecondsWithin(blindness_.partial, period_);
  if (blind > 0)
    say("Unwatched", std::nullopt, "Not all of the cluster was watched for all of the period, so jobs may be missing.");
  json.EndArray();
}

}  // namespace reckon
