// libFuzzer targets for the parsers that are reckon's own. RECKON_FUZZ names one; ops/fuzz runs them.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "ingest/audit/audit_trail.h"
#include "ingest/read/container_logs.h"
#include "ingest/read/event_reader.h"
#include "model/point.h"
#include "model/quantity.h"
#include "model/selector.h"
#include "store/delta.h"

namespace reckon {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

// The events' bodies, and whether the stream was refused.
std::pair<std::vector<std::string>, bool> ReadInPieces(std::string_view text, std::size_t piece) {
  EventReader reader([piece, all = MemorySource(text)](
                         std::span<char> buffer) { return all(buffer.first(std::min(piece, buffer.size()))); },
                     {JobKinds::BuiltIn()});
  std::vector<std::string> bodies;
  try {
    while (const auto event = reader.Next()) {
      Require(Verified<fb::Facts>(event->description.facts) != nullptr);
      bodies.push_back(event->message.body);
    }
    return {bodies, false};
  } catch (const Error&) {
    return {bodies, true};
  }
}

// How the bytes arrive makes no difference.
void Splitter(std::string_view text) {
  const auto whole = ReadInPieces(text, text.size() + 1);
  const auto pieces = ReadInPieces(text, text.size() % 61 + 1);
  Require(whole.second == pieces.second && (whole.second || whole.first == pieces.first));
}

// Whatever the entries say, they give events that the log can take, in order of time.
void AuditLog(std::string_view text) {
  AuditTrail trail(JobKinds::BuiltIn(), nullptr, [](const Error& /*error*/) {});
  try {
    trail.Add({"fuzz", std::string(text), MemorySource(text)});
  } catch (const Error& error) {
    return Require(error.code() == ErrorCode::kConflict);
  }
  for (Time reached; trail.NextTime();) {
    for (const Event& event : trail.Step()) {
      Require(Verified<fb::Facts>(event.description.facts) != nullptr && event.message.time >= reached);
      reached = *event.message.time;
    }
  }
}

std::string ReadAll(const ByteSource& source) {
  std::string text;
  std::array<char, 97> buffer{};
  while (const std::size_t size = source(buffer)) text.append(buffer.data(), size);
  return text;
}

void Otlp(std::string_view text) { ReadInPieces(ReadAll(InSmallOtlpBatches(MemorySource(text))), text.size() + 1); }

// Every line keeps its number.
void Dump(std::string_view text) {
  const std::string lists = ReadAll(WithoutContainerLogs(MemorySource(text), [](std::string_view /*container*/) {}));
  Require(std::ranges::count(lists, '\n') == std::ranges::count(text, '\n'));
}

void Archives(std::string_view text) {
  const auto read = [](const InputFile& file) {
    try {
      Require(ReadAll(file.bytes).starts_with(file.head));
    } catch (const Error& error) {
      Require(error.code() == ErrorCode::kBadInput || error.code() == ErrorCode::kTooLarge);
    }
  };
  WalkStream({"fuzz", "", MemorySource(text)}, 1 << 20, {read, [](auto&&...) {}, [](auto&&...) {}});
}

void Quantity(std::string_view text) {
  const auto nanos = ParseQuantity(text);
  if (!(nanos >= 0)) return;
  Require(*nanos <= kNanosMax);
  for (const char* resource : {"cpu", "memory"}) {
    const std::int64_t units = Saturated(ToUnits(resource, *nanos));
    Require(ToUnits(resource, ParseQuantity(FormatQuantity(resource, units)).value()) == units);
  }
}

// Saying it twice says the same.
void LabelSelector(std::string_view text) {
  const LabelMap labels{{"a", "1"}, {"b", ""}};
  const bool matches = Selector::Parse(text).Matches(labels);
  Require(Selector::Parse(fmt::format("{0},{0}", text)).Matches(labels) == matches);
}

void PointInTime(std::string_view text) {
  const Point point = ParsePoint(text, Time(std::chrono::years(56)));
  if (const Time* time = std::get_if<Time>(&point)) Require(ParsePoint(FormatTime(*time), {}) == point);
}

void Delta(std::string_view text) {
  const std::string_view base = text.substr(0, text.size() / 2);
  const std::string_view rest = text.substr(base.size());
  Require(ApplyDelta(base, rest, 4096).value_or("").size() <= 4096);
  std::string delta;
  AppendDelta(base, rest, delta);
  Require(ApplyDelta(base, delta, rest.size()) == rest);
}

}  // namespace
}  // namespace reckon

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace reckon;
  static const std::map<std::string_view, void (*)(std::string_view)> kTargets{{"splitter", Splitter},
                                                                               {"audit", AuditLog},
                                                                               {"otlp", Otlp},
                                                                               {"dump", Dump},
                                                                               {"archive", Archives},
                                                                               {"quantity", Quantity},
                                                                               {"selector", LabelSelector},
                                                                               {"point", PointInTime},
                                                                               {"delta", Delta}};
  static const auto kTarget = kTargets.at(std::getenv("RECKON_FUZZ"));
  try {
    kTarget({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    Require(error.code() == ErrorCode::kBadInput);
  }
  return 0;
}
