// The cost model and the layouts that it is given.

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>
#include <set>

#include "features/advise/layouts.h"
#include "support/properties.h"

namespace refprof {
namespace {

constexpr uint64_t kNodes = 20000;

/// Nanoseconds a node, for one load of each address, or for `fields` loads a line apart.
double ns_per_node(const std::vector<uint64_t>& addresses, bool chained, bool huge_pages = false,
                   uint16_t fields = 1) {
  CostModel model(parse_hierarchy("32k,8,64+256k,8,64"), huge_pages);
  double ns = 0;
  for (const uint64_t address : addresses) {
    for (uint16_t field = 0; field < fields; ++field) {
      ReplayStep step{.use = 1U + field, .size_bytes = 8};
      step.producer_distance =
          chained ? static_cast<uint16_t>(field == 0 ? fields : fields + field) : 0;
      ns += model.run(step, address + 64 * field);
    }
  }
  return ns / static_cast<double>(addresses.size());
}

std::vector<uint64_t> spaced(uint64_t bytes, bool shuffled) {
  std::vector<uint64_t> addresses(kNodes);
  for (uint64_t node = 0; node < kNodes; ++node) addresses[node] = (1 << 24) + node * bytes;
  if (shuffled) std::ranges::shuffle(addresses, std::mt19937(1));
  return addresses;
}

TEST(CostModel, AChainPaysForEachMissAndIndependentLoadsShare) {
  const std::vector<uint64_t> scattered = spaced(320, true);
  EXPECT_NEAR(ns_per_node(scattered, true), 105, 10);
  EXPECT_NEAR(ns_per_node(scattered, false), 8, 1);
}

TEST(CostModel, TheMissesOfOneNodeOverlap) {
  const std::vector<uint64_t> scattered = spaced(320, true);
  EXPECT_LT(ns_per_node(scattered, true, false, 4), 1.15 * ns_per_node(scattered, true));
}

TEST(CostModel, HardwarePrefetchesAChainThatIsInOrder) {
  EXPECT_LT(ns_per_node(spaced(320, false), true), 10);
  EXPECT_GT(ns_per_node(spaced(8256, false), true), 100);
}

TEST(CostModel, HugePagesSaveOnlyTranslation) {
  const std::vector<uint64_t> sparse = spaced(65600, true);
  EXPECT_GT(ns_per_node(sparse, true), 150);
  EXPECT_NEAR(ns_per_node(sparse, true, true), 105, 10);
}

TEST(CostModel, AChainInTheFirstCacheCostsItsLatency) {
  EXPECT_NEAR(ns_per_node(std::vector<uint64_t>(kNodes, 4096), true), 1.1, 0.05);
}

TEST(TagSets, HitsExactlyWhenTheFullCacheDoes) {
  EXPECT_TRUE(rc::check([] {
    const uint32_t ways = pick(1, 16);
    const CacheShape shape{ways * pick(1, 5), ways, 64};
    TagSets compact(shape);
    Cache full(shape);
    for (const uint32_t line : pick_many(2 * shape.lines)) {
      RC_ASSERT(compact.touch(64 * line) == full.touch(line).hit);
    }
  }));
}

TEST(Pools, NoTwoLiveBlocksShareASlot) {
  EXPECT_TRUE(rc::check([] {
    StepTables tables;
    std::vector<VisitedBlock> visited;
    std::vector<BlockId> live;
    for (const uint32_t choice : pick_many(1000)) {
      if (choice % 3 == 0 && !live.empty()) {
        std::swap(live[choice % live.size()], live.back());
        tables.heap_events.push_back(live.back());
        live.pop_back();
        continue;
      }
      live.push_back(static_cast<BlockId>(tables.blocks.size()));
      tables.blocks.push_back({0, 32, 7});
      tables.heap_events.push_back(live.back());
      if (choice % 5 != 0) visited.push_back({live.back(), choice % 4});
    }
    const PoolSlots slots = place_in_pools(static_cast<Placement>(pick(1, 3)), 7, visited, tables);
    std::map<uint64_t, BlockId> holders;
    for (const BlockId block : tables.heap_events) {
      const auto [holder, is_free] = holders.try_emplace(slots[block], block);
      RC_ASSERT(holder->second == block);
      if (!is_free) holders.erase(holder);
    }
  }));
}

TEST(NewLayout, MovesNoTwoBytesToOnePlace) {
  EXPECT_TRUE(rc::check([] {
    Site site{.is_array = pick(0, 1) == 1};
    std::vector<uint32_t> hot;
    for (uint32_t index = 0, count = pick(1, 12); index < count; ++index) {
      site.layout.fields.push_back({"", "", site.layout.size_bytes, 8 * pick(1, 4), 8});
      site.layout.size_bytes += site.layout.fields.back().size_bytes;
      if (index == 0 || pick(0, 1) == 1) hot.insert(hot.begin(), index);
    }
    const auto slots =
        site.is_array ? nullptr : std::make_shared<const PoolSlots>(PoolSlots{0, 2, 1, 0});
    const NewLayout layout(site, static_cast<FieldChange>(pick(0, 2)), hot, slots);
    const uint64_t size = site.layout.size_bytes;
    std::set<uint64_t> places;
    for (uint64_t byte = 0; byte < 3 * size; ++byte) {
      places.insert(
          site.is_array
              ? layout.address_of(4096 + byte, 1, byte)
              : layout.address_of(4096 + byte, static_cast<BlockId>(1 + byte / size), byte % size));
    }
    RC_ASSERT(places.size() == 3 * size);
  }));
}

}  // namespace
}  // namespace refprof
