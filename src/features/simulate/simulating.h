#pragma once

#include <span>

#include "analysis/profile/compatibility.h"
#include "analysis/profile/source.h"
#include "features/simulate/simulation.h"

namespace refprof {

/// With train profiles, `streams` prefetches from the signatures that all their runs have. If the
/// run's own profile is needed and `own` is null, a first pass makes it with `analysis`.
Simulation simulate_source(const Source& source, const AnalysisOptions& analysis,
                           const SimulationOptions& options, std::span<const NamedProfile> train,
                           Progress& progress, const Profile* own = nullptr);

}  // namespace refprof
