#pragma once

#include <span>

#include "analysis/streams/fingerprint_index.h"
#include "base/large_vector.h"
#include "base/spool.h"

namespace refprof {

using PieceId = uint32_t;

/// A run of elements and how often it was cut out.
struct Piece {
  uint64_t count;
  uint32_t start;
  uint32_t length;
};

/// What decides the memory that pieces take.
struct PieceLoad {
  uint64_t pieces = 0;
  uint64_t elements = 0;
  /// Those of the pieces that were cut more than once.
  uint64_t repeated_elements = 0;

  /// While the run goes on.
  uint64_t held_bytes() const;
  /// What selecting the hot streams adds to that, at most.
  uint64_t selection_bytes(uint32_t min_length) const;
};

/// One step through the order in which pieces came.
enum class Step : uint32_t {};
inline constexpr uint32_t kThreadStepBit = 1U << 31;
constexpr Step piece_step(PieceId piece) { return Step{piece}; }
/// The steps after it belong to this thread.
constexpr Step thread_step(uint32_t thread) { return Step{kThreadStepBit | thread}; }
/// The pieces on its two sides did not meet.
inline constexpr Step kGapStep{UINT32_MAX};

/// What an engine makes of a run: its distinct pieces, and their order.
class Pieces {
 public:
  [[gnu::always_inline]] void prefetch(uint64_t print) const { index_.prefetch(print); }
  /// The piece with these elements and this fingerprint; a new one has a count of 0.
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
  size_t element_count() const { return elements_.size(); }
  PieceLoad load() const { return {pieces_.size(), elements_.size(), repeated_elements_}; }
  std::span<const Element> elements_of(const Piece& piece) const {
    return {&elements_[piece.start], piece.length};
  }
  Spool<Step>& order() { return order_; }

 private:
  void add(std::span<const Element> elements);

  FingerprintIndex index_;
  LargeVector<Piece> pieces_;
  LargeVector<Element> elements_;
  uint64_t repeated_elements_ = 0;
  Spool<Step> order_;
};

}  // namespace refprof
