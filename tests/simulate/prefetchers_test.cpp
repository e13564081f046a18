// The prefetchers of `simulate` on made-up runs, and against a naive model of memory.

#include <random>
#include <set>

#include "features/simulate/simulating.h"
#include "simulate/naive_memory.h"
#include "support/errors.h"
#include "support/properties.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

/// Instructions are letters here, and so a signature is a word.
struct Step {
  char pc;
  uint64_t line;
  uint32_t thread = 0;
};
using Steps = std::vector<Step>;
using Signatures = std::set<std::string>;
using Lines = std::vector<uint64_t>;

constexpr uint32_t kLongest = 10;

uint64_t address_of(uint64_t line) { return TestTrace::kHeap + 64 * line; }

Profile profile_with(const Signatures& signatures) {
  Profile profile{.options = {.streams = {.max_length = kLongest}}, .runs = {Run()}};
  profile.catalog.modules.push_back({"/nonexistent/app", "app"});
  for (uint64_t letter = 0; letter < 128; ++letter) {
    profile.catalog.instructions.push_back({{0, TestTrace::kCode - TestTrace::kProgram + letter}});
  }
  for (const std::string& word : signatures) {
    Signature& signature = profile.signatures.emplace_back();
    for (const char letter : word) signature.pcs.push_back(static_cast<PcId>(letter));
  }
  return profile;
}

Simulation simulate_steps(const Steps& steps, const Signatures& signatures,
                          const SimulationOptions& options) {
  TestTrace trace = TestTrace::of_program();
  uint32_t thread = 0;
  for (const Step& step : steps) {
    if (std::exchange(thread, step.thread) != step.thread) trace.thread(thread);
    trace.load(TestTrace::kCode + step.pc, address_of(step.line));
  }
  const Profile profile = profile_with(signatures);
  Progress unseen;
  Recording recording(trace.source(), {}, unseen);
  return simulate(recording, options, {}, profile);
}

/// The stream prefetcher as docs/simulate.md words it, with a table that never fills. It is handed
/// one reference at a time, so it cannot look ahead.
class NaiveStreams {
 public:
  NaiveStreams(Signatures signatures, const ArrayOptions& options)
      : signatures_(std::move(signatures)), options_(options) {}

  /// The lines to prefetch.
  Lines observe(const Step& step) {
    if (!has_part(std::string(1, step.pc))) return {};
    Open& open = open_[step.thread];
    if (!open.pcs.empty() && ends_before(open, step)) end(open, step.line);
    const std::vector<Array>& here = table_[{step.pc, step.line}];
    for (size_t index = 0; open.pcs.empty() && index < here.size(); ++index) {
      if (here[index].confidence > 0) open.matching.push_back(index);
    }
    open.pcs += step.pc;
    open.lines.push_back(step.line);
    return open.is_decided ? Lines() : narrow(open);
  }

 private:
  struct Array {
    Lines lines;
    uint64_t next;
    bool expects_next = true;
    int confidence = 1;
  };
  struct Open {
    std::string pcs;
    Lines lines;
    std::vector<size_t> matching;
    bool is_decided = false;
    bool is_following = false;
  };

  bool has_part(const std::string& pcs) const {
    return std::ranges::any_of(signatures_,
                               [&](const auto& word) { return word.find(pcs) != word.npos; });
  }
  std::vector<Array>& arrays_of(const Open& open) { return table_[{open.pcs[0], open.lines[0]}]; }

  bool ends_before(Open& open, const Step& step) {
    const size_t length = open.lines.size();
    if (length == kLongest || !has_part({open.pcs.back(), step.pc})) return true;
    if (open.is_following) {
      const Lines& lines = arrays_of(open)[open.matching[0]].lines;
      if (lines.size() <= length) return true;
      open.is_following = lines[length] == step.line;
    }
    const std::vector<Array>& here = table_[{step.pc, step.line}];
    return open.is_decided && !open.is_following && length >= 2 && here.size() == 1 &&
           here[0].confidence > 0;
  }

  Lines narrow(Open& open) {
    const size_t seen = open.lines.size();
    std::erase_if(open.matching, [&](size_t index) {
      const Lines& lines = arrays_of(open)[index].lines;
      return lines.size() < seen || lines[seen - 1] != open.lines.back();
    });
    open.is_decided = open.matching.size() <= 1 || seen == options_.match_limit;
    open.is_following = open.matching.size() == 1;
    if (!open.is_following) return {};
    const Array& array = arrays_of(open)[open.matching[0]];
    Lines ahead(array.lines.begin() + std::ssize(open.lines), array.lines.end());
    if (array.expects_next) ahead.push_back(array.next);
    return ahead;
  }

  void end(Open& open, uint64_t next) {
    std::vector<Array>& arrays = arrays_of(open);
    for (const size_t index : open.matching) {
      Array& array = arrays[index];
      if (array.lines != open.lines) array.confidence = std::max(array.confidence - 1, 0);
    }
    if (const auto same = std::ranges::find(arrays, open.lines, &Array::lines);
        same != arrays.end()) {
      *same = {open.lines, next, same->next == next,
               std::min(same->confidence + 1, (1 << options_.counter_bits) - 1)};
    } else if (open.lines.size() > 1 && arrays.size() < options_.per_start) {
      arrays.push_back({open.lines, next});
    } else if (open.lines.size() > 1) {
      *std::ranges::min_element(arrays, {}, &Array::confidence) = {open.lines, next};
    }
    open = {};
  }

  Signatures signatures_;
  ArrayOptions options_;
  std::map<std::pair<char, uint64_t>, std::vector<Array>> table_;
  std::map<uint32_t, Open> open_;
};

/// A few signatures, and streams of them that repeat, with noise and changes of thread.
struct RandomRun {
  RandomRun() {
    std::mt19937 random(pick(0, 1 << 30));
    const uint32_t letters = pick(1, 3);
    const uint32_t lines = pick(2, 30);
    std::vector<Steps> streams;
    for (uint32_t left = pick(1, 4); left > 0; --left) {
      std::string word(2 + random() % 11, 'a');
      for (char& pc : word) pc = static_cast<char>(pc + random() % letters);
      signatures.insert(word);
      Steps stream;
      for (const char pc : word) stream.push_back({pc, random() % lines});
      for (int variant = 0; variant < 3; ++variant) {
        streams.push_back(stream);
        stream[random() % stream.size()].line = random() % lines;
      }
    }
    const uint32_t threads = pick(1, 3);
    uint32_t thread = 0;
    for (uint32_t left = pick(1, 150); left > 0; --left) {
      for (const Step& step : streams[random() % streams.size()]) {
        if (random() % 30 == 0) thread = static_cast<uint32_t>(random() % threads);
        if (random() % 20 == 0) steps.push_back({"abz"[random() % 3], random() % lines, thread});
        steps.push_back({step.pc, step.line, thread});
      }
    }
    const uint32_t cache_lines = pick(1, 12);
    options.caches = {{{{cache_lines, cache_lines, 64}}}};
    options.prefetchers = {Prefetcher::streams};
    options.arrays = {
        .per_start = pick(1, 4), .counter_bits = pick(1, 3), .match_limit = pick(1, 10)};
  }

  Signatures signatures;
  Steps steps;
  SimulationOptions options;
};

TEST(StreamPrefetcher, EqualsItsNaiveTranscription) {
  uint64_t useful = 0;
  EXPECT_TRUE(rc::check([&] {
    const RandomRun run;
    NaiveMemory memory(run.options.caches[0], run.options.lead);
    NaiveStreams naive(run.signatures, run.options.arrays);
    for (const Step& step : run.steps) {
      memory.access(address_of(step.line), 8);
      for (const uint64_t line : naive.observe(step)) memory.prefetch(address_of(line));
    }
    const Simulation simulation = simulate_steps(run.steps, run.signatures, run.options);
    RC_ASSERT(as_list(simulation.caches[0].prefetchers[1].counts) == as_list(memory.counts()));
    useful += memory.counts().useful;
  }));
  EXPECT_GT(useful, 1000);
}

template <typename Place>
std::pair<uint64_t, uint64_t> misses_in(const std::vector<Attributed<Place>>& places) {
  Tally sum;
  for (const auto& place : places) sum += place.tally;
  return {sum.base_misses, sum.misses};
}

TEST(StreamPrefetcher, AccountsAddUpWhenTheTableIsTiny) {
  EXPECT_TRUE(rc::check([] {
    RandomRun run;
    run.options.arrays.total = pick(1, 6);
    const Simulation simulation = simulate_steps(run.steps, run.signatures, run.options);
    const PrefetcherResult& streams = simulation.caches[0].prefetchers[1];
    RC_ASSERT(streams.streams.has_value());
    const StreamFacts facts = streams.streams.value_or(StreamFacts());
    RC_ASSERT(facts.arrays <= run.options.arrays.total);
    RC_ASSERT(facts.array_bytes <= facts.arrays * 8 * (2 + kLongest));
    const MemoryCounts& counts = streams.counts;
    RC_ASSERT(counts.issued == counts.useful + counts.evicted_unused + counts.still_resident);

    const std::pair misses(simulation.caches[0].prefetchers[0].counts.misses, counts.misses);
    RC_ASSERT(simulation.accesses() == run.steps.size());
    RC_ASSERT(misses_in(simulation.places.lines) == misses);
    RC_ASSERT(misses_in(simulation.places.origins) == misses);
    RC_ASSERT(misses_in(simulation.places.signatures).first <= misses.first);
    RC_ASSERT(misses_in(simulation.places.signatures).second <= misses.second);
  }));
}

/// Runs streams of the signature "abcd", and returns how many prefetches each asked for. One more
/// reference follows each, so that its array always has the same next address.
Lines prefetches_of(const std::vector<Lines>& streams, const ArrayOptions& arrays = {}) {
  Steps steps;
  Lines prefetches;
  uint64_t before = 0;
  for (const Lines& stream : streams) {
    for (size_t at = 0; at < stream.size(); ++at) steps.push_back({"abcd"[at], stream[at]});
    steps.push_back({'d', 99});
    const Simulation simulation =
        simulate_steps(steps, {"abcd"}, {.prefetchers = {Prefetcher::streams}, .arrays = arrays});
    const MemoryCounts& counts = simulation.caches[0].prefetchers[1].counts;
    const uint64_t total = counts.issued + counts.redundant;
    prefetches.push_back(total - std::exchange(before, total));
  }
  return prefetches;
}

TEST(StreamPrefetcher, WaitsUntilOneArrayMatches) {
  const Lines x{1, 2, 3, 4};
  const Lines y{1, 2, 5, 6};
  EXPECT_EQ(prefetches_of({x, x, y, x, y}), (Lines{0, 4, 4, 2, 2}));
  // Two references cannot tell them apart, so y loses its confidence, and then x stands alone.
  EXPECT_EQ(prefetches_of({x, x, y, x, x}, {.match_limit = 2}), (Lines{0, 4, 4, 0, 4}));
}

TEST(StreamPrefetcher, CountersSaturate) {
  const Lines x{1, 2, 3, 4};
  const Lines cut_short{1};
  const std::vector streams{x, x, x, x, x, cut_short, cut_short, cut_short, cut_short, x};
  EXPECT_EQ(prefetches_of(streams), (Lines{0, 4, 4, 4, 4, 4, 4, 4, 0, 0}));
  EXPECT_EQ(prefetches_of(streams, {.counter_bits = 1}), (Lines{0, 4, 4, 4, 4, 4, 0, 0, 0, 0}));
}

TEST(StreamPrefetcher, ReplacesTheLeastConfidentArray) {
  const Lines x{1, 2, 3, 4};
  const Lines y{1, 5, 6, 7};
  const Lines z{1, 8, 9, 10};
  EXPECT_EQ(prefetches_of({x, x, x, y, z, x, z, y}, {.per_start = 2}),
            (Lines{0, 4, 4, 4, 0, 3, 3, 0}));
}

TEST(StreamPrefetcher, AFullTableKeepsWhatRepeats) {
  const Lines x{1, 2, 3, 4};
  const Lines y{5, 6, 7, 8};
  const Lines z{9, 10, 11, 12};
  EXPECT_EQ(prefetches_of({x, y, x, z, x, y}, {.total = 2}), (Lines{0, 0, 4, 0, 4, 0}));
}

/// One instruction goes through the lines again and again.
Steps laps(const Lines& lines, int count) {
  Steps steps;
  while (count-- > 0) {
    for (const uint64_t line : lines) steps.push_back({'a', line});
  }
  return steps;
}

Lines shuffled_lines(size_t count) {
  Lines lines;
  std::mt19937 random(1);
  while (lines.size() < count) lines.push_back(lines.size() * 4096 + random() % 4096);
  std::ranges::shuffle(lines, random);
  return lines;
}

uint64_t misses_with(Prefetcher kind, const Steps& steps, const Signatures& signatures = {}) {
  return simulate_steps(steps, signatures, {.prefetchers = {kind}})
      .caches[0]
      .prefetchers[1]
      .counts.misses;
}

TEST(StreamPrefetcher, WalksOfAnyLengthStayInStep) {
  for (size_t nodes = 300; nodes < 310; ++nodes) {
    // A last node that is left alone takes the first into its stream, and that costs one more walk.
    const size_t walks_to_learn = nodes % kLongest == 1 ? 2 : 1;
    EXPECT_NEAR(static_cast<double>(
                    misses_with(Prefetcher::streams, laps(shuffled_lines(nodes), 20), {"aa"})),
                static_cast<double>(walks_to_learn * nodes), 3)
        << nodes;
  }
}

TEST(StreamPrefetcher, DoesNotDependOnWhereSignaturesAreCut) {
  Steps steps;
  for (const Step& step : laps(shuffled_lines(900), 5))
    steps.push_back({"abc"[steps.size() % 3], step.line});
  const uint64_t misses = misses_with(Prefetcher::streams, steps, {"abcabcabc"});
  EXPECT_NEAR(static_cast<double>(misses), 900, 3);
  EXPECT_EQ(misses_with(Prefetcher::streams, steps, {"cabcab"}), misses);
  EXPECT_EQ(misses_with(Prefetcher::streams, steps, {"bca", "ab"}), misses);
}

TEST(StreamPrefetcher, ThreadsShareArraysButNotStreams) {
  const Steps steps{{'a', 1, 0}, {'a', 5, 1}, {'b', 2, 0}, {'b', 6, 1}, {'a', 7, 0},
                    {'a', 8, 1}, {'a', 5, 0}, {'b', 6, 0}, {'a', 1, 1}, {'b', 2, 1}};
  const Simulation simulation =
      simulate_steps(steps, {"ab"}, {{{{{2, 2, 64}}}}, {Prefetcher::streams}});
  EXPECT_EQ(simulation.caches[0].prefetchers[1].counts.useful, 2);
  EXPECT_EQ(misses_in(simulation.places.signatures), (std::pair<uint64_t, uint64_t>(8, 6)));
}

TEST(Baselines, StrideCatchesOnlyEvenSteps) {
  for (const int64_t step : {1, -1, 5, -700}) {
    Lines lines;
    while (lines.size() < 1000) lines.push_back(1000000 + step * std::ssize(lines));
    EXPECT_EQ(misses_with(Prefetcher::stride, laps(lines, 1)), 3) << step;
    EXPECT_EQ(misses_with(Prefetcher::temporal, laps(lines, 1)), 1000) << step;
  }
  EXPECT_EQ(misses_with(Prefetcher::stride, laps(shuffled_lines(1000), 3)), 3000);
}

TEST(Baselines, TemporalCatchesWhatEachInstructionRepeats) {
  const Lines lines = shuffled_lines(4000);
  Steps steps;
  for (const Step& step : laps({lines.begin(), lines.begin() + 1000}, 3)) {
    steps.push_back(step);
    steps.push_back({'b', lines[1000 + steps.size() / 2]});
  }
  // All of b's miss; of a's, the first lap and the step back to its start.
  EXPECT_NEAR(static_cast<double>(misses_with(Prefetcher::temporal, steps)), 3000 + 1001, 5);
}

}  // namespace
}  // namespace refprof
