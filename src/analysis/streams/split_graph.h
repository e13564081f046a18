// The split graph holds every way in which the selector may split pieces. A sequence splits in two
// before the lowest rank near its middle, and so do its parts, down to --min-length. Equal
// sequences are one node: if ABCD splits into AB and CD, and XYCD into XY and CD, both point to the
// node CD. A split depends only on the sequence, so one graph serves every threshold.
#pragma once

#include <array>

#include "analysis/streams/pieces.h"
#include "analysis/streams/ranks.h"
#include "analysis/streams/stream_options.h"

namespace refprof {

/// A piece, or a part that splitting pieces gives.
struct SplitNode {
  /// Before selection, the count has only the occurrences that no other node hands down: those as a
  /// whole piece, or as a part of a sequence that has no node.
  Piece piece;
  /// The nodes of its two parts; 0 for a part that is too short.
  std::array<uint32_t, 2> parts;
};

/// A sequence that occurs only once is never hot and has no node. Most are of that kind.
struct SplitGraph {
  /// Longest first, so a node comes before its parts. Node 0 stands for nothing.
  LargeVector<SplitNode> nodes;
  /// The nodes that lie in a piece but in no other node, indexed by the position of their first
  /// element divided by `min_length`.
  LargeVector<uint32_t> outermost;
  uint32_t min_length;

  /// The piece's outermost nodes in order, with zeros between them.
  std::span<const uint32_t> nodes_in(const Piece& piece) const {
    return {&outermost[piece.start / min_length],
            &outermost[(piece.start + piece.length) / min_length]};
  }
};

SplitGraph build_split_graph(const Pieces& pieces, const Ranks& ranks,
                             const StreamOptions& options);

}  // namespace refprof
