add_library(reckon_client discovery.cc exec_plugin.cc http_client.cc kube_client.cc kubeconfig.cc pod_actions.cc reckon_api.cc)
target_link_libraries(reckon_client PUBLIC reckon_model PRIVATE absl::strings CURL::libcurl)
