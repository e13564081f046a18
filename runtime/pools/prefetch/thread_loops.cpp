// Serves the calls of patched loops. They come between any two instructions, also in a signal
// handler, so this file is compiled without vector registers and takes no lock.
#include "pools/prefetch/thread_loops.h"

#include <cpuid.h>
#include <pthread.h>

#include "pools/prefetch/entries.h"
#include "pools/prefetch/governor.h"

#define REFPROF_SAVED "rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp"
#define REFPROF_RESTORED "rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax"
asm(R"(
.macro refprof_routine name, handler
  .globl \name
  .hidden \name
  .type \name, @function
\name:
  .cfi_startproc
  endbr64
  .irp register, )" REFPROF_SAVED R"(
    push %\register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
  .endr
  mov 88(%rsp), %edi
  mov %rsp, %rbp
  .cfi_def_cfa_register rbp
  and $-16, %rsp
  call \handler
  mov %rbp, %rsp
  .cfi_def_cfa_register rsp
  cmp $1, %al
  .irp register, )" REFPROF_RESTORED R"(
    pop %\register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
  .endr
  ret
  .cfi_endproc
  .size \name, . - \name
.endm

.pushsection .text
refprof_routine refprof_on_count, refprof_next_version
refprof_routine refprof_on_full_batch, refprof_next_batch
.popsection
)");

namespace refprof::prefetch {
namespace {

/// The C library allocates for the values of higher keys.
constexpr pthread_key_t kKeysInThread = 32;
/// For `xsave`: the x87, SSE, AVX and AVX-512 registers.
constexpr uint32_t kVectorStates = 0xe7;
constexpr size_t kVectorStateBytes = 4096;

struct Stream {
  /// This puts the batch at addresses that have kCursorBit, and the end of the batch at one
  /// without.
  alignas(2 * kCursorBit) std::array<char, kCursorBit> gap;
  Batch batch;
  History history;
};

/// It passes to a later thread and is never unmapped, so a hook can always write through its
/// cursor.
struct ThreadLoops {
  alignas(64) std::array<char, kVectorStateBytes> vector_state;
  ThreadLoops* next;
  std::atomic<bool> is_taken;
  std::array<Governor, kLoopSlots> governors;
  std::array<Stream*, kLoopSlots> streams;
};

struct ThisThread {
  std::array<LoopCounters, kLoopSlots> counters;
  std::array<Visit*, kLoopSlots> cursors;
  ThreadLoops* loops;
  /// It is in one of the routines, or has ended, or has no memory for its loops.
  bool is_closed;
};

constinit thread_local ThisThread this_thread{};
constinit std::atomic<ThreadLoops*> all_threads = nullptr;
constinit pthread_key_t exit_key{};
constinit Budget budget;
constinit std::array<LoopTally, kLoopSlots> unread_tallies{};
constinit LoopTally* tallies = unread_tallies.data();
constinit uint32_t stream_count = 0;
constinit std::array<uint32_t, kLoopSlots> distances{};
/// By loop: a bit for each of its streams.
constinit std::array<uint32_t, kLoopSlots> streams_of{};

int32_t offset_in_thread(const void* member) {
  return static_cast<int32_t>(static_cast<const char*>(member) -
                              static_cast<const char*>(__builtin_thread_pointer()));
}

bool close_thread() {
  if (this_thread.is_closed) return false;
  this_thread.is_closed = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return true;
}

void open_thread() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  this_thread.is_closed = false;
}

void end_thread(void* loops) {
  // A thread that began its first loop while it ended can leave its value to the next one.
  if (loops != this_thread.loops) return;
  // A handler that jumped out of a routine may have left the histories half changed.
  if (!close_thread()) return;
  for (uint32_t slot = 0; slot < kLoopSlots; ++slot) {
    this_thread.cursors[slot] = nullptr;
    this_thread.loops->governors[slot] = {};
    if (Stream* stream = this_thread.loops->streams[slot]) stream->history.clear(budget);
  }
  this_thread.loops->is_taken = false;
}

ThreadLoops* take_unused_loops() {
  for (ThreadLoops* loops = all_threads; loops != nullptr; loops = loops->next) {
    if (!loops->is_taken.exchange(true)) return loops;
  }
  auto* loops = static_cast<ThreadLoops*>(map_zeros(sizeof(ThreadLoops)));
  if (loops == nullptr) return nullptr;
  loops->is_taken = true;
  while (!all_threads.compare_exchange_weak(loops->next, loops)) {
  }
  return loops;
}

ThreadLoops* my_loops() {
  if (this_thread.loops != nullptr) return this_thread.loops;
  ThreadLoops* const loops = this_thread.loops = take_unused_loops();
  if (loops == nullptr) return nullptr;
  // This is the one call of the C library, which is free to use the vector registers.
  asm volatile("xsave64 %0" : "+m"(loops->vector_state) : "a"(kVectorStates), "d"(0) : "memory");
  pthread_setspecific(exit_key, loops);
  asm volatile("xrstor64 %0" : : "m"(loops->vector_state), "a"(kVectorStates), "d"(0) : "memory");
  return loops;
}

template <typename Action>
void for_each_history(uint32_t loop_slot, Action action) {
  for (uint32_t rest = streams_of[loop_slot]; rest != 0; rest &= rest - 1) {
    if (Stream* stream = this_thread.loops->streams[__builtin_ctz(rest)]) action(stream->history);
  }
}

Order next_order(uint32_t slot) {
  if (!close_thread() || my_loops() == nullptr) return {Version::plain, Governor::kWindowVisits};
  bool is_learning = false;
  for_each_history(slot, [&](const History& it) { is_learning |= it.is_learning(); });
  Governor& governor = this_thread.loops->governors[slot];
  const Order order =
      governor.next({__builtin_ia32_rdtsc(), -1 - this_thread.counters[slot].rest, is_learning},
                    slot, tallies[slot]);
  for_each_history(slot, [&](History& it) {
    if (order.version != Version::hooked) it.expect_gap();
    if (governor.is_resting()) it.pause(budget);
  });
  if (governor.is_hopeless()) remove_entries(slot);
  open_thread();
  return order;
}

}  // namespace

extern "C" {

[[gnu::flatten, gnu::used]] Version refprof_next_version(uint32_t slot) {
  const auto [version, length] = next_order(slot);
  this_thread.counters[slot] = version == Version::plain
                                   ? LoopCounters{0, length}
                                   : LoopCounters{length, version == Version::hooked ? -1 : 0};
  return version;
}

[[gnu::flatten, gnu::used]] bool refprof_next_batch(uint32_t slot) {
  if (!close_thread() || my_loops() == nullptr) return false;
  Stream*& stream = this_thread.loops->streams[slot];
  if (stream == nullptr) stream = static_cast<Stream*>(map_zeros(sizeof(Stream)));
  if (stream != nullptr) {
    Visit*& cursor = this_thread.cursors[slot];
    cursor != nullptr ? stream->history.absorb(stream->batch, distances[slot], budget)
                      : foresee_nothing(stream->batch);
    cursor = stream->batch.data();
  }
  open_thread();
  return stream != nullptr;
}

}  // extern "C"

int32_t offset_of_counters(uint32_t loop_slot) {
  return offset_in_thread(&this_thread.counters[loop_slot]);
}
int32_t offset_of_cursor(uint32_t stream_slot) {
  return offset_in_thread(&this_thread.cursors[stream_slot]);
}

bool start_loops(uint32_t history_percent, LoopTally* shared_tallies) {
  budget.set_percent(history_percent);
  if (shared_tallies != nullptr) tallies = shared_tallies;
  std::array<unsigned, 4> features{};
  __get_cpuid(1, &features[0], &features[1], &features[2], &features[3]);
  return (features[2] & bit_OSXSAVE) != 0 && pthread_key_create(&exit_key, end_thread) == 0 &&
         exit_key < kKeysInThread;
}

uint32_t add_stream(uint32_t loop_slot, uint32_t ordinal, uint32_t distance) {
  // A library that is loaded again finds its slots.
  uint32_t own = streams_of[loop_slot];
  for (; ordinal > 0; --ordinal) own &= own - 1;
  const uint32_t slot = own != 0 ? __builtin_ctz(own) : stream_count++ % kLoopSlots;
  distances[slot] = distance;
  streams_of[loop_slot] |= 1U << slot;
  return slot;
}

}  // namespace refprof::prefetch
