// Gathers, scatters and masks, up to the edge of a page that faults. The argument is avx2 or
// avx512.
#define _GNU_SOURCE
#include <immintrin.h>
#include <sys/mman.h>

#include "subject.h"

enum { kPage = 4096, kCells = 16 * kPage / sizeof(int), kRounds = 1500 };
static int indices[kCells];

/// Lanes that are masked off point into the page after the cells.
__attribute__((target("avx2"))) static void with_avx2(int* cells) {
  const __m256i first_three = _mm256_setr_epi32(-1, -1, -1, 0, 0, 0, 0, 0);
  __m256i sum = _mm256_maskload_epi32(cells + kCells - 3, first_three);
  for (int i = 0; i < kCells; i += 8) {
    const __m256i at = _mm256_loadu_si256((const __m256i*)(indices + i));
    const __m256i valid = _mm256_cmpgt_epi32(_mm256_set1_epi32(kCells), at);
    sum = _mm256_add_epi32(sum, _mm256_mask_i32gather_epi32(at, cells, at, valid, 4));
    _mm256_maskstore_epi32(cells + i, valid, sum);
  }
  _mm256_maskstore_epi32(cells + kCells - 3, first_three, sum);
}

__attribute__((target("avx512f"))) static void with_avx512(int* cells) {
  __m512i sum = _mm512_maskz_loadu_epi32(0x1f, cells + kCells - 5);
  for (int i = 0; i < kCells; i += 16) {
    const __m512i at = _mm512_loadu_si512(indices + i);
    const __mmask16 valid = _mm512_cmplt_epi32_mask(at, _mm512_set1_epi32(kCells));
    sum = _mm512_add_epi32(sum, _mm512_mask_i32gather_epi32(at, valid, at, cells, 4));
    _mm512_mask_i32scatter_epi32(cells, valid, at, _mm512_rol_epi32(sum, 3), 4);
    const __mmask16 odd = _mm512_test_epi32_mask(sum, _mm512_set1_epi32(1));
    _mm512_mask_compressstoreu_epi32(cells + i, odd, sum);
    sum = _mm512_mask_expandloadu_epi32(sum, (__mmask16)~odd, cells + i);
  }
  _mm512_mask_storeu_epi32(cells + kCells - 5, 0x1f, sum);
}

int main(int argc, char** argv) {
  int* cells = mmap(NULL, kCells * sizeof(int) + kPage, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(cells != MAP_FAILED && mprotect(cells + kCells, kPage, PROT_NONE) == 0);
  uint64_t state = 1;
  for (int i = 0; i < kCells; ++i) indices[i] = (int)(next_random(&state) % (kCells + 1024));
  uint32_t sum = 0;
  for (int round = 0; round < kRounds; ++round) {
    is_chosen(argc, argv, "avx512") ? with_avx512(cells) : with_avx2(cells);
    // The compiler vectorises this one as it likes.
    for (int i = 0; i < kCells; ++i) {
      if (indices[i] < kCells) sum += (uint32_t)cells[indices[i]];
    }
  }
  printf("%u\n", sum);
  return 0;
}
