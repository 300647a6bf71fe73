// The kinds whose objects say what other kinds are called, and how kubectl shows them.
#pragma once

#include <string_view>

namespace reckon {

inline constexpr std::string_view kCrdKind = "CustomResourceDefinition.apiextensions.k8s.io";

// The watcher makes one for each kind that it watches. Its name is Kind.group, and its `spec` is the kind's entry in
// the cluster's discovery. It outlasts its resource, so that past points keep their names.
inline constexpr std::string_view kDiscoveredKind = "APIResource.discovery.reckon";
inline constexpr std::string_view kDiscoveredApiVersion = "discovery.reckon/v1";

}  // namespace reckon
