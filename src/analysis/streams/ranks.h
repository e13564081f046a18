// A rank is a fixed hash of an element: of its PC first, then of its object. Sequences are cut
// before the element of lowest rank in a range. The cuts thus depend on the content and not on the
// position, so repeats of a sequence, even in another run, are cut alike. Stored profiles are only
// comparable with new ones while this hash stays as it is.
#pragma once

#include "analysis/streams/stream_options.h"
#include "base/bytes.h"
#include "base/large_vector.h"
#include "base/numbers.h"
#include "program/objects/code_map.h"

namespace refprof {

class Ranks {
 public:
  static constexpr uint64_t kPcPart = 0xffffffff00000000;
  static constexpr uint64_t kPositionPart = 0x3ff;
  static constexpr uint64_t kObjectPart = ~kPcPart & ~kPositionPart;
  static_assert(kMaxStreamLength <= kPositionPart);

  /// Ranks the PCs that the map has gained. Other threads may read earlier ranks meanwhile.
  void update(const CodeMap& code) {
    for (; known_ < code.pcs().size(); ++known_) {
      const Pc& pc = code.pcs()[known_];
      of_pc_[known_] = hash_bytes(code.modules()[pc.module].identity, pc.offset) & kPcPart;
    }
  }

  uint64_t of(Element element) const {
    return of_pc_[pc_of(element)] | (object_of(element) * kGoldenRatio >> 32 & kObjectPart);
  }

  /// The position of the lowest rank from `first` to `last` inclusive; the last one on a tie.
  uint32_t lowest(const Element* elements, uint32_t first, uint32_t last) const {
    // The position rides in the rank's spare bits, so that the search is a plain minimum.
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 4
    for (uint32_t position = first; position <= last; ++position) {
      least = std::min(least, of(elements[position]) | (last - position));
    }
    return last - static_cast<uint32_t>(least & kPositionPart);
  }

  const uint64_t* by_pc() const { return of_pc_.begin(); }

 private:
  LargeVector<uint64_t> of_pc_{kMaxPcs};
  size_t known_ = 0;
};

}  // namespace refprof
