// Comparing and merging profiles.
#include "analysis/profile/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/profile/merge.h"
#include "support/errors.h"
#include "support/properties.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

/// Signatures as words, whose letters are PCs.
using Heats = std::map<std::string, double>;

/// PCs are numbered as they appear, so two profiles number them differently.
Profile profile_of_words(const Heats& heats) {
  Profile profile{.runs = {Run()}, .catalog = {.modules = {{}, {"/bin/app", "app"}}}};
  std::map<char, PcId> ids;
  for (const auto& [word, heat] : heats) {
    Signature& signature = profile.signatures.emplace_back(Signature{.heat = heat});
    for (const char letter : word) {
      const auto [id, is_new] = ids.try_emplace(letter, next_id<PcId>(ids));
      if (is_new) profile.catalog.instructions.push_back({{1, static_cast<uint64_t>(letter)}});
      profile.references_by_pc.resize(ids.size());
      profile.references_by_pc[id->second] += heat / static_cast<double>(word.size());
      signature.pcs.push_back(id->second);
    }
  }
  return profile;
}

Profile pick_profile() {
  Heats heats;
  for (uint32_t count = pick(1, 12); count > 0; --count) {
    std::string word(pick(1, 3), ' ');
    for (char& letter : word) letter = static_cast<char>(pick('a', 'c'));
    heats[word] = pick(1, 1000);
  }
  return profile_of_words(heats);
}

TEST(Overlap, IsSymmetricAndGrowsAsMatchingLoosens) {
  EXPECT_TRUE(rc::check([] {
    constexpr double kRounding = 1e-6;
    const Profile a = pick_profile();
    const Profile b = pick_profile();
    const Comparison forward = compare(a, b);
    const Comparison backward = compare(b, a);
    const Comparison self = compare(a, a);
    for (const auto kind :
         {&Comparison::exact, &Comparison::hybrid, &Comparison::set, &Comparison::instruction}) {
      RC_ASSERT(std::abs((forward.*kind).overlap - (backward.*kind).overlap) < kRounding);
      RC_ASSERT((forward.*kind).overlap <= 100.0);
      RC_ASSERT((self.*kind).overlap == 100.0);
    }
    RC_ASSERT(forward.exact.overlap <= forward.hybrid.overlap + kRounding);
    RC_ASSERT(forward.hybrid.overlap <= forward.set.overlap + kRounding);
  }));
}

TEST(Overlap, MatchesAWorkedExample) {
  const Comparison comparison =
      compare(profile_of_words({{"ab", 50}, {"ba", 10}, {"cd", 20}, {"ee", 20}}),
              profile_of_words({{"ab", 40}, {"abab", 80}, {"dc", 60}, {"ac", 20}}));
  // Shares of the train: ab 20, abab 40, dc 30, ac 10.
  EXPECT_DOUBLE_EQ(comparison.exact.overlap, 20);
  EXPECT_DOUBLE_EQ(comparison.hybrid.overlap, 20 + 10 + 20);
  EXPECT_DOUBLE_EQ(comparison.set.overlap, 60 + 20);
  EXPECT_DOUBLE_EQ(comparison.instruction.overlap, 30 + 30 + 10 + 10);
  EXPECT_DOUBLE_EQ(comparison.exact.static_coverage, 0.25);
  EXPECT_DOUBLE_EQ(comparison.exact.dynamic_coverage, 0.5);
}

TEST(Overlap, ExplainsWhatItLost) {
  const Comparison comparison =
      compare(profile_of_words({{"ab", 50}, {"cd", 30}, {"ee", 20}}),
              profile_of_words({{"ab", 60}, {"dc", 30}, {"ff", 6}, {"fg", 4}}));
  EXPECT_DOUBLE_EQ(comparison.lost(Match::exact).proportions, 20);
  EXPECT_DOUBLE_EQ(comparison.lost(Match::exact).order, 30);
  EXPECT_DOUBLE_EQ(comparison.lost(Match::set).order, 0);
  const auto group = [&](Fate fate) {
    const FateGroup found = comparison.group(fate);
    return std::tuple(found.signatures.size(), found.share.test, found.share.train);
  };
  EXPECT_EQ(group(Fate::matched), std::tuple(1U, 50, 60));
  EXPECT_EQ(group(Fate::reordered), std::tuple(2U, 30, 30));
  EXPECT_EQ(group(Fate::lost), std::tuple(2U, 0, 10));
  EXPECT_EQ(group(Fate::added), std::tuple(1U, 20, 0));
}

Profile merged(const std::vector<Profile>& profiles, const MergeOptions& options = {}) {
  std::vector<NamedProfile> named;
  named.reserve(profiles.size());
  for (const Profile& profile : profiles) named.push_back({"p", profile});
  return merge(named, options);
}

TEST(Merge, ScaledIgnoresTheLengthOfARun) {
  EXPECT_TRUE(rc::check([] {
    const Profile a = pick_profile();
    const Profile b = pick_profile();
    Profile longer = b;
    const double factor = pick(2, 100000);
    for (Signature& signature : longer.signatures) signature.heat *= factor;
    for (double& count : longer.references_by_pc) count *= factor;
    const Comparison comparison = compare(merged({a, b}), merged({longer, a}));
    RC_ASSERT(comparison.exact.overlap == 100.0);
    RC_ASSERT(comparison.instruction.overlap == 100.0);
  }));
}

TEST(Merge, WeighsAsAsked) {
  const std::vector<Profile> both{profile_of_words({{"ab", 10}, {"c", 10}}),
                                  profile_of_words({{"ab", 60}, {"ba", 120}})};
  const auto is = [&](const MergeOptions& options, const Heats& heats) {
    const Profile result = merged(both, options);
    EXPECT_DOUBLE_EQ(result.hot_heat(), 200);
    return compare(result, profile_of_words(heats)).exact.overlap == 100;
  };
  EXPECT_TRUE(is({.scaled = false}, {{"ab", 70}, {"c", 10}, {"ba", 120}}));
  EXPECT_TRUE(is({}, {{"ab", 3 + 2}, {"c", 3}, {"ba", 4}}));
  EXPECT_TRUE(is({.weights = {2, 1}}, {{"ab", 6 + 2}, {"c", 6}, {"ba", 4}}));
  EXPECT_TRUE(is({false, {2, 1}}, {{"ab", 80}, {"c", 20}, {"ba", 120}}));
  EXPECT_THAT([&] { merged(both, {.weights = {1}}); }, FailsWith("1 weights for 2"));
  EXPECT_THAT([&] { merged(both, {.weights = {1, 0}}); }, FailsWith("positive"));
}

TEST(Merge, CountsRunsAndAddsUpTheFlow) {
  const Profile a = TestTrace::of_program().walk_list(100, 4).profile();
  const Profile b = TestTrace::of_program().walk_list(100, 4, TestTrace::kCode + 0x100).profile();
  const Profile result = merged({merged({a, b}, {false}), a}, {false});
  EXPECT_EQ(result.runs.size(), 3);
  EXPECT_EQ(result.references(), 3 * a.references());
  EXPECT_EQ(result.signatures.front().runs, 2);
  EXPECT_EQ(result.signatures.back().runs, 1);
  EXPECT_EQ(result.signature_flow.front().count, 2 * a.signature_flow.front().count);
  EXPECT_TRUE(result.streams.empty());
}

TEST(Overlap, IsZeroWithAnEmptyProfile) {
  const Profile some = profile_of_words({{"ab", 4}});
  const Profile none = profile_of_words({});
  for (const Comparison& comparison : {compare(some, none), compare(none, some)}) {
    EXPECT_EQ(comparison.set.overlap, 0);
    EXPECT_EQ(comparison.set.similarity, 0);
    EXPECT_TRUE(std::isfinite(comparison.set.relative_entropy));
  }
}

TEST(Overlap, DoesNotDependOnWhereCodeWasLoaded) {
  const auto loaded_at = [](uint64_t start) {
    return TestTrace::of_program().module("list.so", start).walk_list(100, 4, start + 64).profile();
  };
  EXPECT_EQ(compare(loaded_at(0x5000000), loaded_at(0x7f0000000000)).exact.overlap, 100);
}

auto comparing(const Profile& a, const Profile& b) {
  return [profiles = std::vector<NamedProfile>{{"a.refprof", a}, {"b.refprof", b}}] {
    require_comparable(profiles);
  };
}

TEST(Comparable, NamesTheOptionThatDiffers) {
  const std::map<std::string, AnalysisOptions> changes{
      {"--engine", {.streams = {.engine = Engine::sequitur}}},
      {"--min-length", {.streams = {.min_length = 3}}},
      {"--max-length", {.streams = {.max_length = 10}}},
      {"--granularity", {.references = {.granularity = Granularity::line}}},
      {"--keep-stack", {.references = {.keep_stack = true}}}};
  for (const auto& [flag, options] : changes) {
    EXPECT_THAT(comparing({}, {.options = options}), FailsWith("a.refprof", "b.refprof", flag));
  }
  EXPECT_NO_THROW(comparing({}, {.options = {{.skip = 5}, {.coverage = 50}}})());
}

TEST(Comparable, Version1NeedsOneBuild) {
  const auto with = [](const Module& program, const Module& library) {
    return Profile{.catalog = {{{}, {"/lib/ld-linux-x86-64.so.2", "ld"}, program, library}}};
  };
  const Module app{"/bin/app", "a1"};
  const Module libc{"/lib/libc.so.6", "c1"};
  const Profile base = with(app, libc);
  for (const Profile& other : {with({"/bin/app", "a2"}, libc), with(app, {"/lib/libc.so.6", "c2"}),
                               with({"/bin/other", "o"}, libc)})
    EXPECT_THAT(comparing(base, other), FailsWith("two builds", "record it again"));
  EXPECT_NO_THROW(comparing(base, with({"/home/renamed", "a1"}, {"/lib/plugin.so", "p"}))());
}

}  // namespace
}  // namespace refprof
