#pragma once

// Replays a run's allocations through the pool allocator itself, so that predictions rest on the
// addresses and the waste that a plan will really give.

#include <optional>
#include <span>
#include <vector>

#include "analysis/replay/steps.h"

namespace refprof {

/// An index into pools::kHintNames, or nothing for a pool without owners.
using OwnerHint = std::optional<uint8_t>;

struct PoolRule {
  uint32_t pool = 0;
  OwnerHint hint;
};

/// Where a run's blocks lie under some rules.
class PooledHeap {
 public:
  /// There is a rule, or none, for each allocation context.
  PooledHeap(const StepTables& tables, std::span<const std::optional<PoolRule>> rules);

  /// 0 if the block stays with the program's allocator.
  uint64_t start_of(BlockId block) const {
    return granules_[block] == 0 ? 0
                                 : kMovedHeap + uint64_t{granules_[block]} * pools::kPoolAlignment;
  }
  uint64_t pooled_blocks() const { return pooled_blocks_; }
  uint64_t owned_blocks() const { return owned_blocks_; }
  /// The pools' peak plus that of the other blocks, as neither allocator can use the other's room.
  uint64_t peak_bytes() const { return peak_bytes_; }

 private:
  LargeVector<uint32_t> granules_;
  uint64_t pooled_blocks_ = 0;
  uint64_t owned_blocks_ = 0;
  uint64_t peak_bytes_ = 0;
};

/// The run visited one block, and then the other.
struct VisitPair {
  BlockId from;
  BlockId to;
  float weight;
};

inline constexpr uint32_t kNoMember = UINT32_MAX;

/// What one run says about a pool whose members, each some contexts, may have different hints.
struct VisitEvidence {
  const StepTables* tables = nullptr;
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

/// Finds the hints that best predict the order of visits.
OwnerChoice choose_owners(std::span<const VisitEvidence> runs, size_t members);

}  // namespace refprof
