// What is kept of a run, against a plain model of its heap and its threads.
#include "input/bursts/kept_bursts.h"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "bursts/generated_run.h"
#include "support/errors.h"
#include "support/pausing_source.h"

namespace refprof {
namespace {

/// The address of each access is its number. Blocks come and go in 40 places, and some last long.
std::shared_ptr<Source> churning_run(uint64_t accesses, unsigned seed) {
  return std::make_shared<GeneratedRun>([=](EventSink& sink) {
    std::mt19937_64 random(seed);
    for (const Event& event :
         std::vector<Event>{AccessPoint{1, 8}, CallStack{{1}}, CallStack{{2}}}) {
      sink.on_event(event);
    }
    std::array<bool, 40> is_taken{};
    for (uint64_t time = 0, blocks = 0; time < accesses;) {
      const auto place = static_cast<uint32_t>(random() % (1 + random() % is_taken.size()));
      const bool in_pool = place % 2 == 1;
      const uint64_t start = 4096 * (1 + place / 2);
      if (std::exchange(is_taken[place], !is_taken[place])) {
        sink.on_event(Free{start, in_pool, place % 2});
      } else {
        std::vector<uint64_t> hints(16 * (place % 3 == 0), 7);
        if (!hints.empty()) hints[random() % hints.size()] = random();
        sink.on_event(Allocation{start, ++blocks, place % 2, hints, in_pool, false, place % 2});
      }
      if (random() % 8 == 0) sink.on_event(ThreadSwitch{static_cast<uint32_t>(random() % 3)});
      if (random() % 16 == 0) sink.on_event(AllocatorCall{random() % 2 == 0});
      std::vector<Access> batch(std::min(random() % 20, accesses - time));
      for (Access& access : batch) access = {0, time++};
      sink.on_accesses(batch);
    }
  });
}

/// Notes for each access all that the events before it say.
struct Witness final : EventSink {
  struct Moment {
    uint32_t thread;
    bool in_allocator;
    /// The sum of a hash of every live block.
    uint64_t heap;
    bool operator==(const Moment&) const = default;
  };

  explicit Witness(Source& source) { source.play({.registers = true}, *this); }

  void on_accesses(std::span<const Access> accesses) override {
    for (const Access it : accesses)
      moments[uint64_t{it.address}] = {thread, in_allocator[thread], heap};
    if (!accesses.empty()) unseen.clear();
  }
  void on_event(const Event& event) override {
    if (const auto* change = std::get_if<ThreadSwitch>(&event)) thread = change->thread;
    if (const auto* call = std::get_if<AllocatorCall>(&event)) in_allocator[thread] = call->inside;
    if (const auto* gap = std::get_if<Gap>(&event)) skipped += gap->skipped_accesses;
    if (const auto* block = std::get_if<Allocation>(&event)) {
      uint64_t hash = block->start * block->size_bytes + block->call_stack;
      for (const uint64_t hint : block->hints) hash = hash * 31 + hint;
      EXPECT_TRUE(live.try_emplace({block->start, block->pool}, hash).second);
      unseen.insert({block->start, block->pool});
      heap += hash;
      ++allocations;
    }
    if (const auto* block = std::get_if<Free>(&event)) {
      heap -= live.at({block->start, block->pool});
      live.erase({block->start, block->pool});
      needless_blocks += unseen.erase({block->start, block->pool});
    }
  }

  std::map<uint64_t, Moment> moments;
  std::map<std::pair<uint64_t, uint32_t>, uint64_t> live;
  std::set<std::pair<uint64_t, uint32_t>> unseen;
  std::map<uint32_t, bool> in_allocator;
  uint32_t thread = 0;
  uint64_t heap = 0;
  uint64_t allocations = 0;
  /// Those that lived at no access.
  uint64_t needless_blocks = 0;
  uint64_t skipped = 0;
};

KeptBursts kept_of(Source& source, const BurstBudget& budget, AccessWindow window = {}) {
  Progress unseen;
  return {source, {.registers = true}, budget, window, unseen};
}

TEST(KeptBursts, AreAllOfARunThatJustFitsTheBudget) {
  const auto run = churning_run(3000, 1);
  PausingSource program(run);
  KeptBursts kept = kept_of(program, {10, 300});
  const Witness whole(*run);
  for (int pass = 0; pass < 2; ++pass) {
    const Witness seen(kept);
    EXPECT_TRUE(seen.moments == whole.moments);
    EXPECT_EQ(seen.allocations, whole.allocations);
    EXPECT_EQ(seen.skipped, 0);
  }
  EXPECT_EQ(kept.summary().bursts, 0);
}

TEST(KeptBursts, GiveEachAccessItsHeapAndThreadAndForgetAllOtherBlocks) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const auto run = churning_run(20'000, seed);
    PausingSource program(run);
    // With so few blocks allowed, the log is compacted many times on the way.
    KeptBursts kept = kept_of(seed % 2 == 0 ? *run : program, {12, 100, 250});
    const Witness whole(*run);
    const Witness seen(kept);
    for (const auto& [time, moment] : seen.moments) {
      ASSERT_TRUE(moment == whole.moments.at(time)) << seed << " " << time;
    }
    EXPECT_EQ((seen.moments.size() + 99) / 100, kept.summary().bursts);
    EXPECT_NEAR(static_cast<double>(seen.moments.size() + seen.skipped), 20'000, 12);
    EXPECT_EQ(seen.needless_blocks, 0);
    EXPECT_EQ(seen.allocations + kept.omitted()[0].allocations + kept.omitted()[1].allocations,
              whole.allocations);
    EXPECT_EQ(kept.summary().allocations, whole.allocations);
  }
}

TEST(BurstReservoir, KeepsAShortPhaseWithItsOwnWeight) {
  for (uint32_t start = 0; start < 97; start += 8) {
    BurstReservoir reservoir;
    for (uint32_t number = 0; number < 100; ++number) {
      reservoir.thin_to(16);
      reservoir.start_burst();
      const bool is_short = number - start < 3;
      reservoir.add(std::vector(1000, Access{is_short ? 2U : 1U, 0}), {}, false);
    }
    reservoir.thin_to(16);
    uint64_t accesses = 0;
    for (const Burst& burst : reservoir.bursts())
      accesses += burst.position / 1000 - start < 3 ? burst.stands_for : 0;
    EXPECT_EQ(accesses, 3000) << start;
  }
}

TEST(KeptBursts, AreFewerIfTooManyBlocksLiveInThem) {
  const auto run = churning_run(40'000, 1);
  KeptBursts kept = kept_of(*run, {32, 100, 300});
  const Witness seen(kept);
  EXPECT_THAT(kept.summary().bursts, testing::AllOf(testing::Ge(6), testing::Lt(20)));
  EXPECT_LE(seen.allocations - seen.live.size(), 300 + 40);
  const Witness whole(*run);
  for (const auto& [time, moment] : seen.moments) ASSERT_TRUE(moment == whole.moments.at(time));
}

TEST(KeptBursts, KeepTheirBlocksRightThroughPausesWithManyOthers) {
  const auto run = churning_run(600'000, 3);
  KeptBursts kept = kept_of(*run, {2, 100});
  const Witness whole(*run);
  const Witness seen(kept);
  for (const auto& [time, moment] : seen.moments) ASSERT_TRUE(moment == whole.moments.at(time));
  EXPECT_EQ(seen.live, whole.live);
  EXPECT_EQ(seen.allocations + kept.omitted()[0].allocations + kept.omitted()[1].allocations,
            whole.allocations);
}

TEST(KeptBursts, AreNoFewerForOneLargeHeapThatIsFreedAtTheEnd) {
  GeneratedRun run([](EventSink& sink) {
    sink.on_event(CallStack{{1}});
    for (uint64_t block = 1; block <= 1000; ++block) sink.on_event(Allocation{64 * block, 8});
    sink.on_accesses(std::vector<Access>(50'000));
    for (uint64_t block = 1; block <= 1000; ++block) sink.on_event(Free{64 * block});
  });
  EXPECT_EQ(kept_of(run, {32, 100, 300}).summary().bursts, 32);
}

TEST(KeptBursts, KeepToTheirWindow) {
  const auto run = churning_run(5000, 2);
  KeptBursts kept = kept_of(*run, {10, 300}, {1234, 2345});
  const Witness whole(*run);
  EXPECT_TRUE(Witness(kept).moments ==
              std::map(whole.moments.find(1234), whole.moments.find(2345)));
}

TEST(KeptBursts, LieEvenlyOverARunOfAnyLengthOfWhichLittleIsRecorded) {
  constexpr uint64_t kLength = 50;
  std::array<double, 4> in_quarter{};
  double runs = 0;
  for (uint64_t length = 20'000; length < 1'000'000; length += length / 4, ++runs) {
    PausingSource program(std::make_shared<GeneratedRun>([=](EventSink& sink) {
      std::vector<Access> accesses(length);
      for (uint64_t time = 0; time < length; ++time) accesses[time] = {0, time};
      sink.on_accesses(accesses);
    }));
    KeptBursts kept = kept_of(program, {32, kLength});
    const Witness seen(kept);
    uint64_t last = 0;
    for (const auto& [time, moment] : seen.moments) {
      ASSERT_LT(time - std::exchange(last, time), length / 8) << length;
      in_quarter[4 * time / length] += 1.0 / static_cast<double>(seen.moments.size());
    }
    EXPECT_LT(length - last, length / 8);
    EXPECT_LT(program.delivered, 32 * kLength * (2 + std::log(length / (32 * kLength))));
  }
  for (const double share : in_quarter) EXPECT_NEAR(share / runs, 0.25, 0.04);
}

TEST(KeptBursts, RefuseAnAllocationWithoutItsCallStack) {
  GeneratedRun run([](EventSink& sink) { sink.on_event(Allocation{4096, 8, 3}); });
  EXPECT_THAT([&] { kept_of(run, {}); }, FailsWith("call stack 3", "not defined"));
}

}  // namespace
}  // namespace refprof
