// Times rounds of runs in rotating order, and judges them by paired ratios.
#include "features/run/verification.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/error.h"

namespace refprof {
namespace {

using Runs = std::span<const TimedRun>;

/// Below this, starting the process is much of what is timed.
constexpr double kShortRunSeconds = 0.1;
/// Growth up to this is within any budget: the allocator's fixed cost dwarfs a small program.
constexpr double kFreeGrowthBytes = 2 << 20;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

RunSeries summarize(Runs runs) {
  RunSeries series;
  std::vector<double> cpu_seconds;
  for (const TimedRun& run : runs) {
    series.seconds.push_back(run.seconds);
    cpu_seconds.push_back(run.cpu_seconds);
    series.peak_bytes = std::max(series.peak_bytes, run.peak_bytes);
  }
  series.median_seconds = median(series.seconds);
  series.median_cpu_seconds = median(cpu_seconds);
  return series;
}

Verdict verdict_on(const SpeedRatio& speedup, const SpeedRatio& control) {
  const double noise = std::max(control.high, 1 / control.low);
  if (speedup.low > 1 && speedup.estimate > noise) return Verdict::faster;
  if (speedup.high < 1 && speedup.estimate < 1 / noise) return Verdict::slower;
  return Verdict::no_clear_difference;
}

void add_notes(Verification& result, Runs plain, Runs pooled) {
  std::vector<std::string>& notes = result.notes;
  for (const TimedRun& run : pooled) {
    for (const std::string& warning : run.warnings) {
      if (std::ranges::count(notes, warning) == 0) notes.push_back(warning);
    }
  }
  const ExitStatus usual = plain[0].status;
  if (!usual.succeeded()) {
    notes.push_back(fmt::format("without the plan the program ends with {}", usual.describe()));
  }
  const auto odd = std::ranges::find_if(pooled, [&](auto& run) { return run.status != usual; });
  if (odd != pooled.end()) {
    notes.push_back(fmt::format("with the plan it ended with {}", odd->status.describe()));
  }
  if (result.control_ratio.low > 1 || result.control_ratio.high < 1) {
    notes.emplace_back("the control's interval leaves out 1; measure again on a quiet machine");
  }
  if (result.plain.median_seconds < kShortRunSeconds) {
    notes.emplace_back("a run this short mostly times the program's start; give it a larger input");
  }
}

}  // namespace

MemoryGrowth memory_growth(uint64_t plain_bytes, uint64_t bytes, double percent) {
  const auto base = static_cast<double>(std::max(plain_bytes, uint64_t{1}));
  const auto peak = static_cast<double>(bytes);
  return {peak / base, percent, peak - base > std::max(base * percent / 100, kFreeGrowthBytes)};
}

std::array<size_t, 3> order_of_round(size_t round) {
  // Every three rounds put each series first, second and third, and every six use all orders.
  constexpr std::array<std::array<size_t, 3>, 6> kOrders{
      {{0, 1, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}, {1, 0, 2}, {0, 2, 1}}};
  return kOrders[round % kOrders.size()];
}

Verification judge_runs(Runs plain, Runs control, Runs pooled, double memory_percent) {
  REFPROF_ASSERT(plain.size() >= 2);
  REFPROF_ASSERT(control.size() == plain.size() && pooled.size() == plain.size());
  const auto agreement = [&](auto TimedRun::*field) {
    const auto is_usual = [&](const TimedRun& run) { return run.*field == plain[0].*field; };
    if (!std::ranges::all_of(plain, is_usual) || !std::ranges::all_of(control, is_usual)) {
      return Agreement::varies;
    }
    return std::ranges::all_of(pooled, is_usual) ? Agreement::same : Agreement::differs;
  };
  Verification result{.plain = summarize(plain),
                      .control = summarize(control),
                      .pooled = summarize(pooled),

                      .out = agreement(&TimedRun::out_hash),
                      .err = agreement(&TimedRun::err_hash),
                      .status = agreement(&TimedRun::status)};
  result.speedup = paired_ratio(result.plain.seconds, result.pooled.seconds);
  result.control_ratio = paired_ratio(result.plain.seconds, result.control.seconds);
  result.verdict = verdict_on(result.speedup, result.control_ratio);
  result.memory = memory_growth(std::max(result.plain.peak_bytes, result.control.peak_bytes),
                                result.pooled.peak_bytes, memory_percent);
  add_notes(result, plain, pooled);
  return result;
}

Verification verify_pools(const PooledLaunch& launch, uint32_t rounds, const ReplayedInput& input,
                          Progress& progress) {
  const Command& pooled = launch.command;
  const Command plain{.arguments = pooled.arguments};
  const std::array commands{&plain, &plain, &pooled};
  std::array<std::vector<TimedRun>, 3> runs;
  progress.begin("timing", "rounds", rounds);
  time_run(plain, input);
  for (uint32_t round = 0; round < rounds; progress.done = ++round) {
    for (const size_t series : order_of_round(round)) {
      runs[series].push_back(time_run(*commands[series], input));
    }
  }
  Verification result = judge_runs(runs[0], runs[1], runs[2], launch.memory_percent);
  if (pooled.environment.empty()) {
    result.notes.emplace_back("the plan is empty, so all the runs were the same");
  }
  return result;
}

}  // namespace refprof
