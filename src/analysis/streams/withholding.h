// At the memory limit a run sheds: it selects hot streams from the pieces so far, adds them to the
// profile, and frees the pieces. Withholding keeps some sequences out of that, so that the engine
// goes on counting them: the most frequent ones whose objects are all still allocated.
#pragma once

#include "analysis/streams/piece_fates.h"
#include "analysis/streams/split_graph.h"

namespace refprof {

/// Returns the withheld sequences, which need at most about `bytes`. A cold sequence that is not
/// withheld hands its count down to its parts, so a frequent part outlives the pieces it was in.
/// The selector must have run on the graph, and `totals` is a copy of its counts. Afterwards the
/// graph counts only what was not withheld.
LargeVector<Piece> withhold_frequent(Pieces& pieces, SplitGraph& graph,
                                     std::span<const bool> is_hot, std::span<const uint64_t> totals,
                                     uint64_t bytes, const PieceFates& fates);

}  // namespace refprof
