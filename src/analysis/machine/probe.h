// Measures what Linux does not tell of this machine: its delays, how much of its last cache one
// program gets, and how far its TLB reaches.
#pragma once

#include "analysis/machine/shapes.h"

namespace refprof {

/// `listed` is the host's hierarchy. It takes about a second, and up to 256 MiB.
HierarchyShape probe_machine(HierarchyShape listed);

}  // namespace refprof
