// Memory from the system. Nothing here changes `errno`, which an allocator must leave alone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace refprof::pools {

inline constexpr size_t kPageBytes = 4096;

/// Zeroed memory that costs nothing until it is touched; null if there is none.
void* map_pages(size_t bytes);
/// Fails if a limit is reached, or if any of the addresses are taken.
bool map_pages_at(uint64_t start, size_t bytes);
bool unmap_pages(void* start, size_t bytes);
/// `madvise`, which does nothing for locked memory and on old kernels.
void advise_pages(uint64_t start, size_t bytes, int advice);

/// A range of addresses that is mapped from its start, and only as far as it is needed.
class GrowingRange {
 public:
  constexpr explicit GrowingRange(uint64_t start = 0) : start_(start) {}

  bool extend_to(size_t bytes);
  void unmap();

 private:
  uint64_t start_;
  size_t mapped_bytes_ = 0;
};

}  // namespace refprof::pools
