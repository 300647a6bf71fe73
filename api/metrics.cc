#include "api/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include "base/text.h"
#include "projections/views/queue_view.h"
#include "projections/views/view.h"
#include "query/explain/wait_census.h"
#include "query/runs/run_scan.h"
#include "query/workload_summary.h"
#include "scheduler/core/reason.h"
#include "service/drift/drift_log.h"

namespace reckon {
namespace {

constexpr std::chrono::milliseconds kCensusBudget{250};

using prometheus::MetricType;
using MetricLabels = std::vector<prometheus::ClientMetric::Label>;

struct Requests {
  std::mutex mutex;
  std::map<std::string_view, prometheus::Histogram> seconds;
  std::map<std::pair<std::string_view, int>, double> counts;
  std::atomic<std::uint64_t> damaged = 0;
};

Requests& AllRequests() {
  static Requests requests;
  return requests;
}

class Scrape {
 public:
  // A name that ends in _total is a counter's.
  template <typename Number>
  void Add(const std::string& name, const char* help, MetricLabels labels, Number value) {
    prometheus::ClientMetric metric;
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
    Put(name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge, std::move(labels),
        std::move(metric));
  }

  void AddHistogram(const std::string& name, const char* help, MetricLabels labels,
                    const prometheus::Histogram& histogram) {
    Put(name, help, MetricType::Histogram, std::move(labels), histogram.Collect());
  }

  std::string ToString() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  void Put(const std::string& name, const char* help, MetricType type, MetricLabels labels,
           prometheus::ClientMetric metric) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) family = families_.insert(family, {name, help, type, {}});
    metric.label = std::move(labels);
    family->metric.push_back(std::move(metric));
  }

  std::vector<prometheus::MetricFamily> families_;
};

void AddLog(const std::string& name, Cluster& cluster, const Views& views, Scrape& scrape) {
  const MetricLabels labels{{"cluster", name}};
  const WriteStats& stats = cluster.writer().stats();
  for (const auto& [result, count] : {std::pair("accepted", &stats.accepted), std::pair("duplicate", &stats.duplicates),
                                      std::pair("failed", &stats.failed)})
    scrape.Add("reckon_events_total", "Events that reached the writer.", {labels[0], {"result", result}},
               count->load());
  scrape.Add("reckon_late_events_total", "Events that were filed later than their own time.", labels,
             stats.late.load());
  scrape.AddHistogram("reckon_append_seconds", "How long a batch took to be synced, folded and published.", labels,
                      stats.seconds);
  scrape.Add("reckon_upkeep_failures_total",
             "Trims, releases of expired reservations and chores for the extenders that failed.", labels,
             stats.failed_upkeep.load());
  const Log& log = cluster.log();
  scrape.Add("reckon_log_seq", "The seq of the last record.", labels, views.seq);
  scrape.Add("reckon_log_earliest_seq", "The earliest point that is retained.", labels, log.base());
  scrape.Add("reckon_log_time_seconds", "The time of the last record.", labels, Seconds(views.time.time_since_epoch()));
  scrape.Add("reckon_log_bytes", "What the log takes on disk.", labels, log.DiskBytes());
  scrape.Add("reckon_disk_free_bytes", "What is free on the log's disk.", labels, log.FreeBytes());
}

void AddViews(const std::string& name, Cluster& cluster, const Views& views, Scrape& scrape) {
  const prometheus::ClientMetric::Label label{"cluster", name};
  const Time now = Now();
  const Sync sync = cluster.reader().Present().sync;
  scrape.Add("reckon_synced", "Whether the live views are current.", {label}, sync.synced);
  scrape.Add("reckon_partial", "Whether nodes may hold pods of namespaces that are not watched.", {label},
             sync.partial);
  scrape.Add("reckon_current_as_of_seconds", "The time up to which the live views are known to be current.", {label},
             Seconds(sync.as_of.time_since_epoch()));
  scrape.Add("reckon_cache_comparisons_total", "Schedulers' caches that were compared with the views.", {label},
             cluster.caches.compared());
  scrape.Add("reckon_open_gaps", "Sources that are not current.", {label}, sync.gaps.size());
  for (const SourceStatus& source : cluster.writer().sources().All()) {
    const bool current = source.current() || source.excused();
    scrape.Add("reckon_source_lag_seconds", "How long a source has not been current.", {label, {"source", source.name}},
               current ? 0 : Seconds(now - source.since));
    if (source.set_aside)
      scrape.Add("reckon_set_aside_total", "Kafka messages that could not be read.", {label, {"source", source.name}},
                 *source.set_aside);
  }
  std::map<const FindingType*, std::size_t> findings;
  views.findings.ForEach(
      [&](const FindingRow& row) { findings[row.type] += now - row.since >= kFindingYoungFor ? 1 : 0; });
  for (const FindingType& type : AllFindingTypes())
    scrape.Add("reckon_findings", "Findings that have lasted two seconds.", {label, {"type", std::string(type.name)}},
               findings[&type]);
  for (const View& view : AllViews()) {
    if (view.listed)
      scrape.Add("reckon_rows", "Rows of each view.", {label, {"view", std::string(view.name)}},
                 view.rows->Count(views));
  }
}

void AddWorkload(const std::string& name, ClusterReader& cluster, const Views& views, Scrape& scrape) {
  const prometheus::ClientMetric::Label label{"cluster", name};
  const Time now = std::max(Now(), views.time);
  const WorkloadSummary summary = SummaryOf(views, cluster.log());
  const auto add_amounts = [&](const std::string& metric, const char* help, MetricLabels labels,
                               const Resources& amounts) {
    labels.push_back({"resource", ""});
    for (const std::string& resource : summary.resources) {
      labels.back().value = resource;
      scrape.Add(metric, help, labels,
                 static_cast<double>(Saturated(amounts[resource])) / (resource == "cpu" ? 1000 : 1));
    }
  };
  add_amounts("reckon_allocatable", "What the nodes have, in cores, bytes or units.", {label},
              views.totals.allocatable);
  add_amounts("reckon_requested", "What the bound pods ask for.", {label}, views.totals.requested);
  add_amounts("reckon_waiting", "What the pods without a node ask for.", {label}, views.totals.waiting);
  add_amounts("reckon_stranded", "What is free in pieces too small for any pod that waits.", {label}, summary.stranded);
  const auto in_gpus = [](GpuParts parts) { return static_cast<double>(InMilliGpus(parts)) / 1000; };
  scrape.Add("reckon_gpus_allocatable", "Physical GPUs, however they are handed out.", {label},
             in_gpus(views.totals.gpus.total));
  scrape.Add("reckon_gpus_requested", "Physical GPUs that pods and claims hold.", {label},
             in_gpus(views.totals.gpus.used));
  scrape.Add("reckon_gpus_waiting", "GPUs that the pods without a node ask for.", {label},
             in_gpus(views.totals.waiting_gpus));
  for (const auto& [queue_name, queue] : summary.queues) {
    MetricLabels labels{label, {"queue", std::string(NameOfQueue(queue_name))}};
    // Prometheus gives "namespace" to the pod that it scrapes.
    if (const std::string_view scope = ScopeOfQueue(queue_name); !scope.empty())
      labels.push_back({"queue_namespace", std::string(scope)});
    if (!queue_name.empty()) {
      add_amounts("reckon_queue_requested", "What a queue's bound pods ask for.", labels, queue.requested);
      add_amounts("reckon_queue_waiting", "What a queue's pods without a node ask for.", labels, queue.waiting);
    }
    scrape.Add("reckon_queue_waiting_jobs", "Jobs that wait in a queue.", labels, queue.waiting_jobs);
    scrape.Add("reckon_queue_oldest_wait_seconds", "The longest that a job or pod has waited in a queue.", labels,
               std::max(Seconds(now - queue.waiting_since.value_or(now)), 0.0));
  }
  try {
    const std::vector<Drift> drifts = OpenDrifts(cluster.log(), views, now);
    for (const bool lacks : {true, false})
      scrape.Add("reckon_cache_drifts",
                 "Pods that a scheduler's cache lacks on their nodes, or keeps where they are not.",
                 {label, {"type", lacks ? "Lacks" : "Keeps"}}, std::ranges::count(drifts, lacks, &Drift::lacks));
    WaitCensus census = TakeWaitCensus(cluster, cluster.Present(), kCensusBudget);
    for (const std::string_view cause : kReasonNames)
      scrape.Add("reckon_waiting_jobs", "Jobs and bare pods that wait, by their decisive cause.",
                 {label, {"cause", std::string(cause)}}, census.by_cause[cause]);
    scrape.Add("reckon_refused_though_fits_seconds", "The longest that one has fitted while its scheduler said no.",
               {label}, Seconds(census.longest_refusal));
    const EndingCounts::ByCause endings = CountEndings(cluster, Now());
    for (std::size_t cause = 1; cause < endings.size(); ++cause)
      scrape.Add("reckon_task_endings_total", "Pods that have ended.",
                 {label, {"cause", std::string(kCauseNames.at(cause))}}, endings.at(cause));
  } catch (const Error& error) {
    // The other series are needed most when a log cannot be read.
    if (error.code() == ErrorCode::kDamaged) CountDamage();
  }
}

}  // namespace

void CountRequest(std::string_view route, int status, Duration took) {
  Requests& requests = AllRequests();
  const std::lock_guard lock(requests.mutex);
  ++requests.counts[{route, status}];
  requests.seconds.try_emplace(route, LatencyBuckets()).first->second.Observe(Seconds(took));
}

void CountDamage() { ++AllRequests().damaged; }

std::string MetricsOf(Clusters& clusters) {
  Scrape scrape;
  for (const std::string& name : clusters.Names()) {
    Cluster& cluster = clusters.Get(name);
    const ViewsPtr views = cluster.reader().Live();
    AddLog(name, cluster, *views, scrape);
    AddViews(name, cluster, *views, scrape);
    AddWorkload(name, cluster.reader(), *views, scrape);
  }
  const std::string pages = ReadFile("/proc/self/statm");
  scrape.Add("process_resident_memory_bytes", "Resident memory.", {},
             ParseNumber<std::int64_t>(Split(pages, ' ').at(1)).value_or(0) * ::sysconf(_SC_PAGESIZE));
  Requests& requests = AllRequests();
  scrape.Add("reckon_damage_total", "Requests that found a log damaged.", {}, requests.damaged.load());
  const std::lock_guard lock(requests.mutex);
  for (const auto& [key, count] : requests.counts)
    scrape.Add("reckon_http_requests_total", "Requests that have ended.",
               {{"route", std::string(key.first)}, {"code", std::to_string(key.second)}}, count);
  for (const auto& [route, histogram] : requests.seconds)
    scrape.AddHistogram("reckon_http_request_seconds", "How long requests took, streams included.",
                        {{"route", std::string(route)}}, histogram);
  return scrape.ToString();
}

}  // namespace reckon
