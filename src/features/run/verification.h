// `refprof run --verify`: does a plan make a program faster, and leave its results unchanged?
#pragma once

#include <array>
#include <span>

#include "base/progress.h"
#include "features/run/pooled_command.h"
#include "features/run/speed_ratio.h"
#include "features/run/timed_run.h"

namespace refprof {

/// `varies` means that the runs without the plan differ among themselves.
enum class Agreement { same, differs, varies };
enum class Verdict { faster, slower, no_clear_difference };

struct RunSeries {
  std::vector<double> seconds;
  double median_seconds = 0;
  double median_cpu_seconds = 0;
  uint64_t peak_bytes = 0;
};

/// The peak with the plan against the highest without it.
struct MemoryGrowth {
  double ratio = 1;
  double budget_percent = 0;
  bool is_over_budget = false;
};

MemoryGrowth memory_growth(uint64_t plain_bytes, uint64_t bytes, double percent);

/// The order in which a round runs its three series.
std::array<size_t, 3> order_of_round(size_t round);

struct Verification {
  RunSeries plain, control, pooled;
  /// How many times as fast as `plain` the pooled runs and the control runs are.
  SpeedRatio speedup, control_ratio;
  Verdict verdict = Verdict::no_clear_difference;
  MemoryGrowth memory;
  Agreement out = Agreement::same;
  Agreement err = Agreement::same;
  Agreement status = Agreement::same;
  std::vector<std::string> notes;

  bool has_mismatch() const {
    return out == Agreement::differs || err == Agreement::differs || status == Agreement::differs;
  }
};

/// Runs with the same index were made in the same round. There must be two rounds or more.
Verification judge_runs(std::span<const TimedRun> plain, std::span<const TimedRun> control,
                        std::span<const TimedRun> pooled,
                        double memory_percent = kDefaultMemoryPercent);

/// After a warm-up, each round runs the program twice without the plan and once with it.
Verification verify_pools(const PooledLaunch& launch, uint32_t rounds, const ReplayedInput& input,
                          Progress& progress);

std::string verification_as_text(const Verification& result);
std::string verification_as_json(const Verification& result);

}  // namespace refprof
