// Finds the register or stack word at an allocation that tells which blocks will be visited
// together, such as the address of the list that a node is made for.
#pragma once

#include <vector>

#include "analysis/replay/pooled_heap.h"

namespace refprof {

/// The run visited one block, and then the other.
struct VisitPair {
  BlockId from;
  BlockId to;
  float weight;
};

inline constexpr uint32_t kNoMember = UINT32_MAX;

/// What one run says about a pool. A member of the pool is a group of allocation contexts
/// that share one hint.
struct VisitEvidence {
  const HeapHistory* history = nullptr;
  std::vector<uint32_t> member_of_context;
  std::vector<VisitPair> pairs;
};

struct OwnerChoice {
  /// For each member.
  std::vector<OwnerHint> hints;
  /// The share of the pairs whose blocks are neighbours, with these hints and with none.
  double closeness = 0;
  double plain_closeness = 0;
};

/// The hints that best predict the order of visits.
OwnerChoice choose_owners(std::span<const VisitEvidence> runs, size_t members,
                          bool has_small_owners = false);
/// Whether the blocks of one member get that close with some hint, or with none.
bool can_reach_closeness(const VisitEvidence& run, double closeness);

}  // namespace refprof
