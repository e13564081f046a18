// Finds the instructions that wait for memory which the processor's own prefetchers cannot foresee.
#pragma once

#include "features/tune/training_run.h"

namespace refprof {

struct HotLoad {
  PcId pc{};
  /// Of the run's time, from 0 to 1.
  double time_share = 0;
  /// From its address to the other lines that are used with it, and its own.
  std::vector<int32_t> offsets;
  /// The instructions that come shortly before it and step through memory, with their steps.
  std::vector<std::pair<PcId, int64_t>> strided_before;
  /// Of its visits, the share to an address that was seen before, and to one that also followed the
  /// same address then. A lap that is longer than a burst shows neither.
  double revisit_share = 0;
  double repeat_share = 0;
  /// Where most of its time goes.
  SiteId site{};
};

/// The most costly first. One that only uses the same object as a costlier one is left out.
std::vector<HotLoad> find_hot_loads(const TrainingRun& run);

}  // namespace refprof
