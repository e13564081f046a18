// The standard machine's costs on made-up runs, against an exact cache and known answers.
#include <numeric>
#include <random>

#include "analysis/costs/busy_lines.h"
#include "analysis/costs/cost_rows.h"
#include "analysis/machine/cache.h"
#include "analysis/machine/standard_core.h"
#include "support/properties.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

constexpr uint64_t kHeap = TestTrace::kHeap;
constexpr uint64_t kCode = TestTrace::kCode;

Cost cost_of(const TestTrace& trace) { return total_of(trace.profile().costs); }

TestTrace with_block() { return TestTrace::of_program().allocate(kHeap, 1 << 26); }

/// The numbers below `count`, in an order with no stride.
std::vector<uint64_t> shuffled(size_t count) {
  std::vector<uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, std::mt19937(1));
  return numbers;
}

TEST(Recency, AgreesWithExactCachesThatAreAnEpochSmallerAndLarger) {
  EXPECT_TRUE(rc::check([] {
    std::mt19937 random(pick(0, 1 << 30));
    const uint32_t epoch = pick(1, 20);
    const std::array sizes{pick(50, 100), pick(150, 300)};
    Recency<2> recency(sizes);
    std::vector<uint32_t> stamps(pick(1, 600));
    const auto exact = [](uint32_t lines) { return Cache({lines, lines, 64}); };
    std::array smaller{exact(sizes[0] - epoch), exact(sizes[1] - epoch)};
    std::array larger{exact(sizes[0] + 2 * epoch), exact(sizes[1] + 2 * epoch)};
    for (uint32_t use = 1; use <= 2000; ++use) {
      const size_t line = random() % (1 + random() % stamps.size());
      uint32_t level = 0;
      recency.touch(
          1, [&](size_t) -> uint32_t& { return stamps[line]; },
          [&](size_t, uint32_t found) { level = found; });
      for (uint32_t at = 0; at < 2; ++at) {
        RC_ASSERT(!smaller[at].touch(line).hit || level <= at);
        RC_ASSERT(larger[at].touch(line).hit || level > at);
      }
      if (use % epoch == 0) recency.next_epoch();
    }
  }));
}

TEST(Costs, AWalkMissesInEachCacheThatItOverfills) {
  for (const auto& [lines, overfilled] :
       {std::pair(200, 0), {4000, 1}, {20'000, 2}, {140'000, 3}}) {
    TestTrace trace = with_block();
    const std::vector<uint64_t> order = shuffled(lines);
    for (int lap = 0; lap < 3; ++lap) {
      for (const uint64_t line : order) trace.load(kCode, kHeap + 64 * line);
    }
    const Cost cost = cost_of(trace);
    EXPECT_EQ(cost.l1_misses, lines * (overfilled >= 1 ? 3 : 1)) << lines;
    EXPECT_EQ(cost.l2_misses, lines * (overfilled >= 2 ? 3 : 1)) << lines;
    EXPECT_EQ(cost.l3_misses, lines * (overfilled >= 3 ? 3 : 1)) << lines;
    const double pages = static_cast<double>(lines) / 64 + 1;
    EXPECT_EQ(cost.tlb_misses > pages, overfilled == 3) << lines;
    EXPECT_EQ(cost.used_bytes, 8 * cost.watched_misses) << lines;
  }
}

TEST(Costs, AStreamIsCheapAndUsesItsLines) {
  TestTrace trace = with_block();
  for (uint64_t word = 0; word < 80'000; ++word) trace.load(kCode, kHeap + 8 * word);
  const Cost cost = cost_of(trace);
  EXPECT_EQ(cost.l3_misses, 10'000);
  EXPECT_NEAR(cost.stall_ns, 10'000 * 4 + 157 * 5 + 80'000 * 0.025, 50);
  EXPECT_EQ(cost.used_bytes / cost.watched_misses, 64);
}

TEST(Costs, ACopyByOneInstructionIsTwoStreams) {
  TestTrace trace = with_block();
  for (uint64_t line = 0; line < 10'000; ++line)
    trace.load(kCode, kHeap + 64 * line).load(kCode, kHeap + (1 << 25) + 64 * line);
  const Cost cost = cost_of(trace);
  EXPECT_EQ(cost.l3_misses, 20'000);
  EXPECT_NEAR(cost.stall_ns, 20'000 * 4 + 2 * 157 * 5 + 20'000 * 0.025, 100);
}

TEST(Costs, APrefetchHelpsOnlyIfItComesEarly) {
  const std::vector<uint64_t> order = shuffled(5000);
  const auto stall_with = [&](std::optional<size_t> lead) {
    TestTrace trace = with_block();
    for (size_t at = 0; at < order.size(); ++at) {
      if (lead)
        trace.access({kCode + 8, 1, AccessKind::prefetch},
                     kHeap + 64 * order[(at + *lead) % order.size()]);
      trace.load(kCode, kHeap + 64 * order[at]);
    }
    const Cost cost = cost_of(trace);
    EXPECT_EQ(cost.references, order.size());
    return cost.stall_ns;
  };
  const double plain = stall_with({});
  EXPECT_NEAR(stall_with(0) / plain, 1, 0.01);
  EXPECT_NEAR(stall_with(16) / plain, 8 / 22.5, 0.01);
}

/// Two threads each walk lines of their own, read a common word, and write a counter.
TestTrace two_threads(uint32_t turn, uint64_t counters_apart) {
  TestTrace trace = with_block();
  const std::vector<uint64_t> order = shuffled(1000);
  for (uint32_t start = 0; start < 20'000; start += turn) {
    for (const uint32_t thread : {0, 1}) {
      trace.thread(thread);
      for (uint32_t at = start; at < start + turn; ++at) {
        trace.load(kCode, kHeap + 64 * (10 + 1000 * thread + order[at % order.size()]));
        trace.load(kCode + 4, kHeap + 32)
            .store(kCode + 8, kHeap + 128 * (counters_apart / 64) + counters_apart * thread);
      }
    }
  }
  return trace;
}

TEST(Costs, DoNotDependOnHowThreadsTakeTurns) {
  EXPECT_EQ(cost_of(two_threads(1, 8)), cost_of(two_threads(20'000, 8)));
  EXPECT_EQ(cost_of(two_threads(5, 64)), cost_of(two_threads(1000, 64)));
}

TEST(Costs, CountFalseSharing) {
  const double extra =
      cost_of(two_threads(100, 8)).stall_ns - cost_of(two_threads(100, 64)).stall_ns;
  // Each thread meets the other's 20,000 stores, at 5 ns each.
  EXPECT_NEAR(extra, 200'000, 40'000);
}

TEST(Costs, OfFalseSharingGoToOneOfItsInstructionsAlsoIfAnUnrolledLoopTies) {
  std::array<BusyLines, 2> cores;
  for (uint32_t sample = 0; sample < 100; ++sample) {
    for (const uint64_t core : {0, 1})
      cores[core].add({7, core + 1, core + 1, 1, 1, PcId{5 + sample % 2}});
  }
  EXPECT_THAT(falsely_shared_samples(std::array{&cores[0], &cores[1]}),
              testing::ElementsAre(testing::Pair(testing::AnyOf(PcId{5}, PcId{6}), 200)));
}

TEST(Costs, AreSharedOutAmongSitesAsTheReferencesAre) {
  TestTrace trace = with_block().allocate(kHeap << 1, 64, kCode + 0x100);
  for (const uint64_t line : shuffled(30'000))
    trace.load(kCode, kHeap + 64 * line).load(kCode, kHeap << 1).load(kCode, kHeap << 1);
  const Profile profile = trace.profile();
  const std::vector<CostRow> sites = cost_rows(profile, profile.costs, RowKind::origin).rows;
  ASSERT_EQ(sites.size(), 2);
  EXPECT_NEAR(sites[0].cost.references, 30'000, 4000);
  EXPECT_NEAR(sites[0].cost.references + sites[1].cost.references, 90'000, 1e-6);
  EXPECT_NEAR(sites[0].cost.l1_misses, 30'001, 300);
}

}  // namespace
}  // namespace refprof
