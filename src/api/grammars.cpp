// The public Sequitur class, on top of analysis/grammar.
#include <algorithm>

#include "analysis/grammar/sequitur.h"
#include "base/error.h"
#include "refprof/refprof.h"

namespace refprof::v1 {

struct Sequitur::Data : refprof::Sequitur {};

Sequitur::Sequitur() = default;
Sequitur::Sequitur(Sequitur&&) noexcept = default;
Sequitur& Sequitur::operator=(Sequitur&&) noexcept = default;
Sequitur::~Sequitur() = default;

void Sequitur::append(std::span<const uint32_t> terminals) {
  if (terminals.empty()) return;
  if (const uint32_t most = std::ranges::max(terminals); most > GrammarSymbol::kMaxValue) {
    fail("there is a terminal {}, and the limit is {}", most, GrammarSymbol::kMaxValue);
  }
  if (!data_) data_ = std::make_unique<Data>();
  data_->append(terminals);
}

Grammar Sequitur::grammar() const {
  if (!data_) return Grammar(1);
  const refprof::Grammar own = data_->grammar();
  Grammar rules(own.rule_count());
  for (uint32_t rule = 0; rule < rules.size(); ++rule) {
    for (const GrammarSymbol it : own.body(rule)) rules[rule].push_back({it.is_rule(), it.value()});
  }
  return rules;
}

}  // namespace refprof::v1
