#pragma once

#include <memory>
#include <span>
#include <vector>

#include "features/advise/walks.h"

namespace refprof {

/// For each block of the run, its place in the pools, counted in nodes.
using PoolSlots = std::vector<uint64_t>;

/// Replays the site's allocations and frees in pools that reuse their own slots and grow in chunks.
PoolSlots place_in_pools(Placement placement, SiteId site, std::span<const VisitedBlock> visited,
                         const StepTables& tables);

/// Where the bytes of a site's objects lie after a change.
class NewLayout {
 public:
  /// `first_fields` go first, or are the hot part. `slots` is null if the placement is unchanged.
  NewLayout(const Site& site, FieldChange change, std::span<const uint32_t> first_fields,
            std::shared_ptr<const PoolSlots> slots);

  /// Of a node, or of its hot part.
  uint64_t node_bytes() const { return node_bytes_; }

  /// For a byte of the site that now lies at `address`.
  uint64_t address_of(uint64_t address, BlockId block, uint64_t offset) const {
    const uint64_t within = offset < old_bytes_ ? offset : offset % old_bytes_;
    const uint64_t moved = new_offsets_.empty() ? within : new_offsets_[within];
    if (moved >= node_bytes_) return address;
    if (slots_) return kMovedHeap + (*slots_)[block] * node_bytes_ + moved;
    if (packs_elements_) return kMovedHeap + (address - within) / old_bytes_ * node_bytes_ + moved;
    return address - within + moved;
  }

 private:
  uint64_t old_bytes_;
  uint64_t node_bytes_;
  bool packs_elements_;
  /// For each old offset; empty if the fields stay. A split's cold part stays where it was.
  std::vector<uint64_t> new_offsets_;
  std::shared_ptr<const PoolSlots> slots_;
};

}  // namespace refprof
