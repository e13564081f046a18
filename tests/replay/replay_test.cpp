// The steps of a replay, and its timings against a machine that is handed the addresses directly.

#include "analysis/replay/replay.h"

#include <gmock/gmock.h>

#include <numeric>

#include "input/foreign/any_trace.h"
#include "replay/first_pass.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

constexpr uint64_t kNodeBytes = 256;
constexpr uint64_t kLinkOffset = 200;
constexpr uint64_t kNodes = 3000;

/// Walks a list whose order is not that of allocation. It stores to each node, and loads its link.
class Replaying : public testing::Test {
 protected:
  /// Enough for several batches.
  static constexpr uint64_t kWalks = 30;

  Replaying() : recording(walks_of_list().source(), replayed(), unseen) {
    read_for_replay(recording);
  }

  RecordingOptions replayed() const {
    RecordingOptions options = for_replays({}, machine);
    options.is_replayed = true;
    return options;
  }
  static uint64_t address_of(uint64_t node) { return TestTrace::kHeap + node * kNodeBytes; }
  static uint64_t node_at(uint64_t visit) { return visit * 1237 % kNodes; }

  static TestTrace walks_of_list() {
    TestTrace trace = TestTrace::of_program();
    for (uint64_t node = 0; node < kNodes; ++node) trace.allocate(address_of(node), kNodeBytes);
    for (uint64_t visit = 0; visit < kNodes * kWalks; ++visit) {
      trace.store(TestTrace::kCode + 16, address_of(node_at(visit)), 4)
          .load(TestTrace::kCode + 20, address_of(node_at(visit)) + kLinkOffset)
          .access({TestTrace::kCode + 20, 8, AccessKind::value}, address_of(node_at(visit + 1)));
    }
    return trace;
  }

  static std::vector<Step> steps_of(Replay& replay) {
    std::vector<Step> steps;
    replay.read_whole_run("", [&](const Batch& batch) {
      steps.insert(steps.end(), batch.steps.begin(), batch.steps.end());
    });
    return steps;
  }

  double ns_of(std::span<const Step> steps, auto address_for) const {
    TimedMachine direct(machine);
    Picoseconds time = 0;
    for (const Step& step : steps) time += direct.access(step.at(address_for(step)));
    return to_ns(time);
  }

  HierarchyShape machine = as_typical_server(parse_hierarchy("8k,8,64+64k,8,64"));
  Progress unseen;
  Recording recording;
};

TEST_F(Replaying, AStepKnowsItsBlockAndTheLoadThatLedToIt) {
  Replay replay(recording);
  uint64_t count = 0;
  uint64_t wrong = 0;
  replay.read_whole_run("", [&](const Batch& batch) {
    for (const Step& step : batch.steps) {
      const uint64_t visit = count / 2;
      const bool is_link = count++ % 2 == 1;
      bool is_right = step.block == node_at(visit) + 1 && step.is_store != is_link &&
                      step.offset == (is_link ? kLinkOffset : 0) && step.loads_pointer == is_link;
      if (visit > 0) {
        is_right &= step.producer().block == node_at(visit - 1) + 1 &&
                    step.producer().loads_pointer && step.is_first_use != is_link;
      }
      wrong += is_right ? 0 : 1;
    }
  });
  EXPECT_EQ(count, 2 * kNodes * kWalks);
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(replay.uses().size(), 3);
}

TEST_F(Replaying, TimesEachVariantAsIfItWereAlone) {
  Replay replay(recording);
  const std::vector<Step> steps = steps_of(replay);
  const auto heap = std::make_shared<PooledHeap>(
      replay.heap(), replay.heap().events, [](BlockId) { return PoolRequest{.size_bytes = 16}; });
  FieldMove split{replay.uses()[1].site, kNodeBytes, 16, std::vector<uint64_t>(kNodeBytes, 16)};
  split.new_offsets[kLinkOffset] = 8;
  FieldMove reorder = split;
  reorder.new_offsets[0] = 0;

  const std::vector<Timing> timings =
      replay.time("", {{machine}, {machine, heap, split}, {machine, nullptr, reorder}});
  const auto split_address = [&](const Step& step) {
    return step.is_store ? step.address : heap->start_of(step.block) + 8;
  };
  const auto reordered_address = [&](const Step& step) {
    return address_of(step.block - 1) + (step.is_store ? 0 : 8);
  };
  EXPECT_NEAR(timings[0].ns, ns_of(steps, std::mem_fn(&Step::address)), 0.01);
  EXPECT_NEAR(timings[1].ns, ns_of(steps, split_address), 0.01);
  EXPECT_NEAR(timings[2].ns, ns_of(steps, reordered_address), 0.01);
  EXPECT_LT(timings[1].ns, timings[0].ns / 2);
}

TEST_F(Replaying, AddedPrefetchesHideAChainsMissesFromItsObserver) {
  Picoseconds observed = 0;
  const Variant ahead{.machine = machine,
                      .prefetches =
                          [](const Batch& batch) {
                            std::vector<AddedPrefetch> prefetches;
                            for (uint32_t at = 0; at + 24 < batch.steps.size(); ++at) {
                              prefetches.push_back({at, false, batch.steps[at + 24].address});
                            }
                            return prefetches;
                          },
                      .observer =
                          [&](const Batch& /*batch*/, std::span<const Picoseconds> times) {
                            observed += std::reduce(times.begin(), times.end());
                          }};
  const std::vector<Timing> timings = Replay(recording).time("", {{machine}, ahead});
  EXPECT_LT(timings[1].ns, timings[0].ns / 3);
  EXPECT_NEAR(timings[1].ns, to_ns(observed), 0.01);
}

TEST_F(Replaying, StepsFindTheirBlocksWhetherAContextAllocatesOneOrThousands) {
  TestTrace trace = TestTrace::of_program();
  for (uint64_t node = 0; node < kNodes; ++node)
    trace.allocate(address_of(node), kNodeBytes, TestTrace::kCode + (node % 4 == 1 ? node : 0));
  std::vector<uint64_t> blocks;
  for (uint64_t visit = 0; visit < kNodes; ++visit) {
    trace.load(TestTrace::kCode + 16, address_of(node_at(visit)));
    blocks.push_back(node_at(visit) + 1);
  }
  Recording mixed(trace.source(), replayed(), unseen);
  read_for_replay(mixed);
  Replay replay(mixed);
  EXPECT_EQ(mapped(steps_of(replay), [](const Step& it) { return uint64_t{it.block}; }), blocks);
  size_t room = 0;
  for (const auto& batch : replay.heap().blocks_of_batch) room += batch.capacity();
  EXPECT_LT(room, 4 * kNodes);
}

TEST_F(Replaying, AReadersErrorEndsThePass) {
  const StepReader failing = [](const Batch& /*batch*/) { fail("the reader gave up"); };
  EXPECT_THAT([&] { Replay(recording).read_whole_run("", failing); },
              FailsWith("the reader gave up"));
}

TEST_F(Replaying, RefusesATraceThatChangedAfterTheFirstPass) {
  const TemporaryFolder folder;
  const std::string path = folder / "a.trace";
  TestTrace::of_program().walk_list(10, 2).save(path);
  std::filesystem::last_write_time(path,
                                   std::filesystem::last_write_time(path) - std::chrono::hours(1));
  Recording stored(stored_trace(path), replayed(), unseen);
  read_for_replay(stored);
  TestTrace::of_program().walk_list(5000, 2).save(path);
  Replay replay(stored);
  EXPECT_THAT([&] { steps_of(replay); }, FailsWith("a.trace", "has changed"));
}

}  // namespace
}  // namespace refprof
