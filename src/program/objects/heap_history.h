// Every heap block of a run and the order of allocations and frees, so that a replay can move them.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <mutex>

#include "abi/contract.h"
#include "base/large_vector.h"
#include "base/spool.h"
#include "program/objects/object_names.h"

namespace refprof {

/// Numbers a run's heap blocks in the order of allocation, from 1.
enum BlockId : uint32_t { kNoBlock = 0 };

/// A register or stack word at an allocation. One that points into a heap block is kept as a place
/// in that block, so that it moves when the block does.
class BlockHint {
 public:
  BlockHint() = default;
  explicit BlockHint(uint64_t value) : bits_(value & ~kInBlock) {}
  BlockHint(BlockId block, uint64_t offset) : bits_(kInBlock | offset << 32 | block) {}

  BlockId block() const {
    return (bits_ & kInBlock) != 0 ? static_cast<BlockId>(bits_ & UINT32_MAX) : kNoBlock;
  }
  uint64_t offset() const { return (bits_ & ~kInBlock) >> 32; }
  /// Equal for equal values, and never an address of this process.
  uint64_t key() const { return bits_ ^ kInBlock >> 1; }

 private:
  static constexpr uint64_t kInBlock = uint64_t{1} << 63;
  uint64_t bits_;
};

struct HeapHistory {
  struct Block {
    uint64_t start;
    uint64_t size_bytes;
    ContextId context;
  };

  /// By BlockId.
  LargeVector<Block> blocks{1};
  /// A block's first mention is its allocation, and the second its end.
  LargeVector<BlockId> events;
  /// The blocks of each batch of object ids. A recursion can leave one block in every batch.
  std::vector<absl::InlinedVector<BlockId, 4>> blocks_of_batch;

  bool has_hints() const { return hinted_blocks_ > 0; }
  /// By BlockId, for an index of pools::kHintNames. It ends with the last block that has hints.
  LargeVector<BlockHint> read_hints(size_t hint) const {
    static std::mutex reading;
    const std::lock_guard guard(reading);
    LargeVector<BlockHint> column;
    hints_[hint].read([&](std::span<const BlockHint> part) { column.append(part); });
    return column;
  }
  BlockId block_of(ObjectId heap_object) const {
    const auto [batch, index] = ObjectNames::place_in_batch(heap_object);
    return blocks_of_batch[batch][index];
  }

  /// Adds a block, and then the `words` that were at hand when it was allocated.
  void add(ObjectId object, const Block& block, std::span<const uint64_t> words,
           const AddressSpace& space) {
    const auto id = static_cast<BlockId>(blocks.size());
    const auto [batch, index] = ObjectNames::place_in_batch(object);
    if (batch == blocks_of_batch.size()) blocks_of_batch.emplace_back();
    REFPROF_ASSERT(index == blocks_of_batch.at(batch).size());
    blocks_of_batch[batch].push_back(id);
    events.push_back(id);
    blocks.push_back(block);
    if (words.empty()) return;
    for (; hinted_blocks_ < id; ++hinted_blocks_) {
      for (Spool<BlockHint>& column : hints_) column.push_back({});
    }
    ++hinted_blocks_;
    for (size_t hint = 0; hint < hints_.size(); ++hint) {
      const uint64_t word = hint < words.size() ? words[hint] : 0;
      const Region& region = space.find(word);
      hints_[hint].push_back(region.kind == RegionKind::heap
                                 ? BlockHint(block_of(region.base), word - region.start)
                                 : BlockHint(word));
    }
  }

 private:
  /// They would be most of the history's memory, and only a few are needed at a time.
  mutable std::array<Spool<BlockHint>, pools::kHintNames.size()> hints_;
  size_t hinted_blocks_ = 0;
};

}  // namespace refprof
