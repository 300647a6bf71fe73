#include "client/kube_client.h"

#include <algorithm>

#include "base/text.h"

namespace reckon {
namespace {

constexpr std::chrono::seconds kExpiryMargin{10};
constexpr std::int64_t kRetryAfterSecondsMax = 300;

std::string Bearer(std::string_view token) { return "Authorization: Bearer " + Printable(Trimmed(token)); }

}  // namespace

KubeError::KubeError(long http_status, const Json& status, std::chrono::seconds retry_after)
    : Error(ErrorCode::kUnavailable, "the API server answered {}{}{}{}", http_status, status["message"] ? ": " : "",
            Printable(status["message"].String()), http_status == 401 ? "; renew the credentials" : ""),
      http_status_(http_status),
      retry_after_(std::min(std::max(retry_after.count(), status["details"]["retryAfterSeconds"].Int().value_or(0)),
                            kRetryAfterSecondsMax)) {}

HttpRequest KubeSession::Prepare(const std::string& path, const std::function<bool()>& cancelled) {
  HttpRequest request{.url = access_.server + path,
                      .headers = {"Accept: application/json"},
                      .connection = {access_.authority.Read(), access_.certificate.Read(), access_.key.Read(),
                                     access_.insecure, access_.server_name, access_.proxy},
                      .cancelled = cancelled};
  // Credentials never cross a network in the clear.
  if (!access_.server.starts_with("https://") && !IsLoopback(access_.server)) return request;
  std::string token = access_.token.Read();
  if (access_.exec && token.empty()) {
    const std::lock_guard lock(mutex_);
    if (!from_plugin_ || from_plugin_->expires_at < Now() + kExpiryMargin) from_plugin_ = access_.exec->Run(cancelled);
    token = from_plugin_->token;
    if (!from_plugin_->key.empty()) {
      request.connection.certificate = from_plugin_->certificate;
      request.connection.key = from_plugin_->key;
    }
  }
  if (!token.empty()) request.headers.push_back(Bearer(token));
  request.headers.insert(request.headers.end(), access_.headers.begin(), access_.headers.end());
  return request;
}

void KubeSession::Reject(const HttpRequest& request) {
  const std::lock_guard lock(mutex_);
  if (from_plugin_ &&
      (from_plugin_->token.empty() || std::ranges::count(request.headers, Bearer(from_plugin_->token)) > 0)) {
    from_plugin_.reset();
  }
}

void KubeClient::Stream(const std::string& path, ByteSink sink, Duration quiet_max) {
  HttpRequest request = session_.Prepare(path, cancelled_);
  request.stream = std::move(sink);
  Send(std::move(request), quiet_max);
}

std::string KubeClient::Write(const std::string& method, const std::string& path, std::string_view body) {
  HttpRequest request = session_.Prepare(path, cancelled_);
  request.method = method;
  request.body = body;
  const char* patch_type = body.starts_with('[') ? "json-patch+json" : "strategic-merge-patch+json";
  request.headers.push_back(std::string("Content-Type: application/") + (method == "PATCH" ? patch_type : "json"));
  return Send(std::move(request), quiet_max_);
}

std::string KubeClient::Send(HttpRequest request, Duration quiet_max) {
  request.quiet_max = std::chrono::ceil<std::chrono::milliseconds>(quiet_max);
  HttpResponse response = http_.Send(request);
  if (response.ok()) return std::move(response.body);
  if (response.status == 401) session_.Reject(request);
  throw KubeError(response.status, JsonParser().TryParse(response.body).value_or(Json()), response.retry_after);
}

}  // namespace reckon
