// SPDX-License-Identifier: GPL-2.0-or-later
// Infers the extent of each stack from where the stack pointer lands.
#include "stacks.h"

#include "blocks.h"
#include "mappings.h"
#include "ranges.h"
#include "ring.h"

/// A larger block or mapping is taken for an arena, of which only a little is a coroutine's stack.
enum { kLargestCoroutineBytes = 1 << 20, kArenaStackBytes = 8 << 10 };

Addr stacks_lowest_pointer;
SizeT stacks_pointer_count;

static OSet* stacks;

static void add(Range stack) {
  stacks_forget(stack.start, stack.end - stack.start);
  ranges_add(stacks, stack);
  RING_WRITE(kControlStackBegin, stack.start, stack.end - stack.start);
}

/// The start of the heap block, variable or mapping that holds the address; 0 if there is none.
static Addr start_of_holder(Addr address) {
  const Addr block = blocks_large_one_at(address);
  if (block != 0) return block;
  const HChar* name;
  PtrdiffT offset;
  if (VG_(get_datasym_and_offset)(VG_(current_DiEpoch)(), address, &name, &offset)) {
    return address - offset;
  }
  const NSegment* segment = VG_(am_find_nsegment)(address);
  return segment != NULL && segment->hasW ? segment->start : 0;
}

/// A stack ends at its first stack pointer: thread-local data or another stack may lie above.
static void add_below(Addr stack_pointer, SizeT largest_bytes) {
  Addr start = start_of_holder(stack_pointer - 1);
  if (start == 0) return;
  if (stack_pointer - start > largest_bytes) start = stack_pointer - kArenaStackBytes;
  for (const Range* below; (below = ranges_from(stacks, start)) && below->end < stack_pointer;) {
    start = below->end;
  }
  add((Range){start, stack_pointer});
}

void stacks_on_move(Addr stack_pointer) {
  if (ranges_at(stacks, stack_pointer - 1) == NULL) {
    add_below(stack_pointer, kLargestCoroutineBytes);
  }
  const Range* stack = ranges_at(stacks, stack_pointer - 1);
  if (stack == NULL) return;
  stacks_lowest_pointer = stack->start + 1;
  stacks_pointer_count = stack->end - stack->start;
}

Addr stacks_add_thread(ThreadId thread, Bool is_main) {
  const Addr stack_pointer = VG_(get_SP)(thread);
  if (is_main) {
    const Addr end = VG_(thread_get_stack_max)(thread) + 1;
    const SizeT size_bytes = VG_(thread_get_stack_size)(thread);
    add((Range){end - size_bytes, end});
    mappings_add(end - size_bytes, size_bytes);
  } else {
    add_below(stack_pointer, ~0UL);
  }
  return stack_pointer - 1;
}

void stacks_forget(Addr start, SizeT size_bytes) {
  for (const Range* old; (old = ranges_from(stacks, start)) && old->start < start + size_bytes;) {
    RING_WRITE(kControlStackEnd, old->start);
    ranges_remove(stacks, old->start);
    stacks_pointer_count = 0;
  }
}

static void before_signal(ThreadId thread, Int signal, Bool on_own_stack) {
  (void)signal;
  const Addr start = VG_(thread_get_altstack_min)(thread);
  const SizeT size_bytes = VG_(thread_get_altstack_size)(thread);
  if (on_own_stack && size_bytes > 0 && ranges_at(stacks, start + size_bytes - 1) == NULL) {
    add((Range){start, start + size_bytes});
  }
}

void stacks_report_inherited(void) {
  VG_(OSetGen_ResetIter)(stacks);
  for (const Range* stack; (stack = VG_(OSetGen_Next)(stacks)) != NULL;) {
    RING_WRITE(kControlStackBegin, stack->start, stack->end - stack->start);
  }
}

void stacks_track(void) {
  stacks = ranges_create();
  VG_(track_pre_deliver_signal)(before_signal);
}
