// The `tune` feature: `tune_sources` makes a cautious plan and further proposals from recorded
// runs, and `measure` lets the clock choose among those.
#pragma once

#include <deque>

#include "features/run/plan_file.h"
#include "features/tune/training_run.h"
#include "features/tune/tuning.h"

namespace refprof {

struct TuneOptions {
  HierarchyShape machine;
  /// How much the peak memory may grow.
  double memory_percent = 20;
  BurstBudget budget;
  /// The plan is to patch every loop that it can, and do nothing else.
  bool takes_all_loops = false;
};

/// Reads the sources, which are runs of one program, and tunes for them.
Tuning tune_sources(std::span<const std::shared_ptr<Source>> sources,
                    const ReferenceOptions& references, const TuneOptions& options,
                    Progress& progress);

/// Makes the plan and the proposals for runs of one build. Each has been read with `for_replays`.
Tuning tune(std::deque<Recording>& recordings, const TuneOptions& options);

}  // namespace refprof
