#pragma once

// Prefetchers that need no profile, as hardware has them. Their tables are ample, so they show the
// most that such hardware could catch.

#include <vector>

#include "analysis/machine/hierarchy.h"
#include "base/large_vector.h"
#include "base/numbers.h"
#include "program/objects/reference.h"

namespace refprof {

/// Once an instruction has made the same step twice in a row, fetches its next address, or the
/// next line if the step is shorter than one.
class StridePrefetcher {
 public:
  void observe(const Reference& reference, Outcome /*outcome*/, Hierarchy& memory) {
    const PcId pc = pc_of(reference.element);
    if (pc >= by_pc_.size()) by_pc_.resize(pc + 1);
    Entry& entry = by_pc_[pc];
    const auto stride = static_cast<int64_t>(reference.address - entry.address);
    // A load and a store of one place are one step.
    if (stride == 0) return;
    entry.address = reference.address;
    if (std::exchange(entry.stride, stride) != stride) return;
    const auto line_bytes = static_cast<int64_t>(memory.line_bytes());
    const int64_t step = stride > 0 ? std::max(stride, line_bytes) : std::min(stride, -line_bytes);
    const uint64_t target = (reference.address + step) & -line_bytes;
    if (std::exchange(entry.target, target) != target) memory.prefetch(target);
  }

 private:
  struct Entry {
    uint64_t address = 0;
    int64_t stride = 0;
    uint64_t target = UINT64_MAX;
  };

  std::vector<Entry> by_pc_;
};

/// Remembers which line each instruction lacked after each line, and fetches it the next time.
/// A line that was there only by a prefetch counts as lacking, so that a chain goes on.
class TemporalPrefetcher {
 public:
  void observe(const Reference& reference, Outcome outcome, Hierarchy& memory) {
    if (outcome == Outcome::hit) return;
    const PcId pc = pc_of(reference.element);
    if (pc >= last_key_.size()) last_key_.resize(pc + 1);
    const uint64_t line = reference.address & -memory.line_bytes();
    const uint64_t key = (line * kGoldenRatio + pc + 1) * kGoldenRatio;
    if (const uint64_t last = std::exchange(last_key_[pc], key); last != 0 && last != key) {
      entry_of(last) = {last, line};
    }
    if (entry_of(key).key == key) memory.prefetch(entry_of(key).next_line);
  }

 private:
  static constexpr int kEntryBits = 22;

  struct Entry {
    /// A hash of an instruction and a line.
    uint64_t key;
    uint64_t next_line;
  };

  Entry& entry_of(uint64_t key) { return entries_[key >> (64 - kEntryBits)]; }

  std::vector<uint64_t> last_key_;
  LargeVector<Entry> entries_{size_t{1} << kEntryBits};
};

}  // namespace refprof
