// Finds the loop that an instruction is in, from the machine code alone.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "program/code/control_flow.h"
#include "program/objects/catalog.h"

namespace refprof {

/// Both are by block.
struct LoopNest {
  /// The header of the innermost loop that holds it.
  std::vector<std::optional<size_t>> header_of;
  /// If it is a header: the blocks of its loop, with those of inner loops.
  std::vector<std::vector<size_t>> blocks_of;
};

/// Gives the graph's dispatcher its successors.
LoopNest nest_of_loops(BlockGraph& graph);

/// For each instruction, in order: the first instruction of the header of the innermost loop of its
/// function that holds it. Nothing if it is in no loop, or if its module's file is missing or is
/// another build. The header of a loop with several entries is one of those entries.
std::vector<std::optional<Pc>> innermost_loop_heads(const Catalog& catalog,
                                                    std::span<const PcId> pcs);

}  // namespace refprof
