// The paper's engine. It builds a SEQUITUR grammar of each thread, and cuts that into pieces.
#pragma once

#include <vector>

#include "analysis/grammar/sequitur.h"
#include "analysis/streams/pieces.h"

namespace refprof {

/// The element of a gap. Each gap gets a new terminal, so no rule spans one.
inline constexpr Element kGapElement{UINT64_MAX};

/// The SEQUITUR grammar of each thread's sequence.
struct WholeProgramStreams {
  std::vector<Grammar> grammars;
  /// The element that each terminal stands for.
  LargeVector<Element> terminals;

  /// Adds the grammars' pieces to `pieces`. In each rule longer than `max_length`, neighbouring
  /// short symbols are packed greedily into pieces. Whole rules would not do: a list that is walked
  /// again and again is one long rule with no rule inside it.
  Pieces cut(uint32_t max_length, Pieces pieces) const;
};

class SequiturEngine {
 public:
  void add(uint32_t thread, std::span<const Element> elements);
  void add_gap(uint32_t thread);
  /// Ends the grammars. Elements that are added afterwards start new ones.
  WholeProgramStreams finish();

  size_t memory_bytes() const;
  /// A generous guess at the pieces that the grammars would give.
  PieceLoad load(uint32_t max_length) const;

 private:
  std::vector<Sequitur> threads_;
  FingerprintIndex terminal_ids_;
  LargeVector<Element> terminals_;
  std::vector<uint32_t> batch_;
  uint64_t added_ = 0;
};

}  // namespace refprof
