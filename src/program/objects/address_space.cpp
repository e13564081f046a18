// Keeps the regions as a tree, and writes the index of the innermost one into the shadow map.
#include "program/objects/address_space.h"

#include "base/error.h"

namespace refprof {

namespace {

/// Deeper nesting comes only from allocations whose frees were not seen.
constexpr int kMaxNesting = 16;

/// An empty block still has an address of its own.
uint64_t last_address(uint64_t start, uint64_t size_bytes) {
  return start + std::max<uint64_t>(size_bytes, 1) - 1;
}

bool encloses(const Region& outer, const Region& inner, bool have_one_source) {
  const bool repeats = outer.kind == inner.kind && have_one_source && outer.start == inner.start &&
                       outer.size_bytes == inner.size_bytes;
  return !repeats && inner.start >= outer.start &&
         last_address(inner.start, inner.size_bytes) <= last_address(outer.start, outer.size_bytes);
}

}  // namespace

AddressSpace::AddressSpace() : regions_(1), words_(1), links_(1) {}

void AddressSpace::find_all(std::span<const Access> accesses, uint32_t* indices) {
  // Accesses usually come from the other core.
  constexpr size_t kAhead = 256;
  constexpr uint32_t kCallsWithoutBranches = 256;
  const ShadowMap::Near shadow = shadow_.near();
  if (calls_without_branches_ == 0) {
    size_t in_small_regions = 0;
#pragma GCC unroll 2
    for (const Access& access : accesses) {
      __builtin_prefetch(&access + kAhead);
      const uint64_t address = access.address;
      *indices++ = address < ShadowMap::kNearLimit
                       ? shadow.find_with_branches(address, in_small_regions)
                       : 0;
    }
    if (16 * in_small_regions > accesses.size()) calls_without_branches_ = kCallsWithoutBranches;
    return;
  }
  --calls_without_branches_;
#pragma GCC unroll 2
  for (const Access& access : accesses) {
    __builtin_prefetch(&access + kAhead);
    const uint64_t address = access.address;
    *indices++ = address < ShadowMap::kNearLimit ? shadow.find(address) : 0;
  }
}

void AddressSpace::add(RegionKind kind, uint64_t start, uint64_t size_bytes, ObjectId base,
                       BlockSource source) {
  if (size_bytes > kMaxRegionBytes || last_address(start, size_bytes) < start) {
    fail("a block of {} bytes at {:#x} is past the limit of 256 GiB or the end of memory",
         size_bytes, start);
  }
  Region added{base, start, size_bytes, shadow_.find(start), kind, source.in_pool};
  uint32_t& parent = added.parent;
  int depth = 0;
  for (uint32_t outer = parent; outer != 0; outer = regions_[outer].parent) ++depth;
  const auto lies_in = [&](const Region& outer) {
    return encloses(outer, added, source_of(outer) == source);
  };
  while (parent != 0 && (depth-- >= kMaxNesting || !lies_in(regions_[parent]))) {
    const Region& stale = regions_[parent];
    parent = stale.parent;
    // Two blocks that share one 8-byte granule do not overlap.
    if (last_address(stale.start, stale.size_bytes) >= start && stale.start <= start) remove(stale);
  }

  if (unused_.empty()) {
    if (regions_.size() == ShadowMap::kTable) fail("more than 2^31 blocks are live at once");
    unused_.push_back(static_cast<uint32_t>(regions_.size()));
    regions_.extend(1);
    words_.extend(1);
    links_.extend(1);
  }
  const uint32_t index = unused_.back();
  unused_.pop_back();
  regions_[index] = added;
  words_[index] = RegionWord::of(added);
  links_[index].pool = source.pool;
  if (parent != 0) {
    const uint32_t next = std::exchange(links_[parent].first_child, index);
    links_[index].next = next;
    if (next != 0) links_[next].previous = index;
  }
  shadow_.fill(start, last_address(start, size_bytes), index);
  shadow_room_bytes_ += 4096 + size_bytes / 128;
  if (shadow_.memory_bytes() > shadow_room_bytes_) {
    fail("a block at {:#x} is past the limit on small blocks that lie 16 MiB or more apart", start);
  }
}

const Region* AddressSpace::starting_at(RegionKind kind, uint64_t start, BlockSource source) const {
  for (uint32_t index = shadow_.find(start); index != 0; index = regions_[index].parent) {
    const Region& region = regions_[index];
    if (region.kind == kind && region.start == start && source_of(region) == source) return &region;
  }
  return nullptr;
}

void AddressSpace::remove(const Region& region) {
  const auto index = static_cast<uint32_t>(&region - regions_.begin());
  REFPROF_ASSERT(index != 0 && index < regions_.size());
  if (region.parent != 0) {
    const Links links = links_[index];
    (links.previous != 0 ? links_[links.previous].next : links_[region.parent].first_child) =
        links.next;
    if (links.next != 0) links_[links.next].previous = links.previous;
  }
  shadow_.fill(region.start, last_address(region.start, region.size_bytes), region.parent);
  retire(index);
}

std::vector<ObjectId> AddressSpace::heap_objects() const {
  std::vector<bool> is_unused(regions_.size());
  for (const uint32_t index : unused_) is_unused[index] = true;
  std::vector<ObjectId> objects;
  objects.reserve(regions_.size() - unused_.size());
  for (size_t index = 0; index < regions_.size(); ++index) {
    const Region& region = regions_[index];
    if (!is_unused[index] && region.kind == RegionKind::heap) objects.push_back(region.base);
  }
  return objects;
}

void AddressSpace::retire(uint32_t index) {
  for (uint32_t child = links_[index].first_child; child != 0;) {
    retire(std::exchange(child, links_[child].next));
  }
  links_[index] = {};
  unused_.push_back(index);
}

}  // namespace refprof
