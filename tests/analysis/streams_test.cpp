// Both engines against a naive transcription of the method.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "analysis/grammar/sequitur.h"
#include "analysis/resolved.h"
#include "analysis/streams/ranks.h"
#include "support/errors.h"
#include "support/properties.h"

namespace refprof {
namespace {

/// Symbol s stands for the element of PC s % kSymbolPcs and heap block s / kSymbolPcs.
using Symbols = std::vector<uint32_t>;
using Counts = std::map<Symbols, uint64_t>;
using Flow = std::map<std::pair<Symbols, Symbols>, uint64_t>;

constexpr uint32_t kSymbolPcs = 3;
constexpr uint32_t kSymbolBlocks = 20;
constexpr uint64_t kBlockBytes = 16;

Symbols slice(const Symbols& symbols, size_t first, size_t end) {
  const auto part = std::span(symbols).subspan(first, end - first);
  return {part.begin(), part.end()};
}

Symbols pcs_of(Symbols symbols) {
  for (uint32_t& symbol : symbols) symbol %= kSymbolPcs;
  return symbols;
}

struct SymbolRun {
  SymbolRun() {
    for (uint64_t block = 0; block < kSymbolBlocks; ++block) {
      trace.allocate(TestTrace::kHeap + block * kBlockBytes, kBlockBytes);
    }
  }

  void add(uint32_t thread, const Symbols& symbols) {
    trace.thread(thread);
    for (const uint32_t symbol : symbols) {
      trace.load(TestTrace::kCode + symbol % kSymbolPcs,
                 TestTrace::kHeap + symbol / kSymbolPcs * kBlockBytes);
      threads[thread].push_back(symbol);
      all.push_back(symbol);
    }
  }

  TestTrace trace = TestTrace::of_program();
  std::map<uint32_t, Symbols> threads;
  Symbols all;
};

class NaiveMethod {
 public:
  NaiveMethod(const SymbolRun& run, const StreamOptions& options) : options_(options) {
    const Resolved resolved(run.trace);
    Ranks ranks;
    ranks.update(resolved.facts);
    for (size_t at = 0; at < run.all.size(); ++at) {
      rank_[run.all[at]] = ranks.of(resolved.references.at(at).element);
    }
    for (const auto& [thread, symbols] : run.threads) {
      pieces_.push_back(options.engine == Engine::anchored ? cut_at_anchors(symbols)
                                                           : cut_by_grammar(symbols));
    }
  }

  Counts select(uint64_t threshold) const {
    std::vector<Counts> by_length(options_.max_length + 1);
    for (const std::vector<Symbols>& thread : pieces_) {
      for (const Symbols& piece : thread) ++by_length.at(piece.size())[piece];
    }
    Counts hot;
    for (size_t length = options_.max_length; length >= options_.min_length; --length) {
      for (const auto& [piece, count] : by_length[length]) {
        if (count >= 2 && length * count >= threshold) {
          hot[piece] = count;
        } else {
          for (const Symbols& part : split(piece)) by_length[part.size()][part] += count;
        }
      }
    }
    return hot;
  }

  Flow flow(const Counts& hot) const {
    Flow edges;
    for (const std::vector<Symbols>& thread : pieces_) {
      std::vector<Symbols> streams;
      for (const Symbols& piece : thread) find_streams(piece, hot, streams);
      for (size_t at = 1; at < streams.size(); ++at) ++edges[{streams[at - 1], streams[at]}];
    }
    return edges;
  }

 private:
  size_t lowest(const Symbols& symbols, size_t first, size_t last) const {
    size_t best = first;
    for (size_t at = first; at <= last; ++at) {
      if (rank_.at(symbols[at]) <= rank_.at(symbols[best])) best = at;
    }
    return best;
  }

  std::vector<Symbols> cut_at_anchors(const Symbols& symbols) const {
    const size_t max = options_.max_length;
    const size_t least = std::max<size_t>(options_.min_length, max / 2);
    std::vector<Symbols> pieces;
    for (size_t at = 0; at < symbols.size(); at += pieces.back().size()) {
      const bool is_last = at + max >= symbols.size();
      pieces.push_back(
          slice(symbols, at, is_last ? symbols.size() : lowest(symbols, at + least, at + max)));
    }
    return pieces;
  }

  std::vector<Symbols> cut_by_grammar(const Symbols& symbols) const {
    Sequitur sequitur;
    sequitur.append(symbols);
    std::vector<Symbols> pieces;
    pack(sequitur.grammar(), 0, pieces);
    return pieces;
  }

  static void derive(const Grammar& grammar, GrammarSymbol item, Symbols& symbols) {
    if (!item.is_rule()) return symbols.push_back(item.value());
    for (const GrammarSymbol child : grammar.body(item.value())) derive(grammar, child, symbols);
  }

  /// Visits a rule once for each use.
  void pack(const Grammar& grammar, uint32_t rule, std::vector<Symbols>& pieces) const {
    bool open = false;
    for (const GrammarSymbol item : grammar.body(rule)) {
      Symbols derived;
      derive(grammar, item, derived);
      if (derived.size() > options_.max_length) {
        pack(grammar, item.value(), pieces);
      } else if (open && pieces.back().size() + derived.size() <= options_.max_length) {
        derive(grammar, item, pieces.back());
      } else {
        pieces.push_back(derived);
      }
      open = derived.size() <= options_.max_length;
    }
  }

  std::vector<Symbols> split(const Symbols& piece) const {
    const size_t n = piece.size();
    if (n <= options_.min_length) return {};
    const size_t cut = lowest(piece, std::max<size_t>(1, n / 4), std::min(n - 1, (3 * n + 3) / 4));
    return {slice(piece, 0, cut), slice(piece, cut, n)};
  }

  void find_streams(const Symbols& piece, const Counts& hot, std::vector<Symbols>& found) const {
    if (hot.contains(piece)) return found.push_back(piece);
    for (const Symbols& part : split(piece)) find_streams(part, hot, found);
  }

  StreamOptions options_;
  std::map<uint32_t, uint64_t> rank_;
  /// For each thread, in order.
  std::vector<std::vector<Symbols>> pieces_;
};

uint64_t total_heat(const Counts& streams) {
  uint64_t heat = 0;
  for (const auto& [stream, count] : streams) heat += stream.size() * count;
  return heat;
}

uint64_t separate_occurrences(const SymbolRun& run, const Symbols& stream) {
  uint64_t count = 0;
  for (const auto& [thread, symbols] : run.threads) {
    for (size_t at = 0; at + stream.size() <= symbols.size();) {
      const bool found = std::equal(stream.begin(), stream.end(), &symbols[at]);
      count += found ? 1 : 0;
      at += found ? stream.size() : 1;
    }
  }
  return count;
}

/// A profile in terms of symbols.
struct SymbolProfile {
  explicit SymbolProfile(const Profile& profile) {
    std::vector<Symbols> signature_list;
    for (const Signature& signature : profile.signatures) {
      Symbols& pcs = signature_list.emplace_back();
      for (const PcId pc : signature.pcs) {
        const uint64_t address = TestTrace::kProgram + profile.catalog.instructions[pc].pc.offset;
        pcs.push_back(static_cast<uint32_t>(address - TestTrace::kCode));
      }
      RC_ASSERT(heats.emplace(pcs, static_cast<uint64_t>(signature.heat)).second);
    }
    std::vector<Symbols> stream_list;
    for (const Stream& stream : profile.streams) {
      Symbols& symbols = stream_list.emplace_back(signature_list[stream.signature]);
      for (size_t at = 0; at < symbols.size(); ++at) {
        const uint64_t block = (stream.objects[at].address - TestTrace::kHeap) / kBlockBytes;
        RC_ASSERT(stream.objects[at].counter == block + 1);
        symbols[at] += static_cast<uint32_t>(block * kSymbolPcs);
      }
      RC_ASSERT(streams.emplace(symbols, stream.count).second);
    }
    for (const FlowEdge& edge : profile.stream_flow) {
      stream_flow[{stream_list[edge.from], stream_list[edge.to]}] = edge.count;
    }
    for (const FlowEdge& edge : profile.signature_flow) {
      signature_flow[{signature_list[edge.from], signature_list[edge.to]}] = edge.count;
    }
  }

  Counts streams, heats;
  Flow stream_flow, signature_flow;
};

/// Any bisection ends with a threshold that is enough, and one within 1% above it that is not.
void check_threshold(const NaiveMethod& naive, const StreamOptions& options, uint64_t references,
                     uint64_t threshold) {
  if (options.threshold != 0) {
    RC_ASSERT(threshold == options.threshold);
    return;
  }
  const auto is_enough = [&](uint64_t tried) {
    return static_cast<double>(total_heat(naive.select(tried))) >=
           static_cast<double>(references) * options.coverage / 100;
  };
  const uint64_t lowest = 2 * options.min_length;
  RC_ASSERT(threshold == lowest || (threshold > lowest && is_enough(threshold)));
  uint64_t above = threshold + 1;
  while (references > 0 && is_enough(above)) ++above;
  RC_ASSERT(above <= threshold + 1 + threshold / 100);
}

void check_against_method(const SymbolRun& run, const StreamOptions& options) {
  const Profile profile = run.trace.profile({.streams = options});
  const SymbolProfile found(profile);
  const NaiveMethod naive(run, options);
  check_threshold(naive, options, run.all.size(), profile.threshold);

  const Counts hot = naive.select(profile.threshold);
  RC_ASSERT(found.streams == hot);
  Counts heats;
  for (const auto& [stream, count] : hot) {
    RC_ASSERT(count <= separate_occurrences(run, stream));
    heats[pcs_of(stream)] += count * stream.size();
  }
  RC_ASSERT(found.heats == heats);
  RC_ASSERT(profile.stream_count() == hot.size());
  RC_ASSERT(profile.references() == run.all.size());
  RC_ASSERT(total_heat(hot) <= run.all.size());

  const Flow flow = naive.flow(hot);
  RC_ASSERT(found.stream_flow == flow);
  Flow folded;
  for (const auto& [ends, count] : flow) folded[{pcs_of(ends.first), pcs_of(ends.second)}] += count;
  RC_ASSERT(found.signature_flow == folded);
}

class BothEngines : public testing::TestWithParam<Engine> {
 protected:
  static StreamOptions pick_options(uint32_t longest) {
    StreamOptions options{GetParam(), pick(1, 4)};
    options.max_length =
        pick(options.min_length * (GetParam() == Engine::anchored ? 2 : 1), longest);
    options.coverage = pick(30, 100);
    options.threshold = pick(0, 2) == 0 ? pick(1, 40) : 0;
    return options;
  }

  static Profile profile_of(const TestTrace& trace) {
    return trace.profile({.streams = {GetParam()}});
  }
};

TEST_P(BothEngines, FollowTheMethodOnFewSymbols) {
  EXPECT_TRUE(rc::check([] {
    SymbolRun run;
    const uint32_t alphabet = pick(1, 6);
    for (uint32_t turns = pick(0, 3); turns > 0; --turns) run.add(pick(0, 1), pick_many(alphabet));
    check_against_method(run, pick_options(12));
  }));
}

TEST_P(BothEngines, FollowTheMethodOnLoopsInThreads) {
  EXPECT_TRUE(rc::check([] {
    std::mt19937 random(pick(0, 1 << 30));
    const auto below = [&](size_t limit) { return static_cast<uint32_t>(random() % limit); };
    std::vector<Symbols> phrases(pick(1, 8));
    for (Symbols& phrase : phrases) {
      phrase.resize(1 + below(below(3) == 0 ? 120 : 8));
      for (uint32_t& symbol : phrase) symbol = below(kSymbolPcs * kSymbolBlocks);
    }
    SymbolRun run;
    const uint32_t threads = pick(1, 3);
    for (uint32_t loops = pick(1, 30); loops > 0; --loops) {
      const Symbols& phrase = phrases[below(phrases.size())];
      Symbols loop{below(kSymbolPcs * kSymbolBlocks)};
      for (uint32_t turns = 1 + below(7); turns > 0; --turns) {
        loop.insert(loop.end(), phrase.begin(), phrase.end());
      }
      run.add(below(threads), loop);
    }
    check_against_method(run, pick_options(pick(0, 3) == 0 ? 100 : 20));
  }));
}

TEST_P(BothEngines, NeverJoinTwoThreadsInAStream) {
  TestTrace trace = TestTrace::of_program();
  for (uint32_t turn = 0; turn < 600; ++turn) {
    trace.thread(turn % 2).load(TestTrace::kCode + turn % 2, TestTrace::kGlobals + turn % 6);
  }
  const Profile profile = profile_of(trace);
  EXPECT_THAT(profile.runs[0].references, testing::ElementsAre(300, 300));
  EXPECT_GE(profile.coverage(), 90);
  for (const Signature& signature : profile.signatures) {
    EXPECT_THAT(signature.pcs, testing::Each(signature.pcs[0]));
  }
  for (const FlowEdge& edge : profile.signature_flow) {
    EXPECT_EQ(profile.signatures[edge.from].pcs[0], profile.signatures[edge.to].pcs[0]);
  }
}

TEST_P(BothEngines, FindLongStreamsInAListOfAnyLength) {
  for (const int nodes : {1000, 1001}) {
    const Profile profile = profile_of(TestTrace::of_program().walk_list(nodes, 4));
    double weighted_length = 0;
    for (const Signature& signature : profile.signatures) {
      weighted_length += signature.heat * static_cast<double>(signature.pcs.size());
    }
    EXPECT_GE(profile.coverage(), 90) << nodes;
    EXPECT_GE(weighted_length / profile.hot_heat(), 12) << nodes;
  }
}

TEST_P(BothEngines, FindNothingInAListThatIsWalkedOnce) {
  const Profile profile = profile_of(TestTrace::of_program().walk_list(500, 1));
  EXPECT_EQ(profile.references(), 1000);
  EXPECT_THAT(profile.signatures, testing::IsEmpty());
}

TEST_P(BothEngines, CountEveryStreamButKeepOnlyTheHottest) {
  const Profile profile = TestTrace::of_program().walk_list(30'000, 3).profile(
      {.streams = {.engine = GetParam(), .max_length = 4}});
  EXPECT_GE(profile.coverage(), 90);
  EXPECT_GT(profile.stream_count(), profile.streams.size());
  EXPECT_TRUE(std::ranges::is_sorted(profile.streams, std::greater(), [](const Stream& stream) {
    return stream.count * stream.objects.size();
  }));
  EXPECT_TRUE(std::ranges::is_sorted(profile.signatures, std::greater(), &Signature::heat));
}

INSTANTIATE_TEST_SUITE_P(Streams, BothEngines, testing::Values(Engine::anchored, Engine::sequitur),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace refprof
