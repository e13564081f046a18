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
#include "program/objects/resolver.h"
#include "program/symbols/symbol_table.h"

namespace refprof {

class Ranks {
 public:
  static constexpr uint64_t kPcPart = 0xffffffff00000000;
  static constexpr uint64_t kPositionPart = 0x3ff;
  static constexpr uint64_t kObjectPart = ~kPcPart & ~kPositionPart;
  static_assert(kMaxStreamLength <= kPositionPart);
  /// These are by the four ranges of ids in ObjectNames.
  static constexpr int kRangeShift = kObjectBits - 2;
  static constexpr std::array<uint64_t, 4> kBaseMasks{0, 0, UINT32_MAX, 0};
  static constexpr std::array<uint64_t, 4> kNumberMasks{4095, 4095, UINT32_MAX,
                                                        ObjectNames::kBatchIds - 1};

  /// Ranks the instructions that have had their first access. Other threads may read earlier ranks
  /// meanwhile.
  void update(const RunFacts& facts) {
    for (; known_ < facts.first_accesses.size(); ++known_)
      rank(facts, facts.first_accesses[known_]);
  }

  /// An object counts by a number that no change elsewhere in the program moves. For a heap object
  /// that is its place among those of its context, for a global its distance from the start of its
  /// instruction's first variable, and for other memory its place in its page.
  uint64_t of(Element element) const {
    const uint64_t word = of_pc_[pc_of(element)];
    const ObjectId object = object_of(element);
    const size_t range = object >> kRangeShift;
    const uint64_t number = (object - (word & kBaseMasks[range])) & kNumberMasks[range];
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

  /// An instruction's shape above the low half of the id of its first variable; 0 until it is
  /// ranked.
  const uint64_t* by_pc() const { return of_pc_.begin(); }
  /// The identities of the modules whose files could not be read.
  const std::vector<std::string>& unread_modules() const { return unread_modules_; }

 private:
  struct ModuleFile {
    std::optional<ElfFile> elf;
    std::optional<SymbolTable> symbols;
  };

  void rank(const RunFacts& facts, Element first);
  ModuleFile& file_of(const CodeMap& code, uint32_t module);
  /// The id of the variable's first byte. Without a symbol, the object itself stands in for it.
  ObjectId variable_of(const RunFacts& facts, ObjectId object);

  LargeVector<uint64_t> of_pc_{kMaxPcs};
  size_t known_ = 0;
  std::map<uint32_t, ModuleFile> files_;
  std::vector<std::string> unread_modules_;
};

}  // namespace refprof
