#pragma once

#include <array>
#include <vector>

#include "analysis/machine/cache.h"
#include "analysis/replay/steps.h"
#include "analysis/replay/tag_sets.h"

namespace refprof {

/// The line that advice reckons with, whatever the shapes of the caches say.
inline constexpr uint64_t kModelLineBytes = 64;

/// The most that one program can hope for here: the last of three levels is shared by many cores.
HierarchyShape share_of_host();

/// The time that a processor takes for a sequence of steps, in nanoseconds. Misses overlap within a
/// window unless one needs the other's value or a branch between them surprises; regular addresses
/// are prefetched; pages have to be translated; and memory has a bandwidth. The constants are
/// typical of current x86 servers: the model is for ranking layouts, not for absolute times.
class CostModel {
 public:
  /// Without levels, every reference hits: the time that no layout can beat.
  CostModel(const HierarchyShape& machine, bool huge_pages);

  /// Runs the step at this address, and returns how much later that makes the run end.
  double run(const ReplayStep& step, uint64_t address);
  /// A prefetch instruction. If `chained`, its address comes from the node of the latest step.
  void prefetch(uint64_t address, bool chained);

  /// The bytes that came from memory. If the caches could hold them, the run fits.
  uint64_t memory_bytes() const { return memory_bytes_; }

 private:
  static constexpr size_t kWindow = 64;

  /// A first-level cache or TLB, which knows when each of its lines arrives.
  struct FirstLevel {
    explicit FirstLevel(const CacheShape& shape) : cache(shape), ready(shape.lines + 1) {}
    Cache cache;
    std::vector<double> ready;
  };
  /// What the hardware prefetcher knows of one instruction.
  struct Pattern {
    uint64_t address = 0;
    int64_t step = 0;
    uint64_t frontier = 0;
    int confidence = 0;
  };

  /// These return when the result is there, for a request that can start at `time`.
  double load(uint64_t address, double time, bool streamed);
  double fetch_outer(uint64_t address, double time, bool streamed);
  double translate(uint64_t page, double time);
  void prefetch_pattern(Pattern& pattern, uint64_t address, double time);

  bool is_perfect_;
  FirstLevel first_cache_;
  std::vector<TagSets> outer_caches_;
  FirstLevel first_tlb_;
  TagSets second_tlb_;
  int page_bits_;
  std::vector<Pattern> patterns_;

  uint64_t count_ = 0;
  double dispatched_ = 0;
  double last_loaded_ = 0;
  double bus_free_ = 0;
  std::array<double, kWindow> completed_{};
  std::array<double, kWindow> retired_{};
  uint64_t memory_bytes_ = 0;
};

}  // namespace refprof
