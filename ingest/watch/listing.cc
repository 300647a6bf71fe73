#include "ingest/watch/listing.h"

#include "ingest/read/value_reader.h"
#include "model/definition_kinds.h"

namespace reckon {

std::string Collection::Path(const std::string& query) const {
  return fmt::format("/{}/{}{}/{}?{}{}", resource.api_version == "v1" ? "api" : "apis", resource.api_version,
                     scope.empty() ? "" : "/namespaces/" + UrlEscaped(scope), resource.plural, query,
                     only_name.empty() ? "" : "&fieldSelector=" + UrlEscaped("metadata.name=" + only_name));
}

std::string Collection::Name() const {
  return resource.kind() + (scope.empty() ? "" : '/' + scope) + (only_name.empty() ? "" : '/' + only_name);
}

ResourceVersion CurrentVersion(KubeClient& client, const Collection& collection) {
  return Listing(client, collection, nullptr, 0, 1).version();
}

std::size_t Listing::PageItemsOf(const Collection& collection) {
  constexpr std::size_t kCrdsPerPage = 20;
  return collection.resource.kind() == kCrdKind ? kCrdsPerPage : kPageItems;
}

// Creation times are whole seconds, so an owner made in the list's own second must not seem to be before it.
Listing::Listing(KubeClient& client, Collection collection, JobKindsPtr kinds, Epoch epoch, std::size_t page_items)
    : client_(client),
      collection_(std::move(collection)),
      maker_(std::move(kinds)),
      epoch_(epoch),
      page_items_(page_items),
      end_{.api_version = collection_.resource.api_version,
           .kind = collection_.resource.kind_name,
           .scope = collection_.scope,
           .listed_at = std::chrono::floor<std::chrono::seconds>(Now())} {
  FetchPage();
}

std::optional<Event> Listing::Next() {
  auto item = items_.Pop();
  for (; !item && !continue_token_.empty(); item = items_.Pop()) FetchPage();
  if (!item) return std::nullopt;
  std::string api_version = end_.api_version;
  std::string kind = end_.kind;
  Event event = maker_.FromItem({.epoch = epoch_}, item->text, api_version, kind);
  end_.members.push_back(event.description.uid);
  return event;
}

void Listing::FetchPage() {
  const bool first = continue_token_.empty();
  const std::string page = client_.Get(collection_.Path(
      fmt::format("limit={}{}", page_items_, first ? "" : "&continue=" + UrlEscaped(continue_token_))));
  ValueReader reader(MemorySource(page));
  auto list = reader.Next();
  if (!list || !IsList(list->root) || !list->root.Has("items")) {
    throw Error(ErrorCode::kUnavailable,
                "the reply is not a list; check that the kubeconfig's server is a Kubernetes API server");
  }
  if (first) end_.version = ReadResourceVersion(list->root["metadata"]["resourceVersion"]);
  continue_token_ = list->root["metadata"]["continue"].String();
  items_ = std::move(list->items).value_or(ItemQueue());
}

}  // namespace reckon
