#include "model/coverage.h"

#include <algorithm>

#include "model/json_writer.h"

namespace reckon {
namespace {

bool AllInGap(const std::map<std::string, bool>& watchers) {
  return std::ranges::all_of(watchers, [](const auto& watcher) { return watcher.second; });
}

}  // namespace

Message GapNote::AsMessage(Time now) const {
  Message message{.type = MessageType::Gap, .time = now};
  // In the order that reading a replay gives the keys, so that it counts as a repeat.
  JsonWriter json(message.body);
  json.BeginObject()
      .Member("open", open)
      .MemberOrNull("reason", reason)
      .Member("retired", retired)
      .Member("since", since);
  json.Member("source", source).MemberOrNull("watcher", watcher).EndObject();
  return message;
}

std::optional<bool> Coverage::InGap(const std::string& source, const std::string& watcher) const {
  const auto watchers = in_gap.find(source);
  if (watchers == in_gap.end() || !watchers->second.contains(watcher)) return std::nullopt;
  return watchers->second.at(watcher);
}

std::vector<std::string> Coverage::Uncovered() const {
  std::vector<std::string> sources;
  for (const auto& [source, watchers] : in_gap) {
    if (AllInGap(watchers)) sources.push_back(source);
  }
  return sources;
}

bool Coverage::UnnoticedGapAt(Time time) const {
  return std::ranges::any_of(unnoticed, [time](const auto& gap) { return gap.first < time && time < gap.second; });
}

Coverage Coverage::With(const fb::Gap& gap, Time logged_at) const {
  Coverage next = *this;
  const std::string source(Text(gap.source()));
  const std::string watcher(Text(gap.watcher()));
  auto& watchers = next.in_gap[source];
  watchers[watcher] = gap.open();
  if (gap.since() != 0 && AllInGap(watchers)) {
    next.unnoticed.emplace_back(FromNanos(gap.since()), logged_at);
  }
  if (gap.retired()) watchers.erase(watcher);
  if (watchers.empty() || watcher == kEveryWatcher) next.in_gap.erase(source);
  return next;
}

}  // namespace reckon
