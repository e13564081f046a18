// What the patched loops of a run have measured of themselves. The library adds to a file that
// holds one LoopTally for each of the plan's first kLoopSlots loops.
#pragma once

#include <atomic>
#include <cstdint>

namespace refprof {

/// Each takes some of every thread's stack. Further loops and streams of a plan share them.
inline constexpr uint32_t kLoopSlots = 32;

/// A trial's score is the share of the slower version's time that the faster one saves, in parts of
/// this. It is negative if prefetching is slower.
inline constexpr int64_t kWholeScore = 1024;

struct LoopTally {
  /// How often the loop was timed with and without prefetching, and how often it then kept it on.
  std::atomic<uint64_t> trials;
  std::atomic<uint64_t> wins;
  /// The trials that followed a win, which nothing has selected, and the sum of their scores.
  std::atomic<uint64_t> checks;
  std::atomic<int64_t> check_scores;
  /// In ticks of the time-stamp counter: how long it ran after its wins.
  std::atomic<uint64_t> prefetching_ticks;
};

}  // namespace refprof
