// A piece is a stretch of at most --max-length consecutive elements of one thread. An engine cuts
// the whole run into pieces that do not overlap. Equal pieces are stored once, with a count, so a
// loop takes little memory. HotStreams then selects from them.
#pragma once

#include <span>

#include "analysis/streams/fingerprint_index.h"
#include "base/large_vector.h"
#include "base/spool.h"

namespace refprof {

using PieceId = uint32_t;

/// A sequence of elements, as a range of those that Pieces stores, and how often it occurred.
struct Piece {
  uint64_t count;
  uint32_t start;
  uint32_t length;
};

/// The numbers from which the memory of pieces is reckoned.
struct PieceLoad {
  uint64_t pieces = 0;
  uint64_t elements = 0;
  /// The elements of pieces that occurred more than once.
  uint64_t repeated_elements = 0;

  /// The memory that the pieces take while the run goes on.
  uint64_t held_bytes() const {
    constexpr uint64_t kIndexBytes = 36;
    return pieces * (sizeof(Piece) + kIndexBytes) + elements * sizeof(Element);
  }
  /// What selecting the hot streams adds to that, at most.
  uint64_t selection_bytes(uint32_t min_length) const {
    // Per node of the split graph. A part of a single piece has a node only if it is shared.
    constexpr uint64_t kRepeatedBytes = 38;
    constexpr uint64_t kSingleBytes = 16;
    const uint64_t bytes =
        repeated_elements * kRepeatedBytes + (elements - repeated_elements) * kSingleBytes;
    return min_length == 1 ? 2 * bytes : bytes * 4 / (3 * min_length);
  }
};

/// An entry in the log of the pieces' order: a piece, a change of thread, or a gap.
enum class Turn : uint32_t {};
inline constexpr uint32_t kThreadTurnBit = 1U << 31;
constexpr Turn piece_turn(PieceId piece) { return Turn{piece}; }
/// The turns after it belong to this thread.
constexpr Turn thread_turn(uint32_t thread) { return Turn{kThreadTurnBit | thread}; }
/// References were left out here, so the pieces before and after it are not neighbours.
inline constexpr Turn kGapTurn{UINT32_MAX};

/// The distinct pieces of a run, and the order in which they occurred.
class Pieces {
 public:
  Pieces() = default;
  explicit Pieces(size_t expected_pieces) : index_(expected_pieces) {}

  [[gnu::always_inline]] void prefetch(uint64_t print) const { index_.prefetch(print); }
  /// The piece with these elements and this `local_fingerprint`; a new one has a count of 0.
  PieceId intern(std::span<const Element> elements, uint64_t print) {
    const PieceId id = index_.find_or_add(print, static_cast<PieceId>(pieces_.size()));
    if (id == pieces_.size()) add(elements);
    return id;
  }
  void add_count(PieceId id, uint64_t count) {
    Piece& piece = pieces_[id];
    const bool was_single = piece.count < 2;
    piece.count += count;
    repeated_elements_ += piece.length * static_cast<uint32_t>(was_single & (piece.count >= 2));
  }
  void clear_count(PieceId id) { pieces_[id].count = 0; }
  /// Frees the index: no piece can be interned afterwards.
  void seal() { index_ = FingerprintIndex(); }

  std::span<const Piece> all() const { return pieces_; }
  std::span<const Element> elements() const { return elements_; }
  PieceLoad load() const { return {pieces_.size(), elements_.size(), repeated_elements_}; }
  std::span<const Element> elements_of(const Piece& piece) const {
    return {&elements_[piece.start], piece.length};
  }
  /// For a loop over all the pieces in order.
  void load_later_elements(const Piece& piece) const {
    const Element* const first = elements_.begin() + piece.start;
    load_far_after(first);
    load_far_after(first + 8);
  }
  Spool<Turn>& order() { return order_; }

 private:
  void add(std::span<const Element> elements) {
    pieces_.push_back(
        {0, static_cast<uint32_t>(elements_.size()), static_cast<uint32_t>(elements.size())});
    elements_.append(elements);
    load_later_elements(pieces_.end()[-1]);
  }

  FingerprintIndex index_;
  LargeVector<Piece> pieces_;
  LargeVector<Element> elements_;
  uint64_t repeated_elements_ = 0;
  Spool<Turn> order_;
};

}  // namespace refprof
