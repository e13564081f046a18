// Puts the C library's heap on huge pages, by looking after each allocation whether it has grown.
// The library's own setting, glibc.malloc.hugetlb, takes effect only in some runs with glibc 2.36.
#include <malloc.h>

#include <utility>

#include "pools/huge_pages.h"
#include "pools/next_allocator.h"

namespace refprof::pools {

/// The end of the heap. It is weak, as musl lacks it.
[[gnu::weak, gnu::visibility("default")]] extern Word heap_end asm("__curbrk");

namespace {

/// The heap grows in such steps, of which all but one huge page can be had before they are touched.
constexpr int kGrowthBytes = 16 << 20;

constinit std::array<Entry, k_free> real_entries{};
constinit std::atomic<Word> advised_end = 0;

[[gnu::noinline]] void advise_growth() {
  const Word end = heap_end;
  const Word before = advised_end.exchange(end);
  if (before != 0 && end > before) on_huge_pages(before, end - before);
}

template <Function kFunction>
Word allocate_and_advise(Word a, Word b, Word c) {
  const Word result = real_entries[kFunction](a, b, c);
  if (heap_end != advised_end.load(std::memory_order_relaxed)) advise_growth();
  const size_t bytes = kFunction == k_malloc           ? a
                       : kFunction == k_calloc         ? a * b
                       : kFunction == k_posix_memalign ? c
                                                       : b;
  if (bytes < HugeSites::kLeastBytes) [[likely]]
    return result;
  if (kFunction != k_posix_memalign) return as_word(on_huge_pages(result, bytes));
  if (static_cast<int>(result) == 0) on_huge_pages(*static_cast<Word*>(as_pointer(a)), bytes);
  return result;
}

template <Function... kFunctions>
void wrap() {
  ((real_entries[kFunctions] = next_entries[kFunctions]), ...);
  ((next_entries[kFunctions] = allocate_and_advise<kFunctions>), ...);
}

}  // namespace

void put_heap_on_huge_pages() {
  // This call settles the entries. Setting one of these limits keeps the library from adapting any.
  call_next(k_free, call_next(k_malloc, 1));
  mallopt(M_TOP_PAD, kGrowthBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kGrowthBytes);
  mallopt(M_MMAP_THRESHOLD, HugeSites::kLeastBytes);
  advised_end = heap_end;
  wrap<k_malloc, k_calloc, k_realloc, k_memalign, k_aligned_alloc, k_posix_memalign>();
}

}  // namespace refprof::pools
