// The finders of patterns, on made-up steps whose right answers are known.

#include <gmock/gmock.h>

#include <random>

#include "analysis/patterns/working_set.h"
#include "features/advise/survey.h"
#include "support/properties.h"

namespace refprof {
namespace {

Step step_at(uint32_t use, uint64_t address, bool is_store = false, uint32_t thread = 0) {
  return {.address = address,
          .use = UseId{use},
          .thread = thread & 0xfffff,
          .size_bytes = 8,
          .is_store = is_store};
}

std::optional<Nest> nest_in(const std::vector<Step>& steps) {
  NestFinder finder({UseId{1}}, 3, [](BlockId) { return 0; });
  finder.add({steps, 3});
  return finder.finish();
}

TEST(Nests, AreReadFromAnyPlaceInAColumnWalk) {
  EXPECT_TRUE(rc::check([] {
    const uint64_t rows = pick(20, 60);
    const uint64_t columns = pick(16, 40);
    const bool transposes = pick(0, 1) == 1;
    std::vector<Step> steps;
    for (uint64_t turn = pick(0, 19); turn < rows * columns; ++turn) {
      const uint64_t by_column = turn % rows * columns + turn / rows;
      steps.push_back(step_at(1, 0x10000 + 8 * by_column));
      steps.push_back(step_at(2, 0x90000 + 8 * (transposes ? turn : by_column), true));
    }
    const Nest nest = nest_in(steps).value();
    RC_ASSERT(nest.row_count() == rows && nest.columns == columns && nest.column_step == 8);
    RC_ASSERT(nest.is_dense_across() == !transposes);
  }));
}

TEST(Nests, HaveOneLoopOverRowsThatAnIndexPicks) {
  std::vector<Step> steps;
  for (uint64_t turn = 0; turn < 64 * 30; ++turn) {
    const uint64_t row = turn % 64 * (turn % 64 + 1) / 2 % 64;
    steps.push_back(step_at(1, 0x10000 + 8 * (row * 30 + turn / 64)));
  }
  const Nest nest = nest_in(steps).value();
  EXPECT_EQ(nest.depth, 1);
  EXPECT_EQ(nest.columns, 30);
}

TEST(Nests, AreNotSeenInRandomAccessesOrInASlidingWindow) {
  std::mt19937 random(1);
  std::vector<Step> scattered;
  std::vector<Step> sliding;
  for (uint64_t turn = 0; turn < 4000; ++turn) {
    scattered.push_back(step_at(1, 8 * (random() % 2000)));
    // The loop is unrolled, so that its first load moves by a line.
    for (uint32_t copy = 0; copy < 8; ++copy)
      sliding.push_back(step_at(copy == 0 ? 1 : 2, 8 * (turn / 40 + turn % 40 * 8 + copy)));
  }
  EXPECT_FALSE(nest_in(scattered));
  EXPECT_FALSE(nest_in(sliding));
}

/// Each entry of `turns` is a thread, which then makes 1,000 stores to its own or the first word.
std::vector<Contention> contentions_in(const std::vector<uint32_t>& turns, uint64_t apart) {
  std::vector<Step> steps;
  // The first thread sets up both words.
  for (uint64_t word = 0; word < 8; ++word) steps.push_back(step_at(1, 0x1000 + 8 * word, true));
  for (const uint32_t thread : turns)
    steps.insert(steps.end(), 1000, step_at(1, 0x1000 + thread * apart, true, thread));
  SharingFinder finder(std::vector<UseKey>(2));
  finder.add({steps, 2});
  return finder.finish().contentions;
}

TEST(Sharing, IsFalseOnlyForOtherBytesOfOneLineAtTheSameTime) {
  EXPECT_TRUE(contentions_in({0, 1, 0, 1}, 8).at(0).is_false());
  EXPECT_FALSE(contentions_in({0, 1, 0, 1}, 0).at(0).is_false());
  EXPECT_THAT(contentions_in({0, 1, 0, 1}, 64), testing::IsEmpty());
  EXPECT_THAT(contentions_in({0, 0, 1, 1, 2, 2}, 8), testing::IsEmpty());
}

TEST(Sharing, IsNotSeenBetweenAThreadThatPreparesAndOneThatWorks) {
  std::vector<Step> steps;
  for (const uint32_t thread : {0, 1, 0}) {
    for (uint64_t word = 0; word < 4000; ++word)
      steps.push_back(step_at(1, 0x1000 + 8 * word, true, thread));
  }
  SharingFinder finder(std::vector<UseKey>(2));
  finder.add({steps, 2});
  EXPECT_THAT(finder.finish().contentions, testing::IsEmpty());
}

TEST(WorkingSet, AgreesWithAPlainListOfRecentLines) {
  std::mt19937 random(1);
  std::vector<Step> steps;
  steps.reserve(12000);
  for (int at = 0; at < 12000; ++at)
    steps.push_back(step_at(1, 64 * (random() % (at % 2 == 0 ? 100 : 2000))));
  WorkingSet working_set({0, 0}, 1);
  working_set.add({steps, 2});
  std::vector<uint64_t> recent;
  std::vector<size_t> depths;
  for (const Step& step : steps) {
    const auto found = std::find(recent.rbegin(), recent.rend(), step.address);
    depths.push_back(found == recent.rend() ? SIZE_MAX : found - recent.rbegin());
    if (found != recent.rend()) recent.erase(found.base() - 1);
    recent.push_back(step.address);
  }
  ASSERT_GE(working_set.of_group(0).size(), 4);
  for (const MissRate& rate : working_set.of_group(0)) {
    const auto misses =
        std::ranges::count_if(depths, [&](size_t depth) { return depth >= rate.cache_bytes / 64; });
    EXPECT_NEAR(rate.share, ratio(misses, steps.size()), 0.05) << rate.cache_bytes;
  }
}

TEST(Packing, MovesNeitherABaseNorAFlexibleArray) {
  TypeLayout layout{"T", 24, {{"kind", "", 0, 1, 1}, {"x", "", 8, 8, 8}, {"y", "", 16, 1, 1}}};
  EXPECT_EQ(packing_of(layout).value().size_bytes, 16);
  layout.fields.front().is_inherited = true;
  EXPECT_FALSE(packing_of(layout));
  layout.fields.front().is_inherited = false;
  layout.fields.back().is_flexible = true;
  EXPECT_FALSE(packing_of(layout));
}

TEST(Packing, LeavesOnlyThePaddingAtTheEnd) {
  EXPECT_TRUE(rc::check([] {
    TypeLayout layout{"T"};
    uint64_t bytes = 0;
    uint64_t alignment = 1;
    for (uint32_t index = 0, count = pick(1, 8); index < count; ++index) {
      const uint64_t size = 1U << pick(0, 3);
      layout.fields.push_back(
          {std::to_string(index), "", round_up(layout.size_bytes, size), size, size});
      layout.size_bytes = layout.fields.back().offset + size;
      bytes += size;
      alignment = std::max(alignment, size);
    }
    layout.size_bytes = round_up(layout.size_bytes, alignment);
    const std::optional<Packing> packing = packing_of(layout);
    RC_ASSERT((packing ? packing->size_bytes : layout.size_bytes) == round_up(bytes, alignment));
    // Such padding was asked for.
    layout.size_bytes += 64;
    RC_ASSERT(!packing_of(layout));
  }));
}

}  // namespace
}  // namespace refprof
