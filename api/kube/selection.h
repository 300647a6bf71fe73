// Which objects a Kubernetes request asks for.
#pragma once

#include <string>
#include <vector>

#include "model/object.h"
#include "model/selector.h"
#include "store/bodies.h"

namespace reckon {

// It reads a body only for a field that the facts lack, and only if all else matches. One thread only.
class Selection {
 public:
  // An empty `scope` is every namespace. Throws kBadInput.
  Selection(std::string_view kind, std::string scope, std::string_view labels, std::string_view fields);

  bool Matches(const Object& object, BodyReader& bodies);
  // For an object that is not in the log, and has no namespace.
  bool MatchesBody(std::string_view text);
  const std::string& scope() const { return scope_; }

 private:
  struct Requirement {
    std::string field;
    std::string value;
    bool equal = true;
  };

  std::string scope_;
  Selector labels_;
  std::vector<Requirement> fields_;
  JsonParser parser_;
};

}  // namespace reckon
