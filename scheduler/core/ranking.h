// Finds the best of many nodes again and again, while their ranks change.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace reckon {

class NodeRanking {
 public:
  using Rank = std::array<double, 4>;  // The lowest is the best, and then the lowest node.

  void Clear() { heap_.clear(); }
  void Add(const Rank& rank, std::size_t node) {
    heap_.emplace_back(rank, node);
    std::ranges::push_heap(heap_, std::greater());
  }

  // `rank_of(node)` gives a node's rank as it is now, or nothing to drop the node. Only the best are asked again, so a
  // node that has become better meanwhile is not noticed.
  template <typename RankOf>
  std::optional<std::size_t> Best(const RankOf& rank_of) {
    while (!heap_.empty()) {
      const auto [known, node] = heap_.front();
      const std::optional<Rank> rank = rank_of(node);
      if (rank && *rank <= known) return node;
      std::ranges::pop_heap(heap_, std::greater());
      heap_.pop_back();
      if (rank) Add(*rank, node);
    }
    return std::nullopt;
  }

 private:
  std::vector<std::pair<Rank, std::size_t>> heap_;
};

}  // namespace reckon
