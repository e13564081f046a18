// Turns a run's sampled stacks into what a profile keeps of them, and sums that for a reader.
#pragma once

#include "analysis/profile/profile.h"
#include "program/objects/sampled_stacks.h"

namespace refprof {

/// The catalog names all the stacks' calls. Loops are found only while the binaries are there.
std::vector<SampledPlace> sampled_places(const SampledStacks& stacks, const Catalog& catalog);

/// Adds up the places that are equal but for their amounts.
std::vector<SampledPlace> summed_places(std::vector<SampledPlace> places);

/// A function, loop or line, with its shares of all samples, from 0 to 1.
struct CodeShare {
  /// Its instruction with the most samples.
  PcId pc{};
  double time = 0;
  double accesses = 0;
};

/// Each list is sorted by time, and then by accesses.
struct RunShares {
  /// The time in each function itself, with what was inlined into it.
  std::vector<CodeShare> functions;
  /// The time in each innermost loop of the user's code, with what it calls outside other loops.
  std::vector<CodeShare> loops;
  /// What libraries do for each of the user's lines.
  std::vector<CodeShare> library_calls;
};

RunShares shares_of(const Profile& profile);

}  // namespace refprof
