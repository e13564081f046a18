#include "analysis/streams/pieces.h"

namespace refprof {

uint64_t PieceLoad::held_bytes() const {
  constexpr uint64_t kIndexBytes = 36;
  return pieces * (sizeof(Piece) + kIndexBytes) + elements * sizeof(Element);
}

uint64_t PieceLoad::selection_bytes(uint32_t min_length) const {
  // Per node of the split graph. A part of a single piece has a node only if it is shared.
  constexpr uint64_t kRepeatedBytes = 38;
  constexpr uint64_t kSingleBytes = 16;
  const uint64_t bytes =
      repeated_elements * kRepeatedBytes + (elements - repeated_elements) * kSingleBytes;
  return min_length == 1 ? 2 * bytes : bytes * 4 / (3 * min_length);
}

void Pieces::add(std::span<const Element> elements) {
  pieces_.push_back(
      {0, static_cast<uint32_t>(elements_.size()), static_cast<uint32_t>(elements.size())});
  elements_.append(elements);
}

}  // namespace refprof
