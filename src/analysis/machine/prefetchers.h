// The hardware prefetchers that a Machine can have. Each sees every demand, and calls `fetch` with
// the addresses that it wants. Their tables are ample, so they show the most that such hardware
// does.
#pragma once

#include <cstdlib>

#include "analysis/machine/miss_counter.h"

namespace refprof {

/// What a prefetcher knows of each instruction.
template <typename Entry>
class InstructionTable {
 public:
  Entry& operator[](uint32_t instruction) {
    if (instruction >= entries_.size()) [[unlikely]]
      entries_.resize(instruction + 1);
    return entries_[instruction];
  }

 private:
  std::vector<Entry> entries_;
};

/// The textbook one. Once an instruction has made the same step twice in a row, it fetches the next
/// address, or the next line if the step is shorter than one.
class StridePrefetcher {
 public:
  void observe(const Demand& demand, const auto& /*request*/, uint64_t line_bytes, auto fetch) {
    Entry& entry = entries_[demand.instruction];
    const auto stride = static_cast<int64_t>(demand.address - entry.address);
    // A load and a store of one place are one step.
    if (stride == 0) return;
    entry.address = demand.address;
    if (std::exchange(entry.stride, stride) != stride) return;
    const auto line = static_cast<int64_t>(line_bytes);
    const int64_t step = stride > 0 ? std::max(stride, line) : std::min(stride, -line);
    const uint64_t target = (demand.address + step) & -line_bytes;
    if (std::exchange(entry.target, target) != target) fetch(target);
  }

 private:
  struct Entry {
    uint64_t address = 0;
    int64_t stride = 0;
    uint64_t target = UINT64_MAX;
  };

  InstructionTable<Entry> entries_;
};

/// As today's processors have it. It runs up to 16 steps ahead of an instruction that keeps its
/// stride, or that moves through nearby lines in one direction.
class RunAheadPrefetcher {
 public:
  [[gnu::always_inline]] void observe(const Demand& demand, const auto& /*request*/,
                                      uint64_t line_bytes, auto fetch) {
    Entry& entry = entries_[demand.instruction];
    const auto step =
        static_cast<int64_t>(demand.address - std::exchange(entry.address, demand.address));
    if (step == 0) return;
    const auto line = static_cast<int64_t>(line_bytes);
    const int64_t last_step = std::exchange(entry.step, step);
    const bool strides = step == last_step && std::abs(step) <= kMaxStrideBytes;
    const bool is_regular =
        strides || (std::abs(step) <= kMaxLinesSkipped * line && (step ^ last_step) >= 0);
    entry.confidence = std::clamp(entry.confidence + (is_regular ? 1 : -1), 0, 3);
    if (entry.confidence < 2 || !is_regular) return;

    const int64_t unit = strides && std::abs(step) > line ? step : step > 0 ? line : -line;
    const int64_t size = std::abs(unit);
    int64_t lead = static_cast<int64_t>(entry.frontier - demand.address) * (unit > 0 ? 1 : -1);
    if (lead <= -size || lead >= (kStepsAhead + 1) * size) {
      entry.frontier = demand.address;
      lead = 0;
    }
    lead = std::max<int64_t>(lead, 0);
    for (int count = 0; count < kFetchesAtOnce && lead < kStepsAhead * size;
         ++count, lead += size) {
      fetch(entry.frontier += unit);
    }
  }

 private:
  static constexpr int64_t kMaxStrideBytes = 2048;
  static constexpr int64_t kMaxLinesSkipped = 4;
  static constexpr int64_t kStepsAhead = 16;
  static constexpr int kFetchesAtOnce = 3;

  struct Entry {
    uint64_t address = 0;
    int64_t step = 0;
    /// The last address that was fetched.
    uint64_t frontier = 0;
    int confidence = 0;
  };

  InstructionTable<Entry> entries_;
};

/// Remembers which line each instruction lacked after each line, and fetches it the next time.
/// A line that was there only by a prefetch counts as lacking, so that a chain goes on.
class TemporalPrefetcher {
 public:
  void observe(const Demand& demand, MissCounter::Request request, uint64_t line_bytes,
               auto fetch) {
    if (request.outcome == Outcome::hit) return;
    const uint64_t line = demand.address & -line_bytes;
    const uint64_t key = (line * kGoldenRatio + demand.instruction + 1) * kGoldenRatio;
    const uint64_t last = std::exchange(last_keys_[demand.instruction], key);
    if (last != 0 && last != key) entry_of(last) = {last, line};
    if (entry_of(key).key == key) fetch(entry_of(key).next_line);
  }

 private:
  static constexpr int kEntryBits = 22;

  struct Entry {
    /// A hash of an instruction and a line.
    uint64_t key;
    uint64_t next_line;
  };

  Entry& entry_of(uint64_t key) { return entries_[key >> (64 - kEntryBits)]; }

  InstructionTable<uint64_t> last_keys_;
  LargeVector<Entry> entries_{size_t{1} << kEntryBits};
};

}  // namespace refprof
