// Every heap block of a run and the order of allocations and frees, so that a replay can move them.
#pragma once

#include <array>

#include "abi/contract.h"
#include "base/large_vector.h"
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
  /// By the index of pools::kHintNames, and then by BlockId; empty if the trace has none.
  std::array<LargeVector<BlockHint>, pools::kHintNames.size()> hints;
  /// By ObjectNames::heap_index.
  LargeVector<BlockId> block_of_object;

  bool has_hints() const { return !hints.front().empty(); }
  BlockId block_of(ObjectId heap_object) const {
    return block_of_object[ObjectNames::heap_index(heap_object)];
  }

  /// Adds a block, and then the `words` that were at hand when it was allocated.
  void add(ObjectId object, const Block& block, std::span<const uint64_t> words,
           const AddressSpace& space) {
    const auto id = static_cast<BlockId>(blocks.size());
    const uint64_t index = ObjectNames::heap_index(object);
    if (index >= block_of_object.size()) block_of_object.extend(index + 1 - block_of_object.size());
    events.push_back(block_of_object[index] = id);
    blocks.push_back(block);
    for (size_t hint = 0; hint < std::min(words.size(), hints.size()); ++hint) {
      const Region& region = space.find(words[hint]);
      hints[hint].extend(id - hints[hint].size());
      hints[hint].push_back(region.kind == RegionKind::heap
                                ? BlockHint(block_of(region.base), words[hint] - region.start)
                                : BlockHint(words[hint]));
    }
  }
};

}  // namespace refprof
