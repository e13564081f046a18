// The plan that a tuning leads to.
#pragma once

#include "features/tune/tuning.h"

namespace refprof {

/// The tuning's pools, each with its reasons as comments for whoever reads the plan.
Plan plan_of(const Tuning& tuning);

}  // namespace refprof
