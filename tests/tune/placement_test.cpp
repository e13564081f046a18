// Where the pool allocator puts blocks, and how much it wastes.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>

#include "pools/core/pool_heap.h"

namespace refprof::pools {
namespace {

constexpr size_t kMiB = 1 << 20;

class Pools : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(heap.open(1024 * kMiB));
    thread = heap.attach_thread();
  }
  void TearDown() override { heap.close(); }

  char* allocate(size_t bytes) { return static_cast<char*>(thread->allocate(0, bytes)); }
  char* allocate_for(uint64_t hint, size_t bytes) {
    return static_cast<char*>(thread->allocate_for(0, hint, bytes));
  }
  void free(void* block) { heap.free(thread, block); }

  size_t resident_bytes() const {
    size_t bytes = 0;
    for (size_t offset = 0; offset < heap.peak_bytes(); offset += kPageBytes) {
      unsigned char state = 0;
      // It fails for addresses that are not mapped.
      if (mincore(heap.start() + offset, kPageBytes, &state) == 0)
        bytes += kPageBytes * (state & 1);
    }
    return bytes;
  }

  PoolHeap heap;
  ThreadPools* thread = nullptr;
  std::mt19937_64 random{1};
};

TEST_F(Pools, KeepManySmallOwnersInFewLinesWithLittleWaste) {
  constexpr size_t kOwners = 20'000;
  constexpr size_t kBlocks = 20 * kOwners;
  for (const uint32_t by_block : {0, 1}) {
    const size_t before = heap.peak_bytes();
    std::vector<uint64_t> last(kOwners);
    size_t adjacent = 0;
    for (size_t count = 0; count < kBlocks; ++count) {
      const size_t owner = random() % kOwners;
      const uint64_t hint = by_block != 0 && last[owner] != 0 ? last[owner] + 8 : owner;
      const auto block = reinterpret_cast<uint64_t>(thread->allocate_near(by_block, hint, 32));
      adjacent += block - 32 == std::exchange(last[owner], block) ? 1 : 0;
    }
    EXPECT_GT(adjacent, kBlocks * 6 / 10);
    EXPECT_LT(heap.peak_bytes() - before, kBlocks * 32 * 115 / 100);
  }
}

TEST_F(Pools, KeepEachOwnersBlocksInOrderWhetherTheHintIsAKeyOrAnEarlierBlock) {
  for (const bool by_block : {false, true}) {
    std::vector<char*> last(64);
    size_t adjacent = 0;
    for (int count = 0; count < 64'000; ++count) {
      const size_t owner = random() % last.size();
      const bool has_block = by_block && last[owner] != nullptr;
      char* block = allocate_for(
          has_block ? reinterpret_cast<uint64_t>(last[owner] + 8) : owner + (by_block ? 64 : 0),
          48);
      adjacent += block - 48 == std::exchange(last[owner], block) ? 1 : 0;
    }
    EXPECT_GT(adjacent, 60'800U);
  }
}

TEST_F(Pools, NeverOverlapWhateverTheSizesAndHints) {
  std::map<char*, size_t> live;
  std::vector<char*> blocks;
  for (int step = 0; step < 60'000; ++step) {
    if (!blocks.empty() && random() % 100 < (step / 10'000 % 2 == 0 ? 35U : 62U)) {
      std::swap(blocks[random() % blocks.size()], blocks.back());
      ASSERT_EQ(heap.usable_size(blocks.back()), (live.at(blocks.back()) + 15) / 16 * 16);
      free(blocks.back());
      live.erase(blocks.back());
      blocks.pop_back();
      continue;
    }
    const size_t bytes = 1 + random() % (random() % 4 == 0 ? kMaxPooledBytes : 64);
    const uint64_t anywhere = reinterpret_cast<uint64_t>(heap.start()) + random() % (2 * kMiB);
    char* block = step % 3 == 0 ? allocate(bytes)
                                : allocate_for(step % 3 == 1 ? anywhere : random() % 50, bytes);
    ASSERT_EQ(reinterpret_cast<uint64_t>(block) % kPoolAlignment, 0U);
    const auto [at, is_new] = live.emplace(block, bytes);
    ASSERT_TRUE(is_new);
    ASSERT_TRUE(at == live.begin() || std::prev(at)->first + std::prev(at)->second <= block);
    ASSERT_TRUE(std::next(at) == live.end() || block + bytes <= std::next(at)->first);
    std::fill_n(block, bytes, '\xff');
    blocks.push_back(block);
  }
}

TEST_F(Pools, WasteLittleOnOwnersOfOneBlock) {
  constexpr size_t kBlocks = 500'000;
  for (size_t key = 0; key < kBlocks; ++key) allocate_for(key, 32);
  EXPECT_LT(heap.peak_bytes(), kBlocks * 32 * 13 / 10 + 2 * kMiB);
}

TEST_F(Pools, ForgetDeadKeysAndStillServeNewOnes) {
  for (uint64_t key = 0; key < 200'000; ++key) free(allocate_for(key, 32));
  EXPECT_LT(heap.peak_bytes(), 2 * kMiB);
  const char* first = allocate_for(1'000'001, 32);
  allocate_for(1'000'002, 32);
  EXPECT_EQ(allocate_for(1'000'001, 32), first + 32);
}

TEST_F(Pools, FillTheRoomOfOwnersThatKeepOneBlock) {
  constexpr size_t kOwners = 20'000;
  for (uint64_t key = 0; key < kOwners; ++key) {
    std::vector<char*> blocks(30);
    for (char*& block : blocks) block = allocate_for(key, 256);
    std::for_each(blocks.begin() + 1, blocks.end(), [&](char* block) { free(block); });
  }
  EXPECT_LT(heap.peak_bytes(), kOwners * 256 * 16 / 10 + 2 * kMiB);
}

TEST_F(Pools, ReuseWhatIsFreedInAnyOrder) {
  std::vector<char*> blocks(100'000);
  for (char*& block : blocks) block = allocate(64);
  for (int step = 0; step < 500'000; ++step) {
    char*& block = blocks[random() % blocks.size()];
    free(block);
    block = allocate(64);
  }
  EXPECT_LT(heap.peak_bytes(), blocks.size() * 64 * 125 / 100);
}

TEST_F(Pools, ReturnMemoryToTheSystem) {
  std::vector<char*> blocks(64 * 1024);
  for (char*& block : blocks) *(block = allocate_for(random() % 8, 1000)) = 1;
  EXPECT_GT(resident_bytes(), 60 * kMiB);
  for (char* block : blocks) free(block);
  EXPECT_LT(resident_bytes(), 4 * kMiB);
}

TEST_F(Pools, LeaveAloneWhatOthersMapAtTheirAddresses) {
  std::vector<char*> blocks(16 * 1024);
  for (char*& block : blocks) block = allocate(1000);
  for (char* block : blocks) free(block);
  char* const in_hole = heap.start() + 8 * kMiB;
  char* const in_the_way = heap.start() + 24 * kMiB;
  for (char* page : {in_hole, in_the_way}) {
    ASSERT_TRUE(map_pages_at(reinterpret_cast<uint64_t>(page), kPageBytes));
    *page = 1;
  }
  size_t bytes = 0;
  for (char* block = nullptr; (block = allocate(1000)) != nullptr; bytes += 1000) {
    std::fill_n(block, 1000, 0);
  }
  EXPECT_GT(bytes, 6 * kMiB);
  for (char* page : {in_hole, in_the_way}) {
    EXPECT_FALSE(heap.contains(page));
    EXPECT_EQ(*page, 1);
    unmap_pages(page, kPageBytes);
  }
}

TEST_F(Pools, RefuseWhenFullAndRecover) {
  heap.close();
  ASSERT_TRUE(heap.open(4 * kSlabBytes));
  thread = heap.attach_thread();
  std::vector<char*> blocks;
  while (char* block = allocate_for(blocks.size() % 3, 1000)) blocks.push_back(block);
  ASSERT_FALSE(blocks.empty());
  for (char* block : blocks) free(block);
  EXPECT_NE(allocate(1000), nullptr);
}

TEST_F(Pools, StopAProgramThatFreesTwice) {
  allocate(32);
  char* block = allocate(32);
  free(block);
  EXPECT_DEATH(free(block), "freed a block twice");
}

}  // namespace
}  // namespace refprof::pools
