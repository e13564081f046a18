// Calls mmap, munmap and madvise, and restores `errno`.
#include "pools/core/pages.h"

#include <sys/mman.h>

#include <cerrno>
#include <utility>

namespace refprof::pools {

namespace {

/// The kernel takes `wanted` if it is free, and else chooses.
void* map_near(void* wanted, size_t bytes) {
  const int saved = errno;
  void* start = mmap(wanted, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  errno = saved;
  return start == MAP_FAILED ? nullptr : start;
}

}  // namespace

void* map_pages(size_t bytes) { return map_near(nullptr, bytes); }

bool map_pages_at(uint64_t start, size_t bytes) {
  void* const wanted = reinterpret_cast<void*>(start);
  void* const mapped = map_near(wanted, bytes);
  if (mapped != wanted && mapped != nullptr) unmap_pages(mapped, bytes);
  return mapped == wanted;
}

bool unmap_pages(void* start, size_t bytes) {
  const int saved = errno;
  const bool is_done = munmap(start, bytes) == 0;
  errno = saved;
  return is_done;
}

void advise_pages(uint64_t start, size_t bytes, int advice) {
  const int saved = errno;
  madvise(reinterpret_cast<void*>(start), bytes, advice);
  errno = saved;
}

bool GrowingRange::extend_to(size_t bytes) {
  if (bytes <= mapped_bytes_) return true;
  const size_t more = (bytes - mapped_bytes_ + kPageBytes - 1) / kPageBytes * kPageBytes;
  if (!map_pages_at(start_ + mapped_bytes_, more)) return false;
  mapped_bytes_ += more;
  return true;
}

void GrowingRange::unmap() {
  if (mapped_bytes_ == 0) return;
  unmap_pages(reinterpret_cast<void*>(start_), std::exchange(mapped_bytes_, 0));
}

}  // namespace refprof::pools
