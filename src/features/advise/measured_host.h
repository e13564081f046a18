// This machine as it was measured. The figures are kept in the user's cache folder for later runs.
#pragma once

#include "analysis/machine/shapes.h"

namespace refprof {

/// Measures it if no figures are kept for this processor, or if they cannot be read.
/// Nothing if the measurement fails.
std::optional<HierarchyShape> measured_host();

}  // namespace refprof
