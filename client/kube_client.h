// Requests to a Kubernetes API server.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "base/error.h"
#include "base/json.h"
#include "client/http_client.h"
#include "client/kubeconfig.h"

namespace reckon {

// The API server said no, in a reply or in a watch stream.
class KubeError : public Error {
 public:
  // `status` is its Status object, or absent.
  KubeError(long http_status, const Json& status, std::chrono::seconds retry_after = {});

  long http_status() const { return http_status_; }
  std::chrono::seconds retry_after() const { return retry_after_; }

 private:
  long http_status_;
  std::chrono::seconds retry_after_;
};

// One cluster's credentials, shared by its clients so that a plugin runs once for all. Safe to use from any thread.
class KubeSession {
 public:
  explicit KubeSession(KubeAccess access) : access_(std::move(access)) {}

  // A request for `path` with the credentials as they are now.
  HttpRequest Prepare(const std::string& path, const std::function<bool()>& cancelled);
  // The server refused `request`'s credentials, so the plugin is to be run again.
  void Reject(const HttpRequest& request);
  const std::string& server() const { return access_.server; }

 private:
  const KubeAccess access_;
  std::mutex mutex_;
  std::optional<ExecCredential> from_plugin_;
};

// One thread at a time. Its calls throw KubeError, or kUnavailable if there was no whole answer.
class KubeClient {
 public:
  // A request fails after `quiet_max` without a byte, and soon after `cancelled` turns true.
  KubeClient(
      KubeSession& session, Duration quiet_max, std::function<bool()> cancelled = [] { return false; })
      : session_(session), quiet_max_(quiet_max), cancelled_(std::move(cancelled)) {}

  std::string Get(const std::string& path) { return Send(session_.Prepare(path, cancelled_), quiet_max_); }
  void Stream(const std::string& path, ByteSink sink, Duration quiet_max);
  // A PATCH is a strategic merge, or a JSON Patch if it is an array.
  std::string Write(const std::string& method, const std::string& path, std::string_view body);

 private:
  std::string Send(HttpRequest request, Duration quiet_max);

  KubeSession& session_;
  Duration quiet_max_;
  std::function<bool()> cancelled_;
  HttpClient http_;
};

}  // namespace reckon
