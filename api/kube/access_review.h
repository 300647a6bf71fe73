// What a caller may do, as `kubectl auth can-i` and k9s ask it.
#pragma once

#include <string_view>
#include <vector>

#include "api/http/exchange.h"
#include "query/kube_resources.h"

namespace reckon {

// Answers a POST to `review`, a resource of authorization.k8s.io/v1. `readable` is what the caller may get, list and
// watch: nothing, if it lacks the scope. Throws for a review of anyone else's rights.
void ReviewAccess(std::string_view review, const Request& request, const std::vector<KubeResource>& readable,
                  Reply& reply);

}  // namespace reckon
