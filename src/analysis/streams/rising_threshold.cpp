#include "analysis/streams/rising_threshold.h"

#include <bit>

#include "analysis/streams/selector.h"

namespace refprof {

namespace {

/// The same steps from any start, so that the changes of many selections add up.
uint64_t step_after(uint64_t threshold) {
  const uint64_t step = std::max<uint64_t>(1, std::bit_floor(threshold) / 4);
  return threshold - threshold % step + step;
}

}  // namespace

void raise_threshold(SplitGraph& graph, std::span<const bool> was_hot, LargeVector<uint64_t> totals,
                     uint64_t threshold, const std::function<void(const StreamChange&)>& visit) {
  LargeVector<SplitNode>& nodes = graph.nodes;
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
