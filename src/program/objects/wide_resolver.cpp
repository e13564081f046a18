// Takes all accesses through one level of the tables before the next, so that no gather waits for
// the one just before it.
#include "program/objects/wide_resolver.h"

#include <bit>

#include "base/error.h"
#include "base/wide_vectors.h"

namespace refprof {

namespace {

constexpr size_t kLanes = 16;

/// Sixteen accesses on their way through the shadow map.
struct AccessGroup {
  __m512i low_address;
  __m512i high_address;
  /// 0 in a lane without an access.
  __m512i point;
  __m512i entry;
};

[[REFPROF_WIDE]] inline __m512i lane_numbers() {
  return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

[[REFPROF_WIDE]] inline __mmask16 lanes_with(__m512i words, uint32_t flag) {
  return _mm512_test_epi32_mask(words, _mm512_set1_epi32(static_cast<int>(flag)));
}

/// Every third of 48 words, from `first` on.
[[REFPROF_WIDE]] inline __m512i every_third(__m512i a, __m512i b, __m512i c, int first) {
  const __m512i places = _mm512_add_epi32(
      _mm512_setr_epi32(0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45),
      _mm512_set1_epi32(first));
  const auto in_last = static_cast<__mmask16>(0xffff << (34 - first) / 3);
  return _mm512_mask_permutexvar_epi32(_mm512_permutex2var_epi32(a, places, b), in_last, places, c);
}

/// Reads the accesses and their points and spans. Returns false if one of them cannot be looked up.
[[REFPROF_WIDE]] inline bool begin_group(const Access* accesses, size_t count,
                                         std::span<const uint32_t> points, const uint32_t* spans,
                                         AccessGroup& group) {
  // Accesses usually come from the other core.
  constexpr size_t kWordsAhead = 48 * kLanes;
  const auto* words = reinterpret_cast<const uint32_t*>(accesses);
  for (size_t line = 0; line < 3; ++line) __builtin_prefetch(words + kWordsAhead + line * kLanes);
  const uint64_t wanted = (uint64_t{1} << 3 * count) - 1;
  const __m512i a = _mm512_maskz_loadu_epi32(static_cast<__mmask16>(wanted), words);
  const __m512i b = _mm512_maskz_loadu_epi32(static_cast<__mmask16>(wanted >> 16), words + 16);
  const __m512i c = _mm512_maskz_loadu_epi32(static_cast<__mmask16>(wanted >> 32), words + 32);
  const __m512i number = every_third(a, b, c, 0);
  const __m512i low = group.low_address = every_third(a, b, c, 1);
  const __m512i high = group.high_address = every_third(a, b, c, 2);
  if ((_mm512_cmpge_epu32_mask(number, _mm512_set1_epi32(static_cast<int>(points.size()))) |
       lanes_with(high, ~static_cast<uint32_t>((ShadowMap::kNearLimit - 1) >> 32))) != 0) {
    return false;
  }
  const auto lanes = static_cast<__mmask16>((1U << count) - 1);
  const __m512i none = _mm512_setzero_si512();
  group.point = _mm512_mask_i32gather_epi32(none, lanes, number, points.data(), 4);
  const __m512i span = _mm512_or_si512(_mm512_slli_epi32(high, 32 - ShadowMap::kSpanBits),
                                       _mm512_srli_epi32(low, ShadowMap::kSpanBits));
  group.entry = _mm512_mask_i32gather_epi32(none, lanes, span, spans, 4);
  return lanes_with(group.point, WidePoint::kPrefetch) == 0;
}

/// Replaces each entry that is a table by its child.
template <int kChildBits, uint32_t kChildren>
[[REFPROF_WIDE]] inline void descend_all(std::span<AccessGroup> groups, const uint32_t* tables) {
  for (AccessGroup& group : groups) {
    const __mmask16 is_table = _mm512_movepi32_mask(group.entry);
    const __m512i child = _mm512_and_si512(_mm512_srli_epi32(group.low_address, kChildBits),
                                           _mm512_set1_epi32(kChildren - 1));
    const __m512i start = _mm512_slli_epi32(group.entry, std::countr_zero(ShadowMap::kGranules));
    group.entry = _mm512_mask_i32gather_epi32(group.entry, is_table, _mm512_add_epi32(start, child),
                                              tables, 4);
  }
}

/// The accesses in no region, which get their objects last.
struct UnnamedAccesses {
  std::array<uint64_t, kMostWideAccesses + kLanes> addresses;
  std::array<uint32_t, kMostWideAccesses + kLanes> positions;
  size_t count = 0;
};

/// Writes the elements of the first or the second eight accesses, and returns which were kept.
template <int kHalf>
[[REFPROF_WIDE]] inline unsigned put_half(const AccessGroup& group, const RegionWord* regions,
                                          uint64_t dropped_regions, WideOutput out, uint32_t& size,
                                          UnnamedAccesses& unnamed) {
  constexpr int kFirst = 8 * kHalf;
  const __m512i pairs =
      _mm512_add_epi32(_mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
                       _mm512_set1_epi32(kFirst));
  const __m256i index = _mm256_load_si256(reinterpret_cast<const __m256i*>(&group.entry) + kHalf);
  const __m512i address = _mm512_permutex2var_epi32(group.low_address, pairs, group.high_address);
  // The point is in both halves of each word.
  const __m512i point = _mm512_permutexvar_epi32(pairs, group.point);
  const __mmask8 counts = _mm512_test_epi64_mask(point, _mm512_set1_epi64(WidePoint::kKept));
  const __m512i region =
      _mm512_mask_i32gather_epi64(_mm512_setzero_si512(), counts, index, regions, 8);
  const __mmask8 kept = _mm512_mask_testn_epi64_mask(
      counts, region, _mm512_set1_epi64(static_cast<int64_t>(dropped_regions)));
  const __m512i object =
      _mm512_mask_add_epi64(region, _mm512_movepi64_mask(region), region, address);
  constexpr int kSecondIfFirstElseThird = 0xca;
  const __m512i element = _mm512_ternarylogic_epi64(_mm512_set1_epi64(RegionWord::kObjectPart),
                                                    object, point, kSecondIfFirstElseThird);
  _mm512_storeu_si512(out.elements + size, _mm512_maskz_compress_epi64(kept, element));
  _mm512_storeu_si512(out.addresses + size, _mm512_maskz_compress_epi64(kept, address));
  if (const __mmask8 nowhere = _mm256_mask_testn_epi32_mask(kept, index, index)) {
    _mm512_storeu_si512(&unnamed.addresses[unnamed.count],
                        _mm512_maskz_compress_epi64(nowhere, address));
    _mm512_storeu_si512(
        &unnamed.positions[unnamed.count],
        _mm512_maskz_compress_epi32(
            static_cast<__mmask16>(_pext_u32(nowhere, kept)),
            _mm512_add_epi32(lane_numbers(), _mm512_set1_epi32(static_cast<int>(size)))));
    unnamed.count += std::popcount(nowhere);
  }
  size += std::popcount(kept);
  return unsigned{kept} << kFirst;
}

[[REFPROF_WIDE, gnu::flatten]] std::optional<WideCounts> resolve_groups(
    std::span<const Access> accesses, std::span<const uint32_t> points,
    const AddressSpace::Finder& finder, uint64_t dropped_regions, WideOutput out,
    UnnamedAccesses& unnamed) {
  std::array<AccessGroup, kMostWideAccesses / kLanes> storage;
  const std::span groups(storage.data(), (accesses.size() + kLanes - 1) / kLanes);
  for (size_t at = 0; at < accesses.size(); at += kLanes) {
    if (!begin_group(&accesses[at], std::min(kLanes, accesses.size() - at), points,
                     finder.shadow.spans, groups[at / kLanes])) {
      return std::nullopt;
    }
  }
  descend_all<ShadowMap::kPageBits, ShadowMap::kPages>(groups, finder.shadow.tables);
  descend_all<ShadowMap::kGranuleBits, ShadowMap::kGranules>(groups, finder.shadow.tables);
  const RegionWord* const regions = finder.regions;
  uint32_t size = 0;
  uint32_t stores = 0;
  __m512i all_points = _mm512_setzero_si512();
  for (const AccessGroup& group : groups) {
    unsigned kept = put_half<0>(group, regions, dropped_regions, out, size, unnamed);
    kept |= put_half<1>(group, regions, dropped_regions, out, size, unnamed);
    stores += std::popcount(kept & lanes_with(group.point, WidePoint::kStore));
    all_points = _mm512_or_si512(all_points, group.point);
  }
  return WideCounts{size, stores, lanes_with(all_points, WidePoint::kUnseen) != 0};
}

}  // namespace

std::optional<WideCounts> resolve_wide(std::span<const Access> accesses,
                                       std::span<const uint32_t> points,
                                       const AddressSpace::Finder& finder, bool keeps_stack,
                                       ObjectNames& objects, WideOutput out) {
  REFPROF_ASSERT(accesses.size() <= kMostWideAccesses);
  // A gather's indices are signed and have 32 bits.
  if (std::max(finder.shadow_entries, points.size()) > INT32_MAX) return std::nullopt;
  UnnamedAccesses unnamed;
  const auto counts = resolve_groups(accesses, points, finder,
                                     keeps_stack ? 0 : RegionWord::kIsStack, out, unnamed);
  for (size_t at = 0; at < unnamed.count; ++at) {
    Element& element = out.elements[unnamed.positions[at]];
    element = make_element(pc_of(element), objects.name_address(unnamed.addresses[at]));
  }
  return counts;
}

}  // namespace refprof
