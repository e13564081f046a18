// Counts what each use does: where in its objects it reads, how it moves, which loads give its
// addresses and which use comes next.
#pragma once

#include <absl/container/inlined_vector.h>

#include <bitset>

#include "analysis/replay/replay.h"
#include "program/types/type_finder.h"

namespace refprof {

/// The few most frequent of some uses, most frequent first. When it is full, a new use replaces the
/// last one and takes over its count, so counts can be too high.
class FrequentUses {
 public:
  using Entry = std::pair<UseId, uint64_t>;

  void add(UseId use) {
    if (entries_.empty() || entries_.front().first != use) return add_rarer(use);
    ++entries_.front().second;
  }
  std::span<const Entry> entries() const { return entries_; }

 private:
  void add_rarer(UseId use);

  absl::InlinedVector<Entry, 2> entries_;
};

struct UseCounts {
  OffsetUse offsets;
  /// Which of the first offsets it had: one instruction may load `left` or `right`.
  std::bitset<1024> low_offsets;
  /// It touches only what lies before the objects in their blocks.
  bool keeps_to_header = false;
  /// How often it was the first to follow a loaded pointer.
  uint64_t first_uses = 0;
  /// Its moves to another address, and those that were as long as the one before.
  uint64_t moves = 0;
  uint64_t regular_moves = 0;
  int64_t stride_bytes = 0;
  /// Its moves by a line or more, and those to another line.
  uint64_t far_moves = 0;
  uint64_t line_moves = 0;
  /// Its vector accesses that cross into a second line, and those that partly overlap a recent
  /// one, as in a stencil, so that both cannot be aligned.
  uint64_t line_splits = 0;
  uint64_t out_of_phase = 0;
  bool stores = false;
  /// Its references in the excerpt, and how many the whole run is estimated to have.
  uint64_t timed_references = 0;
  double run_references = 0;
  FrequentUses producers;
  FrequentUses successors;
  /// The time that it held up the run, and what that would be with a perfect cache.
  double ns = 0;
  double perfect_ns = 0;
  uint64_t last_address = 0;
  int64_t last_move = 0;

  uint64_t count() const { return offsets.count; }
  /// A use that overlaps another's miss can seem faster than with a perfect cache, hence the 0.
  double stall_ns() const { return std::max(0.0, ns - perfect_ns); }
  bool leaps_lines() const { return 2 * far_moves > timed_references; }
  bool is_regular() const { return moves > 0 && 5 * regular_moves >= 4 * moves; }
};

/// Counts the uses in the excerpt, and leaves their times at 0. They are by UseId.
std::vector<UseCounts> count_uses(const Replay& replay);

/// Replaces the offsets of the uses, and so their counts, with those of the whole run.
class OffsetRecount {
 public:
  explicit OffsetRecount(std::vector<UseCounts>& uses);

  void add(const Batch& batch);
  /// An estimate of the size of all the cache lines that the run touches. It is infinite from about
  /// a gigabyte.
  double touched_bytes() const;

 private:
  static constexpr int kLineHashBits = 20;

  std::vector<UseCounts>& uses_;
  /// A bit for the hash of each line. The share that stays clear tells how many there are.
  std::bitset<1 << kLineHashBits> lines_;
};

}  // namespace refprof
