// Finds jobs, pods, nodes and findings by several terms at once, and sorts and pages them. docs/http.md has the terms.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.h"
#include "model/selector.h"
#include "query/runs/period.h"
#include "query/search/ranking.h"

namespace reckon {

// A row must meet every term that is not empty. Only `node`, `job`, `uid` and `labels` mind case.
struct SearchTerms {
  std::vector<std::string> words;  // Each is part of a name.
  std::string scope;
  std::string kind;
  std::string queue;
  std::string node;
  std::string job;  // A UID or a name.
  std::string uid;
  std::string phase;    // At the point.
  std::string outcome;  // At the period's end.
  std::string cause;
  Selector labels;

  // Whether `has(word)` holds for every word.
  bool EachWord(const auto& has) const { return std::ranges::all_of(words, has); }
};

bool HasInAnyCase(std::string_view text, std::string_view part);
bool AllowsInAnyCase(std::string_view wanted, std::string_view value);

struct PeriodSearch {
  ClusterReader& cluster;
  const Period& period;
  const Views& point;  // Gives each row's phase.
  const SearchTerms& terms;
  const PageWish& page;
};

// Each search adds "total" and "items" to the open object. REQUIRES: `page.sort` is one of its sorts.

inline constexpr auto kJobSorts =
    std::to_array<std::string_view>({"createdAt", "endedAt", "name", "namespace", "queue", "outcome", "waitSeconds",
                                     "runSeconds", "pods", "milliGpus"});
void SearchJobs(const PeriodSearch& search, JsonWriter& json);

inline constexpr auto kPodSorts = std::to_array<std::string_view>(
    {"createdAt", "endedAt", "name", "namespace", "node", "cause", "waitSeconds", "runSeconds", "milliGpus"});
void SearchPods(const PeriodSearch& search, JsonWriter& json);

struct FindingTerms {
  std::string type;
  Duration min_age{};      // Over its whole life, also after the point and the period.
  bool only_open = false;  // At the point.
};

inline constexpr auto kFindingSorts = std::to_array<std::string_view>({"since", "type", "name", "severity"});
void SearchFindings(const PeriodSearch& search, const FindingTerms& finding_terms, JsonWriter& json);

struct NodeSearchTerms {
  std::string state;
  std::string resource;  // Of which `load` is the requested share. Empty for each node's scarcest.
  std::optional<std::uint64_t> min_load_percent;
  std::optional<std::uint64_t> max_load_percent;
};

inline constexpr auto kNodeStates =
    std::to_array<std::string_view>({"Ready", "NotReady", "Cordoned", "Missing", "Overcommitted"});
inline constexpr auto kNodeSorts = std::to_array<std::string_view>({"name", "load", "free", "pods", "createdAt"});
// Also adds "states", which counts the nodes that meet the other terms.
void SearchNodes(const Views& views, const SearchTerms& terms, const NodeSearchTerms& node_terms, const PageWish& page,
                 JsonWriter& json);

}  // namespace reckon
