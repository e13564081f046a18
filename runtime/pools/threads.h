// The process's pools, and each thread's share of them.
#pragma once

#include "abi/functions.h"
#include "pools/core/pool_heap.h"

#pragma GCC visibility push(hidden)
namespace refprof::pools {

struct ThisThread {
  ThreadPools* pools;
  /// The thread's own stack; empty until it is asked for.
  Word stack_start;
  Word stack_bytes;
  /// The bytes that the thread has left to the program's allocator while it waits for pools.
  size_t unpooled_bytes;
  bool has_sought_pools;
  bool has_sought_stack;
};

extern constinit PoolHeap heap;
extern constinit thread_local ThisThread this_thread;

/// Opens the heap. Call it on the main thread, before the functions below.
bool start_heap();

/// For the child of a fork.
void forget_other_threads();

/// Gives pools to a thread that has none and wants a block of this size. Null if it is one of many
/// threads and has allocated little, if there is no memory, or if the thread is ending.
ThreadPools* attach_this_thread(size_t bytes);
/// Looks for the thread's stack, once. Returns whether this call found it.
bool find_this_stack();

/// Whether `stack[0]` to `stack[word]` lie in the thread's own stack, which those of a coroutine
/// or a signal handler do not.
inline bool is_on_stack(const Word* stack, size_t word) {
  const auto fits = [&] {
    const Word depth = as_word(stack) - this_thread.stack_start;
    return depth < this_thread.stack_bytes &&
           (word + 1) * sizeof(Word) <= this_thread.stack_bytes - depth;
  };
  return fits() || (find_this_stack() && fits());
}

}  // namespace refprof::pools
#pragma GCC visibility pop
