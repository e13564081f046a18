// The half of the cost meter that runs on a thread of its own: it gives each touch of a line its
// level and its pattern, and counts them by instruction.
#pragma once

#include <memory>

#include "analysis/costs/line_watch.h"
#include "analysis/costs/stalls.h"
#include "analysis/profile/profile.h"

namespace refprof {

/// Further threads share the cores of earlier ones.
inline constexpr uint32_t kStandardCores = 64;

/// What one core is told, in the order of its thread.
struct CoreEvent {
  static constexpr uint32_t kWideSpacing = 4;
  /// A sampled touch is `kSampledTouch` plus twice the number of its use, plus 1 if it has the
  /// weight `kWideSpacing`.
  enum Kind : uint32_t {
    kTouch,
    /// These three have no address.
    kNextEpoch,
    kStartWatch,
    kWatchedTurnEnd,
    /// Any reference during a watch, after its touch. It has its size in place of an instruction.
    kWatchedReference,
    kSampledTouch
  };

  uint64_t address;
  uint32_t pc_or_size;
  uint32_t kind;
};

/// What happened to one instruction's references.
struct PcMisses {
  /// By pattern, and by the number of caches that lacked the line. Hits are not all counted.
  std::array<std::array<uint64_t, 4>, kPatterns> lookups{};
  uint64_t tlb_misses = 0;
  uint64_t watched_lines = 0;
  uint64_t used_bytes = 0;
  /// The rest is not the tally's to fill in. These two are estimates.
  uint64_t heap_splits = 0;
  uint64_t falsely_shared = 0;
  /// For a prefetch instruction, the share of its runs that were not too late.
  double timely_share = 0;

  uint64_t l1_misses(Pattern pattern) const {
    return lookups[pattern][1] + lookups[pattern][2] + lookups[pattern][3];
  }
  /// All but the references.
  Cost cost(Wait wait) const;
};

class MissTally {
 public:
  void add(uint32_t core, std::span<const CoreEvent> events);
  /// By PcId.
  std::vector<PcMisses> take_counts() { return std::move(counts_); }
  /// By use: the sum of its sampled touches.
  const std::vector<Cost>& sampled_misses() const { return sampled_; }
  size_t memory_bytes() const;
  void drop_cores() { cores_ = {}; }

 private:
  /// An instruction's latest line and its step there, cut to 32 bits.
  struct Stride {
    uint32_t line = 0;
    uint32_t step = 0;
  };
  struct Core {
    StandardCore caches;
    std::array<Stride, 2048> strides{};
    /// Of the latest miss.
    uint32_t missed_line = 0;
    uint32_t missed_level = 0;
    LineWatch watch;
  };
  struct Outcome {
    Pattern pattern;
    uint8_t level;
    uint8_t tlb_misses;
  };

  /// Takes the touches that `events` begin with, and returns their number.
  size_t add_touches(Core& core, std::span<const CoreEvent> events);
  static Outcome outcome_of(Core& core, const CoreEvent& touch, StandardCore::Lookup found);
  /// For any event but a touch.
  void handle(Core& core, const CoreEvent& event);

  std::array<std::unique_ptr<Core>, kStandardCores> cores_;
  std::vector<PcMisses> counts_;
  std::vector<Cost> sampled_;
};

}  // namespace refprof
