#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "abi/contract.h"
#include "analysis/replay/sites.h"
#include "base/large_vector.h"
#include "program/objects/recording.h"

namespace refprof {

/// Numbers the pairs of an instruction and a site that it touches, from 1.
using UseId = uint32_t;
/// Numbers a run's heap blocks in the order of allocation, from 1.
using BlockId = uint32_t;

/// Far from any real address: a replay puts the blocks that it moves from here on.
inline constexpr uint64_t kMovedHeap = uint64_t{1} << 56;

struct UseKey {
  PcId pc{};
  SiteId site = 0;
};

/// A load whose value was seen to be the address that a later reference used.
struct Producer {
  uint64_t offset = 0;
  BlockId block = 0;
  /// 0 if there is no such load.
  UseId use = 0;
};

/// A reference, with what it depends on. None of this changes with the layout.
struct ReplayStep {
  uint64_t address;
  /// In its block or variable.
  uint64_t offset;
  Producer producer;
  /// 0 outside the heap.
  BlockId block;
  UseId use;
  /// How many steps ago the producer was.
  uint16_t producer_distance;
  uint16_t size_bytes;
  bool is_store;
  /// No reference has used the producer's value before.
  bool is_first_use;
  bool loads_pointer;
  /// The instructions before it did not foretell it: a branch was likely mispredicted.
  bool is_surprise;
};

struct BlockFacts {
  uint64_t start;
  uint64_t size_bytes;
  SiteId site;
  /// An index into the run's allocation contexts.
  uint32_t context;
};

/// A hint's value, or the place in a heap block that it points to, which moves with that block.
class BlockHint {
 public:
  BlockHint() = default;
  explicit BlockHint(uint64_t value) : bits_(value & ~kInBlock) {}
  BlockHint(BlockId block, uint64_t offset) : bits_(kInBlock | offset << 32 | block) {}

  /// 0 if it is a plain value.
  BlockId block() const { return (bits_ & kInBlock) != 0 ? static_cast<BlockId>(bits_) : 0; }
  uint64_t offset() const { return (bits_ & ~kInBlock) >> 32; }
  /// Equal for equal values, and never an address of this process.
  uint64_t key() const { return bits_ ^ kInBlock >> 1; }

 private:
  static constexpr uint64_t kInBlock = uint64_t{1} << 63;
  uint64_t bits_;
};
using BlockHints = std::array<BlockHint, pools::kHintNames.size()>;

/// What one pass has seen, apart from the steps. Every pass over a trace sees the same.
struct StepTables {
  std::vector<UseKey> uses{1};
  LargeVector<BlockFacts> blocks{1};
  /// A block's first mention is its allocation, and the second its end.
  LargeVector<BlockId> heap_events;
  /// They are large, so a pass keeps them only if this is set.
  bool keeps_hints = false;
  /// By block, from 1; empty if the trace has none.
  LargeVector<BlockHints> hints;
};

/// Turns references and loaded values into steps, and hands them on in large batches.
class StepMaker final : public ReferenceSink {
 public:
  using Consumer = std::function<void(std::span<const ReplayStep>)>;

  StepMaker(SiteTable& sites, StepTables& tables, Consumer consumer);

  void on_references(uint32_t thread, std::span<const Reference> references) override;
  bool follows_heap() const override { return true; }
  bool follows_pointers() const override { return true; }
  void on_allocation(uint32_t thread, const HeapBlock& block) override;
  void on_free(uint32_t thread, const HeapBlock& block) override;
  void finish() { consumer_(steps_); }

 private:
  /// A pointer that was loaded.
  struct Loaded {
    Producer producer;
    uint64_t time;
    uint64_t value;
    bool used;
  };
  /// What an instruction touched last, and which came after it.
  struct LastUse {
    UseId use = 0;
    SiteId site = 0;
    SiteTable::Range range;
    PcId next_pc{};
  };

  void add_step(const Reference& reference);
  void add_pointer(const Reference& pointer);
  void add_hints(std::span<const Hint> hints);
  BlockId block_of(ObjectId object) const;
  bool is_small(BlockId block) const;
  Loaded* pointer_to(const ReplayStep& step);
  bool is_surprise(PcId pc);

  SiteTable& sites_;
  StepTables& tables_;
  Consumer consumer_;
  std::vector<ReplayStep> steps_;
  uint64_t time_ = 0;

  LargeVector<BlockId> block_of_object_;
  /// The latest pointer to each small block, and the latest few into anything else.
  LargeVector<Loaded> to_block_{1};
  std::array<Loaded, 4> to_others_{};
  size_t next_other_ = 0;

  std::vector<LastUse> last_uses_;
  absl::flat_hash_map<std::pair<PcId, SiteId>, UseId> use_ids_;
  uint64_t history_ = 0;
  PcId last_pc_{};
  /// A tag, and the instruction that came next.
  std::vector<uint64_t> next_by_history_;
};

/// What a run must be recorded with to be replayed.
inline RecordingOptions for_replays(const ReferenceOptions& references) {
  return {.references = references,
          .keeps_values = true,
          .keeps_registers = true,
          .is_replayed = true,
          .allocation_limit = {50'000'000, 20'000'000}};
}

/// One pass over the run, which fills `tables` and hands all its steps to `consumer`.
void replay_steps(Recording& recording, const char* activity, SiteTable& sites, StepTables& tables,
                  const StepMaker::Consumer& consumer);

}  // namespace refprof
