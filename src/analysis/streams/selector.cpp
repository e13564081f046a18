// Sweeps the split graph from long sequences to short ones, once for each threshold that is tried.
#include "analysis/streams/selector.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "base/error.h"

namespace refprof {

namespace {

/// Tries thresholds from a range that narrows. A node is settled, and never seen again, once its
/// parents are settled and it is hot, or cold, over the whole range. Most settle at the first try.
class Sweeper {
 public:
  explicit Sweeper(LargeVector<SplitNode>& nodes)
      : nodes_(nodes), inflow_(nodes.size()), open_(nodes.size() - 1), open_count_(open_.size()) {
    std::iota(open_.begin(), open_.end(), 1);
  }

  /// The total heat of the streams at `threshold`. Later calls must stay within [low, high].
  uint64_t hot_heat(uint64_t threshold, uint64_t low, uint64_t high) {
    uint64_t open_heat = 0;
    const size_t count = std::exchange(open_count_, 0);
    for (size_t at = 0; at < count; ++at) {
      prefetch(at, count);
      const uint32_t index = open_[at];
      const SplitNode& node = nodes_[index];
      const uint64_t inflow = inflow_[index];
      if (inflow == 0 && settle(node, low, high)) continue;
      inflow_[index] = 0;
      open_[open_count_++] = index;
      const Piece tried{node.piece.count + (inflow & ~kOpenParent), 0, node.piece.length};
      const bool hot = is_hot(tried, threshold);
      open_heat += hot ? heat_of(tried) : 0;
      for (const uint32_t part : node.parts) {
        inflow_[part] = (inflow_[part] + (hot ? 0 : tried.count)) | kOpenParent;
      }
    }
    return settled_heat_ + open_heat;
  }

 private:
  static constexpr uint64_t kOpenParent = uint64_t{1} << 63;

  [[gnu::always_inline]] void prefetch(size_t at, size_t count) const {
    constexpr size_t kAhead = 12;
    if (at + 2 * kAhead >= count) return;
    __builtin_prefetch(&nodes_[open_[at + 2 * kAhead]]);
    for (const uint32_t part : nodes_[open_[at + kAhead]].parts) {
      __builtin_prefetch(&inflow_[part]);
      __builtin_prefetch(&nodes_[part]);
    }
  }

  bool settle(const SplitNode& node, uint64_t low, uint64_t high) {
    if (!is_hot(node.piece, low)) {
      for (const uint32_t part : node.parts) nodes_[part].piece.count += node.piece.count;
      return true;
    }
    if (!is_hot(node.piece, high)) return false;
    settled_heat_ += heat_of(node.piece);
    return true;
  }

  LargeVector<SplitNode>& nodes_;
  /// The count that open parents hand down in this try, and kOpenParent if there are any.
  LargeVector<uint64_t> inflow_;
  LargeVector<uint32_t> open_;
  size_t open_count_;
  uint64_t settled_heat_ = 0;
};

uint64_t bisect(Sweeper& sweeper, const StreamOptions& options, const HeatTotals& totals) {
  const double wanted_heat = static_cast<double>(totals.references) * options.coverage / 100;
  uint64_t low = 2 * uint64_t{options.min_length};
  // Two runs of nearly one length then try the same thresholds.
  uint64_t high = std::bit_ceil(totals.references + 1);
  const auto is_enough = [&](uint64_t tried) {
    const uint64_t heat = sweeper.hot_heat(tried, low, high) + totals.other_heat(tried);
    return static_cast<double>(heat) >= wanted_heat;
  };
  // The costliest runs are those that cannot reach the coverage, and one try shows it.
  if (!is_enough(low)) return low;
  while (high > low + std::max<uint64_t>(1, low / 100)) {
    const double middle = std::sqrt(static_cast<double>(low) * static_cast<double>(high));
    const uint64_t tried = std::clamp(static_cast<uint64_t>(middle), low + 1, high - 1);
    (is_enough(tried) ? low : high) = tried;
  }
  return low;
}

/// Every start leads to the same series of thresholds, so the changes of many sheddings add up.
uint64_t step_after(uint64_t threshold) {
  const uint64_t step = std::max<uint64_t>(1, std::bit_floor(threshold) / 4);
  return threshold - threshold % step + step;
}

}  // namespace

uint64_t select_streams(SplitGraph& graph, const StreamOptions& options, const HeatTotals& totals) {
  Sweeper sweeper(graph.nodes);
  const uint64_t threshold =
      options.threshold != 0 ? options.threshold : bisect(sweeper, options, totals);
  sweeper.hot_heat(threshold, threshold, threshold);
  graph.nodes[0] = {};
  return threshold;
}

void raise_threshold(SplitGraph& graph, std::span<const bool> was_hot, LargeVector<uint64_t> totals,
                     uint64_t threshold, const std::function<void(const StreamChange&)>& visit) {
  LargeVector<SplitNode>& nodes = graph.nodes;
  REFPROF_ASSERT(was_hot.size() == nodes.size() && totals.size() == nodes.size());
  LargeVector<uint64_t> inflow(nodes.size());
  // One bit for each node that has a count or an inflow.
  std::vector<uint64_t> open(nodes.size() / 64 + 1);
  const auto set_open = [&](size_t index) { open[index / 64] |= uint64_t{1} << index % 64; };
  for (size_t index = 1; index < nodes.size(); ++index) {
    if (!was_hot[index]) nodes[index].piece.count = 0;
    if (nodes[index].piece.count > 0) set_open(index);
  }
  const auto stays_hot = [&](size_t index) {
    auto& [piece, parts] = nodes[index];
    const uint64_t count = piece.count + inflow[index];
    totals[index] += std::exchange(inflow[index], 0);
    const bool hot = is_hot({totals[index], 0, piece.length}, threshold);
    const uint64_t old_count = std::exchange(piece.count, hot ? count : 0);
    if (piece.count != old_count) visit({threshold, piece, old_count});
    for (const uint32_t part : parts) {
      if (hot || part == 0) continue;
      inflow[part] += count;
      set_open(part);
    }
    return hot;
  };
  for (bool any_is_hot = true; std::exchange(any_is_hot, false);) {
    threshold = step_after(threshold);
    for (size_t word = 0; word < open.size(); ++word) {
      uint64_t hot = 0;
      // Parts come after their nodes, so they are reached in this sweep.
      while (open[word] != 0) {
        const int bit = std::countr_zero(open[word]);
        open[word] &= open[word] - 1;
        if (stays_hot(word * 64 + bit)) hot |= uint64_t{1} << bit;
      }
      open[word] = hot;
      any_is_hot |= hot != 0;
    }
  }
}

}  // namespace refprof
