// Remembers the latest block of each small owner, in eight bytes.
#pragma once

#include "pools/core/block_marks.h"

namespace refprof::pools {

/// It knows a key by 32 bits of its hash, and may forget it, which costs only speed. All zeros is
/// an empty table.
class LatestBlocks {
 public:
  /// 0 for a new key. It lasts until the next call. The table stays below `most_slots`.
  Granule& of(uint32_t pool, uint64_t key, uint64_t most_slots);
  void release_memory();

 private:
  struct Slot {
    /// 0 if it is free.
    uint32_t tag;
    Granule block;
  };

  Slot& slot_for(uint32_t tag);
  void make_room(uint64_t most_slots);

  Slot* slots_;
  uint64_t slot_count_;
  uint64_t used_count_;
  /// Stands in when there is no memory.
  Granule spare_;
};

}  // namespace refprof::pools
