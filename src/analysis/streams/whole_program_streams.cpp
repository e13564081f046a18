// Numbers elements as terminals for SEQUITUR, and packs the finished rules into pieces.
#include "analysis/streams/whole_program_streams.h"

#include "base/error.h"
#include "base/numbers.h"

namespace refprof {

namespace {

constexpr PieceId kGapPiece = GrammarSymbol::kMaxValue;

/// One-to-one, so equal keys mean equal elements.
uint64_t mixed_key(Element element) {
  const uint64_t once = static_cast<uint64_t>(element) * kGoldenRatio;
  return (once ^ once >> 32) * 0xd6e8feb86659fd93;
}

/// Calls `visit` for the terminals that `symbols` derive, in order.
template <typename Visit>
void expand(const Grammar& grammar, std::span<const GrammarSymbol> symbols,
            std::vector<std::span<const GrammarSymbol>>& stack, Visit visit) {
  stack.assign(1, symbols);
  while (!stack.empty()) {
    if (stack.back().empty()) {
      stack.pop_back();
      continue;
    }
    const GrammarSymbol symbol = stack.back().front();
    stack.back() = stack.back().subspan(1);
    if (symbol.is_rule()) {
      stack.push_back(grammar.body(symbol.value()));
    } else {
      visit(symbol.value());
    }
  }
}

/// Counts the pieces, and returns a grammar of the same rules whose terminals are pieces.
Grammar pack(const Grammar& grammar, std::span<const Element> terminals, uint32_t max_length,
             Pieces& pieces) {
  const std::vector<uint64_t> lengths = derived_lengths(grammar);
  std::vector<uint64_t> uses(grammar.rule_count());
  uses[0] = 1;
  Grammar packed;
  std::vector<Element> piece;
  std::vector<std::span<const GrammarSymbol>> stack;
  for (uint32_t rule = 0; rule < grammar.rule_count(); ++rule) {
    const auto end_piece = [&] {
      if (piece.empty()) return;
      const PieceId id = pieces.intern(piece, local_fingerprint(piece));
      pieces.add_count(id, uses[rule]);
      packed.symbols.push_back(GrammarSymbol::terminal(id));
      piece.clear();
    };
    for (const GrammarSymbol& symbol : grammar.body(rule)) {
      if (uses[rule] == 0) break;
      if (!symbol.is_rule() && terminals[symbol.value()] == kGapElement) {
        end_piece();
        packed.symbols.push_back(GrammarSymbol::terminal(kGapPiece));
        continue;
      }
      const uint64_t length = symbol.is_rule() ? lengths[symbol.value()] : 1;
      if (piece.size() + length > max_length) end_piece();
      if (length > max_length) {
        uses[symbol.value()] += uses[rule];
        packed.symbols.push_back(symbol);
      } else {
        expand(grammar, {&symbol, 1}, stack, [&](uint32_t id) { piece.push_back(terminals[id]); });
      }
    }
    end_piece();
    packed.body_starts.push_back(static_cast<uint32_t>(packed.symbols.size()));
  }
  return packed;
}

}  // namespace

Pieces WholeProgramStreams::cut(uint32_t max_length, Pieces pieces) const {
  std::vector<std::span<const GrammarSymbol>> stack;
  for (uint32_t thread = 0; thread < grammars.size(); ++thread) {
    const Grammar packed = pack(grammars[thread], terminals, max_length, pieces);
    pieces.order().push_back(thread_turn(thread));
    expand(packed, packed.body(0), stack, [&](PieceId piece) {
      pieces.order().push_back(piece == kGapPiece ? kGapTurn : piece_turn(piece));
    });
  }
  return pieces;
}

void SequiturEngine::add(uint32_t thread, std::span<const Element> elements) {
  if (terminals_.size() + elements.size() > GrammarSymbol::kMaxValue) {
    fail("the run has more than 2^31 distinct elements; use --engine anchored or --limit");
  }
  for (const Element element : elements) terminal_ids_.prefetch(mixed_key(element));
  added_ += elements.size();
  batch_.clear();
  for (const Element element : elements) {
    const auto unused = static_cast<uint32_t>(terminals_.size());
    batch_.push_back(terminal_ids_.find_or_add(mixed_key(element), unused));
    if (batch_.back() == unused) terminals_.push_back(element);
  }
  if (thread >= threads_.size()) threads_.resize(thread + 1);
  threads_[thread].append(batch_);
}

void SequiturEngine::add_gap(uint32_t thread) {
  if (thread >= threads_.size()) return;
  threads_[thread].append(std::array{static_cast<uint32_t>(terminals_.size())});
  terminals_.push_back(kGapElement);
}

WholeProgramStreams SequiturEngine::finish() {
  terminal_ids_ = FingerprintIndex();
  WholeProgramStreams streams{.terminals = std::move(terminals_)};
  for (Sequitur& thread : threads_) streams.grammars.push_back(std::exchange(thread, {}).grammar());
  added_ = 0;
  return streams;
}

size_t SequiturEngine::memory_bytes() const {
  size_t bytes = terminal_ids_.memory_bytes() + terminals_.memory_bytes();
  for (const Sequitur& thread : threads_) bytes += thread.memory_bytes();
  return bytes;
}

PieceLoad SequiturEngine::load(uint32_t max_length) const {
  uint64_t symbols = 0;
  for (const Sequitur& thread : threads_) symbols += thread.symbol_count();
  // A symbol may derive a whole piece, but most lie in short rules or derive little.
  const uint64_t elements = std::min(added_, symbols * (max_length / 4 + 1));
  return {2 * elements / max_length, elements, elements / 4};
}

}  // namespace refprof
