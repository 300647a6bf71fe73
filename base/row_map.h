// An ordered map of immutable rows whose snapshots cost nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace reckon {

// Sorts pointers to rows that have a key().
template <typename RowPtr>
void SortByKey(std::vector<RowPtr>& rows) {
  // A row's key is three pointers away.
  std::vector<std::pair<std::string_view, RowPtr*>> by_key;
  by_key.reserve(rows.size());
  for (RowPtr& row : rows) by_key.emplace_back(row->key(), &row);
  if (std::ranges::is_sorted(by_key)) return;
  std::ranges::sort(by_key);
  std::vector<RowPtr> sorted;
  sorted.reserve(rows.size());
  for (const auto& [key, row] : by_key) sorted.push_back(std::move(*row));
  rows = std::move(sorted);
}

// A copy-on-write B-tree, keyed by `Row::key()`. A change copies only the path to its row, once per snapshot.
// One thread changes the map; any number may read its snapshots meanwhile.
template <typename Row>
class RowMap {
  struct Page;

 public:
  using RowPtr = std::shared_ptr<const Row>;

  class Snapshot {
   public:
    std::size_t size() const { return size_; }

    // Calls `visit(const RowPtr&)` for each row whose key is at least `from`, in order, until it returns false.
    template <typename Visit>
    void Scan(std::string_view from, const Visit& visit) const {
      if (root_) ScanPage(*root_, from, visit);
    }

    template <typename Visit>
    void ForEach(const Visit& visit) const {
      Scan({}, [&](const RowPtr& row) {
        visit(*row);
        return true;
      });
    }

    const Row* Find(std::string_view key) const {
      const Row* found = nullptr;
      Scan(key, [&](const RowPtr& row) {
        if (row->key() == key) found = row.get();
        return false;
      });
      return found;
    }

    // Calls `visit(const Row* before, const Row* after)`, in order, for each key whose row is not the very same in
    // `earlier`. A side that lacks the key is null. Between snapshots of one map, it costs what has changed.
    template <typename Visit>
    void ForEachChangeSince(const Snapshot& earlier, const Visit& visit) const {
      ShareChangesSince(earlier, [&](const RowPtr& before, const RowPtr& after) { visit(before.get(), after.get()); });
    }

    // The same with `visit(const RowPtr& before, const RowPtr& after)`, for a caller that keeps rows.
    template <typename Visit>
    void ShareChangesSince(const Snapshot& earlier, const Visit& visit) const {
      const RowPtr none;
      if (earlier.root_ == root_) return;
      Walk before(earlier.root_.get());
      Walk after(root_.get());
      while (!before.done() || !after.done()) {
        if (!before.done() && !after.done() && before.next() == after.next()) {
          before.Skip();
          after.Skip();
        } else if (before.height() > 0 || after.height() > 0) {
          (before.height() > after.height() ? before : after).Enter();
        } else {
          const int order = before.done() ? 1 : after.done() ? -1 : before.row()->key().compare(after.row()->key());
          visit(order <= 0 ? before.row() : none, order >= 0 ? after.row() : none);
          if (order <= 0) before.Skip();
          if (order >= 0) after.Skip();
        }
      }
    }

   private:
    friend RowMap;

    std::shared_ptr<Page> root_;
    std::size_t size_ = 0;
  };

  const Row* Find(std::string_view key) const { return current_.Find(key); }

  bool empty() const { return current_.size() == 0; }

  Snapshot Freeze() {
    ++generation_;
    return current_;
  }

  void Put(RowPtr row) {
    std::shared_ptr<Page>& root = current_.root_;
    if (!root) root = NewPage();
    if (std::shared_ptr<Page> right = PutUnder(root, std::move(row))) {
      std::shared_ptr<Page> top = NewPage();
      top->rows = {root->rows.front(), right->rows.front()};
      top->children = {root, std::move(right)};
      root = std::move(top);
    }
  }

  // Into an empty map it takes a fraction of the time of Put for each. REQUIRES: their keys differ.
  void PutAll(std::vector<RowPtr> rows) {
    if (!empty() || rows.size() <= kPageRowsMax) {
      for (RowPtr& row : rows) Put(std::move(row));
      return;
    }
    SortByKey(rows);
    std::vector<std::shared_ptr<Page>> level;
    for (RowPtr& row : rows) PageWithRoom(level).rows.push_back(std::move(row));
    while (level.size() > 1) {
      for (std::shared_ptr<Page>& child : std::exchange(level, {})) {
        Page& parent = PageWithRoom(level);
        parent.rows.push_back(child->rows.front());
        parent.children.push_back(std::move(child));
      }
    }
    current_.root_ = level.front();
    current_.size_ = rows.size();
  }

  void Erase(std::string_view key) {
    if (Find(key) == nullptr) return;
    std::shared_ptr<Page>& root = current_.root_;
    EraseUnder(root, key);
    --current_.size_;
    while (root->children.size() == 1) root = std::shared_ptr<Page>(root->children.front());
  }

 private:
  static constexpr std::size_t kPageRowsMax = 24;

  // Invariant: only the root can be empty, and in an inner page rows[i] is the first row under children[i].
  struct Page {
    std::uint64_t generation = 0;  // A page of an earlier generation may be in a snapshot.
    std::vector<RowPtr> rows;
    std::vector<std::shared_ptr<Page>> children;

    std::ptrdiff_t FirstAtOrAfter(std::string_view key) const {
      return std::ranges::lower_bound(rows, key, {}, &Row::key) - rows.begin();
    }
    std::ptrdiff_t ChildFor(std::string_view key) const {
      return std::ranges::upper_bound(rows.begin() + 1, rows.end(), key, {}, &Row::key) - rows.begin() - 1;
    }
  };

  // Goes through a tree in order, and can pass over a whole page.
  class Walk {
   public:
    explicit Walk(const Page* root) {
      if (root == nullptr) return;
      int height = 1;
      for (const Page* page = root; !page->children.empty(); page = page->children.front().get()) ++height;
      ahead_.emplace_back(root, height);
    }

    bool done() const { return ahead_.empty(); }
    // A page, or at height 0 a row.
    const void* next() const { return height() == 0 ? row().get() : ahead_.back().first; }
    int height() const { return done() ? 0 : ahead_.back().second; }
    const RowPtr& row() const { return *static_cast<const RowPtr*>(ahead_.back().first); }
    void Skip() { ahead_.pop_back(); }
    void Enter() {
      const Page& page = *static_cast<const Page*>(next());
      const int below = height() - 1;
      Skip();
      for (std::size_t i = page.rows.size(); i-- > 0;) {
        ahead_.emplace_back(below == 0 ? static_cast<const void*>(&page.rows[i]) : page.children[i].get(), below);
      }
    }

   private:
    std::vector<std::pair<const void*, int>> ahead_;
  };

  template <typename Visit>
  static bool ScanPage(const Page& page, std::string_view from, const Visit& visit) {
    if (page.children.empty()) {
      return std::all_of(page.rows.begin() + page.FirstAtOrAfter(from), page.rows.end(), std::cref(visit));
    }
    return std::all_of(page.children.begin() + page.ChildFor(from), page.children.end(),
                       [&](const auto& child) { return ScanPage(*child, from, visit); });
  }

  std::shared_ptr<Page> NewPage() const { return std::make_shared<Page>(Page{.generation = generation_}); }

  Page& PageWithRoom(std::vector<std::shared_ptr<Page>>& level) const {
    if (level.empty() || level.back()->rows.size() == kPageRowsMax)
      level.emplace_back(NewPage())->rows.reserve(kPageRowsMax);
    return *level.back();
  }

  Page& Writable(std::shared_ptr<Page>& page) const {
    if (page->generation != generation_) {
      page = std::make_shared<Page>(*page);
      page->generation = generation_;
    }
    return *page;
  }

  // Returns the upper half of the page if it had to be split.
  std::shared_ptr<Page> PutUnder(std::shared_ptr<Page>& slot, RowPtr row) {
    Page& page = Writable(slot);
    if (page.children.empty()) {
      const auto at = page.rows.begin() + page.FirstAtOrAfter(row->key());
      if (at != page.rows.end() && (*at)->key() == row->key()) {
        *at = std::move(row);
      } else {
        page.rows.insert(at, std::move(row));
        ++current_.size_;
      }
    } else {
      const std::ptrdiff_t at = page.ChildFor(row->key());
      if (std::shared_ptr<Page> right = PutUnder(page.children[at], std::move(row))) {
        page.rows.insert(page.rows.begin() + at + 1, right->rows.front());
        page.children.insert(page.children.begin() + at + 1, std::move(right));
      }
      page.rows[at] = page.children[at]->rows.front();
    }
    if (page.rows.size() <= kPageRowsMax) return nullptr;
    std::shared_ptr<Page> right = NewPage();
    MoveUpperHalf(page.rows, right->rows);
    MoveUpperHalf(page.children, right->children);
    return right;
  }

  // Sparse pages are not merged: one goes when its last row does.
  void EraseUnder(std::shared_ptr<Page>& slot, std::string_view key) {
    Page& page = Writable(slot);
    if (page.children.empty()) {
      page.rows.erase(page.rows.begin() + page.FirstAtOrAfter(key));
      return;
    }
    const std::ptrdiff_t at = page.ChildFor(key);
    EraseUnder(page.children[at], key);
    if (page.children[at]->rows.empty()) {
      page.children.erase(page.children.begin() + at);
      page.rows.erase(page.rows.begin() + at);
    } else {
      page.rows[at] = page.children[at]->rows.front();
    }
  }

  template <typename T>
  static void MoveUpperHalf(std::vector<T>& from, std::vector<T>& to) {
    const auto middle = from.begin() + std::ssize(from) / 2;
    to.assign(std::make_move_iterator(middle), std::make_move_iterator(from.end()));
    from.erase(middle, from.end());
  }

  Snapshot current_;
  std::uint64_t generation_ = 0;
};

}  // namespace reckon
