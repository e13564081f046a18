// What the patched loops of a run have measured of themselves. The library adds to a file that
// holds one LoopTally for each of the plan's first kLoopSlots loops.
#pragma once

#include <atomic>
#include <cstdint>

namespace refprof {

/// Each takes some of every thread's stack. Further loops and streams of a plan share them.
inline constexpr uint32_t kLoopSlots = 32;

struct LoopTally {
  /// How often the loop was timed with and without prefetching, and how often it then kept it on.
  std::atomic<uint64_t> trials;
  std::atomic<uint64_t> wins;
  /// In ticks of the time-stamp counter: how long it ran after those wins, and what that saved.
  std::atomic<uint64_t> prefetching_ticks;
  std::atomic<uint64_t> saved_ticks;
};

}  // namespace refprof
