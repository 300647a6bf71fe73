// The list of views. Routes, OpenAPI, `reckon get`, the digest, diff, the feed and metrics all walk it, so a new view
// is its own files and a line in all_views.cc. queue_view.cc is a short one to copy.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_schema.h"
#include "model/table_columns.h"
#include "projections/core/book.h"
#include "projections/views/row_filter.h"
#include "projections/views/views.h"

namespace reckon {

// A row of any view. It lasts for the call that it is passed to.
class AnyRow {
 public:
  virtual ~AnyRow() = default;

  // Its place in the view's order.
  virtual std::string_view key() const = 0;
  // The value of the view's `key` field. REQUIRES: the view is in the feed.
  virtual std::string_view FeedKey() const = 0;
  // Whether a feed of only what waits has it.
  virtual bool BearsOnWaiting() const = 0;
  // What a diff says that it is about. Null leaves it out.
  virtual IdentityPtr Subject() const = 0;
  virtual void Write(JsonWriter& json) const = 0;
};

struct RowQuery {
  const Views& views;
  const RowFilter& filter;
  // Reads the rows of forgotten tasks back from the log.
  std::function<std::vector<std::shared_ptr<const TaskRow>>(const ForgottenRow&)> recall;
};

// One view's rows in any Views. Each visits them in the order of their keys. RowsOf<Row> implements it.
class ViewRows {
 public:
  virtual ~ViewRows() = default;

  // Those that match, until `visit` returns false.
  virtual void Select(const RowQuery& query, const std::function<bool(const AnyRow&)>& visit) const = 0;

  // The rest know only the rows that exist.
  virtual std::size_t Count(const Views& views) const = 0;
  virtual std::uint64_t SumOfHashes(const Views& views) const = 0;
  virtual void ForEach(const Views& views, const std::function<void(const AnyRow&)>& visit) const = 0;
  // Those that may differ. A side that lacks the row is null.
  virtual void ForEachChange(const Views& before, const Views& after,
                             const std::function<void(const AnyRow* was, const AnyRow* is)>& visit) const = 0;
};

struct View {
  std::string_view name;      // "queues", as in /v1/queues and `reckon get queues`.
  std::string_view row_name;  // "Queue"
  std::string_view summary;
  std::vector<std::string_view> key;  // The fields that tell its rows apart. In the feed it is one.
  JsonSchema fields;                  // Of a row.
  std::vector<ViewFilter> filters;
  TableColumns columns;
  bool listed = true;  // It has a route and a table, and is in the digest, diff and metrics.
  bool in_feed = false;
  bool counted_in_totals = false;  // /v1/cluster has the number of its rows.
  Extent extent = Extent::kRows;   // What choosing and writing its rows needs.
  NewBook new_book = nullptr;      // Null if its rows are objects as they stand, or AllBooks has its book.
  std::shared_ptr<const ViewRows> rows;

  // `fields`, named `row_name`.
  JsonSchema RowSchema() const { return schema::Named(std::string(row_name), fields); }
  bool HasFilter(std::string_view filter_name) const;
};

const std::vector<View>& AllViews();
// Null unless a listed view has the name.
const View* FindView(std::string_view name);

}  // namespace reckon
