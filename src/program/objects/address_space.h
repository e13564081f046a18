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

  ObjectId object_at(uint64_t address) const {
    return kind == RegionKind::heap ? base : base + address;
  }
};

/// What every access needs of its region, in one word so that many fit in the host's caches.
struct RegionWord {
  static constexpr uint64_t kObjectPart = (uint64_t{1} << kObjectBits) - 1;
  static constexpr uint64_t kIsStack = uint64_t{1} << 62;
  static constexpr uint64_t kNamesBytes = uint64_t{1} << 63;

  static RegionWord of(const Region& region) {
    return {(region.base & kObjectPart) | (region.kind == RegionKind::stack ? kIsStack : 0) |
            (region.kind == RegionKind::heap ? 0 : kNamesBytes)};
  }
  ObjectId object_at(uint64_t address) const {
    return (bits + (address & static_cast<int64_t>(bits) >> 63)) & kObjectPart;
  }
  /// All ones for a stack, and else 0.
  uint32_t stack_mask() const {
    return static_cast<uint32_t>(static_cast<int64_t>(bits << 1) >> 63);
  }

  uint64_t bits;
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

  /// The tables that `find` reads, for loops. They are valid until the regions change.
  struct Finder {
    ShadowMap::Near shadow;
    const RegionWord* regions;
    size_t shadow_entries;
  };
  Finder finder() const { return {shadow_.near(), words_.begin(), shadow_.table_entries()}; }

  /// Writes each access's index into Finder::regions, or 0 if it is in no region or at a far
  /// address. The loop is short, so that many of its cache misses overlap.
  [[gnu::noinline]] void find_all(std::span<const Access> accesses, uint32_t* indices);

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
    return shadow_.memory_bytes() + regions_.memory_bytes() + words_.memory_bytes() +
           links_.memory_bytes();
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
  /// others costs 18 KiB, and a short trace of such blocks must not fill the memory.
  uint64_t shadow_room_bytes_ = 128 << 20;
  /// `find_all` takes a shorter way while the accesses keep to large regions, and tries it again
  /// after this many calls.
  uint32_t calls_without_branches_ = 0;
  LargeVector<Region> regions_;
  LargeVector<RegionWord> words_;
  LargeVector<Links> links_;
  std::vector<uint32_t> unused_;
};

}  // namespace refprof
