// The inner loops of cutting a sequence into pieces, with AVX-512. See base/wide_vectors.h.
#pragma once

#include "analysis/streams/ranks.h"
#include "base/wide_vectors.h"

namespace refprof::wide {

inline constexpr uint32_t kWordLanes = 8;

/// The lanes that hold items when the vector at `offset` of `count` items is loaded.
[[REFPROF_WIDE]] inline __mmask8 lanes_at(uint32_t offset, uint32_t count) {
  const int left = std::clamp(static_cast<int>(count - offset), 0, int{kWordLanes});
  return static_cast<__mmask8>(_bzhi_u32(0xff, left));
}

/// A hash as good as `fingerprint`, with no branch on the length. It does not depend on `longest`,
/// which is at least the length. Each pair of elements goes through four rounds of AES under a key
/// for its position.
[[REFPROF_WIDE]] inline uint64_t fingerprint(const Element* elements, uint32_t length,
                                             uint32_t longest) {
  const auto times = [](uint64_t count) { return static_cast<int64_t>(count * kGoldenRatio); };
  __m512i key = _mm512_setr_epi64(times(1), times(2), times(3), times(4), times(5), times(6),
                                  times(7), times(8));
  __m512i sum = _mm512_setzero_si512();
  for (uint32_t offset = 0; offset < longest; offset += kWordLanes) {
    const __mmask8 lanes = lanes_at(offset, length);
    __m512i mixed = _mm512_xor_si512(_mm512_maskz_loadu_epi64(lanes, elements + offset), key);
#pragma GCC unroll 4
    for (int round = 0; round < 4; ++round) mixed = _mm512_aesenc_epi128(mixed, key);
    sum = _mm512_mask_xor_epi64(sum, lanes, sum, mixed);
    key = _mm512_add_epi64(key, _mm512_set1_epi64(times(kWordLanes)));
  }
  const __m256i four =
      _mm256_xor_si256(_mm512_castsi512_si256(sum), _mm512_extracti64x4_epi64(sum, 1));
  const __m128i two =
      _mm_xor_si128(_mm256_castsi256_si128(four), _mm256_extracti128_si256(four, 1));
  return _mm_cvtsi128_si64(two) ^ _mm_extract_epi64(two, 1);
}

/// An element's position must fit in the spare bits of its rank.
inline constexpr size_t kMostRanked = Ranks::kPositionPart + 1;
inline constexpr uint32_t kRankWindow = 4;

/// Writes, for each element, the lowest rank of the kRankWindow elements that end with it. A rank
/// carries its position, counted down from kPositionPart so that the last one wins a tie.
[[REFPROF_WIDE]] inline void rank_windows(const Ranks& ranks, std::span<const Element> elements,
                                          uint64_t* out) {
  // The elements usually come from the other core.
  constexpr size_t kAhead = 256;
  constexpr int kFirstOrBothOthers = 0xf8;
  const auto count = static_cast<uint32_t>(elements.size());
  const uint64_t* const of_pc = ranks.by_pc();
  __m512i position =
      _mm512_sub_epi64(all_lanes(Ranks::kPositionPart), _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7));
  const __m512i base_masks = _mm512_maskz_loadu_epi64(0xf, Ranks::kBaseMasks.data());
  const __m512i number_masks = _mm512_maskz_loadu_epi64(0xf, Ranks::kNumberMasks.data());
  __m512i earlier_ones = _mm512_setzero_si512();
  __m512i earlier_twos = earlier_ones;
  for (uint32_t offset = 0; offset < count; offset += kWordLanes) {
    __builtin_prefetch(elements.data() + offset + kAhead);
    const __m512i some = _mm512_maskz_loadu_epi64(lanes_at(offset, count), &elements[offset]);
    const __m512i words = _mm512_i64gather_epi64(_mm512_srli_epi64(some, kObjectBits), of_pc, 8);
    const __m512i object = _mm512_and_si512(some, all_lanes(object_of(Element{UINT64_MAX})));
    const __m512i pc_part = _mm512_and_si512(words, all_lanes(Ranks::kPcPart));
    const __m512i range = _mm512_srli_epi64(object, Ranks::kRangeShift);
    const __m512i base = _mm512_and_si512(words, _mm512_permutexvar_epi64(range, base_masks));
    const __m512i number = _mm512_and_si512(_mm512_sub_epi64(object, base),
                                            _mm512_permutexvar_epi64(range, number_masks));
    const __m512i hashed =
        _mm512_srli_epi64(_mm512_mullo_epi64(number, all_lanes(kGoldenRatio)), 32);
    const __m512i ones =
        _mm512_ternarylogic_epi64(_mm512_or_si512(pc_part, position), hashed,
                                  all_lanes(Ranks::kObjectPart), kFirstOrBothOthers);
    const __m512i twos = _mm512_min_epu64(ones, _mm512_alignr_epi64(ones, earlier_ones, 7));
    _mm512_storeu_si512(out + offset,
                        _mm512_min_epu64(twos, _mm512_alignr_epi64(twos, earlier_twos, 6)));
    earlier_ones = ones;
    earlier_twos = twos;
    position = _mm512_sub_epi64(position, all_lanes(kWordLanes));
  }
}

constexpr bool can_cut(uint32_t shortest, uint32_t longest) {
  return longest - shortest + 1 >= kRankWindow && longest <= kMostRanked / 2;
}

/// Cuts as Ranks::lowest does, and gives the pieces and their fingerprints to `visit`, until at
/// most `longest` elements are left. Returns those.
template <typename Visit>
[[REFPROF_WIDE, gnu::flatten]] std::span<const Element> cut_all(const Ranks& ranks,
                                                                std::span<const Element> rest,
                                                                uint32_t shortest, uint32_t longest,
                                                                Visit visit) {
  alignas(64) std::array<uint64_t, kMostRanked> windows;
  while (rest.size() > longest) {
    const auto ranked = rest.first(std::min(rest.size(), kMostRanked));
    rank_windows(ranks, ranked, windows.data());
    size_t start = 0;
    while (ranked.size() - start > longest) {
      uint64_t least = windows[start + longest];
      for (size_t end = shortest + kRankWindow - 1; end < longest; end += kRankWindow) {
        least = std::min(least, windows[start + end]);
      }
      const size_t cut = ~least & Ranks::kPositionPart;
      const auto piece = ranked.subspan(start, cut - start);
      visit(piece, fingerprint(piece.data(), static_cast<uint32_t>(piece.size()), longest));
      start = cut;
    }
    rest = rest.subspan(start);
  }
  return rest;
}

}  // namespace refprof::wide
