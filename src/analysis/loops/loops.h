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
  /// Indices of the profile's signatures that lie mostly in it, hottest first.
  std::vector<uint32_t> signatures;
};

struct Loops {
  /// By LoopId.
  std::vector<Loop> all;
  /// By PcId.
  std::vector<LoopId> of_instruction;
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
/// The two of each pair in `copies` are joined too.
Loops find_loops(const Profile& profile, std::span<const Succession> successions,
                 std::span<const std::pair<PcId, PcId>> copies = {});

/// The hot streams of a loop that pass through some of its instructions.
struct StreamsThrough {
  std::vector<uint32_t> signatures;
  /// How often such a stream is followed by the one that usually follows it. A list that is walked
  /// many times has nearly 1, and a tree that is searched for random keys little. Nothing if the
  /// streams that the profile keeps are too few to tell.
  std::optional<double> order;
};
StreamsThrough streams_through(const Profile& profile, const Loop& loop, std::span<const PcId> pcs);

}  // namespace refprof
