#pragma once

#include <functional>

#include "analysis/streams/split_graph.h"
#include "analysis/streams/stream_options.h"

namespace refprof {

inline uint64_t heat_of(const Piece& piece) { return piece.count * piece.length; }

inline bool is_hot(const Piece& piece, uint64_t threshold) {
  return piece.count >= 2 && heat_of(piece) >= threshold;
}

/// The references of a run, and the heat at each threshold of those that are not in the graph.
struct HeatTotals {
  uint64_t references = 0;
  std::function<uint64_t(uint64_t threshold)> other_heat;
};

/// Hands the count of every cold node down to its parts, and returns the threshold: the given one,
/// or the highest that reaches the coverage, or the lowest if none does. Afterwards the nodes that
/// are hot at that threshold are the hot data streams.
uint64_t select_streams(SplitGraph& graph, const StreamOptions& options, const HeatTotals& totals);

}  // namespace refprof
