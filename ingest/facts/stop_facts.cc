#include "ingest/facts/stop_facts.h"

#include <algorithm>
#include <tuple>

#include "ingest/facts/field.h"

namespace reckon {
namespace {

using Disruption = fb::Disruption;

constexpr std::string_view kKueuePreempted = "Preempted to accommodate";

struct StopFields {
  Disruption disruption = Disruption::None;
  std::optional<Time> at;
  std::string_view message;
  std::string_view victim;
  std::string_view winner;
  std::string_view winner_scope;
  std::string_view winner_name;
};

flatbuffers::Offset<fb::Stop> PutStop(flatbuffers::FlatBufferBuilder& builder, const StopFields& stop) {
  if (stop.disruption == Disruption::None) return 0;
  const auto victim = PutText(builder, stop.victim);
  const auto winner = PutText(builder, stop.winner);
  const auto scope = PutText(builder, stop.winner_scope);
  const auto name = PutText(builder, stop.winner_name);
  return fb::CreateStop(builder, stop.disruption, ToNanos(stop.at), victim, winner, scope, name,
                        PutText(builder, stop.message));
}

std::string_view WordAfter(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + mark.size());
  return text.substr(0, text.find_first_of(" ,)"));
}

std::string_view KueueWinner(std::string_view message) {
  const std::string_view job = WordAfter(message, "JobUID: ");
  return job.empty() || job == "UNKNOWN" ? WordAfter(message, "(UID: ") : job;
}

// Volcano's message ends in the action that evicted.
Disruption VolcanoEviction(std::string_view message) {
  return message.ends_with("preempt") || message.ends_with("reclaim") ? Disruption::Preemption : Disruption::Other;
}

StopFields FromCondition(Disruption disruption, const Json& condition) {
  return {disruption, condition["lastTransitionTime"].Timestamp(), condition["message"].String()};
}

Disruption DisruptionNamed(const Json& condition) {
  if (condition["status"].String() != "True") return Disruption::Withdrawn;
  const std::string_view reason = condition["reason"].String();
  if (reason == "PreemptionByScheduler" || reason == "PreemptionByKubeScheduler") return Disruption::Preemption;
  if (reason == "EvictionByEvictionAPI") return Disruption::EvictionApi;
  if (reason == "DeletionByTaintManager") return Disruption::Taint;
  return reason == "DeletionByPodGC" ? Disruption::NodeGone : Disruption::Other;
}

}  // namespace

Json DisruptionOf(const Json& pod, std::optional<Time> finished_at) {
  const Json condition = FindCondition(pod, "DisruptionTarget");
  return finished_at && condition["lastTransitionTime"].Timestamp() > finished_at ? Json() : condition;
}

flatbuffers::Offset<fb::Stop> PutPodStop(flatbuffers::FlatBufferBuilder& builder, const Json& pod,
                                         std::optional<Time> finished_at) {
  StopFields stop;
  for (const Json& condition : pod["status"]["conditions"].EachItem()) {
    const std::string_view type = condition["type"].String();
    if (type == "Ready" && condition["reason"].String() == "Evict") {
      // Volcano's DisruptionTarget speaks of preemption whatever the action was.
      return PutStop(builder, FromCondition(VolcanoEviction(condition["message"].String()), condition));
    }
    if (type == "TerminationTarget" && condition["status"].String() == "True") {
      const bool preempted = condition["message"].String().starts_with(kKueuePreempted);
      stop = FromCondition(preempted ? Disruption::Preemption : Disruption::Quota, condition);
      stop.winner = KueueWinner(stop.message);
      return PutStop(builder, stop);
    }
    if (type == "DisruptionTarget" && DisruptionOf(pod, finished_at))
      stop = FromCondition(DisruptionNamed(condition), condition);
  }
  return PutStop(builder, stop);
}

flatbuffers::Offset<fb::Stop> PutEventStop(flatbuffers::FlatBufferBuilder& builder, const Json& event,
                                           const Json& subject) {
  const std::string_view reason = event["reason"].String();
  StopFields stop{.message = event[event.Has("note") ? "note" : "message"].String(), .victim = subject["uid"].String()};
  const bool of_pod = subject["kind"].String() == "Pod";
  if (reason == "Stopped" && stop.message.starts_with(kKueuePreempted)) {
    stop.disruption = Disruption::Preemption;
    stop.winner = KueueWinner(stop.message);
  } else if (of_pod && reason == "Preempted") {
    const Json related = event["related"];
    stop.disruption = Disruption::Preemption;
    stop.winner = related["uid"] ? related["uid"].String() : WordAfter(stop.message, "by pod ");
    stop.winner_scope = related["namespace"].String();
    stop.winner_name = related["name"].String();
  } else if (of_pod && reason == "Evict") {
    stop.disruption = VolcanoEviction(stop.message);
  } else if (of_pod && reason == "ScaleDown") {
    stop.disruption = Disruption::Drain;
  } else if (of_pod && reason == "TaintManagerEviction" && stop.message.starts_with("Marking for deletion")) {
    stop.disruption = Disruption::Taint;
  }
  if (stop.disruption == Disruption::None || stop.victim.empty()) return 0;
  stop.at = LastSeen(event);
  return PutStop(builder, stop);
}

flatbuffers::Offset<fb::Stop> PutWorkloadStop(flatbuffers::FlatBufferBuilder& builder, const Json& workload) {
  const Json evicted = FindCondition(workload, "Evicted");
  const std::vector<Json> owners = workload["metadata"]["ownerReferences"].Items();
  // That of a pod group has several, whose pods each say it themselves.
  if (evicted["status"].String() != "True" || evicted["reason"].String() != "Preempted" || owners.size() != 1) return 0;
  StopFields stop = FromCondition(Disruption::Preemption, evicted);
  stop.victim = owners.front()["uid"].String();
  stop.winner = KueueWinner(stop.message);
  return PutStop(builder, stop);
}

Exit ReadExit(const Json& status, bool failed) {
  Exit exit;
  std::optional<std::tuple<int, Time>> best;
  const auto weigh = [&](const Json& container, const Json& end) {
    const std::optional<std::int64_t> code = end["exitCode"].Int();
    const std::string_view reason = end["reason"].String();
    const std::tuple rank(reason == "OOMKilled" ? 0
                          : code != 0           ? 1
                                                : 2,
                          end["finishedAt"].Timestamp().value_or(Time::max()));
    if (!code || (best && *best <= rank)) return;
    best = rank;
    exit.code = code;
    exit.container = code == 0 ? "" : container["name"].String();
    exit.reason = code == 0 && reason != "OOMKilled" ? "" : reason;
  };
  const std::vector<Json> containers = status["containerStatuses"].Items();
  std::size_t finished = 0;
  bool any_ran = false;
  for (const Json& container : containers) {
    const Json end = container["state"]["terminated"];
    any_ran |= end || container["state"]["running"];
    if (end["finishedAt"].Timestamp()) ++finished;
    if (end) weigh(container, end);
    // It waits to be started again.
    if (const Json last = container["lastState"]["terminated"]; last && container["state"]["waiting"])
      weigh(container, last);
  }
  exit.all_finished = finished > 0 && finished == containers.size();
  // Sidecars are init containers too, and are killed at the end of every pod.
  if (!failed || any_ran) return exit;
  for (const Json& container : status["initContainerStatuses"].EachItem()) {
    if (const Json end = container["state"]["terminated"]; end["exitCode"].Int().value_or(0) != 0)
      weigh(container, end);
  }
  exit.all_finished = exit.code.has_value();
  return exit;
}

}  // namespace reckon
