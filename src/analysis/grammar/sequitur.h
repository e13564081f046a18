// SEQUITUR infers a grammar from a growing sequence, in linear time (Nevill-Manning and Witten,
// 1997). It replaces each digram (two adjacent symbols) that repeats by a rule.
#pragma once

#include <memory>
#include <span>

#include "analysis/grammar/grammar.h"

namespace refprof {

/// After each `append`, no digram occurs twice unless the two overlap, and every rule but the start
/// rule has at least two uses. The grammar does not depend on how the input is batched.
class Sequitur {
 public:
  /// Allocates nothing.
  Sequitur();
  Sequitur(Sequitur&&) noexcept;
  Sequitur& operator=(Sequitur&&) noexcept;
  ~Sequitur();

  /// Each terminal is at most GrammarSymbol::kMaxValue. Long batches are faster.
  void append(std::span<const uint32_t> terminals);

  /// The grammar so far. With no input, it is an empty start rule.
  Grammar grammar() const;
  /// The number of symbols in all bodies.
  size_t symbol_count() const;
  size_t memory_bytes() const;

 private:
  class Builder;
  std::unique_ptr<Builder> builder_;
};

}  // namespace refprof
