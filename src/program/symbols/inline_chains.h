#pragma once

#include <elfutils/libdw.h>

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
