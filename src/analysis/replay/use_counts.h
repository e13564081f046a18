#pragma once

#include <absl/container/inlined_vector.h>

#include <bitset>
#include <span>
#include <vector>

#include "analysis/replay/cost_model.h"
#include "program/types/type_finder.h"

namespace refprof {

/// The few most frequent of some uses. A count can be too high by that of the entry it replaced.
class FrequentUses {
 public:
  using Entry = std::pair<UseId, uint64_t>;

  void add(UseId use);
  std::span<const Entry> entries() const { return entries_; }

 private:
  absl::InlinedVector<Entry, 2> entries_;
};

/// What one instruction did to one site.
struct UseCounts {
  OffsetUse offsets;
  /// Which of the first offsets it had: one instruction may load `left` or `right`.
  std::bitset<1024> low_offsets;
  uint64_t first_uses = 0;
  /// Its moves to another address, and those that were as long as the one before.
  uint64_t moves = 0;
  uint64_t regular_moves = 0;
  int64_t stride_bytes = 0;
  FrequentUses producers;
  FrequentUses successors;
  /// The time that it held up the run, and what that would be with a perfect cache.
  double ns = 0;
  double perfect_ns = 0;

  uint64_t count() const { return offsets.count; }
  /// A use in the shadow of a miss takes less time than with a perfect cache, but saves none.
  double stall_ns() const { return std::max(0.0, ns - perfect_ns); }
  bool is_regular() const { return moves > 0 && 5 * regular_moves >= 4 * moves; }
};

/// Counts and times every use in the run as it is.
class UseCounter {
 public:
  UseCounter(const HierarchyShape& machine, const StepTables& tables);

  void add(std::span<const ReplayStep> steps);
  /// By UseId.
  const std::vector<UseCounts>& counts() const { return counts_; }
  uint64_t memory_bytes() const { return actual_.memory_bytes(); }

 private:
  struct LastMove {
    uint64_t address = 0;
    int64_t step = 0;
  };

  void count(const ReplayStep& step);

  const StepTables& tables_;
  CostModel actual_;
  CostModel perfect_;
  std::vector<UseCounts> counts_{1};
  std::vector<LastMove> last_moves_;
  std::vector<double> actual_ns_;
  UseId last_use_ = 0;
};

}  // namespace refprof
