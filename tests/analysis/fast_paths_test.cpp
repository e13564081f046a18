// The tables and loops that exist for speed, against plain forms of them.
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "analysis/profile/catalog_union.h"
#include "analysis/resolved.h"
#include "analysis/streams/fingerprint_index.h"
#include "analysis/streams/piece_fates.h"
#include "analysis/streams/repeat_filter.h"
#include "base/wide_vectors.h"
#include "support/errors.h"

namespace refprof {
namespace {

/// Loops over blocks, globals, a stack and unnamed memory, at low, high and far addresses.
TestTrace varied_trace(uint32_t seed) {
  constexpr uint64_t kHigh = 0x7f0000000000;
  constexpr uint64_t kLarge = 0x555500000000;
  constexpr uint64_t kFar = uint64_t{1} << 50;
  std::mt19937 random(seed);
  TestTrace trace = TestTrace::of_program();
  trace.allocate(kLarge, 40 << 20).allocate(kFar, 64);
  const std::array starts{kHigh,
                          kHigh,
                          TestTrace::kHeap,
                          TestTrace::kGlobals,
                          TestTrace::kStack,
                          kLarge + (20 << 20),
                          uint64_t{0xc000000000}};
  for (int phrase = 0; phrase < 300; ++phrase) {
    if (random() % 20 == 0) trace.allocate(kHigh + 64 * (random() % 8), 1 + random() % 64);
    if (random() % 40 == 0) trace.free(kHigh + 64 * (random() % 8));
    if (random() % 50 == 0) trace.thread(static_cast<uint32_t>(random() % 2));
    if (random() % 50 == 0) trace.load(TestTrace::kCode, kFar + 8 * (random() % 16));
    std::mt19937 steps(static_cast<uint32_t>(random() % 6));
    for (size_t left = random() % 90; left > 0; --left) {
      trace.access({TestTrace::kCode + steps() % 7, 8,
                    steps() % 3 == 0 ? AccessKind::store : AccessKind::load, steps() % 16 == 0},
                   starts[steps() % starts.size()] + steps() % 512);
    }
  }
  return trace;
}

class WideVectors : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_wide_vectors()) GTEST_SKIP() << "this processor runs only the plain loops";
  }
  void TearDown() override { may_use_wide_vectors = true; }
};

TEST_F(WideVectors, GiveTheSameProfileAsThePlainLoops) {
  uint32_t seed = 0;
  for (const uint32_t max_length : {5, 6, 8, 9, 20, 33, 512, 513}) {
    const TestTrace trace = varied_trace(++seed);
    const AnalysisOptions options{.references = {.skip = seed % 3 * 7, .keep_stack = seed % 2 == 0},
                                  .streams = {.max_length = max_length}};
    may_use_wide_vectors = true;
    const Profile wide = trace.profile(options);
    may_use_wide_vectors = false;
    const Profile plain = trace.profile(options);
    ASSERT_GT(plain.streams.size(), 5);
    ASSERT_GT(plain.unnamed_references, 0);
    const auto results = [](const Profile& it) {
      return std::tie(it.loads, it.stores, it.unnamed_references, it.references_by_pc, it.threshold,
                      it.signatures, it.signature_flow, it.streams, it.stream_flow, it.catalog);
    };
    EXPECT_TRUE(results(wide) == results(plain)) << max_length;
  }
}

TEST_F(WideVectors, RefuseAnUndefinedPoint) {
  TestTrace trace = TestTrace::of_program();
  trace.load(TestTrace::kCode, TestTrace::kHeap);
  trace.on_accesses(std::array{Access{1, TestTrace::kHeap}});
  EXPECT_THAT([&] { trace.profile(); }, FailsWith("access point 1"));
}

TEST(LocalFingerprints, TellOrderAndLengthApart) {
  std::set<uint64_t> prints;
  std::set<std::vector<Element>> sequences;
  for (size_t length = 1; length <= 26; ++length) {
    for (size_t first = 0; first < length; ++first) {
      for (size_t second = 0; second < length; ++second) {
        std::vector<Element> elements(length);
        elements[first] = Element{1};
        elements[second] = make_element(PcId{1}, 0);
        prints.insert(local_fingerprint(elements));
        sequences.insert(elements);
      }
    }
  }
  EXPECT_EQ(prints.size(), sequences.size());
}

TEST(ShadowMap, GivesTheLatestFillOfEachGranule) {
  std::mt19937_64 random(1);
  for (const uint64_t middle : {uint64_t{1} << 26, ShadowMap::kNearLimit, ~uint64_t{0} << 26}) {
    const auto any_address = [&] {
      const uint64_t address = middle - (1 << 26) + random() % (1 << 27);
      return address & ~uint64_t{0} << std::array{0, 0, 12, 24}[random() % 4];
    };
    ShadowMap shadow;
    std::vector<std::pair<uint64_t, uint64_t>> fills;
    for (uint32_t value = 1; value <= 200; ++value) {
      const uint64_t first = any_address();
      const uint64_t last = first + std::min(~first, (uint64_t{1} << random() % 27) - 1);
      shadow.fill(first, last, value);
      fills.emplace_back(first, last);
      const auto [old_first, old_last] = fills[random() % fills.size()];
      for (const uint64_t address : {first - 8, first, last, last + 8, old_first, old_last}) {
        const auto latest = std::find_if(fills.rbegin(), fills.rend(), [&](const auto& it) {
          return it.first / 8 <= address / 8 && address / 8 <= it.second / 8;
        });
        ASSERT_EQ(shadow.find(address), fills.rend() - latest);
      }
    }
  }
}

TEST(ShadowMap, ReusesTheTablesOfWhatWasCovered) {
  constexpr uint64_t kSpanBytes = 1 << ShadowMap::kSpanBits;
  ShadowMap shadow;
  std::set<size_t> sizes;
  for (uint64_t start = 0; start < 10 * kSpanBytes; start += kSpanBytes) {
    shadow.fill(start + 8, start + 23, 1);
    shadow.fill(start, start + kSpanBytes - 1, 2);
    sizes.insert(shadow.memory_bytes());
  }
  EXPECT_EQ(sizes.size(), 1);
}

TEST(RepeatFilter, PassesEveryRepeatAndFewOthers) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> keys(9000);
  RepeatFilter filter(10'000);
  for (uint64_t& key : keys) filter.add(key = random());
  const auto repeated = std::span(keys).first(1000);
  for (const uint64_t key : repeated) filter.add(key);
  const auto passes = [&](uint64_t key) { return filter.may_repeat(key); };
  EXPECT_TRUE(std::ranges::all_of(repeated, passes));
  EXPECT_LT(std::ranges::count_if(std::span(keys).subspan(1000), passes), 1000);
}

TEST(Lifetimes, KnowWhichObjectsCameAndWentSinceTheLastShedding) {
  ObjectNames names;
  names.add_context({});
  names.add_context({});
  std::vector<ObjectId> objects;
  std::vector<ObjectId> earlier_ids;
  for (uint32_t at = 0; at < 6000; ++at) {
    // One context is then at the end of a batch, and the other in the middle of one.
    if (at == 3072 + 1) earlier_ids = names.next_ids();
    objects.push_back(names.name_allocation({.call_stack = at % 3 == 0 ? 0U : 1U}));
  }
  const auto lives = [](size_t at) { return at % 7 == 3 && at < 4000; };
  Lifetimes lifetimes(names, earlier_ids);
  for (size_t at = 0; at < objects.size(); ++at) {
    if (lives(at)) lifetimes.set_live(objects[at]);
  }
  for (size_t at = 0; at < objects.size(); ++at) {
    ASSERT_EQ(lifetimes.is_live(objects[at]), lives(at)) << at;
    ASSERT_EQ(lifetimes.came_and_went(objects[at]), !lives(at) && at > 3072) << at;
  }
  std::mt19937 random(1);
  Pieces pieces;
  std::vector<std::pair<bool, uint32_t>> expected;
  for (size_t round = 0; round < 400; ++round) {
    std::vector<Element> elements{make_element(PcId{5}, names.name_address(round))};
    auto& [can_recur, unsure] = expected.emplace_back(true, 1);
    while (elements.size() <= round % 150) {
      const size_t at = random() % 32 == 0 ? random() % objects.size() : 3 + random() % 500 * 7;
      elements.push_back(make_element(PcId{5}, objects[at]));
      can_recur &= lives(at);
      unsure += lives(at) || at <= 3072 ? 1 : 0;
    }
    pieces.intern(elements, fingerprint(elements));
  }
  for (const bool is_wide : {false, true}) {
    may_use_wide_vectors = is_wide;
    const PieceFates fates(pieces, lifetimes);
    EXPECT_EQ(mapped(pieces.all(),
                     [&](const Piece& it) {
                       return std::pair(fates.can_recur(it), fates.count_unsure(it));
                     }),
              expected);
  }
  EXPECT_TRUE(lifetimes.is_live(names.name_address(0x1234)));
  EXPECT_FALSE(lifetimes.came_and_went(names.name_address(0x1234)));
}

TEST(CodeThatNeverRan, IsNotAmongTheInstructionsToName) {
  class ElementSink final : public ReferenceSink {
    bool needs_only_elements() const override { return true; }
  } elements;
  ReferenceSink references;
  TestTrace trace = TestTrace::of_program();
  trace.add(AccessPoint{TestTrace::kCode + 1, 8})
      .allocate(TestTrace::kHeap, 8, TestTrace::kCode + 2);
  trace.load(TestTrace::kCode + 3, TestTrace::kHeap).load(TestTrace::kCode + 3, TestTrace::kHeap);
  for (ReferenceSink* sink : {&references, static_cast<ReferenceSink*>(&elements)}) {
    RunFacts facts;
    Resolver resolver({}, facts, *sink);
    trace.play(resolver);
    EXPECT_EQ(facts.code.pcs().size(), 3);
    EXPECT_THAT(facts.code.used(), testing::ElementsAre(1, 2));
  }
}

TEST(CodeThatNeverRan, GetsItsNameFromARunInWhichItDid) {
  const Catalog unnamed{{{"app", "id"}}, {{{0, 16}}}};
  Catalog named = unnamed;
  named.instructions[0].frames = {{"walk", "app.c", 3}};
  CatalogUnion catalogs;
  catalogs.add(unnamed);
  catalogs.add(named);
  catalogs.add(unnamed);
  EXPECT_EQ(catalogs.catalog().instructions, named.instructions);
}

}  // namespace
}  // namespace refprof
