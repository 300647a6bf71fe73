// reckon's own HTTP API, from the caller's side.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/http_client.h"

namespace reckon {

using Parameters = std::vector<std::pair<std::string, std::string>>;

struct ApiCall {
  std::string method = "GET";
  std::string path;
  // Those with empty values are left out.
  Parameters parameters;
  std::string_view body;
  // If set, it gets the reply as that arrives.
  ByteSink stream;
  // For a stream from a server: as in HttpRequest.
  std::chrono::milliseconds quiet_max{0};
  std::function<bool()> cancelled;
};

// One cluster of one store. One thread at a time.
class ReckonApi {
 public:
  virtual ~ReckonApi() = default;
  // Returns the reply, unless it was streamed. An error reply is thrown as the Error that it describes.
  virtual std::string Call(ApiCall call) = 0;
};

struct Credentials {
  std::string token;
  Connection connection;
};

class RemoteApi final : public ReckonApi {
 public:
  RemoteApi(std::string server, std::string cluster, Credentials credentials = {});
  std::string Call(ApiCall call) override;

 private:
  std::string server_;
  std::string cluster_;
  Credentials credentials_;
  HttpClient http_;
};

[[noreturn]] void ThrowErrorReply(long status, std::string_view body);

// Wraps a handler of lines, without their newlines, as a sink of bytes.
ByteSink ByLine(std::function<void(std::string_view line)> handle);

}  // namespace reckon
