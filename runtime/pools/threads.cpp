// Opens the heap, attaches threads to it, and finds their stacks.
#include "pools/threads.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace refprof::pools {
namespace {

/// Some systems, such as Valgrind, have few addresses to give.
constexpr size_t kLeastArenaBytes = 1 << 20;
constexpr size_t kMaxOwnStackBytes = 1 << 30;
/// A thread's pools take about as many addresses as these bytes. So only a few threads get them at
/// once, and the others when they have allocated that much.
constexpr size_t kBytesWorthPools = 256 << 10;
constexpr int kFewThreads = 8;

constinit pthread_key_t exit_key{};
constinit std::atomic<int> threads_with_pools = 0;

bool deserves_pools(size_t bytes) {
  if (this_thread.unpooled_bytes == 0 && threads_with_pools < kFewThreads) return true;
  this_thread.unpooled_bytes += bytes;
  return this_thread.unpooled_bytes > kBytesWorthPools;
}

/// The kernel puts these random bytes above the arguments, and keeps the stack's limit free below.
void find_main_stack() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  this_thread.has_sought_stack = true;
  this_thread.stack_bytes = std::min(limit.rlim_cur, kMaxOwnStackBytes);
  this_thread.stack_start = getauxval(AT_RANDOM) - this_thread.stack_bytes;
}

void detach_this_thread(void* /*pools*/) {
  heap.detach_thread(std::exchange(this_thread.pools, nullptr));
  --threads_with_pools;
}

}  // namespace

constinit PoolHeap heap;
constinit thread_local ThisThread this_thread{};

bool start_heap() {
  if (pthread_key_create(&exit_key, detach_this_thread) != 0) return false;
  find_main_stack();
  // The main thread never waits for its pools.
  this_thread.unpooled_bytes = kBytesWorthPools;
  for (size_t bytes = kMaxArenaBytes; bytes >= kLeastArenaBytes; bytes /= 4) {
    if (!heap.open(bytes)) continue;
    heap.populate_slabs();
    return true;
  }
  return false;
}

void forget_other_threads() { threads_with_pools = this_thread.pools != nullptr ? 1 : 0; }

// Each of the next two may allocate, and so be called from within itself.

ThreadPools* attach_this_thread(size_t bytes) {
  if (!deserves_pools(bytes) || std::exchange(this_thread.has_sought_pools, true)) return nullptr;
  const int saved = errno;
  if (ThreadPools* pools = heap.attach_thread()) {
    if (pthread_setspecific(exit_key, pools) == 0) {
      this_thread.pools = pools;
      ++threads_with_pools;
    } else {
      heap.detach_thread(pools);
    }
  }
  errno = saved;
  return this_thread.pools;
}

bool find_this_stack() {
  if (std::exchange(this_thread.has_sought_stack, true)) return false;
  const int saved = errno;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* start = nullptr;
    pthread_attr_getstack(&attributes, &start, &this_thread.stack_bytes);
    this_thread.stack_start = as_word(start);
    pthread_attr_destroy(&attributes);
  }
  errno = saved;
  return true;
}

}  // namespace refprof::pools
