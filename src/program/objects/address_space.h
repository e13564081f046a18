// The live regions of a program's memory, and which is the innermost at an address. Regions nest: a
// pool's object lies in its arena, and a thread's stack may lie in a heap block.
#pragma once

#include <cstdint>
#include <vector>

#include "base/large_vector.h"
#include "input/trace/event.h"
#include "program/objects/reference.h"
#include "program/objects/shadow_map.h"

namespace refprof {

enum class RegionKind : uint8_t { none, heap, stack, module };

/// A live heap block, stack or module.
struct Region {
  /// A heap block's object id. In other regions each byte is an object, with id `base + address`.
  ObjectId base;
  uint64_t start;
  uint64_t size_bytes;
  uint32_t parent;
  RegionKind kind;
  /// See Allocation::in_pool.
  bool in_pool;
  /// Masks of all ones or all zeros. They follow from `kind`, and save each access a comparison.
  int8_t is_one_object;
  int8_t is_stack;

  ObjectId object_at(uint64_t address) const { return base + (address & ~int64_t{is_one_object}); }
};

/// Which allocator a heap block is from: see Allocation.
struct BlockSource {
  bool in_pool = false;
  uint32_t pool = 0;
  bool operator==(const BlockSource&) const = default;
};

class AddressSpace {
 public:
  static constexpr uint64_t kMaxRegionBytes = uint64_t{1} << 38;

  AddressSpace();

  /// A faster `find` for loops, valid until the next region is added.
  struct Finder {
    ShadowMap::Near shadow;
    const Region* regions;

    /// The index in `regions`, which is 0 for none. The address must be below
    /// ShadowMap::kNearLimit.
    uint32_t find(uint64_t address) const { return shadow.find(address); }
  };
  Finder finder() const { return {shadow_.near(), regions_.begin()}; }

  /// Asks the host for what `find` will read, so that a large heap's misses overlap.
  void load_ahead(std::span<const Access> accesses) const;

  /// An address in no region gives a region of kind `none`, which knows no object ids.
  const Region& find(uint64_t address) const { return regions_[shadow_.find(address)]; }

  /// Also removes regions that hold `start` but not all of the new one: their frees were missed.
  void add(RegionKind kind, uint64_t start, uint64_t size_bytes, ObjectId base,
           BlockSource source = {});
  /// The innermost region of that kind which begins at `start`, or null.
  const Region* starting_at(RegionKind kind, uint64_t start, BlockSource source = {}) const;
  BlockSource source_of(const Region& region) const {
    return {region.in_pool, links_[&region - regions_.begin()].pool};
  }
  /// Calls `visit` for the region and all inside it, inner ones first.
  template <typename Visit>
  void visit_outwards(const Region& region, const Visit& visit) const {
    for (uint32_t child = links_[&region - regions_.begin()].first_child; child != 0;
         child = links_[child].next) {
      visit_outwards(regions_[child], visit);
    }
    visit(region);
  }
  /// Also removes the regions inside it.
  void remove(const Region& region);

  std::vector<ObjectId> heap_objects() const;
  size_t memory_bytes() const {
    return shadow_.memory_bytes() + regions_.memory_bytes() + links_.memory_bytes();
  }

 private:
  /// Links the regions that lie directly inside one parent. Outermost regions are in no list.
  struct Links {
    uint32_t first_child, next, previous;
    /// BlockSource::pool, kept out of Region because every access reads that.
    uint32_t pool;
  };

  void retire(uint32_t index);

  ShadowMap shadow_;
  /// The limit on the shadow map's memory, which rises with each region. A small block far from all
  /// others costs 66 KiB, and a short trace of such blocks must not fill the memory.
  uint64_t shadow_room_bytes_ = 128 << 20;
  LargeVector<Region> regions_;
  LargeVector<Links> links_;
  std::vector<uint32_t> unused_;
};

}  // namespace refprof
