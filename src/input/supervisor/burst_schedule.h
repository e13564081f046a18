// Decides how long a program runs natively between bursts.
//
// Nothing counts accesses there, so a pause is a time. It is the time that the last burst's
// accesses would have taken natively, multiplied up. A slow phase thus gets fewer bursts a second,
// and each burst stands for about equally many accesses.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <random>
#include <utility>

#include "abi/shared_memory.h"

namespace refprof::native {

using Clock = std::chrono::steady_clock;

class BurstSchedule {
 public:
  BurstSchedule(Shared& shared, pid_t process) : shared_(shared), process_(process) {}

  /// Begins a pause, unless earlier ones were too long.
  void end_burst();
  /// Takes account of the time since the last call, which counts only inside a region. Returns
  /// whether the pause is over.
  bool advance(bool is_in_region);
  /// The accesses of the pause so far; it starts the count anew.
  uint64_t take_skipped() { return static_cast<uint64_t>(std::exchange(skipped_accesses_, 0)); }
  /// At the soonest.
  std::chrono::nanoseconds time_left() const;

 private:
  std::optional<double> measure_pace();
  double clock_ns() const;

  Shared& shared_;
  pid_t process_;
  Clock::time_point started_ = Clock::now();
  uint64_t started_ticks_ = __builtin_ia32_rdtsc();
  std::minstd_rand random_;
  static constexpr double kUsualNsPerAccess = 0.7;
  double ns_per_access_ = kUsualNsPerAccess;
  /// Negative if pauses have been too long.
  double owed_accesses_ = 0;
  double skipped_accesses_ = 0;
  bool is_timed_by_cpu_ = false;
  double last_ns_ = 0;
};

}  // namespace refprof::native
