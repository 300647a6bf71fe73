// What the commands share: the store or server that they work on, and their output.
#pragma once

#include <csignal>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "client/reckon_api.h"
#include "service/clusters.h"

namespace reckon {

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:7420";

struct Target {
  std::string server;
  std::string data;  // If set, the command works on this store and needs no server.
  std::string cluster{kDefaultCluster};
  std::string job_kinds_file;
  ClusterOptions store;
  std::set<std::string> only_clusters;

  // Paths, for a server that asks for them.
  std::string token_file;
  std::string authority_file;
  std::string certificate_file;
  std::string key_file;

  // Reads those files. RECKON_TOKEN stands in for the first.
  Credentials ReadCredentials() const;
};

class Session {
 public:
  Session(const Target& target, StoreDirectory::IfMissing if_missing);

  ReckonApi& api() { return *api_; }
  std::unique_ptr<ReckonApi> ApiOf(const std::string& cluster) const;
  // Null when it works through a server.
  Clusters* clusters() { return clusters_.get(); }

 private:
  const Target target_;
  std::unique_ptr<Clusters> clusters_;
  std::unique_ptr<ReckonApi> api_;
};

// A POINT from the command line as HTTP takes it: a time with no zone is local here.
std::string WithTimeZone(const std::string& point);

// The same, and a duration before now becomes a time, so that it goes on meaning the same.
std::string AbsolutePoint(const std::string& point);
// A time of day gets the date of the log's last event. Any other point stays as it is.
std::string WithLogsDate(const std::string& point, ReckonApi& api);

void WarnUnlessSynced(const Json& reply);
// Writes to stdout at once. Throws if it cannot.
void Print(std::string_view text);
// Prints a JSON reply as `-o json` or `-o yaml` asks. Returns false, and prints nothing, for any other `output`.
bool PrintAs(const std::string& output, const std::string& reply);

// Asks `api`, and prints the reply as `-o` asks, or else by `print`.
void PrintReply(ReckonApi& api, ApiCall call, const std::string& output, const std::function<void(const Json&)>& print);

// Holds back SIGINT and SIGTERM for Wait(). Make it before any thread starts, so that all inherit that.
class StopSignal {
 public:
  StopSignal();
  void Wait() const;

 private:
  sigset_t signals_{};
};

}  // namespace reckon
