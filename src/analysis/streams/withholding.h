#pragma once

#include "analysis/streams/split_graph.h"
#include "program/objects/lifetimes.h"

namespace refprof {

/// Chooses what a run at its memory limit goes on with: of the sequences that can recur, the most
/// frequent, up to `bytes`. A cold sequence that is not chosen hands its count down to its parts,
/// as in the selector, so a frequent part outlives the pieces that it was in.
///
/// The selector must have run on the graph. Afterwards its counts are those that were not withheld.
LargeVector<Piece> withhold_frequent(Pieces& pieces, SplitGraph& graph,
                                     std::span<const bool> is_hot, uint64_t bytes,
                                     const Lifetimes& lifetimes);

}  // namespace refprof
