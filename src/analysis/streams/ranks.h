// A rank is a fixed hash of an element: of its instruction first, then of its object. Sequences are
// cut before the element of lowest rank in a range. The cuts thus depend on the content and not on
// the position, so repeats of a sequence are cut alike, even in another run or another build.
// Stored profiles are only comparable with new ones while this hash stays as it is: see
// kCutsVersion.
#pragma once

#include <map>

#include "analysis/streams/stream_options.h"
#include "base/large_vector.h"
#include "base/numbers.h"
#include "program/objects/code_map.h"
#include "program/objects/object_names.h"
#include "program/symbols/elf_file.h"

namespace refprof {

class Ranks {
 public:
  static constexpr uint64_t kPcPart = 0xffffffff00000000;
  static constexpr uint64_t kPositionPart = 0x3ff;
  static constexpr uint64_t kObjectPart = ~kPcPart & ~kPositionPart;
  static_assert(kMaxStreamLength <= kPositionPart);

  /// Ranks the instructions that `first_accesses` has gained: see RunFacts. Other threads may read
  /// earlier ranks meanwhile.
  void update(const CodeMap& code, std::span<const Element> first_accesses) {
    for (; known_ < first_accesses.size(); ++known_) rank(code, first_accesses[known_]);
  }

  /// An object counts by a number that no change elsewhere in the program moves. For a heap object
  /// that is its place among those of its context. For any other it is the distance from the first
  /// object of its instruction.
  uint64_t of(Element element) const {
    const uint64_t word = of_pc_[pc_of(element)];
    const ObjectId object = object_of(element);
    const uint64_t number = ObjectNames::is_heap(object) ? object % ObjectNames::kBatchIds
                                                         : (object - word) & UINT32_MAX;
    return (word & kPcPart) | (number * kGoldenRatio >> 32 & kObjectPart);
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

  /// An instruction's shape above the low half of its first object; 0 until it is ranked.
  const uint64_t* by_pc() const { return of_pc_.begin(); }
  /// The identities of the modules whose files could not be read.
  const std::vector<std::string>& unread_modules() const { return unread_modules_; }

 private:
  void rank(const CodeMap& code, Element first);

  LargeVector<uint64_t> of_pc_{kMaxPcs};
  size_t known_ = 0;
  std::map<uint32_t, std::optional<ElfFile>> files_;
  std::vector<std::string> unread_modules_;
};

}  // namespace refprof
