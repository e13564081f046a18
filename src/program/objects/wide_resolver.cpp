// Takes all accesses through one level of the tables before the next, so that no load waits for the
// one just before it.
#include "program/objects/wide_resolver.h"

#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/wide_vectors.h"

namespace refprof {

namespace {

constexpr size_t kLanes = 16;

/// A word for each access, and room for a whole vector after the last.
using Column = std::array<uint32_t, kMostWideAccesses + kLanes>;

/// The accesses on their way through the shadow map.
struct AccessColumns {
  alignas(64) Column low_address;
  alignas(64) Column high_address;
  /// First the point's number, and then its WidePoint.
  alignas(64) Column point;
  alignas(64) Column entry;
};

[[REFPROF_WIDE]] inline __m512i lanes_at(const Column& column, size_t at) {
  return _mm512_loadu_si512(&column[at]);
}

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

/// Reads `count` places, rounded up to whole vectors, and `out` may be their column. Plain loads
/// take 0.6 of a gather's time on Zen 5.
template <typename Entry>
inline void look_up_all(const Entry* table, const Column& places, size_t count, Entry* out) {
  for (size_t first = 0; first < count; first += kLanes) {
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; lane += 2) {
      uint64_t two = 0;
      std::memcpy(&two, &places[first + lane], sizeof two);
      out[first + lane] = table[static_cast<uint32_t>(two)];
      out[first + lane + 1] = table[two >> 32];
    }
  }
}

/// The entries of sixteen spans, kept in registers, as most programs use only a few.
class RecentSpans {
 public:
  [[REFPROF_WIDE]] explicit RecentSpans(const uint32_t* spans)
      : numbers_(_mm512_set1_epi32(-1)), entries_(_mm512_setzero_si512()), spans_(spans) {}

  /// The other lanes get 0.
  [[REFPROF_WIDE]] __m512i look_up(__m512i wanted, __mmask16 lanes) {
    const __mmask16 lacking =
        _mm512_mask_cmpneq_epi32_mask(lanes, _mm512_permutexvar_epi32(wanted, numbers_), wanted);
    if (lacking == 0) return _mm512_maskz_permutexvar_epi32(lanes, wanted, entries_);
    const int number = _mm512_cvtsi512_si32(_mm512_maskz_compress_epi32(lacking, wanted));
    const auto place = static_cast<__mmask16>(1U << number % kLanes);
    numbers_ = _mm512_mask_set1_epi32(numbers_, place, number);
    entries_ = _mm512_mask_set1_epi32(entries_, place, static_cast<int>(spans_[number]));
    return _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), lanes, wanted, spans_, 4);
  }

 private:
  __m512i numbers_;
  __m512i entries_;
  const uint32_t* spans_;
};

/// Reads the accesses and their spans. Returns false if one of them cannot be looked up.
[[REFPROF_WIDE]] inline bool read_columns(std::span<const Access> accesses, size_t point_count,
                                          RecentSpans spans, AccessColumns& columns) {
  // Accesses usually come from the other core.
  constexpr size_t kWordsAhead = 48 * kLanes;
  for (size_t at = 0; at < accesses.size(); at += kLanes) {
    const size_t count = std::min(kLanes, accesses.size() - at);
    const auto* words = reinterpret_cast<const uint32_t*>(&accesses[at]);
    for (size_t line = 0; line < 3; ++line) __builtin_prefetch(words + kWordsAhead + line * kLanes);
    const uint64_t wanted = (uint64_t{1} << 3 * count) - 1;
    const __m512i a = _mm512_maskz_loadu_epi32(static_cast<__mmask16>(wanted), words);
    const __m512i b = _mm512_maskz_loadu_epi32(static_cast<__mmask16>(wanted >> 16), words + 16);
    const __m512i c = _mm512_maskz_loadu_epi32(static_cast<__mmask16>(wanted >> 32), words + 32);
    const __m512i number = every_third(a, b, c, 0);
    const __m512i low = every_third(a, b, c, 1);
    const __m512i high = every_third(a, b, c, 2);
    if ((_mm512_cmpge_epu32_mask(number, _mm512_set1_epi32(static_cast<int>(point_count))) |
         lanes_with(high, ~static_cast<uint32_t>((ShadowMap::kNearLimit - 1) >> 32))) != 0) {
      return false;
    }
    const __m512i span = _mm512_or_si512(_mm512_slli_epi32(high, 32 - ShadowMap::kSpanBits),
                                         _mm512_srli_epi32(low, ShadowMap::kSpanBits));
    _mm512_store_si512(&columns.low_address[at], low);
    _mm512_store_si512(&columns.high_address[at], high);
    _mm512_store_si512(&columns.point[at], number);
    _mm512_store_si512(&columns.entry[at],
                       spans.look_up(span, static_cast<__mmask16>((1U << count) - 1)));
  }
  return true;
}

/// Replaces each number by its point, and returns the flags that any of them has.
[[REFPROF_WIDE]] inline uint32_t look_up_points(const uint32_t* points, Column& column,
                                                size_t count) {
  look_up_all(points, column, count, column.data());
  // A lane without an access keeps nothing.
  _mm512_storeu_si512(&column[count], _mm512_setzero_si512());
  __m512i flags = _mm512_setzero_si512();
  for (size_t at = 0; at < count; at += kLanes)
    flags = _mm512_or_si512(flags, lanes_at(column, at));
  return static_cast<uint32_t>(_mm512_reduce_or_epi32(flags));
}

/// Replaces each entry that is a table by its child. Only those are looked up, packed side by side.
template <int kChildBits, uint32_t kChildren>
[[REFPROF_WIDE]] inline void descend_all(AccessColumns& columns, size_t count,
                                         const uint32_t* tables) {
  Column packed;
  size_t size = 0;
  for (size_t at = 0; at < count; at += kLanes) {
    const __m512i entry = lanes_at(columns.entry, at);
    const __mmask16 is_table = _mm512_movepi32_mask(entry);
    const __m512i child =
        _mm512_and_si512(_mm512_srli_epi32(lanes_at(columns.low_address, at), kChildBits),
                         _mm512_set1_epi32(kChildren - 1));
    const __m512i start = _mm512_slli_epi32(entry, std::countr_zero(ShadowMap::kGranules));
    _mm512_storeu_si512(&packed[size],
                        _mm512_maskz_compress_epi32(is_table, _mm512_add_epi32(start, child)));
    size += std::popcount(is_table);
  }
  if (size == 0) return;
  _mm512_storeu_si512(&packed[size], _mm512_setzero_si512());
  look_up_all(tables, packed, size, packed.data());
  for (size_t at = 0, next = 0; at < count; at += kLanes) {
    const __m512i entry = lanes_at(columns.entry, at);
    const __mmask16 is_table = _mm512_movepi32_mask(entry);
    _mm512_store_si512(&columns.entry[at],
                       _mm512_mask_expand_epi32(entry, is_table, lanes_at(packed, next)));
    next += std::popcount(is_table);
  }
}

/// The accesses in no region, which get their objects last.
struct UnnamedAccesses {
  std::array<uint64_t, kMostWideAccesses + kLanes> addresses;
  std::array<uint32_t, kMostWideAccesses + kLanes> positions;
  size_t count = 0;
};

/// Writes the elements of the first or the second eight accesses from `at`, and returns which were
/// kept.
template <int kHalf>
[[REFPROF_WIDE]] inline unsigned put_half(const AccessColumns& columns, size_t at,
                                          const RegionWord* regions, uint64_t dropped_regions,
                                          WideOutput out, uint32_t& size,
                                          UnnamedAccesses& unnamed) {
  constexpr int kFirst = 8 * kHalf;
  const __m512i pairs =
      _mm512_add_epi32(_mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
                       _mm512_set1_epi32(kFirst));
  const __m256i index =
      _mm256_load_si256(reinterpret_cast<const __m256i*>(&columns.entry[at + kFirst]));
  const __m512i address = _mm512_permutex2var_epi32(lanes_at(columns.low_address, at), pairs,
                                                    lanes_at(columns.high_address, at));
  // The point is in both halves of each word.
  const __m512i point = _mm512_permutexvar_epi32(pairs, lanes_at(columns.point, at));
  const __mmask8 counts = _mm512_test_epi64_mask(point, _mm512_set1_epi64(WidePoint::kKept));
  const __m512i region = _mm512_load_si512(regions + at + kFirst);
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

[[REFPROF_WIDE, gnu::flatten]] std::optional<WideCounts> resolve_columns(
    std::span<const Access> accesses, std::span<const uint32_t> points,
    const AddressSpace::Finder& finder, uint64_t dropped_regions, WideOutput out,
    UnnamedAccesses& unnamed) {
  const size_t count = accesses.size();
  AccessColumns columns;
  if (!read_columns(accesses, points.size(), RecentSpans(finder.shadow.spans), columns))
    return std::nullopt;
  const uint32_t flags = look_up_points(points.data(), columns.point, count);
  if ((flags & WidePoint::kPrefetch) != 0) return std::nullopt;
  descend_all<ShadowMap::kPageBits, ShadowMap::kPages>(columns, count, finder.shadow.tables);
  descend_all<ShadowMap::kGranuleBits, ShadowMap::kGranules>(columns, count, finder.shadow.tables);
  alignas(64) std::array<RegionWord, kMostWideAccesses> regions;
  look_up_all(finder.regions, columns.entry, count, regions.data());
  uint32_t size = 0;
  uint32_t stores = 0;
  for (size_t at = 0; at < count; at += kLanes) {
    unsigned kept = put_half<0>(columns, at, regions.data(), dropped_regions, out, size, unnamed);
    kept |= put_half<1>(columns, at, regions.data(), dropped_regions, out, size, unnamed);
    stores += std::popcount(kept & lanes_with(lanes_at(columns.point, at), WidePoint::kStore));
  }
  return WideCounts{size, stores, (flags & WidePoint::kUnseen) != 0};
}

}  // namespace

std::optional<WideCounts> resolve_wide(std::span<const Access> accesses,
                                       std::span<const uint32_t> points,
                                       const AddressSpace::Finder& finder, bool keeps_stack,
                                       ObjectNames& objects, WideOutput out) {
  REFPROF_ASSERT(accesses.size() <= kMostWideAccesses);
  // A place in a table must fit in a lane.
  if (std::max(finder.shadow_entries, points.size()) > INT32_MAX) return std::nullopt;
  UnnamedAccesses unnamed;
  const auto counts = resolve_columns(accesses, points, finder,
                                      keeps_stack ? 0 : RegionWord::kIsStack, out, unnamed);
  for (size_t at = 0; at < unnamed.count; ++at) {
    Element& element = out.elements[unnamed.positions[at]];
    element = make_element(pc_of(element), objects.name_address(unnamed.addresses[at]));
  }
  return counts;
}

}  // namespace refprof
