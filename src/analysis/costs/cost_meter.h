// Runs all references of a recording through the standard machine, and counts their misses by
// instruction. Each thread has a core of its own, and samples are chosen by counting its
// references, so the result depends neither on timing nor on how the source batches them.
#pragma once

#include <memory>

#include "analysis/costs/busy_lines.h"
#include "analysis/costs/line_watch.h"
#include "analysis/costs/stalls.h"
#include "analysis/costs/use_samples.h"

namespace refprof {

/// What happened to one instruction's references.
struct PcMisses {
  /// By pattern, and by the number of caches that lacked the line. Hits are not all counted.
  std::array<std::array<uint64_t, 4>, kPatterns> lookups{};
  uint64_t tlb_misses = 0;
  uint64_t watched_lines = 0;
  uint64_t used_bytes = 0;
  /// These two are estimates.
  uint64_t heap_splits = 0;
  uint64_t falsely_shared = 0;
  bool is_prefetch = false;

  /// All but the references.
  Cost cost(Wait wait) const;
};

class CostMeter {
 public:
  explicit CostMeter(const RunFacts& facts) : facts_(facts), samples_(facts.objects) {}

  void add(uint32_t thread, const AddressBatch& batch, const AddressSpace& space);
  /// Ends the counting, and returns the counts by PcId.
  std::vector<PcMisses> finish();
  const UseSamples& samples() const { return samples_; }
  size_t memory_bytes() const;

 private:
  /// An instruction's latest line and its step there, cut to 32 bits.
  struct Stride {
    uint32_t line = 0;
    uint32_t step = 0;
  };
  struct Core {
    StandardCore caches;
    std::array<Stride, 2048> strides{};
    uint32_t missed_line = 0;
    /// Its references since the latest turn, and which of this turn's is sampled.
    size_t position = 0;
    size_t sampled_position = 0;
    uint64_t turns = 0;
    uint32_t misses_to_sample = 1;
    uint64_t sampled_misses = 0;
    LineWatch watch;
    BusyLines busy;
  };

  Core& core_of(uint32_t thread);
  /// The references lie within one turn.
  void add_references(Core& core, const Element* elements, std::span<const uint64_t> addresses,
                      const AddressSpace& space);
  template <bool kIsWatching>
  void look_up(Core& core, PcId pc, uint64_t address, const AddressSpace& space);
  void sample_reference(Core& core, PcId pc, uint64_t address, const AddressSpace& space);
  [[gnu::noinline]] void sample_miss(Core& core, PcId pc, uint64_t address,
                                     const AddressSpace& space, Pattern pattern, uint32_t level);
  void turn(Core& core);

  const RunFacts& facts_;
  std::array<std::unique_ptr<Core>, 64> cores_;
  std::vector<PcMisses> counts_;
  UseSamples samples_;
};

}  // namespace refprof
