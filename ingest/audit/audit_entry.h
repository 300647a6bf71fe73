// What one request in an audit log says of one object, or of a collection.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace reckon {

struct AuditEntry {
  enum class Act : std::uint8_t {
    kCreate,
    kUpdate,
    kPatch,
    kBind,
    kEvict,
    kDelete,
    kDeleteAll,  // Whatever `query` selects. If the response lists them, each has a kDelete instead.
    kRead,
    kLost,  // An entry that could not be read. It has only its times.
  };

  Act act = Act::kLost;
  Time received;
  Time finished;
  std::string id;  // Of the request.
  std::string user;
  std::string verb;  // As history shows it: "create binding".

  std::string api_version;
  std::string resource;
  std::string subresource;
  std::string query;
  bool query_known = false;  // GKE leaves the URL out.
  // These four are empty where the entry does not say.
  std::string kind;
  std::string scope;
  std::string name;
  std::string uid;

  std::string request;         // JSON.
  bool request_known = false;  // If so, an empty `request` means that there was none.
  std::string object;          // The whole object, if the response had it.
  bool created = false;        // The object is new. An apply can make one too.
  bool removed = false;        // The server said that it is gone.
  bool timed_out = false;      // It may or may not have taken effect.

  std::string name_prefix;  // For a creation that left the name to the server.
  // Other objects that the bodies refer to: Packed<3> of kind, name and UID. A pod's node has no UID.
  std::string mentions;

  // A request that follows from another was received after it, even if it finished first. But a read may show what was
  // asked for after it began.
  Time time() const { return act == Act::kRead ? finished : received; }
  bool deletes() const { return act == Act::kDelete || act == Act::kEvict; }
  // "pods", or "jobs.batch".
  std::string QualifiedResource() const;

  std::string Encoded() const;
  static AuditEntry Decode(std::string_view bytes);
};

// The decoded value of one parameter of a URL's query. Empty if it is not there.
std::string ValueInQuery(std::string_view query, std::string_view name);

}  // namespace reckon
