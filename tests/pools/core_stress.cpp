// Threads come and go, allocate in every way, and free each other's blocks. Every block is filled
// and checked, so two that overlap show. usage: core_stress TURNS
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include "pools/core/pool_heap.h"

namespace refprof::pools {
namespace {

constexpr int kThreads = 4;
constexpr int kGenerations = 10;
constexpr size_t kSlots = 2048;
/// Several times what is live at once, and far less than is allocated in all.
constexpr size_t kArenaBytes = 48 << 20;

struct Label {
  uint16_t bytes;
  char filler;
};

constinit PoolHeap heap;
std::array<std::atomic<char*>, kSlots> shared_blocks;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::abort();
}

void check_and_free(ThreadPools* mine, char* block) {
  if (block == nullptr) return;
  Label label{};
  std::memcpy(&label, block, sizeof label);
  const size_t usable = heap.usable_size(block);
  require(usable >= label.bytes && usable < label.bytes + kPoolAlignment, "the size is kept");
  require(
      std::all_of(block + sizeof label, block + usable, [&](char c) { return c == label.filler; }),
      "the content is kept");
  heap.free(mine, block);
}

char* allocate_somehow(ThreadPools& mine, std::mt19937_64& random, const char* earlier) {
  const auto pool = static_cast<uint32_t>(random() % 3 * (kMaxPools / 2 - 1));
  const size_t most = random() % 8 == 0 ? kMaxPooledBytes : 100;
  const Label label{static_cast<uint16_t>(1 + random() % most), static_cast<char>(random())};
  const auto near = reinterpret_cast<uint64_t>(earlier);
  const std::array<uint64_t, 4> hints{random() % 16, random(), near, near + random() % 300000};
  const uint64_t hint = hints[random() % hints.size()];
  const uint64_t way = random() % 4;
  auto* block = static_cast<char*>(way == 0   ? mine.allocate(pool, label.bytes)
                                   : way == 1 ? mine.allocate_near(pool, hint, label.bytes)
                                              : mine.allocate_for(pool, hint, label.bytes));
  require(block != nullptr, "freed memory is used again");
  require(heap.contains(block) && reinterpret_cast<uint64_t>(block) % kPoolAlignment == 0,
          "a block is aligned and in the heap");
  std::memset(block, label.filler, heap.usable_size(block));
  std::memcpy(block, &label, sizeof label);
  return block;
}

void live_one_generation(uint64_t seed, int turns) {
  std::mt19937_64 random(seed);
  ThreadPools* mine = heap.attach_thread();
  std::vector<char*> own(kSlots);
  for (int turn = 0; turn < turns; ++turn) {
    std::atomic<char*>& shared = shared_blocks[random() % kSlots];
    char*& kept = own[random() % kSlots];
    char* block = allocate_somehow(*mine, random, turn % 2 == 0 ? kept : shared.load());
    check_and_free(mine, random() % 3 == 0 ? shared.exchange(block) : std::exchange(kept, block));
    if (random() % 2000 == 0) {
      heap.collect(mine);
      heap.release_spares();
    }
  }
  heap.detach_thread(mine);
  for (char* block : own) check_and_free(nullptr, block);
}

/// One thread frees in bulk what the others make, while they allocate only now and then. So their
/// pools keep becoming idle, are lent from, and are woken.
void hand_over(int turns) {
  constexpr int kBatch = 2000;
  std::array<std::vector<char*>, kThreads> batches;
  std::array<std::atomic<bool>, kThreads> is_ready{};
  const int rounds = turns / 500;
  const auto make = [&](int number) {
    std::mt19937_64 random(number);
    ThreadPools* mine = heap.attach_thread();
    for (int round = 0; round < rounds; ++round) {
      batches[number].resize(kBatch);
      for (char*& block : batches[number]) block = allocate_somehow(*mine, random, nullptr);
      for (is_ready[number] = true; is_ready[number]; std::this_thread::yield()) {
        if (number % 2 == 0) check_and_free(mine, allocate_somehow(*mine, random, nullptr));
      }
    }
    heap.detach_thread(mine);
  };
  std::vector<std::jthread> makers(kThreads);
  for (int number = 0; number < kThreads; ++number) makers[number] = std::jthread(make, number);
  for (int turn = 0; turn < rounds * kThreads; ++turn) {
    while (!is_ready[turn % kThreads]) std::this_thread::yield();
    for (size_t i = 0; char* block : batches[turn % kThreads]) {
      // Some stay for a while, and keep their chunks in use.
      if (++i % 20 == 0) block = shared_blocks[(turn * kBatch + i) / 20 % kSlots].exchange(block);
      check_and_free(nullptr, block);
    }
    is_ready[turn % kThreads] = false;
  }
}

}  // namespace
}  // namespace refprof::pools

int main(int argc, char** argv) {
  using namespace refprof::pools;
  require(argc == 2 && heap.open(kArenaBytes), "it starts");
  const int turns = std::atoi(argv[1]);
  std::vector<std::thread> threads(kThreads);
  for (int seed = 0; std::thread & thread : threads) {
    thread = std::thread([turns, first = seed++ * kGenerations] {
      for (int i = 0; i < kGenerations; ++i) live_one_generation(first + i, turns);
    });
  }
  for (std::thread& thread : threads) thread.join();
  hand_over(turns);
  for (char* block : shared_blocks) check_and_free(nullptr, block);
  std::printf("%d blocks, at most %zu KiB\n", kThreads * kGenerations * turns,
              heap.peak_bytes() >> 10);
  heap.close();
}
