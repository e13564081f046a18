// The loops of made-up runs, the streams that each owns, and the order that those show.

#include "analysis/loops/loops.h"

#include <gmock/gmock.h>

#include <random>

#include "support/test_trace.h"

namespace refprof {
namespace {

constexpr uint64_t kLoopNodes = 500;
constexpr uint64_t kListCode = TestTrace::kCode + 0x10;
constexpr uint64_t kTableCode = TestTrace::kCode + 0x100;

/// One loop walks the nodes in the same order each time, and the other picks them at random.
Profile profile_of_two_loops() {
  TestTrace trace = TestTrace::of_program();
  trace.walk_list(kLoopNodes, 40, kListCode);
  std::mt19937 random(1);
  for (int visit = 0; visit < 20000; ++visit) {
    const uint64_t node = TestTrace::kHeap + 32 * (random() % kLoopNodes);
    trace.load(kTableCode, node).load(kTableCode + 4, node + 8);
  }
  return trace.profile();
}

PcId instruction_at(const Profile& profile, uint64_t address) {
  const std::vector<Instruction>& all = profile.catalog.instructions;
  const auto offset_of = [](const Instruction& it) { return it.pc.offset; };
  return static_cast<PcId>(std::ranges::find(all, address - TestTrace::kProgram, offset_of) -
                           all.begin());
}

TEST(Loops, OwnTheirStreamsWhichTellAFixedOrderFromARandomOne) {
  const Profile profile = profile_of_two_loops();
  const auto at = [&](uint64_t address) { return instruction_at(profile, address); };
  const Loops loops =
      find_loops(profile, std::vector<Succession>{{at(kListCode), at(kListCode + 4), 20000},
                                                  {at(kListCode + 4), at(kTableCode), 1},
                                                  {at(kTableCode), at(kTableCode + 4), 20000}});
  const Loop& list = loops.all[loops.of_instruction[at(kListCode)]];
  const Loop& table = loops.all[loops.of_instruction[at(kTableCode)]];
  EXPECT_THAT(list.instructions, testing::UnorderedElementsAre(at(kListCode), at(kListCode + 4)));
  EXPECT_THAT(table.instructions,
              testing::UnorderedElementsAre(at(kTableCode), at(kTableCode + 4)));
  EXPECT_EQ(list.signatures.size() + table.signatures.size(), profile.signatures.size());
  EXPECT_GT(streams_through(profile, list, list.instructions).order.value_or(0), 0.9);
  EXPECT_LT(streams_through(profile, table, table.instructions).order.value_or(1), 0.3);
}

}  // namespace
}  // namespace refprof
