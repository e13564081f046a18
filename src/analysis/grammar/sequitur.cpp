// Runs SEQUITUR with the start rule as a stack, since a digram can only repeat at that rule's end.
// An incoming symbol is either pushed, or reduced to a rule together with the top. Rewriting the
// earlier occurrence needs no search: each digram that this makes either holds a rule with no other
// neighbour, or was unique until that rule split it.
#include "analysis/grammar/sequitur.h"

#include <algorithm>
#include <vector>

#include "analysis/grammar/digram_table.h"

namespace refprof {

/// Every digram is indexed, even both of an overlapping pair. The exception may be the one that
/// ends at the top: it overlaps the only digram that is looked up, and is often gone a step later.
class Sequitur::Builder {
 public:
  Builder() {
    const NodeIndex start = allocate_rule(0);
    nodes_.link(start, start);
  }

  void append(std::span<const uint32_t> terminals) {
    Input input{terminals.data(), terminals.data() + terminals.size()};
    const uint32_t* prefetched = input.at;
    while (!input.empty()) {
      nodes_.reserve(kMaxNewNodesPerStep);
      digrams_.reserve(nodes_);
      prefetched = prefetch_pairs(input, prefetched);
      step(input);
    }
  }

  /// Numbers a rule once all its uses are written, which puts it after its users.
  Grammar grammar() const {
    Grammar result;
    result.symbols.reserve(symbol_count());
    result.body_starts.reserve(rule_count_ + 1);
    std::vector<NodeIndex> order{kStart};
    order.reserve(rule_count_);
    // By guard: the uses seen so far, and after the last of them the rule's number.
    std::vector<uint32_t> tally(nodes_.extent());
    for (uint32_t number = 0; number < order.size(); ++number) {
      const NodeIndex guard = order[number];
      tally[guard] = number;
      for (NodeIndex node = next(guard); node != guard; node = next(node)) {
        const GrammarSymbol symbol = nodes_[node].symbol;
        result.symbols.push_back(symbol);
        if (symbol.is_rule() && ++tally[symbol.value()] == nodes_[symbol.value()].uses()) {
          order.push_back(symbol.value());
        }
      }
      result.body_starts.push_back(static_cast<uint32_t>(result.symbols.size()));
    }
    REFPROF_ASSERT(order.size() == rule_count_ && result.symbols.size() == symbol_count());
    for (GrammarSymbol& symbol : result.symbols) {
      if (symbol.is_rule()) symbol = GrammarSymbol::rule(tally[symbol.value()]);
    }
    return result;
  }

  size_t symbol_count() const { return nodes_.live_count() - rule_count_; }
  size_t memory_bytes() const {
    return sizeof(*this) + nodes_.memory_bytes() + digrams_.memory_bytes();
  }

 private:
  static constexpr NodeIndex kStart = 0;
  static constexpr uint32_t kMaxNewNodesPerStep = 3;
  static constexpr ptrdiff_t kPrefetchDistance = 16;

  /// The earlier occurrence of what the top and the incoming symbols repeat, both ends included.
  struct Match {
    NodeIndex first;
    NodeIndex last;
  };

  /// The rest of a batch.
  struct Input {
    const uint32_t* at;
    const uint32_t* end;

    bool empty() const { return at == end; }
    GrammarSymbol peek() const { return GrammarSymbol::terminal(*at); }
  };

  static Digram pair_at(const uint32_t* terminals) {
    return {GrammarSymbol::terminal(terminals[0]), GrammarSymbol::terminal(terminals[1])};
  }

  /// Prefetches nodes for the coming pairs of terminals, and buckets for the pairs after those.
  /// `done` is the result of the previous call.
  const uint32_t* prefetch_pairs(Input input, const uint32_t* done) const {
    const uint32_t* const stop =
        input.at + std::min(kPrefetchDistance, input.end - input.at - 1 - kPrefetchDistance);
    for (done = std::max(done, input.at); done < stop; ++done) {
      digrams_.prefetch_node(nodes_, pair_at(done));
      digrams_.prefetch(pair_at(done + kPrefetchDistance));
    }
    return done;
  }

  /// Takes one terminal off `input`, and any more that need no search.
  void step(Input& input) {
    const bool is_unseen = *input.at >= first_unseen_terminal_;
    GrammarSymbol incoming = take(input);
    if (is_unseen) return push(incoming);
    while (const NodeIndex first = find_repeat(incoming)) {
      __builtin_prefetch(&nodes_[prev(first)]);
      const Match match = follow_match(first, input);
      if (!is_whole_body(match)) {
        give_rule_to(match);
        push_after_mismatch(input);
        return;
      }
      incoming = GrammarSymbol::rule(prev(first));
      digrams_.prefetch({nodes_[prev(top())].symbol, incoming});
      if (!input.empty()) digrams_.prefetch({incoming, input.peek()});
      reuse_rule(match);
    }
    push(incoming);
  }

  GrammarSymbol take(Input& input) {
    first_unseen_terminal_ = std::max(first_unseen_terminal_, *input.at + 1);
    return GrammarSymbol::terminal(*input.at++);
  }

  /// Pushes the next terminal without a search. The top is a rule with one other use, and that use
  /// is known to be followed by something else.
  void push_after_mismatch(Input& input) {
    if (input.empty()) return;
    digrams_.prefetch({nodes_[top()].symbol, input.peek()});
    push(take(input));
  }

  /// Where the top and `incoming` occur side by side, or 0. In a run it is the leftmost place.
  NodeIndex find_repeat(GrammarSymbol incoming) const {
    const Digram digram{nodes_[top()].symbol, incoming};
    const NodeIndex first = digrams_.find(nodes_, digram, prev(top()));
    if (first != 0 && digram.left == digram.right) {
      const Node& before = nodes_[prev(first)];
      if (!before.is_guard() && before.symbol == incoming) return prev(first);
    }
    return first;
  }

  /// Extends the digram at `first` for as long as the input repeats what follows it, and consumes
  /// that input.
  Match follow_match(NodeIndex first, Input& input) const {
    Match match{first, next(first)};
    // A guard equals no terminal, but testing for a whole body saves a cache miss on it.
    while (!is_whole_body(match) && !input.empty() && next(match.last) != top() &&
           nodes_[next(match.last)].symbol == input.peek()) {
      match.last = next(match.last);
      ++input.at;
    }
    return match;
  }

  bool is_whole_body(Match match) const { return prev(match.first) == next(match.last); }

  bool is_rule_with_two_uses(GrammarSymbol symbol) const {
    return symbol.is_rule() && nodes_[symbol.value()].uses() == 2;
  }

  /// Pops the top in favour of the rule whose body is `match`.
  void reuse_rule(Match match) {
    const bool loses_utility = is_rule_with_two_uses(nodes_[match.first].symbol);
    pop();
    if (loses_utility) dissolve_leading_rule(match.first);
  }

  /// Replaces the only use of a rule, at the front of a body, by the rule's own body.
  void dissolve_leading_rule(NodeIndex use) {
    const NodeIndex guard = nodes_[use].symbol.value();
    const NodeIndex last = prev(guard);
    digrams_.erase(nodes_, use);
    nodes_.link(prev(use), next(guard));
    nodes_.link(last, next(use));
    digrams_.insert(nodes_, last);
    nodes_.release(use);
    nodes_.release(guard);
    --rule_count_;
  }

  /// Leaves on top a rule that derives the match, and whose only other use is where the match was.
  void give_rule_to(Match match) {
    if (is_rule_with_two_uses(nodes_[match.first].symbol)) {
      extend_rule(match);
    } else {
      make_rule(match);
    }
  }

  /// The match begins with a rule that is used only there and at the top: moves the rest into it.
  void extend_rule(Match match) {
    const NodeIndex guard = nodes_[match.first].symbol.value();
    const NodeIndex old_last = prev(guard);
    const NodeIndex after = next(match.last);
    digrams_.erase(nodes_, match.first);
    unindex(match.last);
    nodes_.link(old_last, next(match.first));
    nodes_.link(match.last, guard);
    nodes_.link(match.first, after);
    digrams_.insert(nodes_, old_last);
    if (!nodes_[after].is_guard()) digrams_.insert(nodes_, match.first);
  }

  /// Moves the match into a new rule, and uses that in its place and in place of the top.
  void make_rule(Match match) {
    pop();
    const NodeIndex before = prev(match.first);
    const NodeIndex after = next(match.last);
    const NodeIndex guard = allocate_rule(1);
    const GrammarSymbol rule = GrammarSymbol::rule(guard);
    digrams_.prefetch({nodes_[top()].symbol, rule});
    digrams_.prefetch({nodes_[before].symbol, rule});
    digrams_.prefetch({rule, nodes_[after].symbol});
    unindex(before);
    unindex(match.last);
    nodes_.link(guard, match.first);
    nodes_.link(match.last, guard);
    const NodeIndex use = nodes_.allocate(rule);
    nodes_.link(before, use);
    nodes_.link(use, after);
    if (!nodes_[before].is_guard()) digrams_.insert(nodes_, before);
    if (!nodes_[after].is_guard()) digrams_.insert(nodes_, use);
    push(rule);
  }

  void push(GrammarSymbol symbol) {
    const NodeIndex old_top = top();
    if (nodes_[prev(old_top)].slot == Node::kUnindexed) digrams_.insert(nodes_, prev(old_top));
    const NodeIndex node = nodes_.allocate(symbol);
    nodes_.link(old_top, node);
    nodes_.link(node, kStart);
    add_uses(symbol, 1);
  }

  void pop() {
    const NodeIndex node = top();
    unindex(prev(node));
    add_uses(nodes_[node].symbol, -1);
    nodes_.link(prev(node), kStart);
    nodes_.release(node);
  }

  NodeIndex allocate_rule(uint32_t uses) {
    ++rule_count_;
    return nodes_.allocate(GrammarSymbol::rule(uses), Node::kGuard);
  }

  void add_uses(GrammarSymbol symbol, int change) {
    if (!symbol.is_rule()) return;
    Node& guard = nodes_[symbol.value()];
    guard.set_uses(guard.uses() + change);
  }

  void unindex(NodeIndex first) {
    if (nodes_[first].is_indexed()) digrams_.erase(nodes_, first);
  }

  NodeIndex prev(NodeIndex node) const { return nodes_[node].prev; }
  NodeIndex next(NodeIndex node) const { return nodes_[node].next; }
  NodeIndex top() const { return prev(kStart); }

  NodeArena nodes_;
  DigramTable digrams_;
  size_t rule_count_ = 0;
  /// No terminal from this one up has appeared, so none of them can repeat a digram.
  uint32_t first_unseen_terminal_ = 0;
};

Sequitur::Sequitur() = default;
Sequitur::Sequitur(Sequitur&&) noexcept = default;
Sequitur& Sequitur::operator=(Sequitur&&) noexcept = default;
Sequitur::~Sequitur() = default;

void Sequitur::append(std::span<const uint32_t> terminals) {
  if (terminals.empty()) return;
  if (!builder_) builder_ = std::make_unique<Builder>();
  builder_->append(terminals);
}

Grammar Sequitur::grammar() const {
  return builder_ ? builder_->grammar() : Grammar{.body_starts = {0, 0}};
}

size_t Sequitur::symbol_count() const { return builder_ ? builder_->symbol_count() : 0; }

size_t Sequitur::memory_bytes() const { return builder_ ? builder_->memory_bytes() : 0; }

}  // namespace refprof
