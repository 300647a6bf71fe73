// HTTP requests, through libcurl.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace reckon {

using ByteSink = std::function<void(std::string_view bytes)>;

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::string_view body;
  // If set, it gets the body of a 2xx reply as that arrives. What it throws ends the request and is passed on.
  ByteSink stream;
};

struct HttpResponse {
  long status = 0;
  std::string body;

  bool ok() const { return status / 100 == 2; }
};

// Keeps its connection between requests. One thread at a time.
class HttpClient {
 public:
  HttpClient();

  // Throws kUnavailable, with libcurl's reason, if no whole reply arrives.
  HttpResponse Send(const HttpRequest& request);

 private:
  std::unique_ptr<void, void (*)(void*)> curl_;
};

// For a query string or one segment of a path.
std::string UrlEscaped(std::string_view text);

}  // namespace reckon
