// Finds the source lines and inlined functions of the instructions in one compilation unit.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "program/symbols/debug_info.h"
#include "program/symbols/die_names.h"
#include "program/symbols/frame.h"

namespace refprof {

/// The chain of each offset, found in one walk over the unit. Code that has a line but no function
/// gets one frame without a name, and code that has neither gets none.
std::vector<InlineChain> inline_chains(const DebugUnit& unit,
                                       std::span<const uint64_t> sorted_offsets, DieNames& names);

}  // namespace refprof
