#include "service/upkeep.h"

#include <spdlog/spdlog.h>

#include "model/pause.h"
#include "service/reservations.h"

namespace reckon {
namespace {

// A failure is logged once, and the chore is tried again.
std::jthread Repeat(Clusters& clusters, Duration every, std::function<void(Cluster&)> chore) {
  return std::jthread([&clusters, every, chore = std::move(chore)](const std::stop_token& stop) {
    std::map<std::string, std::string> last_failure;
    while (Pause(every, stop)) {
      for (const std::string& name : clusters.Names()) {
        try {
          chore(clusters.Get(name));
          last_failure.erase(name);
        } catch (const std::exception& error) {
          if (std::exchange(last_failure[name], error.what()) != error.what())
            spdlog::warn("upkeep of {}: {}", name, error.what());
        }
      }
    }
  });
}

}  // namespace

Upkeep::Upkeep(Clusters& clusters)
    : reservations_(Repeat(clusters, std::chrono::milliseconds(250),
                           [](Cluster& cluster) { ReviewReservations(cluster, Now()); })) {}

}  // namespace reckon
