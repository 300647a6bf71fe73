// Makes events of objects and lists, wherever they were read.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "ingest/facts/describe.h"
#include "model/message.h"

namespace reckon {

// The end of a complete list of one kind.
struct ListEnd {
  std::string api_version;
  std::string kind;   // Of its items.
  std::string scope;  // Empty for all namespaces.
  ResourceVersion version;
  std::optional<Time> listed_at;  // The time that the list itself carried, if any.
  std::vector<std::string> members;
};

// Each call throws kBadInput. One thread only.
class EventMaker {
 public:
  explicit EventMaker(JobKindsPtr kinds) : describer_(std::move(kinds)) {}

  // The body is `text`, less any Secret's values or CRD's schemas. `object` is its parsed form. Credentials are only
  // marked.
  Event FromObject(Message message, const Json& object, std::string_view text);
  // The body is `text`, with the kind and API version filled in where the item has none.
  // `api_version` and `kind` are the list's on the way in, and the item's on the way out.
  Event FromItem(Message message, std::string_view text, std::string& api_version, std::string& kind);
  Event FromListEnd(Message message, const ListEnd& end);
  // For a message that has its body, which is known to be fit for the log.
  Event FromBody(Message message);
  // The same for a body that may be anything: it is checked and redacted.
  Event FromStranger(Message message);

 private:
  Describer describer_;
  JsonParser parser_;
};

}  // namespace reckon
