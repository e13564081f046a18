// Tells whether the hottest loops may use their AVX-512 forms. Both forms give the same results.
#pragma once

#include <cstdint>

// GCC 12 takes the undefined vectors inside these functions for mistakes (its bug 105593).
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

/// Marks a function that may be called only if `has_wide_vectors()`.
#define REFPROF_WIDE gnu::target("avx512f,avx512dq,avx512bw,avx512vl,vaes,bmi2,popcnt")

namespace refprof {

/// The loops use gathers. Those are slow on Intel's processors from before AVX512-FP16, whose
/// microcode guards against Downfall, so that extension is asked for too, or else VP2INTERSECT on
/// AMD's, which came with Zen 5.
inline bool processor_has_wide_vectors() {
  static const bool has_them = [] {
    unsigned leaf = 7;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    asm("cpuid" : "+a"(leaf), "=b"(ebx), "+c"(ecx), "=d"(edx));
    constexpr unsigned kVaes = 1 << 9;
    constexpr unsigned kFp16 = 1 << 23;
    constexpr unsigned kIntersect = 1 << 8;
    const bool has_fast_gathers =
        (edx & kFp16) != 0 || (__builtin_cpu_is("amd") && (edx & kIntersect) != 0);
    return __builtin_cpu_supports("avx512bw") && (ecx & kVaes) != 0 && has_fast_gathers;
  }();
  return has_them;
}

/// Tests clear this to compare the two forms. It must not change during an analysis.
inline bool may_use_wide_vectors = true;

inline bool has_wide_vectors() { return may_use_wide_vectors && processor_has_wide_vectors(); }

[[REFPROF_WIDE]] inline __m512i all_lanes(uint64_t word) {
  return _mm512_set1_epi64(static_cast<int64_t>(word));
}

}  // namespace refprof
