// The list of routes, which dispatch and /openapi.json walk.
#include "api/api.h"

// Each is defined by its file in api/routes/.
// clang-format off
#define RECKON_ROUTES(ROUTES) \
  ROUTES(ViewRoutes) \
  ROUTES(EventRoutes) \
  ROUTES(SchedulerRoutes) \
  ROUTES(ExtenderRoutes) \
  ROUTES(PastRoutes) \
  ROUTES(PeriodRoutes) \
  ROUTES(SimulateRoutes) \
  ROUTES(SearchRoutes) \
  ROUTES(ExplainRoutes) \
  ROUTES(KubeRoutes) \
  ROUTES(StatusRoutes) \
  ROUTES(ConsoleRoutes)
// clang-format on

namespace reckon {

#define RECKON_DECLARE_ROUTES(function) std::vector<Route> function();
RECKON_ROUTES(RECKON_DECLARE_ROUTES)

const std::vector<Route>& AllRoutes() {
  static const std::vector<Route> kRoutes = [] {
    std::vector<Route> all;
#define RECKON_ADD_ROUTES(function) \
  for (Route & route : function()) all.push_back(std::move(route));
    RECKON_ROUTES(RECKON_ADD_ROUTES)
    return all;
  }();
  return kRoutes;
}

}  // namespace reckon
