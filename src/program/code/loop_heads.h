// Finds the loop that an instruction is in, from the machine code alone.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "program/objects/catalog.h"

namespace refprof {

/// For each instruction, in order: the first instruction of the header of the innermost loop of its
/// function that holds it. Nothing if it is in no loop, or if its module's file is missing or is
/// another build. The header of a loop with several entries is one of those entries.
std::vector<std::optional<Pc>> innermost_loop_heads(const Catalog& catalog,
                                                    std::span<const PcId> pcs);

}  // namespace refprof
