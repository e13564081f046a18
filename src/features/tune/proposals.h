// What the model proposes: pools, prefetching for loops, and huge pages for large data.
#pragma once

#include <deque>

#include "features/tune/hot_loads.h"
#include "features/tune/tuning.h"

namespace refprof {

/// These two add the sets that are worth timing to `tuning.proposals`, and give `tuning` itself
/// what is safe to keep without timing.
void propose_pools(std::deque<TrainingRun>& runs, const CallGroups& calls, Tuning& tuning);
void propose_loops(Recording& recording, std::span<const HotLoad> loads, Tuning& tuning);

/// Gives `tuning` every loop of the run that can be patched, whatever it would gain.
void take_every_loop(Recording& recording, std::span<const HotLoad> loads, Tuning& tuning);

/// Adds the sites and globals that hot loads visit to `tuning.proposals`, if they are large.
void propose_huge_pages(const Replay& replay, std::span<const HotLoad> loads, Tuning& tuning);

}  // namespace refprof
