// Selects the hot streams in a split graph. A sequence's heat is its length times its count, and it
// is hot if it repeats and its heat reaches the threshold. A cold sequence is split: it hands its
// count down to its two parts, which may become hot by it.
#pragma once

#include <functional>

#include "analysis/streams/split_graph.h"
#include "analysis/streams/stream_options.h"

namespace refprof {

inline uint64_t heat_of(const Piece& piece) { return piece.count * piece.length; }

inline bool is_hot(const Piece& piece, uint64_t threshold) {
  return piece.count >= 2 && heat_of(piece) >= threshold;
}

/// A run's number of references, and the heat at a given threshold of the streams already shed.
struct HeatTotals {
  uint64_t references = 0;
  std::function<uint64_t(uint64_t threshold)> other_heat;
};

/// Hands the count of every cold node down to its parts, and returns the threshold: the given one,
/// or the highest that reaches the coverage, or the lowest if none does. Afterwards the nodes that
/// are hot at that threshold are the hot data streams.
uint64_t select_streams(SplitGraph& graph, const StreamOptions& options, const HeatTotals& totals);

/// From this threshold on, a stream has the count in `stream` in place of `old_count`.
struct StreamChange {
  uint64_t threshold;
  Piece stream;
  uint64_t old_count;
};

/// Raises the threshold in steps of at most a quarter until no stream is left, and reports what
/// each step changes. Overwrites the counts in the graph. Whether a node is hot is decided by
/// `totals`, its count including the withheld part.
void raise_threshold(SplitGraph& graph, std::span<const bool> was_hot, LargeVector<uint64_t> totals,
                     uint64_t threshold, const std::function<void(const StreamChange&)>& visit);

}  // namespace refprof
