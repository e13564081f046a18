#include "analysis/grammar/grammar.h"

namespace refprof {

std::vector<uint64_t> derived_lengths(const Grammar& grammar) {
  std::vector<uint64_t> lengths(grammar.rule_count());
  for (uint32_t rule = grammar.rule_count(); rule-- > 0;) {
    for (const GrammarSymbol symbol : grammar.body(rule)) {
      lengths[rule] += symbol.is_rule() ? lengths[symbol.value()] : 1;
    }
  }
  return lengths;
}

std::vector<uint64_t> derived_uses(const Grammar& grammar) {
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
