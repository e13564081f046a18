// Writes a SEQUITUR grammar as text, or draws its heaviest rules.
#include <map>
#include <numeric>

#include "features/report/graphs.h"
#include "features/show/places.h"

namespace refprof {

namespace {

constexpr size_t kDrawnSymbols = 6;

std::string name_symbol(GrammarSymbol symbol) {
  return fmt::format("{}{}", symbol.is_rule() ? 'R' : 't', symbol.value());
}

std::string describe_terminal(const NamedGrammar& grammar, uint32_t terminal) {
  const Catalog& catalog = grammar.catalog;
  return fmt::format(
      "t{} = {} | {}", terminal,
      describe(catalog, catalog.instructions[pc_of(grammar.streams.terminals[terminal])]),
      describe(catalog, grammar.objects[terminal]));
}

std::vector<uint32_t> heaviest_rules(const std::vector<uint64_t>& lengths,
                                     const std::vector<uint64_t>& uses, size_t top) {
  std::vector<uint32_t> rules(lengths.size());
  std::iota(rules.begin(), rules.end(), 0);
  std::ranges::stable_sort(rules, std::greater(),
                           [&](uint32_t rule) { return lengths[rule] * uses[rule]; });
  rules.resize(std::min(top, rules.size()));
  std::ranges::sort(rules);
  return rules;
}

void draw_thread(std::string& text, const NamedGrammar& named, size_t thread, size_t top) {
  const Grammar& grammar = named.streams.grammars[thread];
  const std::vector<uint64_t> lengths = derived_lengths(grammar);
  const std::vector<uint64_t> uses = derived_uses(grammar);
  const std::vector<uint32_t> drawn = heaviest_rules(lengths, uses, top);
  for (const uint32_t rule : drawn) {
    const std::span<const GrammarSymbol> body = grammar.body(rule);
    std::vector<std::string> lines{
        fmt::format("R{}: length {}, {}", rule, grouped(lengths[rule]),
                    rule == 0 ? fmt::format("thread {}", thread) : counted(uses[rule], "use"))};
    for (const GrammarSymbol symbol : body.first(std::min(body.size(), kDrawnSymbols))) {
      lines.push_back("  " + (symbol.is_rule() ? name_symbol(symbol)
                                               : describe_terminal(named, symbol.value())));
    }
    if (body.size() > kDrawnSymbols) {
      lines.push_back("  and " + counted(body.size() - kDrawnSymbols, "more symbol"));
    }
    text += fmt::format("  t{}r{} [label={}];\n", thread, rule, dot_label(lines));
    std::map<uint32_t, uint64_t> children;
    for (const GrammarSymbol symbol : body) {
      if (symbol.is_rule() && std::ranges::binary_search(drawn, symbol.value())) {
        ++children[symbol.value()];
      }
    }
    for (const auto& [child, count] : children) {
      text += fmt::format("  t{0}r{1} -> t{0}r{2} [label=\" {3}\"];\n", thread, rule, child, count);
    }
  }
}

}  // namespace

void write_grammar_text(const NamedGrammar& named, File& out) {
  std::string text;
  const auto write_if_long = [&] {
    if (text.size() >= 1 << 16) out.write(std::exchange(text, {}));
  };
  for (size_t thread = 0; thread < named.streams.grammars.size(); ++thread) {
    const Grammar& grammar = named.streams.grammars[thread];
    const std::vector<uint64_t> lengths = derived_lengths(grammar);
    const std::vector<uint64_t> uses = derived_uses(grammar);
    add_line(text, "# thread {}: {}, {}, {}", thread, counted(lengths[0], "reference"),
             counted(grammar.rule_count(), "rule"), counted(grammar.symbols.size(), "symbol"));
    for (uint32_t rule = 0; rule < grammar.rule_count(); ++rule) {
      text += fmt::format("R{} ->", rule);
      for (const GrammarSymbol symbol : grammar.body(rule)) {
        text += ' ' + name_symbol(symbol);
        write_if_long();
      }
      add_line(text, "  # length {}, uses {}", lengths[rule], uses[rule]);
    }
  }
  add_line(text, "# terminals: instruction | object");
  for (uint32_t terminal = 0; terminal < named.objects.size(); ++terminal) {
    add_line(text, "{}", describe_terminal(named, terminal));
    write_if_long();
  }
  out.write(text);
}

std::string grammar_as_dot(const NamedGrammar& grammar, size_t top) {
  std::string text = dot_opening("grammar");
  for (size_t thread = 0; thread < grammar.streams.grammars.size(); ++thread) {
    if (!grammar.streams.grammars[thread].symbols.empty()) draw_thread(text, grammar, thread, top);
  }
  return text + "}\n";
}

}  // namespace refprof
