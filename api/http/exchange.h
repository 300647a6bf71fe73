// One request and its reply, whether they travel over a socket or stay in this process.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/budget.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json_writer.h"
#include "base/output_stream.h"
#include "base/time.h"
#include "client/reckon_api.h"

namespace reckon {

struct Request {
  std::string method;
  std::string path;
  Parameters parameters;
  ByteSource body;
  // Empty for one that it lacks.
  std::function<std::string_view(std::string_view name)> header = [](std::string_view) { return std::string_view(); };
  std::string client_name;    // From a certificate that has been verified.
  std::optional<uid_t> user;  // The Unix user who connected, if the server is for loopback only and the kernel says.

  // Each reads one parameter, which counts as absent if it is empty. A value of the wrong form throws kBadInput.
  std::string Text(std::string_view name) const;
  // Throws kBadInput, with `example` as the remedy, if it is missing.
  std::string Required(std::string_view name, std::string_view example) const;
  std::optional<std::uint64_t> Number(std::string_view name) const;
  // The spelling in `choices` that it stands for, in any case. Without choices, any will do.
  std::string OneOf(std::string_view name, const std::vector<std::string_view>& choices) const;
  bool Flag(std::string_view name) const;
  std::optional<Duration> Period(std::string_view name) const;
};

// A request's whole body, which must be a JSON object. A large one holds a share of the budget for as long as it lives.
class JsonBody {
 public:
  // Throws kBadInput, kTooLarge and kUnavailable.
  JsonBody(const Request& request, InputBudget& budget);

  const Json& root() const { return root_; }

 private:
  Budget::Share arriving_;
  Budget::Share parsing_;
  JsonParser parser_;
  Json root_;
};

// A handler fills it in and returns. To stream, it calls Flush() on the way; the head is fixed from then on.
class Reply : public OutputStream {
 public:
  // Replaces the reply with `error`, and leaves the JSON object open for more members.
  JsonWriter BeginError(const Error& error);

  void SetError(const Error& error);

  // If set, SetError writes in another protocol's form.
  void (*write_error)(int status, std::string_view message, JsonWriter& json) = nullptr;
  int status = 200;
  std::string content_type = "application/json";
  // Names and values. REQUIRES: they have no control characters.
  std::vector<std::pair<std::string, std::string>> headers;
};

}  // namespace reckon
