// Asks about all objects of a sequence, eight at a time where the processor allows.
#include "program/objects/lifetimes.h"

#include <bit>

#include "base/wide_vectors.h"

namespace refprof {

struct Lifetimes::Wide {
  [[REFPROF_WIDE]] static Fates fates_of(const Lifetimes& lifetimes,
                                         std::span<const Element> elements) {
    constexpr int kBatchBits = std::countr_zero(kBatchIds);
    constexpr int kWordBits = 6;
    const __m512i none = _mm512_setzero_si512();
    Fates fates;
    for (size_t at = 0; at < elements.size(); at += 8) {
      load_far_after(&elements[at]);
      const auto lanes = static_cast<__mmask8>(
          _bzhi_u32(0xff, static_cast<uint32_t>(std::min<size_t>(elements.size() - at, 8))));
      const __m512i id =
          _mm512_sub_epi64(_mm512_and_si512(_mm512_maskz_loadu_epi64(lanes, &elements[at]),
                                            all_lanes(RegionWord::kObjectPart)),
                           all_lanes(ObjectNames::first_in_batch(0)));
      const __m512i number = _mm512_srli_epi64(id, kBatchBits);
      const __mmask8 on_heap =
          _mm512_mask_cmplt_epu64_mask(lanes, number, all_lanes(lifetimes.batches_.size() - 1));
      const __m512i batch =
          _mm512_mask_i64gather_epi64(none, on_heap, number, lifetimes.batches_.data(), 8);
      const __m512i index = _mm512_and_si512(id, all_lanes(kBatchIds - 1));
      const __m512i word = _mm512_add_epi64(
          _mm512_slli_epi64(_mm512_and_si512(batch, all_lanes(UINT32_MAX)), kBatchBits - kWordBits),
          _mm512_srli_epi64(index, kWordBits));
      const __m512i bits =
          _mm512_mask_i64gather_epi64(none, on_heap, word, lifetimes.bits_.data(), 8);
      const __mmask8 dead =
          _mm512_mask_testn_epi64_mask(on_heap, _mm512_rorv_epi64(bits, index), all_lanes(1));
      fates.dead |= uint64_t{dead} << at;
      fates.came_and_went |=
          uint64_t{_mm512_mask_cmpge_epu64_mask(dead, index, _mm512_srli_epi64(batch, 32))} << at;
    }
    return fates;
  }
};

Lifetimes::Fates Lifetimes::fates_of(std::span<const Element> elements) const {
  if (has_wide_vectors()) return Wide::fates_of(*this, elements);
  Fates fates;
  for (size_t at = 0; at < elements.size(); ++at) {
    fates.dead |= uint64_t{!is_live(object_of(elements[at]))} << at;
    fates.came_and_went |= uint64_t{came_and_went(object_of(elements[at]))} << at;
  }
  return fates;
}

}  // namespace refprof
