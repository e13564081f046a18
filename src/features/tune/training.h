// The `tune` feature: it reads the training runs, and plans pools for them. `tune_sources` is the
// entry point.
#pragma once

#include "analysis/profile/arena_use.h"
#include "features/tune/tuner.h"
#include "program/objects/recording.h"

namespace refprof {

struct TunedRuns {
  /// For each source that was read.
  std::vector<std::string> inputs;
  std::vector<Run> runs;
  std::vector<ArenaUse> arenas;
  /// Nothing if the last of those runs crashed, or has no references.
  std::optional<Tuning> tuning;
};

/// The sources are runs of one program.
TunedRuns tune_sources(std::span<const std::shared_ptr<Source>> sources,
                       const ReferenceOptions& references, const TuneOptions& options,
                       Progress& progress);

}  // namespace refprof
