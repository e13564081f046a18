// How much memory and address space a program with pools holds.
#include <sys/resource.h>

#include "pools/planned.h"

namespace refprof {
namespace {

class PooledMemory : public Preloading {
 protected:
  static constexpr long kKibInMib = 1024;

  PooledMemory() { Planner(program).pool_at_site().save(here); }

  /// The size that the scenario prints. The last block of each batch must be pooled.
  long pooled_kib(const char* scenario, int number = 0) const {
    const CapturedRun run = preload({program, scenario, std::to_string(number)});
    EXPECT_THAT(run, Prints(testing::StartsWith("1 "))) << scenario;
    return std::stol(run.out.substr(2));
  }
  long native_kib(const char* scenario, int number = 0) const {
    return std::stol(run_and_capture({{program, scenario, std::to_string(number)}}).out.substr(2));
  }

  const std::string program = built("pools_memory");
};

// A core dump is no larger than this, wherever the system sends it.
TEST_F(PooledMemory, FewAddressesAreTakenBeforeTheyAreNeeded) {
  EXPECT_LT(pooled_kib("size"), native_kib("size") + kKibInMib);
  all_sites = true;
  EXPECT_LT(pooled_kib("size"), native_kib("size") + kKibInMib);
}

TEST_F(PooledMemory, ALimitThatTheProgramSetsLeavesItAllItsMemory) {
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA}) {
    EXPECT_THAT(preload({program, "limit", std::to_string(resource)}), Prints("1 0"));
  }
}

TEST_F(PooledMemory, LockingAllOfItLocksLittleMore) {
  const long native = native_kib("lock");
  if (native == 0) GTEST_SKIP() << "this user may not lock memory";
  const long pooled = pooled_kib("lock");
  EXPECT_GT(pooled, 0);
  EXPECT_LT(pooled, native + 2 * kKibInMib);
}

TEST_F(PooledMemory, LittleThatIsFreedIsKeptAndNoneAfterATrimOrALimit) {
  EXPECT_LT(pooled_kib("spares"), 6 * kKibInMib);
  for (const int call : {1, 2, 3}) EXPECT_LT(pooled_kib("spares", call), 3 * kKibInMib / 2) << call;
}

TEST_F(PooledMemory, ABlockThatShrinksGivesItsRoomBack) {
  for (const int bytes : {32, 600}) {
    EXPECT_LT(pooled_kib("shrink", bytes), native_kib("shrink", bytes) + 2 * kKibInMib);
  }
}

TEST_F(PooledMemory, ManyThreadsCostLittleMoreThanTheirBlocks) {
  EXPECT_LT(pooled_kib("crowd", 1), native_kib("crowd", 1) + kKibInMib);
  EXPECT_LT(pooled_kib("crowd-data", 1), native_kib("crowd-data", 1) + 3 * kKibInMib);
  EXPECT_LT(pooled_kib("crowd", 260), native_kib("crowd", 260) * 11 / 10);
}

TEST_F(PooledMemory, WhatAnotherThreadFreesIsReusedWhileItsMakerSleeps) {
  for (const std::optional<uint8_t> hint : {std::optional<uint8_t>(), std::optional<uint8_t>(0)}) {
    Planner(program).pool_at_site(hint).save(here);
    EXPECT_LT(pooled_kib("sleepers", 12), 16 * kKibInMib);
    EXPECT_LT(pooled_kib("sleepers", 200), 24 * kKibInMib);
    EXPECT_LT(pooled_kib("survivors", 12), 40 * kKibInMib);
  }
}

TEST_F(PooledMemory, WhatAThreadFreedBeforeItSleptIsReused) {
  for (const std::optional<uint8_t> hint : {std::optional<uint8_t>(), std::optional<uint8_t>(0)}) {
    Planner(program).pool_at_site(hint).save(here);
    EXPECT_LT(pooled_kib("thinners", 24), 24 * kKibInMib);
  }
}

TEST_F(PooledMemory, TheRoomOfAThreadThatIsGoneIsReused) {
  EXPECT_LT(pooled_kib("ended"), 24 * kKibInMib);
  EXPECT_LT(pooled_kib("forked"), 24 * kKibInMib);
}

}  // namespace
}  // namespace refprof
