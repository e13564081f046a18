// Decides which of the changes that were tried are worth making, on one input and across several.
#pragma once

#include <vector>

#include "features/advise/advice.h"

namespace refprof {

/// Divides replayed changes into the advice's findings and its rejected ones, each best first.
void rank_findings(std::vector<Finding> tried, Advice& advice);

/// The first input's advice, with each change's gain on every input. Findings that hold on all come
/// first, by their geometric mean gain.
Advice across_inputs(std::vector<Advice> inputs);

}  // namespace refprof
