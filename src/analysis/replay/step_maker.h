// Turns references and loaded pointers into steps.
#pragma once

#include <array>

#include "analysis/replay/steps.h"

namespace refprof {

/// The uses that a replay has met. Each pass meets the same ones, and gives them the same ids.
struct UseTable {
  std::vector<UseKey> keys{1};
  absl::flat_hash_map<std::pair<PcId, SiteId>, UseId> ids;
};

class StepMaker {
 public:
  StepMaker(const HeapHistory& heap, SiteTable& sites, UseTable& uses, StepReader reader);

  /// The references include the loaded pointers.
  void add(uint32_t thread, std::span<const Reference> references);
  /// Hands over the steps that are still held.
  void flush();
  /// The references that follow come after a pause.
  void start_burst();

 private:
  static constexpr size_t kBatchSteps = 1 << 13;

  /// A pointer that was loaded.
  struct Loaded {
    /// The number of the step that loaded it, from 1; 0 if there is none.
    uint64_t time : 63;
    bool is_used : 1;
  };
  /// All that a step needs to know of its heap block, in one place.
  struct alignas(32) Target {
    /// Of the object, after any header.
    uint64_t start;
    /// The latest pointer into it, if it is small.
    Loaded pointer;
    BlockId block;
    uint32_t site : 31;
    bool is_small : 1;
  };
  /// What an instruction touched last, and which instruction came after it.
  struct LastUse {
    UseId use = kNoUse;
    SiteId site{};
    PcId next_pc{};
    SiteTable::Range range;
  };

  Target& target_of(const Reference& reference);
  void add_step(uint32_t thread, const Reference& reference, Target& target);
  void add_pointer(const Reference& pointer, Target& target);
  Loaded* nearest_pointer(uint64_t address);
  bool is_surprise(PcId pc);

  SiteTable& sites_;
  UseTable& uses_;
  StepReader reader_;
  /// The end of the last batch, for steps that look back, and then room for the next batch.
  LargeVector<Step> steps_{Step::kMaxProducerDistance + kBatchSteps};
  std::span<Step> room_{&steps_[Step::kMaxProducerDistance], kBatchSteps};
  size_t filled_ = 0;
  uint32_t burst_ = 0;
  /// It starts high, so that the time 0, which means "never loaded", is too old for a producer.
  uint64_t time_ = Step::kMaxProducerDistance;

  /// The first is for all that lies outside the heap.
  LargeVector<Target> targets_{1};
  /// Where each batch of heap ids begins among the targets.
  std::vector<uint32_t> first_targets_;
  /// The latest few pointers into anything but a small block, and their values.
  std::array<Loaded, 4> other_pointers_{};
  std::array<uint64_t, 4> other_values_{};
  size_t next_other_ = 0;

  std::vector<LastUse> last_uses_{1};
  uint64_t history_ = 0;
  PcId last_pc_{};
  /// A tag, and the instruction that came next.
  std::vector<uint64_t> next_by_history_;
};

}  // namespace refprof
