// Finds false sharing from samples of references. Each core's lines are counted apart, and compared
// only at the end, so the result does not depend on how the threads happened to take turns.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <span>
#include <vector>

#include "program/objects/reference.h"

namespace refprof {

/// The lines that one core uses again and again.
class BusyLines {
 public:
  struct Line {
    uint64_t number = 0;
    /// A bit for each byte that was used, and for each that was written.
    uint64_t bytes = 0;
    uint64_t stored_bytes = 0;
    uint64_t samples = 0;
    uint64_t stores = 0;
    /// The instruction with most of the samples, if there is one, and its lead in Boyer and Moore's
    /// vote.
    PcId pc{};
    int64_t lead = 1;
  };

  void add(const Line& sample);
  /// Ends the counting, and returns the lines by number.
  const absl::flat_hash_map<uint64_t, Line>& finish();
  size_t memory_bytes() const { return busy_.capacity() * (sizeof(Line) + 9); }

 private:
  void keep_if_busy(const Line& line);

  std::array<Line, 64> recent_;
  absl::flat_hash_map<uint64_t, Line> busy_;
};

/// For each instruction: its samples that can have met another core's store to other bytes of the
/// line.
absl::flat_hash_map<PcId, uint64_t> falsely_shared_samples(std::span<BusyLines* const> cores);

}  // namespace refprof
