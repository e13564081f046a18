// Recognises a nest of loops that walks down the columns of an array: an inner loop goes from line
// to line, and an outer one then repeats that sweep a few bytes further on.
#pragma once

#include <optional>

#include "analysis/replay/steps.h"

namespace refprof {

/// One sweep as it was recorded, and how it moves. That gives every address of the nest, also where
/// the rows are blocks of their own.
struct Nest {
  struct Access {
    uint64_t address;
    /// How far it moves from one sweep to the next.
    int64_t shift;
    UseId use;
    uint16_t size_bytes;
    bool is_store;
  };

  std::vector<Access> sweep;
  /// Where each turn of the inner loop begins in the sweep, and last the sweep's size.
  std::vector<uint32_t> rows;
  /// How many sweeps there are. It is estimated if the recording does not show them all.
  uint64_t columns = 0;
  /// The use that showed it, with its usual step within a sweep, and its shift.
  UseId lead = kNoUse;
  int64_t row_step = 0;
  int64_t column_step = 0;
  /// How many loops make a sweep: 2 if it falls into several straight runs.
  size_t depth = 1;

  size_t row_count() const { return rows.size() - 1; }
  /// Whether all else that each turn uses would move densely too, if the loops were swapped.
  bool is_dense_across() const;
};

/// Looks for a nest around one of a few uses, in windows from all over a run.
class NestFinder {
 public:
  /// Steps of uses from `known_uses` on are left out. `block_bytes` gives a heap block's size.
  NestFinder(std::vector<UseId> leads, size_t known_uses,
             std::function<uint64_t(BlockId)> block_bytes)
      : leads_(std::move(leads)), known_uses_(known_uses), block_bytes_(std::move(block_bytes)) {}

  void add(const Batch& batch);
  /// The nest of middle size, if enough windows show one.
  std::optional<Nest> finish();

 private:
  void close_window();
  /// Sweeps are large, so the longest and the shortest go as others come.
  void keep(Nest nest);
  /// `steps` are the indices of one lead's steps in the window.
  std::optional<Nest> nest_around(std::span<const uint32_t> steps) const;

  std::vector<UseId> leads_;
  size_t known_uses_;
  std::function<uint64_t(BlockId)> block_bytes_;
  /// The steps of one thread, from one of a lead's on.
  std::vector<Step> window_;
  uint32_t burst_ = 0;
  uint64_t steps_to_skip_ = 0;
  size_t windows_ = 0;
  size_t windows_with_nests_ = 0;
  std::vector<Nest> nests_;
};

}  // namespace refprof
