// All that reckon ever writes to a cluster. Each call names the pod's UID, and throws as KubeClient does.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "client/kube_client.h"
#include "model/pod_name.h"

namespace reckon {

std::string PathOf(const PodName& pod);

// The object at `path`, or an absent one if the API server has none.
Json GetIfExists(KubeClient& client, const std::string& path, JsonParser& parser);

// With `trial`, the API server only says whether it would.
void BindPod(KubeClient& client, const PodName& pod, const std::string& node, bool trial = false);
// Sets its PodScheduled condition, unless it has been bound or has changed meanwhile.
void MarkUnschedulable(KubeClient& client, const PodName& pod, const std::string& message);
void DeletePod(KubeClient& client, const PodName& pod, std::string_view resource_version);

// Binds from any thread, over connections that it keeps.
class Binder {
 public:
  explicit Binder(KubeAccess access) : session_(std::move(access)) {}

  void Bind(const PodName& pod, const std::string& node);
  // Changes an annotation, so that its scheduler tries it again.
  void Touch(const PodName& pod);
  // Nominates it to a node that does not exist, and takes that back, which its scheduler takes for room that has come
  // free. The answer is 422 if it has a nomination.
  void NominateAndWithdraw(const PodName& pod);

 private:
  void WithClient(const std::function<void(KubeClient&)>& use);

  KubeSession session_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<KubeClient>> idle_;
};

// The API server gives up on a binding after this long, so an old one cannot land.
inline constexpr std::chrono::seconds kBindTimeout{5};

}  // namespace reckon
