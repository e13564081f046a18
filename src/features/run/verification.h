// `refprof run --verify`: do pools make a program faster, and leave its results unchanged?
#pragma once

#include <span>

#include "base/progress.h"
#include "features/run/pooled_command.h"
#include "features/run/timed_run.h"

namespace refprof {

/// How many times as fast, with its 95% interval.
struct SpeedRatio {
  double estimate = 1;
  double low = 1;
  double high = 1;
};

/// `varies` means that the runs without pools differ among themselves.
enum class Agreement { same, differs, varies };
enum class Verdict { faster, slower, no_clear_difference };

struct RunSeries {
  std::vector<double> seconds;
  double median_seconds = 0;
  double median_cpu_seconds = 0;
  uint64_t peak_bytes = 0;
};

/// The peak with pools against the highest without them.
struct MemoryGrowth {
  double ratio = 1;
  double budget_percent = 0;
  bool is_over_budget = false;
};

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

/// After a warm-up, each round runs the program twice without pools and once with them.
Verification verify_pools(const PooledLaunch& launch, uint32_t rounds, const ReplayedInput& input,
                          Progress& progress);

std::string verification_as_text(const Verification& result);
std::string verification_as_json(const Verification& result);

}  // namespace refprof
