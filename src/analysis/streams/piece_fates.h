// What has become of the objects in stored pieces. It keeps two bits for each element, so that
// shedding can ask about any piece or part without reading its elements again.
#pragma once

#include <bit>

#include "analysis/streams/pieces.h"
#include "base/parallel.h"
#include "program/objects/lifetimes.h"

namespace refprof {

class PieceFates {
 public:
  PieceFates(const Pieces& pieces, const Lifetimes& lifetimes) {
    const std::span<const Element> elements = pieces.elements();
    const size_t words = (elements.size() + kWordBits - 1) / kWordBits;
    dead_.extend(words + 1);
    came_and_went_.extend(words + 1);
    run_on_parts(words, [&](size_t /*part*/, size_t first, size_t end) {
      for (size_t word = first; word < end; ++word) {
        const std::span<const Element> rest = elements.subspan(word * kWordBits);
        const auto fates = lifetimes.fates_of(rest.first(std::min(rest.size(), kWordBits)));
        dead_[word] = fates.dead;
        came_and_went_[word] = fates.came_and_went;
      }
    });
  }

  /// Whether all its objects are still allocated.
  bool can_recur(const Piece& piece) const { return count_in(dead_, piece) == 0; }
  /// The number of its elements whose objects were also alive at another selection.
  uint32_t count_unsure(const Piece& piece) const {
    return piece.length - count_in(came_and_went_, piece);
  }
  void prefetch(const Piece& piece) const { load_early(&dead_[piece.start / kWordBits]); }

 private:
  static constexpr size_t kWordBits = 64;

  static uint32_t count_in(const LargeVector<uint64_t>& bits, const Piece& piece) {
    uint32_t count = 0;
    for (size_t done = 0; done < piece.length; done += kWordBits) {
      const size_t start = piece.start + done;
      const uint64_t* const words = &bits[start / kWordBits];
      const auto stretch = static_cast<uint64_t>((__uint128_t{words[1]} << kWordBits | words[0]) >>
                                                 start % kWordBits);
      count += std::popcount(stretch << (kWordBits - std::min(piece.length - done, kWordBits)));
    }
    return count;
  }

  LargeVector<uint64_t> dead_;
  LargeVector<uint64_t> came_and_went_;
};

}  // namespace refprof
