// Sampling, and shedding at the memory limit.
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "analysis/profile/comparison.h"
#include "analysis/profile/profile_builder.h"
#include "analysis/profile/profile_draft.h"
#include "analysis/resolved.h"
#include "analysis/streams/anchored.h"
#include "features/report/profile_report.h"
#include "support/pausing_source.h"
#include "support/properties.h"

namespace refprof {
namespace {

TEST(Bursts, PutOneWholeBurstInEachPeriod) {
  for (const auto& [percent, period] : {std::pair(10.0, 70), {50.0, 14}, {87.5, 8}}) {
    Bursts bursts(percent, 7);
    std::string pattern;
    for (; std::ssize(pattern) < 200 * period; bursts.advance(1)) {
      pattern += bursts.is_on() ? 'x' : '.';
    }
    std::map<size_t, int> offsets;
    for (size_t start = 0; start < pattern.size(); start += period) {
      const std::string part = pattern.substr(start, period);
      EXPECT_THAT(part, testing::MatchesRegex("[.]*x{7}[.]*"));
      ++offsets[part.find('x')];
    }
    EXPECT_GT(offsets.size(), (period - 7) / 2) << percent;
  }
}

TEST(Sampling, NamesBlocksThatWereAllocatedBetweenBursts) {
  TestTrace trace = TestTrace::of_program();
  for (uint64_t at = 0; at < 1000; ++at) {
    trace.allocate(TestTrace::kHeap + 32 * at, 32);
    for (int use = 0; use < 3; ++use) trace.load(TestTrace::kCode, TestTrace::kHeap + 16 * at);
  }
  const Resolved whole(trace);
  std::map<uint64_t, Element> element_at;
  for (const Reference& it : whole.references) element_at[it.address] = it.element;

  const Resolved sample(trace, {.skip = 500, .sample_percent = 10, .burst = 25});
  EXPECT_EQ(sample.references.size(), 250);
  EXPECT_EQ(sample.facts.unsampled_accesses, 2250);
  EXPECT_EQ(sample.references.front().address, whole.references[500].address);
  for (const Reference& it : sample.references) EXPECT_EQ(it.element, element_at.at(it.address));
}

TEST(Sampling, IsLeftToASourceThatCanPauseUnlessTheWholeRunIsNeeded) {
  TestTrace trace;
  trace.add(RunStart{.command = {"app"}, .recorder = "native"}).walk_list(100, 50);
  File copy = File::scratch();
  const ReferenceOptions tenth{.sample_percent = 10, .burst = 50};
  ReferenceOptions skipping = tenth;
  skipping.skip = 5000;
  for (const auto& [options, delivered, references] :
       {std::tuple(RecordingOptions{tenth}, 1000, 1000),
        {{.references = tenth, .copy = &copy}, 10'000, 1000},
        {{skipping}, 10'000, 500}}) {
    const auto source = std::make_shared<PausingSource>(trace.source());
    Progress unseen;
    Recording recording(source, options, unseen);
    const Profile profile = profile_of(recording, {options.references});
    EXPECT_EQ(source->delivered, delivered);
    EXPECT_EQ(profile.references(), references);
    EXPECT_EQ(profile.runs.front().unsampled_accesses, 9 * references);
    EXPECT_EQ(profile.recorder(), "native");
  }
}

TEST(Sampling, IsNotMovedByAccessesThatAreLeftOut) {
  TestTrace plain = TestTrace::of_program();
  TestTrace full = plain;
  for (uint64_t at = 0; at < 500; ++at) {
    plain.load(TestTrace::kCode, TestTrace::kGlobals + at);
    full.load(TestTrace::kCode, TestTrace::kGlobals + at);
    if (at % 3 == 0) full.access({TestTrace::kCode, 8, AccessKind::value}, TestTrace::kHeap);
    if (at % 5 == 0) full.access({TestTrace::kCode, 8, AccessKind::store, true}, TestTrace::kStack);
  }
  const auto addresses = [](const TestTrace& trace) {
    std::vector<uint64_t> found;
    for (const Reference& it : Resolved(trace, {.sample_percent = 20, .burst = 4}).references) {
      found.push_back(it.address);
    }
    return found;
  };
  EXPECT_THAT(addresses(full), testing::AllOf(testing::SizeIs(100), addresses(plain)));
}

class LongRuns : public testing::TestWithParam<Engine> {};

TEST_P(LongRuns, NoStreamCrossesTheEndOfABurst) {
  // Each instruction is followed by the next one, so a join across a pause shows.
  constexpr uint64_t kLoop = 7;
  TestTrace trace = TestTrace::of_program();
  for (uint64_t at = 0; at < 20'000; ++at) {
    trace.load(TestTrace::kCode + at % kLoop, TestTrace::kGlobals);
  }
  const Profile profile =
      trace.profile({{.sample_percent = 25, .burst = 10}, {.engine = GetParam(), .threshold = 4}});
  EXPECT_EQ(profile.references(), 5000);
  EXPECT_GT(profile.coverage(), 80);
  for (const Signature& signature : profile.signatures) {
    for (size_t at = 1; at < signature.pcs.size(); ++at) {
      EXPECT_EQ(signature.pcs[at], (signature.pcs[at - 1] + 1) % kLoop);
    }
  }
  EXPECT_TRUE(profile.sampled());
  EXPECT_THAT(profile_notes(profile), testing::Contains(testing::HasSubstr("sampled: 15,000")));
}

/// Two in three references walk short-lived lists, and the others one lasting list.
TestTrace churning_trace(int lists) {
  constexpr uint64_t kNodes = 64;
  constexpr uint64_t kLasting = TestTrace::kHeap + (1 << 20);
  TestTrace trace = TestTrace::of_program();
  const auto walk = [&](uint64_t start, uint64_t pc) {
    for (uint64_t field = 0; field < 2 * kNodes; ++field) {
      trace.load(pc + field % 2, start + 8 * field);
    }
  };
  for (uint64_t node = 0; node < kNodes; ++node) trace.allocate(kLasting + 16 * node, 16);
  for (int list = 0; list < lists; ++list) {
    for (uint64_t node = 0; node < kNodes; ++node) trace.allocate(TestTrace::kHeap + 16 * node, 16);
    for (int round = 0; round < 2; ++round) walk(TestTrace::kHeap, TestTrace::kCode + 16);
    walk(kLasting, TestTrace::kCode + 32);
    for (uint64_t node = 0; node < kNodes; ++node) trace.free(TestTrace::kHeap + 16 * node);
  }
  return trace;
}

TEST_P(LongRuns, TheLimitKeepsTheHeatOfFreedObjects) {
  const TestTrace trace = churning_trace(1400);
  const StreamOptions streams{
      .engine = GetParam(), .min_length = 1, .max_length = 4, .threshold = 4};
  const Profile whole = trace.profile({.streams = streams});
  const Profile shed = trace.profile({.streams = streams, .memory_limit = 16 << 20});
  EXPECT_EQ(whole.runs[0].shedding, Shedding());
  ASSERT_GT(shed.runs[0].shedding.times, 0);
  EXPECT_EQ(shed.references_by_pc, whole.references_by_pc);
  EXPECT_EQ(shed.catalog.origins.size(), whole.catalog.origins.size());
  EXPECT_EQ(shed.catalog.origins[0].allocations, whole.catalog.origins[0].allocations);
  EXPECT_NEAR(shed.coverage(), whole.coverage(), 1);
  // A new grammar cuts the lasting list in other places.
  if (GetParam() == Engine::anchored) {
    EXPECT_GT(compare(whole, shed).exact.overlap, 99.9);
  }
  EXPECT_LE(whole.hot_heat() - shed.hot_heat(), shed.lost_heat_bound());
  EXPECT_THAT(profile_notes(shed), testing::Contains(testing::HasSubstr("of heat is lost")));
}

INSTANTIATE_TEST_SUITE_P(Engines, LongRuns, testing::Values(Engine::anchored, Engine::sequitur));

/// Repeats of phrases over objects that come and go, shed at given places.
class SheddingRun {
 public:
  SheddingRun(uint32_t seed, const StreamOptions& options, bool frees)
      : random_(seed), options_(options), frees_(frees) {
    facts_.objects.add_context({});
    for (uint64_t pc = 1; pc <= kPcs; ++pc)
      facts_.first_accesses.push_back(make_element(facts_.code.intern(pc), 0));
    ranks_.update(facts_);
    for (ObjectId& object : live_) object = facts_.objects.name_allocation({});
  }

  /// Sheds after each `interval` phrases, down to `kept_bytes`.
  Profile profile(int interval, uint64_t kept_bytes) {
    AnchoredEngine engine(options_, ranks_);
    ProfileDraft draft(options_, ranks_, facts_);
    Namer namer(facts_);
    std::vector<ObjectId> ids;
    Profile result{.runs = {{}}};
    for (int phrase = 1; phrase <= 150; ++phrase) {
      const std::vector<Element> elements = next_phrase();
      result.loads += elements.size();
      engine.add(0, elements);
      if (phrase % interval != 0) continue;
      Lifetimes lifetimes(facts_.objects, std::exchange(ids, facts_.objects.next_ids()));
      for (const ObjectId object : live_) lifetimes.set_live(object);
      for (const Element it : engine.uncut_elements()) lifetimes.set_live(object_of(it));
      namer.name_code();
      engine.replace_pieces([&](Pieces pieces) {
        return draft.shed(std::move(pieces), kept_bytes, SIZE_MAX, lifetimes, namer);
      });
    }
    namer.name_code();
    draft.finish(
        engine.finish(), {facts_.objects, ids}, [&]() -> Namer& { return namer; }, result);
    return result;
  }

 private:
  static constexpr uint32_t kPcs = 5;

  std::vector<Element> next_phrase() {
    if (frees_ && random_() % 4 == 0)
      live_[random_() % live_.size()] = facts_.objects.name_allocation({});
    const size_t first = random_() % live_.size();
    std::vector<Element> elements;
    for (size_t at = first, end = first + 1 + random_() % 25; at < end; ++at) {
      elements.push_back(make_element(static_cast<PcId>(at % kPcs), live_[at / 3 % live_.size()]));
    }
    return elements;
  }

  std::mt19937 random_;
  StreamOptions options_;
  bool frees_;
  RunFacts facts_;
  Ranks ranks_;
  std::array<ObjectId, 12> live_{};
};

std::map<std::vector<PcId>, double> heat_by_signature(const Profile& profile) {
  std::map<std::vector<PcId>, double> heats;
  for (const Signature& signature : profile.signatures) heats[signature.pcs] = signature.heat;
  return heats;
}

StreamOptions any_fixed_options() {
  return {.min_length = pick(1, 3), .max_length = pick(6, 20), .threshold = pick(1, 60)};
}

TEST(Shedding, ChangesNoHeatWhileThereIsRoomForAll) {
  EXPECT_TRUE(rc::check([](uint32_t seed) {
    const StreamOptions options = any_fixed_options();
    const Profile whole = SheddingRun(seed, options, false).profile(1000, 0);
    const Profile shed =
        SheddingRun(seed, options, false).profile(static_cast<int>(pick(20, 70)), 1 << 30);
    RC_ASSERT(heat_by_signature(shed) == heat_by_signature(whole));
    RC_ASSERT(shed.references_by_pc == whole.references_by_pc);
  }));
}

TEST(Shedding, LosesNoMoreThanItsBoundAndCountsEachReferenceOnce) {
  EXPECT_TRUE(rc::check([](uint32_t seed) {
    const StreamOptions options = any_fixed_options();
    const Profile whole = SheddingRun(seed, options, true).profile(1000, 0);
    const Profile shed =
        SheddingRun(seed, options, true).profile(static_cast<int>(pick(20, 70)), pick(0, 20'000));
    const auto bound = static_cast<double>(shed.lost_heat_bound());
    RC_ASSERT(whole.hot_heat() <= shed.hot_heat() + bound);
    RC_ASSERT(shed.hot_heat() + bound <= static_cast<double>(shed.references()));
    RC_ASSERT(shed.references_by_pc == whole.references_by_pc);
    for (const Signature& signature : shed.signatures) {
      RC_ASSERT(signature.touches.size() == 1U);
      RC_ASSERT(signature.touches[0].heat == signature.heat);
    }
  }));
}

}  // namespace
}  // namespace refprof
