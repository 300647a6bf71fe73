// Where an API server is and how to get in, as kubectl would work it out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/exec_plugin.h"

namespace reckon {

// Given in place, or as a file. The file is read each time, because tokens and certificates are rotated.
struct InlineOrFile {
  std::string text;
  std::string path;

  std::string Read() const;
};

struct KubeAccess {
  std::string server;
  InlineOrFile authority;
  bool insecure = false;
  std::string server_name;
  std::string proxy;

  InlineOrFile certificate;
  InlineOrFile key;
  InlineOrFile token;
  std::optional<ExecPlugin> exec;
  // Basic authentication and impersonation.
  std::vector<std::string> headers;
};

// `paths` has colons between files, and the first to define a name wins. If it is empty, KUBECONFIG and then
// ~/.kube/config stand in. An empty `context` is the current one. Throws kBadInput.
KubeAccess LoadKubeconfig(std::string paths, std::string context);

// From the environment and the service account of a pod. Throws kBadInput outside one.
KubeAccess InClusterAccess(const std::string& account_folder = "/var/run/secrets/kubernetes.io/serviceaccount");

}  // namespace reckon
