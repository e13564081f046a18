#pragma once

#include <functional>

#include "analysis/streams/split_graph.h"

namespace refprof {

/// From this threshold on, a stream has the count in `stream` in place of `old_count`.
struct StreamChange {
  uint64_t threshold;
  Piece stream;
  uint64_t old_count;
};

/// Raises the threshold in steps of at most a quarter until no stream is left, and tells what each
/// step changes. It uses up the graph's counts. `totals` decide what is hot: they are each node's
/// count with what was withheld of it.
void raise_threshold(SplitGraph& graph, std::span<const bool> was_hot, LargeVector<uint64_t> totals,
                     uint64_t threshold, const std::function<void(const StreamChange&)>& visit);

}  // namespace refprof
