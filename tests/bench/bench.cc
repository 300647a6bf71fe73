// The figures of docs/performance.md. With --quick it only shows that it runs.
#include <simdjson.h>

#include <algorithm>
#include <chrono>

#include "model/text.h"
#include "service/http/api.h"
#include "service/http/server.h"
#include "tests/support/test_store.h"

namespace reckon::testing {
namespace {

double SecondsFor(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double ParseOnly(const simdjson::padded_string& text) {
  simdjson::dom::parser parser;
  const std::vector<std::string_view> lines = Split(text, '\n');
  return SecondsFor([&] {
    for (const std::string_view line : lines) {
      if (parser.parse(line.data(), line.size(), false).error() != 0)
        throw Error(ErrorCode::kBadInput, "a line is not JSON");
    }
  });
}

// From the first byte sent until every event is durable and visible.
double PostOverHttp(TestStore& store, const std::string& events) {
  store.cluster();
  HttpServer server("127.0.0.1:0");
  server.Start([&](const Request& request, Reply& reply) { Dispatch(store.clusters(), request, reply); });
  RemoteApi api(server.url(), "default");
  return SecondsFor([&] { api.Call({.method = "POST", .path = "/v1/events", .body = events}); });
}

std::uintmax_t BytesUnder(const std::filesystem::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

// Copies of one of the recording's running pods, 30 to a node, in Jobs of `job_size`.
class Crowd {
 public:
  Crowd(const Lines& recording, int job_size) : job_size_(job_size) {
    const auto first = [&](const Lines& marks) {
      return *std::ranges::find_if(recording, [&](const std::string& line) {
        return std::ranges::all_of(marks,
                                   [&](const std::string& mark) { return line.find(mark) != std::string::npos; });
      });
    };
    pod_ = Doc(first({R"("object":{"kind":"Pod")", R"("phase":"Running")", R"("kind":"Job")"}))["object"].Serialized();
    const Doc pod(pod_);
    const Json metadata = pod["metadata"];
    job_uid_ = metadata["ownerReferences"].Items()[0]["uid"].Scalar();
    pod_ = Replaced(Replaced(pod_, metadata["uid"].Scalar(), "@uid"), metadata["name"].Scalar(), "@name");
    pod_ = Replaced(Replaced(pod_, pod["spec"]["nodeName"].Scalar(), "@node"), job_uid_, "@job");
    pod_ = Replaced(pod_, R"("resourceVersion":")" + metadata["resourceVersion"].Scalar(),
                    R"("resourceVersion":"@version)");
    scope_ = metadata["namespace"].Scalar();
  }

  // The task's node and Job come with the first of their tasks.
  std::string Start(int task) {
    std::string events;
    if (task % 30 == 0) {
      events += fmt::format(
          R"({{"apiVersion":"v1","kind":"Node","metadata":{{"name":"node-{0}","uid":"node-{0}","resourceVersion":"{1}"}},)"
          R"("status":{{"allocatable":{{"cpu":"960","memory":"4Ti","nvidia.com/gpu":"800","pods":"110"}}}}}})"
          "\n",
          task / 30, ++version_);
    }
    if (task % job_size_ == 0) {
      events += fmt::format(
          R"({{"apiVersion":"batch/v1","kind":"Job","metadata":{{"name":"job-{0}","namespace":"{1}","uid":"job-{0}",)"
          R"("resourceVersion":"{2}"}},"spec":{{"completions":{3}}}}})"
          "\n",
          task / job_size_, scope_, ++version_, job_size_);
    }
    return events + InPhase(task, "Running");
  }

  std::string InPhase(int task, const std::string& phase) {
    const std::string id = fmt::format("{:016x}", StableHash(std::to_string(task)));
    std::string pod =
        Replaced(Replaced(pod_, "@uid", id + id), "@name", fmt::format("job-{}-{}", task / job_size_, id.substr(8)));
    pod = Replaced(Replaced(pod, "@node", fmt::format("node-{}", task / 30)), "@job",
                   fmt::format("job-{}", task / job_size_));
    pod = Replaced(Replaced(pod, "@version", std::to_string(++version_)), R"("phase":"Running")",
                   R"("phase":")" + phase + '"');
    return R"({"type":"MODIFIED","object":)" + pod + "}\n";
  }

 private:
  int job_size_;
  int version_ = 1'000'000;
  std::string pod_;
  std::string job_uid_;
  std::string scope_;
};

struct Plan {
  std::string recording = "large";
  int rounds = 7;
  int tasks = 150'000;
};

// Seconds an event, for the work and for what it is compared with. They take turns, because a shared machine's speed
// drifts.
class Comparison {
 public:
  void AddRound(double work, double base) {
    work_.push_back(work);
    ratios_.push_back(work / base);
  }

  void Print(const std::string& what, std::string_view base) const {
    fmt::print("{:<44}{:6.1f} us an event, {:.2f} x {} ({:.2f} to {:.2f})\n", what, Median(work_) * 1e6,
               Median(ratios_), base, std::ranges::min(ratios_), std::ranges::max(ratios_));
  }

 private:
  std::vector<double> work_;
  std::vector<double> ratios_;
};

// Each event ends another of the live tasks, picked far apart, so no cache has its last version.
Comparison EventAmongCrowd(const std::string& recording, const Plan& plan, int job_size) {
  const Lines lines = SplitLines(recording);
  TestStore store;
  Crowd crowd(lines, job_size);
  for (int task = 0; task < plan.tasks;) {
    std::string events;
    for (const int end = std::min(task + 10'000, plan.tasks); task < end; ++task) events += crowd.Start(task);
    store.Post(events);
  }
  const int batch = plan.tasks / 15;
  Comparison comparison;
  for (int round = 0; round < plan.rounds; ++round) {
    std::string events;
    for (std::int64_t i = 0; i < batch; ++i) {
      events += crowd.InPhase(static_cast<int>((std::int64_t{round} * batch + i) * 7919 % plan.tasks), "Succeeded");
    }
    TestStore small;
    const double base = PostOverHttp(small, recording) / static_cast<double>(lines.size());
    comparison.AddRound(PostOverHttp(store, events) / batch, base);
  }
  return comparison;
}

void Run(const Plan& plan) {
  const std::string events = Sample("recordings/" + plan.recording + "/events.jsonl.xz");
  const Lines lines = SplitLines(events);
  const simdjson::padded_string padded(events);
  const auto count = static_cast<double>(lines.size());
  Comparison ingest;
  Comparison refold;
  double bytes = 0;
  for (int round = 0; round < plan.rounds; ++round) {
    TestStore store;
    const double parse = ParseOnly(padded) / count;
    ingest.AddRound(PostOverHttp(store, events) / count, parse);
    store.Reopen();
    bytes = static_cast<double>(BytesUnder(store.path())) / count;
    Log& log = store.cluster().log();
    Fold fold;
    refold.AddRound(SecondsFor([&] { Advance(fold, log, log.last_seq()); }) / count, parse);
  }
  fmt::print("recordings/{}: {} events, medians of {} rounds\n", plan.recording, lines.size(), plan.rounds);
  ingest.Print("ingest over HTTP, durable and visible", "simdjson's parse");
  refold.Print("refold from the log", "simdjson's parse");
  fmt::print("{:<44}{:6.1f} B an event\n", "disk after a flush, everything included", bytes);
  for (const int job_size : {30, plan.tasks}) {
    EventAmongCrowd(events, plan, job_size)
        .Print(fmt::format("ingest among {} tasks, {} to a job", plan.tasks, job_size), "the recording's");
  }
}

}  // namespace
}  // namespace reckon::testing

int main(int argc, char** argv) {
  try {
    const bool quick = argc > 1 && std::string_view(argv[1]) == "--quick";
    reckon::testing::Run(quick ? reckon::testing::Plan{"small", 1, 300} : reckon::testing::Plan{});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
