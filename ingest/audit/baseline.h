// What a store already has, for an audit log to go on from.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/json.h"
#include "client/reckon_api.h"

namespace reckon {

struct KindBaseline {
  std::uint64_t highest_version = 0;
  bool in_gap = false;
};

struct BaselineQuery {
  std::string kind;  // Kind.group.
  std::string api_version;
  std::string resource;
  Time at;
};

// Shows each object of the kind that existed then.
using BaselineReader = std::function<KindBaseline(const BaselineQuery&, const std::function<void(const Json&)>& visit)>;

// A cluster that is not there, or that the caller may not read, has nothing. `api` must outlive the result.
BaselineReader BaselineIn(ReckonApi& api, std::string cluster);

}  // namespace reckon
