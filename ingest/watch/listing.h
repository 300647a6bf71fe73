// Consistent lists. None names a resourceVersion, so a server that lags cannot answer from its cache.
#pragma once

#include <functional>
#include <string>

#include "client/discovery.h"
#include "client/kube_client.h"
#include "ingest/read/item_queue.h"
#include "ingest/read/object_events.h"

namespace reckon {

// What one list or watch covers.
struct Collection {
  ApiResource resource;
  std::string scope;  // Empty for all namespaces.
  std::string only_name;

  // Its path, with a query that more can be added to after an '&'.
  std::string Path(const std::string& query) const;
  // "Job.batch", "Pod/ml" or "ConfigMap/ses/goals".
  std::string Name() const;
  bool operator==(const Collection&) const = default;
};

// The version that the cluster's storage is at.
ResourceVersion CurrentVersion(KubeClient& client, const Collection& collection);

class Listing {
 public:
  static constexpr std::size_t kPageItems = 500;
  // Fewer where the items are large.
  static std::size_t PageItemsOf(const Collection& collection);

  // Fetches the first page. Each event gets `epoch`.
  Listing(KubeClient& client, Collection collection, JobKindsPtr kinds, Epoch epoch,
          std::size_t page_items = kPageItems);

  ResourceVersion version() const { return end_.version; }
  // The next item, or nothing after the last. Throws KubeError 410 if the list outlasted its continue token.
  std::optional<Event> Next();
  // REQUIRES: Next() has given nothing.
  const ListEnd& end() const { return end_; }

 private:
  void FetchPage();

  KubeClient& client_;
  Collection collection_;
  EventMaker maker_;
  Epoch epoch_;
  std::size_t page_items_;
  ListEnd end_;
  ItemQueue items_;
  std::string continue_token_;
};

}  // namespace reckon
