// The entry point of `simulate`, which counts a run's cache misses with each prefetcher.
#pragma once

#include <span>

#include "analysis/profile/compatibility.h"
#include "features/simulate/simulation.h"
#include "program/objects/recording.h"

namespace refprof {

/// What `streams` prefetches from: the signatures that all the profiles' runs have.
std::optional<NamedProfile> merged_train(std::span<const NamedProfile> profiles);

/// Makes the recording's first pass. `own` is the run's own profile, which serves `ideal`, and
/// `streams` if there is no train profile.
Simulation simulate(Recording& recording, const SimulationOptions& options,
                    const std::optional<NamedProfile>& train, const Profile& own);

/// The same, after a pass that makes the run's own profile if a prefetcher needs it.
Simulation simulate(std::shared_ptr<Source> source, const AnalysisOptions& analysis,
                    const SimulationOptions& options, const std::optional<NamedProfile>& train,
                    Progress& progress);

/// Naming data by line would blur the origins of objects that share one.
inline ReferenceOptions for_simulation(ReferenceOptions references) {
  references.granularity = Granularity::object;
  return references;
}

}  // namespace refprof
