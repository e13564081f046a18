// Finds which instructions of two builds are the same, from what their profiles keep.
#pragma once

#include "analysis/profile/pairing.h"
#include "program/objects/catalog.h"

namespace refprof {

/// For each build, instructions that have run, in the order in which the run met them.
using BuildInstructions = std::array<std::vector<const Instruction*>, 2>;

/// One count for each of those.
using BuildReferences = std::array<std::vector<double>, 2>;

/// An instruction whose counterpart is not clear gets no partner. Of several copies, the busiest
/// gets it.
Pairing match_instructions(const BuildInstructions& builds, const BuildReferences& references);

}  // namespace refprof
