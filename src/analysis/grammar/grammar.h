// A grammar that derives exactly one sequence. As a DAG it is the Whole Program Streams.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace refprof {

/// A terminal or a use of a rule.
class GrammarSymbol {
 public:
  static constexpr uint32_t kMaxValue = (1U << 31) - 1;

  static GrammarSymbol terminal(uint32_t value) { return GrammarSymbol(value << 1); }
  static GrammarSymbol rule(uint32_t index) { return GrammarSymbol(index << 1 | 1); }

  bool is_rule() const { return (bits_ & 1) != 0; }
  /// The terminal, or the rule's index.
  uint32_t value() const { return bits_ >> 1; }
  auto operator<=>(const GrammarSymbol&) const = default;  // NOLINT(modernize-use-nullptr)

 private:
  explicit GrammarSymbol(uint32_t bits) : bits_(bits) {}
  uint32_t bits_;
};

/// Rule 0 is the start rule, and every rule comes before the rules that it uses.
struct Grammar {
  /// All the bodies, rule after rule.
  std::vector<GrammarSymbol> symbols;
  /// Where each body begins in `symbols`, and finally the size of `symbols`.
  std::vector<uint32_t> body_starts{0};

  uint32_t rule_count() const { return static_cast<uint32_t>(body_starts.size() - 1); }
  std::span<const GrammarSymbol> body(uint32_t rule) const {
    return {symbols.data() + body_starts[rule], symbols.data() + body_starts[rule + 1]};
  }
};

/// For each rule, how many terminals it derives.
inline std::vector<uint64_t> derived_lengths(const Grammar& grammar) {
  std::vector<uint64_t> lengths(grammar.rule_count());
  for (uint32_t rule = grammar.rule_count(); rule-- > 0;) {
    for (const GrammarSymbol symbol : grammar.body(rule)) {
      lengths[rule] += symbol.is_rule() ? lengths[symbol.value()] : 1;
    }
  }
  return lengths;
}

/// For each rule, how often it occurs in the derivation of the whole sequence.
inline std::vector<uint64_t> derived_uses(const Grammar& grammar) {
  std::vector<uint64_t> uses(grammar.rule_count());
  uses[0] = 1;
  for (uint32_t rule = 0; rule < grammar.rule_count(); ++rule) {
    for (const GrammarSymbol symbol : grammar.body(rule)) {
      if (symbol.is_rule()) uses[symbol.value()] += uses[rule];
    }
  }
  return uses;
}

}  // namespace refprof
