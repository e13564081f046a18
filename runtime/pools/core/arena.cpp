// Places and grows the arena, and decides when unused slabs go back to the system.
#include "pools/core/arena.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <span>

namespace refprof::pools {

namespace {

constexpr size_t kSlabMarkBytes =
    kSlabBytes / kPoolAlignment / BlockMarks::kWordGranules * sizeof(BlockMarks::Word);

/// The system maps new memory next to the old. So an arena keeps this many times its size away
/// from its own code, whose address is random. Each arena of a process takes the next free place.
constexpr uint64_t kFirstPlace = 16;
constexpr uint64_t kLastPlace = 512;

uint64_t rounded_up(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) / unit * unit; }

bool is_memory_limited() {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur < kMaxArenaBytes;
  });
}

}  // namespace

bool Arena::open(size_t bytes) {
  // The end of the last slab needs a granule's number too.
  most_slabs_ = std::min(bytes, kMaxArenaBytes - kSlabBytes) / kSlabBytes;
  const uint64_t marks_offset = rounded_up(most_slabs_ * sizeof(Slab), kPageBytes);
  const uint64_t offset = rounded_up(marks_offset + most_slabs_ * kSlabMarkBytes, kRegionBytes);
  const uint64_t size = offset + rounded_up(most_slabs_ * kSlabBytes, kRegionBytes);
  const uint64_t code = rounded_up(reinterpret_cast<uint64_t>(&rounded_up), kRegionBytes);
  for (uint64_t place = kFirstPlace; place <= kLastPlace; ++place) {
    const uint64_t tables = code > kLastPlace * size ? code - place * size : code + place * size;
    slab_table_ = GrowingRange(tables);
    if (!slab_table_.extend_to(sizeof(Slab))) continue;
    slabs_ = reinterpret_cast<Slab*>(tables);
    mark_table_ = GrowingRange(tables + marks_offset);
    marks_ = BlockMarks(reinterpret_cast<BlockMarks::Word*>(tables + marks_offset));
    start_ = tables + offset;
    return true;
  }
  return false;
}

void Arena::close() {
  const size_t count = bytes_ / kSlabBytes;
  for (size_t first = 0; first < count; first += kRegionSlabs) {
    if (slabs_[first].is_unmapped) continue;
    unmap_pages(reinterpret_cast<void*>(start_of(slabs_[first])),
                std::min(kRegionSlabs, count - first) * kSlabBytes);
  }
  mark_table_.unmap();
  // The slab table reserves the arena's place, so it is unmapped last.
  slab_table_.unmap();
  std::construct_at(this);
}

Slab* Arena::take_slab(bool will_be_filled) {
  Slab* slab = nullptr;
  {
    const std::lock_guard guard(mutex_);
    if (spare_.front() != nullptr) {
      slab = spare_.front()->previous;
      unlist(*slab);
      ++used_count_;
      return slab;
    }
    slab = take_unused_slab();
    if (slab == nullptr) return nullptr;
    ++growth_;
    ++used_count_;
  }
  if (populates_ && will_be_filled && !has_huge_pages_) {
    advise_pages(start_of(*slab), kSlabBytes, MADV_POPULATE_WRITE);
  }
  return slab;
}

Slab* Arena::take_unused_slab() {
  if (purged_.front() == nullptr && unmapped_.front() != nullptr) map_region_again();
  if (Slab* slab = purged_.front()) {
    if (spare_limit_ < most_spares() && !is_memory_limited()) ++spare_limit_;
    unlist(*slab);
    return slab;
  }
  return touched_count_ < bytes_ / kSlabBytes || grow() ? &slabs_[touched_count_++] : nullptr;
}

/// Grows by an eighth at most, and by whole regions once the arena is large.
bool Arena::grow() {
  const bool is_huge = has_huge_pages_ && touched_count_ >= kRegionSlabs;
  const size_t step = is_huge
                          ? kRegionSlabs
                          : std::clamp<size_t>(std::bit_floor(touched_count_ / 8), 1, kRegionSlabs);
  const size_t count = std::min(touched_count_ + step, most_slabs_);
  if (count == touched_count_ || !slab_table_.extend_to(count * sizeof(Slab)) ||
      !mark_table_.extend_to(count * kSlabMarkBytes) ||
      !map_pages_at(start_ + bytes_, count * kSlabBytes - bytes_)) {
    return false;
  }
  if (is_huge) advise_pages(start_ + bytes_, count * kSlabBytes - bytes_, MADV_HUGEPAGE);
  bytes_ = count * kSlabBytes;
  return true;
}

void Arena::return_slab(Slab& slab) {
  slab.user.store(nullptr, std::memory_order_relaxed);
  const std::lock_guard guard(mutex_);
  --used_count_;
  const size_t limit = std::min(spare_limit_, most_spares());
  list_as_unused(slab, spare_count_ >= limit);
  purge_spares_beyond(limit);
}

bool Arena::release_spares() {
  if (!mutex_.lock_unless_stuck()) return false;
  const bool had_spares = spare_count_ != 0;
  spare_limit_ = kFirstSpareSlabs;
  purge_spares_beyond(0);
  mutex_.unlock();
  return had_spares;
}

void Arena::purge_spares_beyond(size_t count) {
  while (spare_count_ > count) {
    Slab& coldest = *spare_.front();
    unlist(coldest);
    list_as_unused(coldest, true);
  }
}

void Arena::list_as_unused(Slab& slab, bool purges) {
  slab.is_purged = purges;
  if (slab.is_purged) advise_pages(start_of(slab), kSlabBytes, MADV_DONTNEED);
  list(slab);
  Slab& first = first_in_region(slab);
  // A few spare slabs must not keep the addresses of their whole regions.
  if (first.unused_in_region == kRegionSlabs &&
      std::ranges::any_of(std::span(&first, kRegionSlabs), &Slab::is_purged)) {
    unmap_region(first);
  }
}

void Arena::unmap_region(Slab& first) {
  for (Slab& slab : std::span(&first, kRegionSlabs)) {
    unlist(slab);
    slab.is_unmapped = true;
  }
  if (!unmap_pages(reinterpret_cast<void*>(start_of(first)), kRegionBytes)) {
    return list_region(first);
  }
  unmapped_.push_back(&first);
}

void Arena::map_region_again() {
  Slab& first = *unmapped_.front();
  if (!map_pages_at(start_of(first), kRegionBytes)) return unmapped_.rotate();
  if (has_huge_pages_) advise_pages(start_of(first), kRegionBytes, MADV_HUGEPAGE);
  unmapped_.remove(&first);
  list_region(first);
}

void Arena::list_region(Slab& first) {
  for (Slab& slab : std::span(&first, kRegionSlabs)) {
    slab.is_unmapped = false;
    slab.is_purged = true;
    list(slab);
  }
}

void Arena::list(Slab& slab) {
  (slab.is_purged ? purged_ : spare_).push_back(&slab);
  if (!slab.is_purged) ++spare_count_;
  ++first_in_region(slab).unused_in_region;
}

void Arena::unlist(Slab& slab) {
  (slab.is_purged ? purged_ : spare_).remove(&slab);
  if (!slab.is_purged) --spare_count_;
  --first_in_region(slab).unused_in_region;
}

size_t Arena::peak_bytes() const { return touched_count_ * (kSlabBytes + kSlabMarkBytes); }

}  // namespace refprof::pools
