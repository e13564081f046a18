#pragma once

#include <array>

#include "analysis/streams/pieces.h"
#include "analysis/streams/ranks.h"
#include "analysis/streams/stream_options.h"

namespace refprof {

/// A piece, or a part that splitting pieces gives.
struct SplitNode {
  /// At first the count is only what it has at every threshold: as a piece, or as a part of
  /// sequences that have no node.
  Piece piece;
  /// What it splits into; 0 for a part that is too short.
  std::array<uint32_t, 2> parts;
};

/// Every piece and all that it would split into, with equal sequences as one node. Where a
/// sequence splits depends on nothing else, so the graph is the same for every threshold.
/// A sequence that occurs only once is never hot and has no node; most are of that kind.
struct SplitGraph {
  /// Longest first, so a node comes before its parts. Node 0 stands for nothing.
  LargeVector<SplitNode> nodes;
  /// The outermost nodes within the pieces, at their first element's index over `min_length`.
  LargeVector<uint32_t> outermost;
  uint32_t min_length;

  /// In order, with zeros between them.
  std::span<const uint32_t> nodes_in(const Piece& piece) const {
    return {&outermost[piece.start / min_length],
            &outermost[(piece.start + piece.length) / min_length]};
  }
};

SplitGraph build_split_graph(const Pieces& pieces, const Ranks& ranks,
                             const StreamOptions& options);

}  // namespace refprof
