// Lets the clock decide among the model's proposals, in native runs of the training command.
#pragma once

#include <chrono>

#include "base/progress.h"
#include "features/run/timed_run.h"
#include "features/tune/tuning.h"

namespace refprof {

struct TimingOptions {
  std::vector<std::string> program;
  /// When `tune` began, from which the budget counts.
  std::chrono::steady_clock::time_point start;
  /// Nothing for the default.
  std::optional<std::chrono::milliseconds> budget;
};

/// Replaces the cautious plan in `tuning` by the fastest that is confirmed, which may be empty. If
/// the program cannot be timed, it says why instead.
void measure(Tuning& tuning, const TimingOptions& options, const ReplayedInput& input,
             Progress& progress);

}  // namespace refprof
