// A hash table with linear probing, which is emptied instead of deleting from it.
#include "pools/core/latest_blocks.h"

#include <algorithm>
#include <span>
#include <utility>

#include "pools/core/pages.h"

namespace refprof::pools {

Granule& LatestBlocks::of(uint32_t pool, uint64_t key, uint64_t most_slots) {
  if (4 * used_count_ >= 3 * slot_count_) make_room(most_slots);
  if (slots_ == nullptr) return spare_ = 0;
  const uint64_t mixed = (key ^ key >> 17) + (uint64_t{pool} << 48);
  const auto tag = static_cast<uint32_t>(mixed * 0x9e3779b97f4a7c15 >> 32 | 1);
  Slot& slot = slot_for(tag);
  used_count_ += std::exchange(slot.tag, tag) == 0 ? 1 : 0;
  return slot.block;
}

LatestBlocks::Slot& LatestBlocks::slot_for(uint32_t tag) {
  uint64_t at = tag * slot_count_ >> 32;
  while (slots_[at].tag != tag && slots_[at].tag != 0) at = (at + 1) & (slot_count_ - 1);
  return slots_[at];
}

void LatestBlocks::make_room(uint64_t most_slots) {
  const std::span old(slots_, slot_count_);
  const uint64_t count = std::max(2 * slot_count_, kPageBytes / sizeof(Slot));
  auto* larger = old.empty() || count <= most_slots
                     ? static_cast<Slot*>(map_pages(count * sizeof(Slot)))
                     : nullptr;
  if (larger == nullptr) {
    std::ranges::fill(old, Slot{});
    used_count_ = 0;
    return;
  }
  slots_ = larger;
  slot_count_ = count;
  for (const Slot& slot : old) {
    if (slot.tag != 0) slot_for(slot.tag) = slot;
  }
  if (!old.empty()) unmap_pages(old.data(), old.size_bytes());
}

void LatestBlocks::release_memory() {
  if (slots_ != nullptr) unmap_pages(slots_, slot_count_ * sizeof(Slot));
}

}  // namespace refprof::pools
