// Estimates the native pace from the steps of a burst, and times the pause.
#include "input/supervisor/burst_schedule.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace refprof::native {
namespace {

/// Another process's CPU time moves only at clock ticks, so shorter pauses go by the wall clock.
constexpr double kLeastCpuPauseNs = 8e6;
/// What the copy adds to an access, and the most that it slows code down. Both were fitted to the
/// benchmarks' programs.
constexpr double kAddedNsPerAccess = 1.5;
constexpr double kMostSlowdown = 2.5;
constexpr size_t kLeastSteps = 8;

}  // namespace

/// The slowest steps are left out: they were preempted, or touched new pages.
std::optional<double> BurstSchedule::measure_pace() {
  const size_t count = std::min<size_t>(shared_.step_count.exchange(0), shared_.step_ticks.size());
  if (count < std::min<uint64_t>(kLeastSteps, shared_.burst_accesses / kStepAccesses / 2 + 1))
    return std::nullopt;
  std::vector<double> ticks(shared_.step_ticks.begin(), shared_.step_ticks.begin() + count);
  std::ranges::sort(ticks);
  ticks.resize(count - count / 4);
  const double ns_per_tick =
      std::chrono::duration<double, std::nano>(Clock::now() - started_).count() /
      static_cast<double>(__builtin_ia32_rdtsc() - started_ticks_);
  const double copied_ns = std::reduce(ticks.begin(), ticks.end()) /
                           static_cast<double>(ticks.size()) / 1024 * ns_per_tick;
  return std::max({copied_ns - kAddedNsPerAccess, copied_ns / kMostSlowdown, 0.05});
}

double BurstSchedule::clock_ns() const {
  // Linux numbers the clock of a process's user time so.
  const auto user_time = static_cast<clockid_t>(~static_cast<unsigned>(process_) << 3 | 1);
  timespec now{};
  if (clock_gettime(is_timed_by_cpu_ ? user_time : CLOCK_MONOTONIC, &now) != 0) return last_ns_;
  return static_cast<double>(now.tv_sec) * 1e9 + static_cast<double>(now.tv_nsec);
}

void BurstSchedule::end_burst() {
  if (shared_.is_paused || shared_.accesses_in_burst < shared_.burst_accesses) return;
  const auto accesses = static_cast<double>(shared_.accesses_in_burst.exchange(0));
  // Steps are not timed while new code is being copied, and a short pause is then the safer guess.
  ns_per_access_ = measure_pace().value_or(std::min(ns_per_access_, kUsualNsPerAccess));
  // Irregular pauses cannot fall into step with a loop.
  const double stretch = std::uniform_real_distribution(0.75, 1.25)(random_);
  owed_accesses_ += accesses * (100 / std::max<double>(shared_.burst_percent, 1e-9) - 1) * stretch;
  if (owed_accesses_ <= 0) return;
  is_timed_by_cpu_ = owed_accesses_ * ns_per_access_ >= kLeastCpuPauseNs;
  last_ns_ = clock_ns();
  shared_.is_paused = true;
}

bool BurstSchedule::advance(bool is_in_region) {
  const double now = clock_ns();
  double accesses = is_in_region ? (now - last_ns_) / ns_per_access_ : 0;
  // The wall clock runs on while the program waits.
  if (!is_timed_by_cpu_) accesses = std::min(accesses, 2 * owed_accesses_);
  last_ns_ = now;
  skipped_accesses_ += accesses;
  owed_accesses_ -= accesses;
  return owed_accesses_ <= 0 || !shared_.has_bursts;
}

std::chrono::nanoseconds BurstSchedule::time_left() const {
  const double ns = is_timed_by_cpu_ ? kLeastCpuPauseNs : owed_accesses_ * ns_per_access_;
  return std::chrono::nanoseconds(static_cast<int64_t>(ns));
}

}  // namespace refprof::native
