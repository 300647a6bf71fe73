#include "service/upkeep.h"

#include <spdlog/spdlog.h>

#include <future>

#include "base/pause.h"
#include "service/drift/drift_review.h"
#include "service/extender_kube.h"
#include "service/reservations.h"

namespace reckon {
namespace {

constexpr std::chrono::minutes kPastKeptFor{5};
constexpr std::chrono::seconds kPackEvery{2};

bool IsIdle(const Cluster& cluster) { return !cluster.reader().writing() && !cluster.reader().rebuild_under_way(); }

// A little at a time, so that a long log does not take a core for minutes.
void PackForAWhile(Cluster& cluster) {
  const auto deadline = std::chrono::steady_clock::now() + Duration(kPackEvery) / 3;
  while (std::chrono::steady_clock::now() < deadline && IsIdle(cluster) && cluster.log().PackSome()) {
  }
}

struct Chore {
  Duration every;
  std::function<bool(const Cluster&)> is_due;
  std::function<void(Cluster&)> run;
  // Deferred takes one cluster after another. Async keeps a cluster that is held up from holding up the rest.
  std::launch policy;
};

struct ChoreState {
  std::future<void> running;
  std::string last_failure;
  Time retry_at;
};

// A failure is logged once, and the chore is tried again after a longer pause.
void Review(const Chore& chore, Clusters& clusters, const std::string& name, ChoreState& state) {
  Cluster* cluster = nullptr;
  try {
    if (Now() < state.retry_at) return;
    cluster = &clusters.Get(name);
    if (!state.running.valid() && chore.is_due(*cluster))
      state.running = std::async(chore.policy, chore.run, std::ref(*cluster));
    if (!state.running.valid() || state.running.wait_for(Duration()) == std::future_status::timeout) return;
    state.running.get();
    state.last_failure.clear();
  } catch (const std::exception& error) {
    if (cluster != nullptr) ++cluster->writer().stats().failed_upkeep;
    state.retry_at = Now() + 20 * chore.every;
    if (std::exchange(state.last_failure, error.what()) != error.what())
      spdlog::warn("upkeep of {}: {}", name, error.what());
  }
}

std::jthread Repeat(Clusters& clusters, Chore chore) {
  return std::jthread([&clusters, chore = std::move(chore)](const std::stop_token& stop) {
    std::map<std::string, ChoreState> states;
    while (Pause(chore.every, stop)) {
      for (const std::string& name : clusters.Names()) Review(chore, clusters, name, states[name]);
    }
  });
}

}  // namespace

Upkeep::Upkeep(Clusters& clusters, const Retention& retention)
    : reservations_(
          Repeat(clusters, {std::chrono::milliseconds(250),
                            [](const Cluster& cluster) { return cluster.reader().Live()->reservations.size() > 0; },
                            [](Cluster& cluster) { ReviewReservations(cluster, Now()); }, std::launch::async})),
      drifts_(Repeat(clusters, {std::chrono::milliseconds(250),
                                [](const Cluster& cluster) { return cluster.caches.HasDeliveries(); },
                                [](Cluster& cluster) { ReviewDrift(cluster, Now()); }, std::launch::async})),
      refusals_(Repeat(clusters, {std::chrono::milliseconds(500),
                                  [](const Cluster& cluster) {
                                    return (cluster.binder && !cluster.refused.recovered) || !cluster.refused.empty();
                                  },
                                  [](Cluster& cluster) { WakeRefusedPods(cluster, Now()); }, std::launch::async})),
      // Each trim needs spare disk, so they take turns.
      trims_(Repeat(
          clusters,
          {std::chrono::seconds(1), [](const Cluster& cluster) { return !cluster.reader().rebuild_under_way(); },
           [retention](Cluster& cluster) { ReviewRetention(cluster, retention, Now()); }, std::launch::deferred})),
      packing_(Repeat(clusters, {kPackEvery, IsIdle, PackForAWhile, std::launch::deferred})),
      past_points_(
          Repeat(clusters, {std::chrono::seconds(10), [](const Cluster&) { return true; },
                            [](Cluster& cluster) { cluster.reader().ForgetPastUnusedSince(Now() - kPastKeptFor); },
                            std::launch::deferred})) {}

}  // namespace reckon
