// The loops of a run, each with the hot streams that run in it. `find_loops` is the entry point.
#pragma once

#include <span>
#include <vector>

#include "analysis/profile/profile.h"

namespace refprof {

enum LoopId : uint32_t {};

/// Instructions that take turns again and again. They may lie in several functions: a loop
/// includes what it calls in most turns, and a recursion is a loop too.
struct Loop {
  /// Those that make references.
  std::vector<PcId> instructions;
  double references = 0;
  /// Indices of the profile's signatures that lie mostly in it, hottest first.
  std::vector<uint32_t> signatures;
  /// The references that the streams of those signatures cover.
  double heat = 0;
  /// Among the streams that the profile keeps: how often one of the loop's is followed by another
  /// of them, and how often that is its most frequent successor.
  uint64_t successions = 0;
  uint64_t usual_successions = 0;

  /// The share of its references that repeat in an order that can be foretold: they are in a hot
  /// stream, and the same stream comes next as usual. A list that is walked many times has nearly
  /// 1, and a tree that is searched for random keys little. Nothing if it has no streams to go by.
  std::optional<double> order() const;
};

struct Loops {
  /// By LoopId.
  std::vector<Loop> all;
  /// By PcId.
  std::vector<LoopId> of_instruction;

  const Loop& around(PcId pc) const { return all[of_instruction[pc]]; }
};

/// In the run or an excerpt of it, `to` made the next reference after `from`, `count` times.
struct Succession {
  PcId from;
  PcId to;
  uint64_t count;
};

/// Each instruction of the profile is in one loop, which may hold no other. The machine code joins
/// those in one innermost loop of a function, if the binary is still there. The run joins those
/// that often follow each other: it shows calls, recursion, and inner loops of a few turns.
Loops find_loops(const Profile& profile, std::span<const Succession> successions);

}  // namespace refprof
