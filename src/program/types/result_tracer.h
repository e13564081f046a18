// Finds the types that a program gives to a new block, by following its address from the allocator.
#pragma once

#include <span>
#include <vector>

#include "program/types/sighting.h"

namespace refprof {

/// `calls` go from the call of the allocator outwards.
std::vector<Sighting> sight_at_allocation(TypeSystem& types, std::span<const PcId> calls);

}  // namespace refprof
