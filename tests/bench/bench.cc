// The parts of the benchmarks that Python would be too slow for. run.py says how each is called.
#include <simdjson.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "projections/runs/recorder.h"
#include "tests/bench/feed_load.h"
#include "tests/bench/workloads.h"
#include "tests/support/test_store.h"

namespace reckon::testing {
namespace {

using Arguments = std::vector<std::string>;

void PrintSeconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  fmt::print("{}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

void PrintLine(const BenchEvent& event) {
  fmt::print("{{\"time\":\"{}\",\"type\":\"{}\",\"object\":{}}}\n", FormatTime(event.time), event.type, event.object);
}

// For PostgreSQL's COPY, as CSV with a quote that never occurs.
void PrintRow(const BenchEvent& event) {
  static std::int64_t seq = 0;
  fmt::print("{}\t{}\t{}\t{}\t{}\t{}\n", ++seq, FormatTime(event.time), event.kind, event.uid, event.type == "DELETED",
             event.object);
}

// FILE COUNT growing|steady lines|rows
void Copies(const Arguments& arguments) {
  WriteCopies(ReadFile(arguments.at(0)), std::stoi(arguments.at(1)), arguments.at(2) == "steady",
              arguments.at(3) == "rows" ? PrintRow : PrintLine);
}

// FILE NODES TASKS TASKS_PER_JOB, then populate | churn FIRST COUNT | touch FIRST COUNT | gangs TASKS
void MakeCrowd(const Arguments& arguments) {
  const auto number = [&](std::size_t index) { return std::stoi(arguments.at(index)); };
  Crowd crowd(ReadFile(arguments.at(0)), {number(1), number(2), number(3)}, PrintLine);
  const std::string& what = arguments.at(4);
  if (what == "populate") crowd.Populate();
  if (what == "churn") crowd.Churn(number(5), number(6));
  if (what == "touch") crowd.TouchNode(number(5), number(6));
  if (what == "gangs") crowd.AddGangs(number(5));
}

// FILE
void Parse(const Arguments& arguments) {
  const simdjson::padded_string text = simdjson::padded_string::load(arguments.at(0));
  const std::vector<std::string_view> lines = Split(text, '\n');
  simdjson::dom::parser parser;
  PrintSeconds([&] {
    for (const std::string_view line : lines) {
      if (parser.parse(line.data(), line.size(), false).error() != 0)
        throw Error(ErrorCode::kBadInput, "a line is not JSON");
    }
  });
}

// STORE; a second thread reads ahead.
void Refold(const Arguments& arguments) {
  const Log log(std::filesystem::path(arguments.at(0)) / "clusters" / "default");
  Fold fold;
  PrintSeconds([&] { Advance(fold, log, log.last_seq()); });
}

// STORE; prints the bytes of its runs, and the seconds that making them adds to a fold of its log.
void CostOfRuns(const Arguments& arguments) {
  Log log(std::filesystem::path(arguments.at(0)) / "clusters" / "default");
  const ScratchFolder scratch;
  Log empty(scratch.path());
  const auto seconds_to_fold = [&](bool with_runs) {
    Fold fold;
    Journal journal(empty);
    Recorder recorder(fold, journal);
    const auto start = std::chrono::steady_clock::now();
    log.Scan(Seq(), log.last_seq(), [&](const Record& record) {
      fold.Apply(record, with_runs ? &recorder : nullptr);
      if (with_runs && (journal.Full(record.seq) || record.seq == log.last_seq())) journal.Shelve(record.seq);
      return true;
    });
    return Seconds(std::chrono::steady_clock::now() - start);
  };
  seconds_to_fold(false);
  const double without = seconds_to_fold(false);
  const double with = seconds_to_fold(true);
  empty.Flush();
  fmt::print("{} {}\n", empty.TableBytes(), with - without);
}

// FILE PORT FOLLOWERS; prints the median and the 99th percentile.
void Feed(const Arguments& arguments) {
  const std::string events = ReadFile(arguments.at(0));
  std::vector<double> seconds =
      MeasureFeed({std::stoi(arguments.at(1)), std::stoi(arguments.at(2))}, Split(events, '\n'));
  std::ranges::sort(seconds);
  fmt::print("{} {}\n", seconds[seconds.size() / 2], seconds[seconds.size() * 99 / 100]);
}

}  // namespace
}  // namespace reckon::testing

int main(int argc, char** argv) {
  using namespace reckon::testing;
  try {
    const std::map<std::string, void (*)(const Arguments&)> commands{{"copies", Copies},   {"crowd", MakeCrowd},
                                                                     {"parse", Parse},     {"refold", Refold},
                                                                     {"runs", CostOfRuns}, {"feed", Feed}};
    static std::array<char, 1 << 20> buffer;
    static_cast<void>(std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size()));
    commands.at(argc > 1 ? argv[1] : "")({argv + 2, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
