// Checks a grammar against SEQUITUR's invariants.
#pragma once

#include <map>
#include <string>

#include "analysis/grammar/grammar.h"

namespace refprof {

/// Says where the grammar breaks SEQUITUR's invariants or the order of rules. Empty if nowhere.
inline std::string broken_invariant(const Grammar& grammar) {
  std::vector<size_t> uses(grammar.rule_count());
  std::map<std::pair<GrammarSymbol, GrammarSymbol>, uint32_t> first_places;
  for (uint32_t rule = 0; rule < grammar.rule_count(); ++rule) {
    const std::string name = "rule " + std::to_string(rule);
    if (rule > 0 && uses[rule] < 2) return name + " has fewer than two uses";
    if (rule > 0 && grammar.body(rule).size() < 2) return name + " has fewer than two symbols";
    for (const GrammarSymbol symbol : grammar.body(rule)) {
      if (!symbol.is_rule()) continue;
      if (symbol.value() <= rule) return name + " uses an earlier rule";
      ++uses.at(symbol.value());
    }
    for (uint32_t at = grammar.body_starts[rule] + 1; at < grammar.body_starts[rule + 1]; ++at) {
      const std::pair digram{grammar.symbols[at - 1], grammar.symbols[at]};
      if (at - first_places.emplace(digram, at).first->second > 1)
        return name + " repeats a digram";
    }
  }
  return "";
}

}  // namespace refprof
