// What the rows of several views share. docs/views.md says what each field means. Published rows never change.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/json_schema.h"
#include "base/json_writer.h"
#include "model/facts.h"
#include "model/gpus.h"
#include "model/identity.h"
#include "model/resources.h"

namespace reckon {

// A row's share of the digest, worked out by the first reader that needs it. Zero until then.
struct DigestMemo {
  DigestMemo() = default;
  DigestMemo(const DigestMemo& /*unused*/) {}
  DigestMemo& operator=(const DigestMemo& /*unused*/) {
    hash = 0;
    return *this;
  }

  mutable std::atomic<std::uint64_t> hash = 0;
};

struct TaskCounts {
  std::int64_t pending = 0;
  std::int64_t running = 0;
  std::int64_t bound = 0;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t interrupted = 0;

  bool operator==(const TaskCounts&) const = default;
};

// Of a node, a device or the cluster.
struct GpuSums {
  GpuParts total = 0;
  GpuParts used = 0;

  bool operator==(const GpuSums&) const = default;
};

// Of some active tasks.
struct GpuDemand {
  GpuParts held = 0;
  GpuParts waiting = 0;

  bool operator==(const GpuDemand&) const = default;
};

// Indexed by Phase.
using JobCounts = std::array<std::int64_t, static_cast<std::size_t>(Phase::MAX) + 1>;

struct ClusterTotals {
  std::int64_t nodes = 0;
  std::int64_t ready_nodes = 0;
  std::int64_t unschedulable_nodes = 0;
  TaskCounts tasks;
  JobCounts jobs{};
  Resources allocatable;
  Resources requested;
  Resources reserved;
  Resources waiting;
  Resources listed_as_zero;  // How many nodes list each so.
  GpuSums gpus;
  GpuParts waiting_gpus = 0;
};

template <typename Row>
std::string JsonText(const Row& row) {
  std::string text;
  JsonWriter json(text);
  WriteJson(row, json);
  return text;
}

// An object, or null for no `id`.
void WriteReference(const IdentityPtr& id, JsonWriter& json);
void WriteReference(std::string_view kind, std::string_view name, std::string_view uid, JsonWriter& json);

// These add members to the open object.
void WriteName(const Identity& id, JsonWriter& json);
// The kind and the name.
void WriteMembers(const Identity& id, JsonWriter& json);
void WriteMembers(const ClusterTotals& totals, JsonWriter& json);
void WriteResources(std::string_view key, const Resources& resources, JsonWriter& json);
// "allocatable", "requested", "reserved" and "free". An extended resource that is not listed at all is no shortage, so
// `free` leaves it out.
void WriteRoom(const Resources& allocatable, const Resources& requested, const Resources& reserved,
               const std::function<bool(std::string_view resource)>& is_listed, JsonWriter& json);
// "milliGpus", with "total" and "used".
void WriteGpus(GpuParts total, GpuParts used, JsonWriter& json);
// "milliGpus" and "waitingMilliGpus".
void WriteGpus(const GpuDemand& gpus, JsonWriter& json);
void WriteLabels(const Labels* labels, JsonWriter& json);
// JSON that the facts hold as text, or else `none`.
void WriteStored(std::string_view key, const flatbuffers::String* stored, std::string_view none, JsonWriter& json);
void WriteOwner(const fb::Owner* owner, JsonWriter& json);
void WriteTasks(const TaskCounts& tasks, JsonWriter& json);
void WriteActiveTasks(const TaskCounts& tasks, JsonWriter& json);
void WriteJobs(const JobCounts& jobs, JsonWriter& json);

// The shapes of what those write.
JsonSchema ResourcesSchema();
JsonSchema GpusSchema();
JsonSchema LabelsSchema();
JsonSchema IdentitySchema();
JsonSchema ReferenceSchema();
JsonSchema PhaseSchema();
JsonSchema ActiveTasksSchema();
JsonSchema TaskCountsSchema();
JsonSchema JobCountsSchema();
JsonSchema TotalsSchema();

}  // namespace reckon
