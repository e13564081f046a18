#include "features/advise/layouts.h"

#include <bit>

#include "base/numbers.h"

namespace refprof {

namespace {

constexpr uint64_t kFirstChunkSlots = 4;
constexpr uint64_t kLargestChunkSlots = 256;
constexpr uint64_t kUnplaced = UINT64_MAX;

struct Pool {
  uint64_t next = 0;
  uint64_t end = 0;
  uint64_t chunk_slots = kFirstChunkSlots;
  std::vector<uint64_t> freed;

  uint64_t take(uint64_t& used_slots) {
    if (!freed.empty()) {
      const uint64_t slot = freed.back();
      freed.pop_back();
      return slot;
    }
    if (next == end) {
      next = used_slots;
      end = used_slots += chunk_slots;
      chunk_slots = std::min(2 * chunk_slots, kLargestChunkSlots);
    }
    return next++;
  }
};

}  // namespace

PoolSlots place_in_pools(Placement placement, SiteId site, std::span<const VisitedBlock> visited,
                         const StepTables& tables) {
  PoolSlots slots(tables.blocks.size(), kUnplaced);
  // Pool 0 takes the blocks that have no other place.
  std::vector<uint32_t> pool_of(slots.size());
  std::vector<Pool> pools(1);
  std::vector<bool> copied(slots.size());
  uint64_t used_slots = 0;
  for (const auto& [block, instance] : visited) {
    if (placement == Placement::by_visit) {
      slots[block] = used_slots++;
      copied[block] = true;
    } else if (placement == Placement::by_instance) {
      pool_of[block] = instance + 1;
      pools.resize(std::max<size_t>(pools.size(), instance + 2));
    }
  }
  for (const BlockId block : tables.heap_events) {
    if (tables.blocks[block].site != site || copied[block]) continue;
    Pool& pool = pools[pool_of[block]];
    if (slots[block] == kUnplaced) {
      slots[block] = pool.take(used_slots);
    } else {
      pool.freed.push_back(slots[block]);
    }
  }
  return slots;
}

NewLayout::NewLayout(const Site& site, FieldChange change, std::span<const uint32_t> first_fields,
                     std::shared_ptr<const PoolSlots> slots)
    : old_bytes_(site.layout.size_bytes),
      node_bytes_(slots ? round_up(old_bytes_, 8) : old_bytes_),
      packs_elements_(site.is_array && change == FieldChange::split),
      slots_(std::move(slots)) {
  if (change == FieldChange::none) return;
  new_offsets_.assign(old_bytes_, kUnplaced);
  uint64_t end = 0;
  uint64_t alignment = 1;
  for (const uint32_t index : first_fields) {
    const Field& field = site.layout.fields[index];
    alignment = std::max(alignment, field.alignment);
    end = round_up(end, std::max<uint64_t>(field.alignment, 1));
    for (uint64_t byte = 0; byte < field.size_bytes && field.offset + byte < old_bytes_; ++byte) {
      new_offsets_[field.offset + byte] = end++;
    }
  }
  if (change == FieldChange::reorder) {
    for (uint64_t& offset : new_offsets_) {
      if (offset == kUnplaced) offset = std::min(end++, old_bytes_ - 1);
    }
  } else if (site.is_array) {
    node_bytes_ = round_up(end, alignment);
  } else {
    // A node needs a pointer to its cold part, and is padded if that saves crossing lines.
    node_bytes_ = round_up(end, 8) + 8;
    if (node_bytes_ <= kModelLineBytes && 4 * node_bytes_ > 3 * std::bit_ceil(node_bytes_)) {
      node_bytes_ = std::bit_ceil(node_bytes_);
    }
  }
}

}  // namespace refprof
