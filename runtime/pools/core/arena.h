// The memory of all pools, which is handed to threads in slabs of 64 KiB.
#pragma once

#include <algorithm>

#include "pools/core/block_marks.h"
#include "pools/core/mutex.h"
#include "pools/core/pages.h"
#include "pools/core/ring.h"

namespace refprof::pools {

class ThreadPools;

inline constexpr size_t kMaxArenaBytes = size_t{1} << 36;
inline constexpr int kSlabBits = 16;
inline constexpr size_t kSlabBytes = size_t{1} << kSlabBits;

/// Describes a piece of the arena that one thread divides into chunks of one size.
struct Slab {
  /// Null while it is unused. Only that thread may read the list and the counts of chunks.
  std::atomic<ThreadPools*> user;
  Slab* previous;
  Slab* next;
  void* free_chunks;
  /// The chunks after these have never been handed out.
  uint16_t carved;
  uint16_t in_use;
  uint8_t chunk_bits;
  /// The slab is unused, and has given its memory back.
  bool is_purged;
  /// Its addresses are the system's again, so another allocator may have them.
  std::atomic<bool> is_unmapped;
  /// How many slabs of the region are unused. Only the region's first slab keeps this.
  uint8_t unused_in_region;
};

/// One range of addresses for all pools, so that a comparison tells whose a block is. The range
/// lies far from other memory and is not reserved: only what is in use counts against the limits of
/// the process, and goes into its core dump.
class Arena {
 public:
  /// Finds a place where it can grow to `bytes`.
  bool open(size_t bytes);
  void close();
  /// From now on, one call brings in all pages of a slab that will be filled, which is cheaper than
  /// their faults.
  void populate_slabs() { populates_ = true; }
  /// For all but its first region. That saves more, but a virtual machine can be slow to supply
  /// them.
  void use_huge_pages() { has_huge_pages_ = true; }

  /// Whether a slab describes the address.
  bool spans(uint64_t address) const {
    return address - start_ < bytes_.load(std::memory_order_relaxed);
  }
  bool contains(uint64_t address) const {
    return spans(address) && !slab_at(address).is_unmapped.load(std::memory_order_relaxed);
  }
  Slab& slab_at(uint64_t address) const { return slabs_[(address - start_) >> kSlabBits]; }
  uint64_t start_of(const Slab& slab) const { return start_ + (&slab - slabs_) * kSlabBytes; }
  Granule granule_at(uint64_t address) const {
    return static_cast<Granule>((address - start_) / kPoolAlignment);
  }
  uint64_t address_of(Granule granule) const { return start_ + granule * kPoolAlignment; }
  const BlockMarks& marks() const { return marks_; }

  /// Null if the arena is full, or the system has no more memory for the process.
  Slab* take_slab(bool will_be_filled);
  void return_slab(Slab& slab);
  /// Gives the memory of all unused slabs back, and returns whether they had any. It gives up if
  /// the lock stays taken, as it may be in a signal handler or in the child of a bare `clone`.
  bool release_spares();
  /// How many slabs it has taken from the system so far, counting those that it took again.
  uint32_t growth() const { return growth_.load(std::memory_order_relaxed); }
  /// The most that was in use at once, with its marks.
  size_t peak_bytes() const;

  Mutex& mutex() { return mutex_; }

 private:
  /// Unused slabs stay resident up to a limit. It grows when the program asks for returned memory
  /// again, so that one which builds and frees in turn does not pay for the page faults each time.
  /// It does not grow in a process whose memory is limited. No other allocator can use spare slabs,
  /// so beyond a few they may only be a share of those in use.
  static constexpr size_t kFirstSpareSlabs = 32;
  static constexpr size_t kFewSpareSlabs = 64;
  static constexpr size_t kSpareOneIn = 8;
  /// Addresses go back to the system in regions, as a process may have only so many mappings.
  static constexpr size_t kRegionSlabs = 32;
  static constexpr size_t kRegionBytes = kRegionSlabs * kSlabBytes;

  Slab* take_unused_slab();
  bool grow();
  size_t most_spares() const { return std::max(kFewSpareSlabs, used_count_ / kSpareOneIn); }
  void purge_spares_beyond(size_t count);
  Slab& first_in_region(const Slab& slab) const {
    return slabs_[(&slab - slabs_) / kRegionSlabs * kRegionSlabs];
  }
  void unmap_region(Slab& first);
  void map_region_again();
  void list_region(Slab& first);
  void list_as_unused(Slab& slab, bool purges);
  void list(Slab& slab);
  void unlist(Slab& slab);

  uint64_t start_ = 0;
  /// How far it has grown.
  std::atomic<size_t> bytes_ = 0;
  Slab* slabs_ = nullptr;
  BlockMarks marks_;
  bool populates_ = false;
  bool has_huge_pages_ = false;

  alignas(64) Mutex mutex_;
  GrowingRange slab_table_;
  GrowingRange mark_table_;
  size_t most_slabs_ = 0;
  size_t touched_count_ = 0;
  size_t used_count_ = 0;
  std::atomic<uint32_t> growth_ = 0;
  /// Unused slabs that are still resident, with the most recently used one last.
  Ring<Slab> spare_{};
  size_t spare_count_ = 0;
  size_t spare_limit_ = kFirstSpareSlabs;
  /// Slabs that have addresses but no memory, and the first slabs of regions that have neither.
  Ring<Slab> purged_{};
  Ring<Slab> unmapped_{};
};

}  // namespace refprof::pools
