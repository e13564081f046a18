#pragma once

#include "features/run/plan_file.h"
#include "features/tune/training_run.h"
#include "features/tune/tuning.h"

namespace refprof {

struct TuneOptions {
  HierarchyShape machine;
  /// How much the heap's peak may grow.
  double memory_percent = kDefaultMemoryPercent;
};

/// Chooses pools for runs of one build. Each is read up to four more times.
Tuning tune(std::span<const TrainingInput> inputs, const TuneOptions& options);

}  // namespace refprof
