// The `tune` feature: it searches for the pools that make some training runs fastest within a
// budget of memory. `tune_sources` is the entry point.
#pragma once

#include <deque>

#include "features/run/plan_file.h"
#include "features/tune/training_run.h"
#include "features/tune/tuning.h"

namespace refprof {

struct TuneOptions {
  HierarchyShape machine;
  /// How much the heap's peak may grow.
  double memory_percent = kDefaultMemoryPercent;
  BurstBudget budget;
};

/// Reads the sources, which are runs of one program, and tunes for them.
Tuning tune_sources(std::span<const std::shared_ptr<Source>> sources,
                    const ReferenceOptions& references, const TuneOptions& options,
                    Progress& progress);

/// Chooses pools for runs of one build. Each has been read with `for_replays`.
Tuning tune(std::deque<Recording>& recordings, const TuneOptions& options);

}  // namespace refprof
