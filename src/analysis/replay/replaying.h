#pragma once

// What `advise` and `tune` share: they read several runs of one program, each many times.

#include "analysis/profile/source.h"
#include "analysis/replay/steps.h"

namespace refprof {

/// A replay keeps every block in memory, with its registers.
inline constexpr AllocationLimit kReplayedAllocations{50'000'000, 20'000'000};

/// The source, set up to give all that a replay needs.
Source for_replays(Source source);

/// For after the first pass. It keeps references to its arguments.
Replay replay_of(Rereader& passes, const ReferenceOptions& options, Progress& progress);

/// Fails unless the source is of the same build as the first one.
void require_one_build(const std::string& first_name, const std::vector<Module>& first_modules,
                       const Source& source, const RunFacts& facts);

}  // namespace refprof
