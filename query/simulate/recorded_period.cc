#include "query/simulate/recorded_period.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "projections/runs/run_maker.h"
#include "query/runs/job_starts.h"
#include "query/runs/run_scan.h"
#include "scheduler/core/from_views.h"
#include "scheduler/core/outlook.h"
#include "scheduler/simulate/fleet.h"

namespace reckon {
namespace {

constexpr std::size_t kRunsPerScan = 16'384;

// One that did not run when the period began.
struct NewPod {
  SimulatedPod pod;
  std::uint64_t gang = 0;  // A hash of the UID of the job that makes it one, or 0.
  const LogDetails::GangRules* rules = nullptr;
  std::int64_t minimum = 1;
  Time created_at;
  std::optional<Time> bound_at;
  std::optional<Time> ended_at;
  std::string name;
};

class PeriodReader {
 public:
  PeriodReader(ClusterReader& cluster, const Period& period, const StepProgress& progress)
      : cluster_(cluster),
        period_(period),
        progress_(progress),
        // A job may start and end in the period's first instant.
        after_(std::min(period.from_seq, SeqBefore(cluster, period.from))),
        details_(cluster, period, after_, progress) {}

  RecordedPeriod Read() {
    ReadRuns();
    for (const JobStarts::Start& start : starts_.Finish(cluster_, period_)) {
      job_facts_[start.group].started_in_period = true;
      read_.jobs[start.group].created_at = start.at - start.wait;
    }
    for (std::size_t job = 0; job < read_.jobs.size(); ++job) {
      const bool started = read_.outcomes.jobs[job].started_at.has_value();
      read_.jobs[job].counts &= !started || job_facts_[job].started_in_period;
      read_.simplifications.unstarted_jobs += read_.jobs[job].counts && !started ? 1 : 0;
      read_.simplifications.cut_off_jobs += job_facts_[job].cut_off ? 1 : 0;
    }
    MakeSubmissions();
    read_.outcomes.ended_at = period_.to;
    scenario_.start = period_.from;
    scenario_.jobs = read_.jobs.size();
    scenario_.fleet.changes = details_.TakeNodeChanges();
    scenario_.placement_objects = PlacementObjectsOf(*period_.end.views);
    std::erase_if(scenario_.placement_objects, [](const auto& entry) {
      return std::holds_alternative<KoordinatorReservation>(entry.second.detail);
    });
    return std::move(read_);
  }

 private:
  struct JobFacts {
    std::string scope;
    bool started_in_period = false;
    bool cut_off = false;
  };

  void ReadRuns() {
    const RunNotes notes(cluster_, after_, period_.to_seq(), WithCauses::kYes);
    std::size_t runs = 0;
    for (std::optional<RunPosition> next = RunPosition{after_}; next;) {
      progress_(period_.to_seq() - after_, period_.to_seq() - after_);
      if (runs > kSimulatedPodsMax)
        throw Error(ErrorCode::kBadInput, "the period has more than {} pods; give a shorter one with from and to",
                    kSimulatedPodsMax);
      const std::size_t enough = runs + kRunsPerScan;
      next = ScanRuns(cluster_, *period_.end.views, notes, *next, [&](const Run& run) {
        if (run.ended_at.value_or(Time::max()) > period_.from ||
            run.bound_at.value_or(run.created_at) >= period_.from) {
          AddRun(run, notes);
        } else {
          starts_.Add(run, std::nullopt);
        }
        return ++runs < enough;
      });
    }
  }

  void AddRun(const Run& run, const RunNotes& notes) {
    const std::uint32_t kind = details_.KindOfPod(run.uid);
    const bool is_daemon = IsDaemon(details_.kind(kind).task);
    SimulatedPod pod{JobOf(run), SampleOf(run, kind)};
    read_.jobs[pod.job].counts &= !is_daemon;
    starts_.Add(run, pod.job);
    if (is_daemon && !run.bound_at) return;
    if (run.bound_at) Measure(run, notes, is_daemon, pod);
    if (run.bound_at && (is_daemon || *run.bound_at < period_.from)) {
      return scenario_.fleet.residents.push_back({pod, std::string(run.node), run.created_at,
                                                  std::max(*run.bound_at, period_.from), is_daemon && !run.ended_at});
    }
    NewPod& added = pods_.emplace_back(NewPod{.pod = pod,
                                              .created_at = run.created_at,
                                              .bound_at = run.bound_at,
                                              .ended_at = run.ended_at,
                                              .name = std::string(run.name)});
    FindGang(run, details_.kind(kind).label_gang_minimum, added);
  }

  void Measure(const Run& run, const RunNotes& notes, bool is_daemon, SimulatedPod& pod) {
    Simplifications& counts = read_.simplifications;
    pod.length = Stretch{*run.bound_at, run.ended_at.value_or(period_.to)}.Within(period_).length();
    if (is_daemon) {
      ++counts.daemons;
      return;
    }
    notes.ForEachSize(run, [&](const Stretch& held, const Size& size) {
      const double thousandths = Hours(held.Within(period_).length()) / 1000;
      const auto cpu = size.amounts.Find(0, "cpu");
      pod.gpu_hours += thousandths * static_cast<double>(size.milli_gpus);
      pod.core_hours += cpu ? thousandths * ParseNumber<double>(cpu->back()).value_or(0) : 0;
    });
    JobOutcome& job = read_.outcomes.jobs[pod.job];
    job.started_at = std::min(*run.bound_at, job.started_at.value_or(*run.bound_at));
    job.gpu_hours += pod.gpu_hours;
    job.core_hours += pod.core_hours;
    job_facts_[pod.job].cut_off |= !run.ended_at;
    counts.simplified_pods += sample_is_simplified_[pod.sample] ? 1 : 0;
    counts.preempted_pods += run.stopped_at && notes.BlameOf(run).cause == Cause::kPreempted ? 1 : 0;
  }

  std::uint32_t JobOf(const Run& run) {
    const Employer& employer = run.employer;
    const auto [known, added] = job_by_uid_.try_emplace(
        StableHash(employer.jobs.empty() ? run.uid : employer.main_job()[kReferenceUid]), read_.jobs.size());
    if (added) {
      read_.jobs.push_back({.created_at = employer.created_at.value_or(run.created_at)});
      read_.outcomes.jobs.emplace_back();
      job_facts_.push_back({std::string(run.scope)});
    }
    RecordedJob& job = read_.jobs[known->second];
    job.created_at = std::min(job.created_at, run.created_at);
    job.milli_gpus = std::max({job.milli_gpus, employer.milli_gpus, run.size.milli_gpus});
    if (job.queue.empty()) {
      job.queue = employer.queues[0][0];
      job.queue_scope = employer.local_queues % 2 != 0 ? run.scope : "";
    }
    return known->second;
  }

  std::uint32_t SampleOf(const Run& run, std::uint32_t kind) {
    std::string key = fmt::format("{} {} {} ", kind, run.priority, run.bound_at.has_value());
    Pack(run.size.amounts.bytes, key);
    LabelMap labels;
    if (details_.has_label_rules()) {
      Pack(run.scope, key);
      for (const auto& [name, value] : run.labels) {
        if (!details_.IsSelected(name)) continue;
        labels.emplace(name, value);
        Pack(name, key);
        Pack(value, key);
      }
    }
    const auto [known, added] = sample_by_key_.try_emplace(key, scenario_.samples.size());
    if (!added) return known->second;
    TaskInfo& sample = scenario_.samples.emplace_back(details_.kind(kind).task);
    sample.pod.scope = run.scope;
    sample.priority = run.priority;
    sample.labels = std::move(labels);
    // Something else has served what no node lists.
    const Resources asked = Unpacked(run.size.amounts);
    std::vector<Resources::Entry> served(asked.begin(), asked.end());
    const bool unlisted = run.bound_at && std::erase_if(served, [&](const Resources::Entry& entry) {
                                            return IsExtendedResource(entry.name) && !details_.IsListed(entry.name);
                                          }) > 0;
    sample.requests = WithPodSlot(Resources(std::move(served)));
    sample_is_simplified_.push_back(unlisted || details_.kind(kind).simplified);
    return known->second;
  }

  // The group that it names, else its nearest job that has a minimum.
  void FindGang(const Run& run, std::int64_t label_gang_minimum, NewPod& pod) const {
    std::string_view last;
    for (const PackedReference& job : run.employer.jobs) {
      last = job[kReferenceUid];
      const LogDetails::GangRules* rules = details_.GangOf(last);
      if (rules == nullptr || (pod.rules != nullptr && (pod.rules->is_pod_group || !rules->is_pod_group))) continue;
      pod.gang = StableHash(last);
      pod.rules = rules;
      pod.minimum = rules->job.min_member;
    }
    if (label_gang_minimum == 0 || last.empty() || (pod.rules != nullptr && pod.rules->is_pod_group)) return;
    pod.gang = StableHash(last);
    pod.rules = nullptr;
    pod.minimum = label_gang_minimum;
  }

  void MakeSubmissions() {
    // Nothing says how long such a pod would have run, and its job has done without it.
    std::erase_if(pods_,
                  [&](const NewPod& pod) { return !pod.bound_at && read_.outcomes.jobs[pod.pod.job].started_at; });
    std::ranges::sort(pods_, {},
                      [](const NewPod& pod) { return std::tie(pod.pod.job, pod.gang, pod.created_at, pod.name); });
    for (std::span<const NewPod> rest = pods_; !rest.empty();) {
      const std::size_t size = WaveSize(rest);
      scenario_.submissions.push_back(SubmissionOf(rest.first(size)));
      rest = rest.subspan(size);
    }
  }

  // How many of the first pods waited together, or were needed together. A gang that starts again is a new wave.
  static std::size_t WaveSize(std::span<const NewPod> pods) {
    const NewPod& first = pods.front();
    Time first_bound = Time::max();
    Time first_ended = Time::max();
    std::size_t size = 0;
    for (const NewPod& pod : pods) {
      const bool is_alike = first.gang != 0 && pod.gang == first.gang && pod.pod.job == first.pod.job;
      const bool is_wanted = pod.created_at <= first_bound || std::cmp_less(size, first.minimum);
      if (size > 0 && !(is_alike && is_wanted && (pod.created_at < first_ended || pod.created_at == first.created_at)))
        break;
      first_bound = std::min(first_bound, pod.bound_at.value_or(first_bound));
      first_ended = std::min(first_ended, pod.ended_at.value_or(first_ended));
      ++size;
    }
    return size;
  }

  Submission SubmissionOf(std::span<const NewPod> wave) const {
    const NewPod& first = wave.front();
    const RecordedJob& job = read_.jobs[first.pod.job];
    const std::optional<Time> job_start = read_.outcomes.jobs[first.pod.job].started_at;
    Submission made{job_facts_[first.pod.job].scope, first.name, first.created_at};
    if (job.counts && job_start && first.created_at > *job_start) {
      made.after_job_start = first.created_at - *job_start;
    } else if (job.counts && job_start) {
      made.created_at = job.created_at;
    }
    std::int64_t priority = scenario_.samples[first.pod.sample].priority;
    ViewMap<std::int64_t> by_role;
    for (const NewPod& pod : wave) {
      made.pods.push_back(pod.pod);
      priority = std::max(priority, scenario_.samples[pod.pod.sample].priority);
      ++by_role[scenario_.samples[pod.pod.sample].role];
      // The last pass of the period still sees what waited at its end.
      if (!job_start)
        made.withdrawn_at = std::max(made.withdrawn_at, std::optional(pod.ended_at.value_or(period_.to + Duration(1))));
    }
    JobInfo& gang = made.gang;
    if (first.rules != nullptr) gang = first.rules->job;
    if (gang.priority == 0) gang.priority = priority;
    gang.min_member = first.minimum;
    if (!job_start) return made;
    // These pods did run, so the rest of the gang ran already or was not needed.
    gang.min_member = std::min(gang.min_member, std::ssize(wave));
    for (auto& [role, seats] : gang.open_seats_by_role) seats = std::min(seats, by_role[role]);
    return made;
  }

  ClusterReader& cluster_;
  const Period& period_;
  const StepProgress& progress_;
  const Seq after_;
  LogDetails details_;
  RecordedPeriod read_;
  Scenario& scenario_ = read_.scenario;

  JobStarts starts_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> job_by_uid_;
  std::vector<JobFacts> job_facts_;
  StringMap<std::uint32_t> sample_by_key_;
  std::vector<bool> sample_is_simplified_;
  std::vector<NewPod> pods_;
};

}  // namespace

RecordedPeriod ReadRecordedPeriod(ClusterReader& cluster, const Period& period, const StepProgress& progress) {
  return PeriodReader(cluster, period, progress).Read();
}

}  // namespace reckon
