// Namespaces that hold objects but have no object of their own in the log, as with most dumps.
#pragma once

#include <set>
#include <string>

#include "model/object_views.h"

namespace reckon {

std::set<std::string> ImpliedNamespaces(const ObjectViews& views);

// A Namespace object to stand for one. An annotation says that it is made up.
std::string ImpliedNamespaceBody(const std::string& name, const std::string& resource_version);

}  // namespace reckon
