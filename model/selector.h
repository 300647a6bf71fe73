// Kubernetes label selectors, such as "app=train,tier in (gpu,cpu),!canary".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/facts.h"

namespace reckon {

class Selector {
 public:
  // Matches everything.
  Selector() = default;
  // Throws kBadInput.
  static Selector Parse(std::string_view text);

  bool Matches(const Labels* labels) const;

 private:
  enum class Operator : std::uint8_t { kExists, kAbsent, kIn, kNotIn, kAbove, kBelow };

  struct Requirement {
    std::string key;
    Operator op = Operator::kExists;
    std::vector<std::string> values;

    bool Allows(std::optional<std::string_view> value) const;
  };

  static std::optional<Requirement> TakeRequirement(std::string_view& rest);

  std::vector<Requirement> requirements_;
};

}  // namespace reckon
