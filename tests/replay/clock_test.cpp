// The times that the machine model gives to patterns whose cost on real machines is well known.

#include "analysis/machine/clock.h"

#include <gtest/gtest.h>

#include <random>

namespace refprof {
namespace {

constexpr uint64_t kWalkedNodes = 20000;

/// Nanoseconds a node, for one load of each address, or for `fields` loads a line apart.
double ns_per_node(const std::vector<uint64_t>& addresses, bool chained, bool huge_pages = false,
                   uint32_t fields = 1) {
  TimedMachine machine(as_typical_server(parse_hierarchy("32k,8,64+256k,8,64"), huge_pages));
  Picoseconds time = 0;
  for (const uint64_t address : addresses) {
    for (uint32_t field = 0; field < fields; ++field) {
      time += machine.access({.address = address + uint64_t{64} * field,
                              .size_bytes = 8,
                              .instruction = field,
                              .producer_distance = chained ? fields + field : 0});
    }
  }
  return to_ns(time) / static_cast<double>(addresses.size());
}

std::vector<uint64_t> spaced(uint64_t bytes, bool shuffled) {
  std::vector<uint64_t> addresses(kWalkedNodes);
  for (uint64_t node = 0; node < kWalkedNodes; ++node) addresses[node] = (1 << 24) + node * bytes;
  if (shuffled) std::ranges::shuffle(addresses, std::mt19937(1));
  return addresses;
}

TEST(Clock, AChainPaysForEachMissAndIndependentLoadsShare) {
  const std::vector<uint64_t> scattered = spaced(320, true);
  EXPECT_NEAR(ns_per_node(scattered, true), 105, 10);
  EXPECT_NEAR(ns_per_node(scattered, false), 8, 1);
}

TEST(Clock, TheMissesOfOneNodeOverlap) {
  const std::vector<uint64_t> scattered = spaced(320, true);
  EXPECT_LT(ns_per_node(scattered, true, false, 4), 1.15 * ns_per_node(scattered, true));
}

TEST(Clock, HardwarePrefetchesAChainThatIsInOrder) {
  EXPECT_LT(ns_per_node(spaced(320, false), true), 10);
  EXPECT_GT(ns_per_node(spaced(8256, false), true), 100);
}

TEST(Clock, HugePagesSaveOnlyTranslation) {
  const std::vector<uint64_t> sparse = spaced(65600, true);
  EXPECT_GT(ns_per_node(sparse, true), 150);
  EXPECT_NEAR(ns_per_node(sparse, true, true), 105, 10);
}

TEST(Clock, AChainInTheFirstCacheCostsItsLatency) {
  EXPECT_NEAR(ns_per_node(std::vector<uint64_t>(kWalkedNodes, 4096), true), 1.1, 0.05);
}

TEST(Clock, StoresDoNotWaitForTheirLines) {
  TimedMachine machine(as_typical_server(parse_hierarchy("32k,8,64+256k,8,64")));
  Picoseconds time = 0;
  for (const uint64_t address : spaced(320, true)) {
    time += machine.access(
        {.address = address, .size_bytes = 8, .is_store = true, .producer_distance = 1});
  }
  EXPECT_NEAR(to_ns(time) / kWalkedNodes, 8, 1);
}

}  // namespace
}  // namespace refprof
