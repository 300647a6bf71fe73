// The objects that exist at one seq, by kind, and how well they were watched.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "base/row_map.h"
#include "model/coverage.h"
#include "model/object.h"

namespace reckon {

// What the log has shown of one kind so far.
struct KindSummary {
  std::string api_version;  // That of its highest version.
  bool namespaced = true;   // Until an object shows otherwise.
  Version highest;          // Of any object or list.
  Seq highest_seq;          // The first record that had it.
  Seq last_seq;
};

// The objects of one kind that exist.
struct KindRows : KindSummary {
  RowMap<Object>::Snapshot objects;

  // Those in the namespace `scope`, or all if that is empty.
  std::vector<ObjectPtr> In(std::string_view scope) const;
  // Null if there is none.
  const Object* Find(std::string_view scope, std::string_view name) const;
};

// How much the views of a past point have. Each has all that those before it have. Live views are whole.
enum class Extent : std::uint8_t {
  kSums,  // Pods count in the rows of others, but have none of their own, as tasks or as objects.
  kRows,  // Only Kubernetes' Events are left out.
  kWhole,
};

// Kubernetes' own Events, which are called remarks here, since every line of the log is an event.
inline constexpr std::array<std::string_view, 2> kRemarkKinds{"Event", "Event.events.k8s.io"};
inline bool IsRemarkKind(std::string_view kind) { return kind == kRemarkKinds[0] || kind == kRemarkKinds[1]; }
// The least that has the objects of `kind`.
inline Extent ExtentWith(std::string_view kind) {
  return IsRemarkKind(kind) ? Extent::kWhole : kind == "Pod" ? Extent::kRows : Extent::kSums;
}

// Immutable, and safe to read from any thread.
struct ObjectViews {
  Extent extent = Extent::kWhole;
  Seq seq;
  Time time;
  std::map<std::string, KindRows, std::less<>> kinds;  // Every kind that has been logged, as Kind.group.
  std::shared_ptr<const Coverage> coverage;

  // Empty for a kind that has not been logged. REQUIRES: the extent has it.
  const KindRows& OfKind(std::string_view kind) const;
};

using ObjectViewsPtr = std::shared_ptr<const ObjectViews>;

}  // namespace reckon
