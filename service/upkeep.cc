#include "service/upkeep.h"

#include <spdlog/spdlog.h>

#include "model/pause.h"
#include "service/reservations.h"

namespace reckon {
namespace {

// A failure is logged once, and the chore is tried again after a longer pause.
std::jthread Repeat(Clusters& clusters, Duration every, std::function<void(Cluster&)> chore) {
  return std::jthread([&clusters, every, chore = std::move(chore)](const std::stop_token& stop) {
    std::map<std::string, std::string> last_failure;
    std::map<std::string, Time> retry_at;
    while (Pause(every, stop)) {
      for (const std::string& name : clusters.Names()) {
        if (!last_failure[name].empty() && Now() < retry_at[name]) continue;
        Cluster* cluster = nullptr;
        try {
          cluster = &clusters.Get(name);
          chore(*cluster);
          last_failure.erase(name);
        } catch (const std::exception& error) {
          if (cluster != nullptr) ++cluster->stats().failed_upkeep;
          retry_at[name] = Now() + 20 * every;
          if (std::exchange(last_failure[name], error.what()) != error.what())
            spdlog::warn("upkeep of {}: {}", name, error.what());
        }
      }
    }
  });
}

}  // namespace

Upkeep::Upkeep(Clusters& clusters, const Retention& retention)
    : reservations_(Repeat(clusters, std::chrono::milliseconds(250),
                           [](Cluster& cluster) { ReviewReservations(cluster, Now()); })),
      trims_(Repeat(clusters, std::chrono::seconds(1),
                    [retention](Cluster& cluster) { ReviewRetention(cluster, retention, Now()); })) {}

}  // namespace reckon
