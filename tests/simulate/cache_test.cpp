// The machine's caches against a naive model, and the shapes that they can have.

#include <unistd.h>

#include <random>

#include "simulate/naive_memory.h"
#include "support/errors.h"
#include "support/properties.h"

namespace refprof {
namespace {

CacheShape pick_shape(uint64_t least_line_bytes) {
  const uint32_t ways = pick(1, 18);
  return {ways * pick(1, 7), ways, least_line_bytes << pick(0, 5)};
}

TEST(Machine, EqualsNaiveLruInEveryShape) {
  EXPECT_TRUE(rc::check([] {
    HierarchyShape shape{{pick_shape(1)}};
    for (uint32_t more = pick(0, 2); more > 0; --more) {
      shape.levels.push_back(pick_shape(shape.levels.back().line_bytes));
    }
    if (pick(0, 1) == 1) shape.tlb = pick_shape(8);
    const uint32_t lead = pick(0, 12);
    Machine<MissCounter> memory(shape, lead);
    NaiveMemory naive(shape, lead);

    // The addresses lie around 0, so half are at the top of the address space. Some lie around a
    // power of two, so that tags differ in their high bits alone.
    const uint64_t far = uint64_t{1} << pick(30, 50);
    const uint64_t reach = shape.levels.front().size_bytes() * pick(1, 3);
    const uint32_t most_bytes = 1 << pick(0, 6);
    const uint32_t prefetches_in_ten = pick(0, 5);
    std::mt19937_64 random(pick(0, 1 << 30));
    for (uint32_t left = pick(1, 1000); left > 0; --left) {
      const uint64_t address = random() % (2 * reach) - reach + (random() % 4 == 0 ? far : 0);
      if (random() % 10 < prefetches_in_ten) {
        memory.prefetch(address);
        naive.prefetch(address);
      } else {
        const auto size_bytes = static_cast<uint32_t>(1 + random() % most_bytes);
        const bool missed = memory.access({address, size_bytes}) == Outcome::miss;
        RC_ASSERT(missed == naive.access(address, size_bytes));
      }
    }
    const MemoryCounts counts = memory.meter().counts();
    RC_ASSERT(as_list(counts) == as_list(naive.counts()));
    RC_ASSERT(counts.issued == counts.useful + counts.evicted_unused + counts.still_resident);
  }));
}

TEST(Machine, ALoopFitsOrMissesEveryTime) {
  for (const uint32_t lines : {1, 128, 100000}) {
    for (const uint32_t touched : {lines, lines + 1}) {
      Machine<MissCounter> memory({{{lines, lines, 64}}}, 0U);
      for (uint64_t step = 0; step < 3UL * touched; ++step) memory.access({step % touched * 64, 8});
      EXPECT_EQ(memory.meter().counts().misses, touched == lines ? touched : 3 * touched);
    }
  }
}

TEST(Shapes, AreRead) {
  EXPECT_EQ(parse_hierarchy("8k,full,64"), HierarchyShape());
  EXPECT_EQ(parse_hierarchy("48KiB, 12, 64+1.5M,1,128").levels,
            (std::vector<CacheShape>{{768, 12, 64}, {12288, 1, 128}}));
  EXPECT_EQ(parse_tlb("96,FULL,2M"), (CacheShape{96, 96, 2 << 20}));
}

TEST(Shapes, ImpossibleOnesSayWhy) {
  const std::map<std::string, std::string> reasons{
      {"", "SIZE,WAYS|full,LINE"},
      {"8k,4,64+", "SIZE,WAYS|full,LINE"},
      {"8k,,64", "not an amount"},
      {"-8k,4,64", "not an amount"},
      {"0,full,64", "0 lines"},
      {"1T,8,64", "must have from 1 to"},
      {"8k,4,48", "power of two"},
      {"8k,4,0", "power of two"},
      {"100,1,64", "whole number of 64-byte lines"},
      {"8k,3,64", "sets of 3 ways"},
      {"8k,0,64", "sets of 0 ways"},
      {"8k,256,64", "sets of 256 ways"},
      {"8k,4,64+64k,4,32", "level 2 has shorter lines"},
      {"1,1,1+1,1,1+1,1,1+1,1,1+1,1,1", "5 levels"}};
  for (const auto& shape : reasons) {
    EXPECT_THAT([&] { parse_hierarchy(shape.first); }, FailsWith(shape.second)) << shape.first;
  }
  EXPECT_THAT([] { parse_tlb("64,4,3000"); }, FailsWith("page size", "power of two"));
}

TEST(Shapes, HostAgreesWithTheCLibrary) {
  if (access("/sys/devices/system/cpu/cpu0/cache/index0", F_OK) != 0 ||
      sysconf(_SC_LEVEL1_DCACHE_SIZE) <= 0) {
    GTEST_SKIP() << "this machine does not describe its caches";
  }
  const HierarchyShape host = parse_hierarchy("host");
  EXPECT_EQ(host.levels.front().line_bytes, sysconf(_SC_LEVEL1_DCACHE_LINESIZE));
  EXPECT_GE(host.levels.front().size_bytes(), 8 * 1024);
  EXPECT_EQ(host.tlb.value_or(CacheShape()).line_bytes, 4096);
}

}  // namespace
}  // namespace refprof
