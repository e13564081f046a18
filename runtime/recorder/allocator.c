// SPDX-License-Identifier: GPL-2.0-or-later
// Reports each allocation and release, from the arguments and result of the allocator's call.
#include "allocator.h"

#include <libvex_guest_amd64.h>

#include "blocks.h"
#include "call_stacks.h"
#include "heaps.h"
#include "mappings.h"
#include "options.h"
#include "ring.h"

/// A thread's call in progress.
typedef struct {
  AllocatorFunction function;
  Addr stack_pointer;
  Addr return_address;
  /// The block that realloc frees if it succeeds.
  Addr old_block;
  const Addr* result_place;
  SizeT size_bytes;
  /// The heap of mimalloc that it allocates in, and the one that the thread has chosen; else 0.
  Addr heap;
  Addr default_heap;
  UInt call_stack;
  ULong hints[kHintCount];
  /// A bit for each hint that is an address in mapped memory.
  ULong mapped_hints;
} Call;

Addr allocator_watched_stack_pointer = ~0UL;

/// Indexed by ThreadId.
static Call* calls;
static Call* running;

static void report_allocation(Addr start, const Call* call) {
  ULong words[3 + kHintCount];
  words[0] = start;
  words[1] = call->size_bytes;
  const ULong flags = call->function.is_private ? kBlockByPrivateCall : 0;
  words[2] = call->call_stack | flags << kBlockFlagShift | call->mapped_hints << kMappedHintsShift;
  const UInt hint_count = keep_registers ? kHintCount : 0;
  for (UInt i = 0; i < hint_count; ++i) words[3 + i] = call->hints[i];
  ring_write(kControlAllocation, words, 3 + hint_count);
  blocks_add(start, call->size_bytes, call->call_stack);
  if (call->heap != 0) heaps_add(call->heap, start);
}

static void report_free(Addr start) {
  if (start == 0) return;
  blocks_remove(start);
  heaps_remove(start);
  RING_WRITE(kControlFree, start);
}

static void watch_running_call(void) {
  const Bool inside = allocator_is_running();
  allocator_watched_stack_pointer = inside ? running->stack_pointer : ~0UL;
  if (!keep_stack) ring_mute(inside);
}

static void set_running_function(AllocatorFunction function) {
  running->function = function;
  if (keep_stack) RING_WRITE(kControlAllocatorCall, allocator_is_running());
  watch_running_call();
}

static void end_call(void) {
  running->old_block = 0;
  set_running_function((AllocatorFunction){kNotAllocator});
}

/// A signal handler on its own stack says nothing about the call that it interrupted.
static Bool is_interruption(Addr stack_pointer) {
  const ThreadId thread = VG_(get_running_tid)();
  const Addr start = VG_(thread_get_altstack_min)(thread);
  const SizeT size_bytes = VG_(thread_get_altstack_size)(thread);
  return stack_pointer - start < size_bytes && running->stack_pointer - start >= size_bytes;
}

static Bool is_inside_running_call(Addr stack_pointer) {
  const Bool is_tail_call = stack_pointer == running->stack_pointer &&
                            *(const Addr*)stack_pointer == running->return_address;
  return stack_pointer < running->stack_pointer || is_tail_call || is_interruption(stack_pointer);
}

/// Saturates, so that an overflow is not taken for a request of no bytes.
static SizeT array_bytes(SizeT count, SizeT element_bytes) {
  SizeT product;
  return __builtin_mul_overflow(count, element_bytes, &product) ? ~0UL : product;
}

/// The size of a string, with the null character at its end.
static SizeT text_bytes(const HChar* text, UInt character_bytes) {
  const HChar* end = text;
  while (end[0] != '\0' || end[character_bytes - 1] != '\0') end += character_bytes;
  return end - text + character_bytes;
}

#define GUEST_OFFSET(name, NAME) offsetof(VexGuestAMD64State, guest_##NAME),

static void note_caller(Addr stack_pointer) {
  running->call_stack = call_stacks_current(stack_pointer);
  if (!keep_registers) return;
  static const PtrdiffT kRegisters[] = {REFPROF_REGISTER_HINTS(GUEST_OFFSET)};
  ULong* hint = running->hints;
  for (UInt i = 0; i < COUNT_OF(kRegisters); ++i) {
    VG_(get_shadow_regs_area)
    (VG_(get_running_tid)(), (UChar*)hint++, 0, kRegisters[i], sizeof *hint);
  }
  const ULong* words = (const ULong*)stack_pointer + 1;
  const SizeT count = kHintCount - COUNT_OF(kRegisters);
  const Bool readable =
      VG_PGROUNDDN(stack_pointer) == VG_PGROUNDDN(words + count) ||
      VG_(am_is_valid_for_client)((Addr)words, count * sizeof *words, VKI_PROT_READ);
  for (UInt i = 0; i < count; ++i) hint[i] = readable ? words[i] : 0;
  running->mapped_hints = 0;
  for (UInt i = 0; i < kHintCount; ++i) {
    running->mapped_hints |= (ULong)mappings_hold(running->hints[i]) << i;
  }
}

void allocator_init(void) {
  calls = VG_(calloc)("refprof.calls", VG_N_THREADS, sizeof *calls);
  running = calls;
  heaps_init();
}

static void end_heap(Addr heap, Bool frees_blocks) {
  for (Addr block; (block = heaps_take_block(heap)) != 0;) {
    if (frees_blocks) report_free(block);
  }
  if (running->default_heap == heap) running->default_heap = 0;
}

/// `arguments` begins with a 0, which stands for one that the function does not have.
static void begin_call(const AllocatorFunction* function, const UWord* arguments) {
  const Addr heap = arguments[function->heap];
  switch (function->action) {
    case kFreesBlock:
      report_free(arguments[function->old_block]);
      return;
    case kDestroysHeap:
    case kMergesHeap:
      end_heap(heap, function->action == kDestroysHeap);
      return;
    case kCreatesHeap:
      return;
    case kSetsDefaultHeap:
      running->default_heap = heap;
      return;
    default:
      break;
  }
  running->result_place = (const Addr*)arguments[1];
  running->old_block = arguments[function->old_block];
  if (function->action == kReplacesStoredBlock && running->result_place != NULL) {
    running->old_block = *running->result_place;
  }
  running->size_bytes =
      array_bytes(function->count != 0 ? arguments[function->count] : 1, arguments[function->size]);
  running->heap = heap != 0 ? heap : running->default_heap;
  note_caller(running->stack_pointer);
}

void allocator_on_entry(const AllocatorFunction* function, Addr stack_pointer, UWord first,
                        UWord second, UWord third, UWord fourth) {
  if (allocator_is_running()) {
    if (is_inside_running_call(stack_pointer)) {
      // A preloaded allocator would be given this call, and not the outer one.
      if (keep_registers && running->function.is_own_new && function->action == kReturnsBlock &&
          !function->is_own_new) {
        note_caller(stack_pointer);
        running->function.is_private = function->is_private;
      }
      return;
    }
    end_call();
  }
  const UWord arguments[] = {0, first, second, third, fourth};
  if (arguments[function->buffer] != 0) return;
  running->stack_pointer = stack_pointer;
  running->return_address = *(const Addr*)stack_pointer;
  set_running_function(*function);
  begin_call(function, arguments);
}

/// The block that the running call has made or resized; 0 if there is none.
static Addr block_of_result(UWord result) {
  switch (running->function.action) {
    case kReturnsBlock:
    case kAlwaysFreesOld:
    case kResizesInPlace:
      return result;
    case kReturnsNewSize:
      return result >= running->size_bytes ? running->old_block : 0;
    case kStoresBlock:
    case kReplacesStoredBlock:
      return (Int)result == 0 ? *running->result_place : 0;
    default:
      return 0;
  }
}

static void report_result(UWord result) {
  const AllocatorFunction* function = &running->function;
  const Addr block = block_of_result(result);
  const Bool frees_anyway = function->action == kAlwaysFreesOld ||
                            (function->action == kReturnsBlock && running->size_bytes == 0);
  if (block != 0 || frees_anyway) report_free(running->old_block);
  if (block == 0) return;
  if (function->action == kReturnsNewSize) running->size_bytes = result;
  if (function->character_bytes != 0) {
    running->size_bytes = text_bytes((const HChar*)block, function->character_bytes);
  }
  report_allocation(block, running);
}

void allocator_on_return(Addr stack_pointer, Addr target, UWord result) {
  // Any other return means that an exception or a longjmp has left the call.
  const Bool returned = target == running->return_address;
  if (!returned && is_interruption(stack_pointer)) return;
  if (returned) report_result(result);
  end_call();
}

void allocator_switch_thread(ThreadId thread) {
  // The next thread may be given the block that an unfinished realloc has already let go.
  const AllocatorAction action = running->function.action;
  if (action != kResizesInPlace && action != kReturnsNewSize) {
    report_free(running->old_block);
    running->old_block = 0;
  }
  running = &calls[thread];
  watch_running_call();
}

void allocator_forget_thread(ThreadId thread) { calls[thread] = (Call){0}; }

Bool allocator_is_running(void) { return running->function.action != kNotAllocator; }
