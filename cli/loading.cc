#include "cli/loading.h"

#include <unistd.h>

#include <filesystem>
#include <thread>
#include <utility>

#include "base/pause.h"
#include "base/text.h"
#include "cli/flags.h"
#include "cli/session.h"
#include "ingest/limits.h"
#include "ingest/read/file_merge.h"
#include "model/point.h"
#include "model/quantity.h"
#include "model/resources.h"

namespace reckon {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

bool OnTerminal() { return ::isatty(STDERR_FILENO) != 0; }

std::string Summary(const Receipt& receipt) {
  return fmt::format("{} accepted, {}, {} late; the log is at seq {}", receipt.accepted,
                     Counted(receipt.duplicates, "duplicate"), receipt.late, receipt.seq);
}

// Keeps one line of a terminal up to date.
class LoadingProgress {
 public:
  explicit LoadingProgress(const EventSink& sink) {
    if (!OnTerminal()) return;
    ticker_ = std::jthread([&sink](const std::stop_token& stop) {
      while (Pause(std::chrono::milliseconds(100), stop)) {
        fmt::print(stderr, "{}{}", kClearLine, Summary(sink.receipt()));
      }
      fmt::print(stderr, "{}", kClearLine);
    });
  }

 private:
  std::jthread ticker_;
};

void PrintWarning(const std::string& warning) {
  fmt::print(stderr, "{}warning: {}\n", OnTerminal() ? kClearLine : "", warning);
}

Time TimeOfSnapshot(const std::string& text) {
  const Point point = ParsePoint(WithTimeZone(text), Now());
  const Time* time = std::get_if<Time>(&point);
  if (time == nullptr)
    throw CLI::ValidationError("--time", "a seq dates nothing; give a time, or a duration such as -2h");
  if (*time > Now() + kClockSkewMax) throw CLI::ValidationError("--time", "that is in the future; check its zone");
  return *time;
}

std::uint64_t UnpackedBytesMax(const std::string& text) {
  const auto nanos = ParseQuantity(text);
  if (!(nanos > 0)) throw CLI::ValidationError("--max-unpacked", "give a size, written like 500Mi or 20G");
  return Saturated(ToUnits("storage", *nanos));
}

}  // namespace

void Loading::RequireFiles() const {
  for (const std::string& path : files) {
    if (std::error_code ignored; path != "-" && !std::filesystem::exists(path, ignored))
      FileDescriptor::OpenToRead(path);
  }
}

CLI::Option* AddLoading(CLI::App& command, Loading& loading) {
  CLI::Option* files = command.add_option(
      "FILE", loading.files,
      "JSON or YAML, an audit log, a dump, a folder or an archive; - is stdin. All are merged by time");
  command
      .add_option_function<std::string>(
          "--time", [&loading](const std::string& text) { loading.time = TimeOfSnapshot(text); },
          "When a snapshot was taken: the time of all that carries none. By default that is now")
      ->type_name("POINT")
      ->check(ParsesWith([](const std::string& text) { ParsePoint(WithTimeZone(text), Now()); }))
      ->needs(files);
  command
      .add_option_function<std::string>(
          "--max-unpacked",
          [&loading](const std::string& text) { loading.unpacked_bytes_max = UnpackedBytesMax(text); },
          "What one compressed file may unpack to. By default 256Mi and 200 times its size")
      ->type_name("BYTES")
      ->needs(files);
  return files;
}

void LoadFiles(const Loading& loading, const std::optional<std::string>& authoritative_scope,
               const Clusters::Intake& intake, BaselineReader baseline) {
  EventSink& sink = *intake.sink;
  FileMerge files(loading.files,
                  {{.kinds = intake.kinds, .authoritative_scope = authoritative_scope, .time = loading.time},
                   PrintWarning,
                   loading.unpacked_bytes_max,
                   std::move(baseline)});
  try {
    const LoadingProgress progress(sink);
    Drain([&] { return files.Next(); }, sink);
  } catch (const Error& error) {
    // The part of a batch that a server took before it refused the rest is not in the receipt.
    throw Error(error.code(), "{}\nWhat came before is kept ({}{}), and sending it again is safe.", error.what(),
                intake.kinds ? "" : "at least ", Summary(sink.receipt()));
  }
  if (const std::optional<Error> failure = files.Failure()) {
    throw Error(failure->code(), "{}\nAll that could be read is kept ({}), and sending it again is safe.",
                failure->what(), Summary(sink.receipt()));
  }
  Print(Summary(sink.receipt()) + '\n');
  if (loading.time && sink.receipt().late > 0) {
    PrintWarning(
        "the log was already past --time, so this shows only from the log's own time on; load it first, or into a log "
        "of its own with --cluster NAME");
  }
  const std::vector<std::string> in_gap = files.KindsLeftInGap();
  if (in_gap.empty()) return;
  throw Error(ErrorCode::kGone,
              "the watch ended in an ERROR, so changes of {} may be missing; send a complete list with `reckon ingest "
              "--authoritative`, and watch again",
              Printable(Joined(in_gap, ", ")));
}

}  // namespace reckon
