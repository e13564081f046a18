// Finds the loops of the source behind the machine's, which a compiler may have unrolled,
// vectorised, inlined or split.
#pragma once

#include "program/code/loop_code.h"
#include "program/objects/namer.h"

namespace refprof {

/// The place of each loop around the instruction, innermost first. It is in the user's code if the
/// loop was inlined there, and is empty if the debug info does not tell.
std::vector<Frame> source_loops_around(const Pc& pc, LoopCode& code, Namer& namer);

/// Gives these instructions their LoopMark.
void mark_loops(Catalog& catalog, std::span<const PcId> pcs, LoopCode& code, Namer& namer);

/// Pairs of the instructions that are copies of one statement in one loop of the source.
std::vector<std::pair<PcId, PcId>> copies_among(std::span<const PcId> pcs, LoopCode& code,
                                                Namer& namer);

}  // namespace refprof
