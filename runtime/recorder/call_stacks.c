// SPDX-License-Identifier: GPL-2.0-or-later
// Unwinds with Valgrind, behind a cache of earlier unwindings.
#include "call_stacks.h"

#include "ring.h"

enum { kMaxFrames = 12, kCacheSetBits = 10, kCacheWays = 8 };

/// An earlier unwinding. It holds again if the same return addresses are in the same stack slots,
/// and checking that is many times cheaper than unwinding.
typedef struct {
  UInt number;
  UInt depth;
  const Addr* slots[kMaxFrames];
  ULong calls[kMaxFrames];
} Unwinding;

typedef struct {
  /// The stack pointer of each way, or 0.
  Addr stack_pointers[kCacheWays];
  UInt next_victim;
} CacheSet;

static CacheSet sets[1 << kCacheSetBits];
static Unwinding unwindings[1 << kCacheSetBits][kCacheWays];

/// Numbers the stacks seen since the last `forget`, from 1.
static DedupPoolAlloc* known;
static UInt forgotten_count;
static UInt defined_count;

/// Goes outwards, so that a slot is read only when the frames inside it vouch for it.
static Bool still_holds(const Unwinding* unwinding) {
  for (UInt i = 0; i < unwinding->depth; ++i) {
    if (*unwinding->slots[i] != unwinding->calls[i] + 1) return False;
  }
  return True;
}

static UInt intern(const Unwinding* unwinding) {
  if (known == NULL) {
    known = VG_(newDedupPA)(64 * 1024, sizeof(ULong), VG_(malloc), "refprof.stacks", VG_(free));
  }
  const UInt number =
      forgotten_count + VG_(allocFixedEltDedupPA)(known, sizeof unwinding->calls, unwinding->calls);
  if (number > defined_count) {
    defined_count = number;
    ULong words[2 * kMaxFrames];
    for (UInt i = 0; i < unwinding->depth; ++i) {
      words[2 * i] = unwinding->calls[i];
      words[2 * i + 1] = (Addr)unwinding->slots[i] - (Addr)unwinding->slots[0];
    }
    ring_define(kControlCallStack, words, 2 * unwinding->depth);
  }
  return number - 1;
}

static Bool is_code(Addr address) {
  const NSegment* segment = VG_(am_find_nsegment)(address);
  return segment != NULL && segment->hasX && segment->hasT;
}

/// Stands in for the return address of an annotation, which is no call.
static Addr annotation_end;

static Unwinding unwind(const Addr* first_slot) {
  Addr pcs[kMaxFrames + 1];
  Addr stack_pointers[kMaxFrames + 1];
  const UInt count =
      VG_(get_StackTrace)(VG_(get_running_tid)(), pcs, kMaxFrames + 1, stack_pointers, NULL, 0);
  Unwinding result = {0};
  if (first_slot == &annotation_end) {
    result.slots[0] = first_slot;
    result.calls[result.depth++] = annotation_end - 1;
  }
  // Frame 0 is the allocator. Past the outermost frame, Valgrind takes data for addresses.
  for (UInt i = 1; i < count && result.depth < kMaxFrames && is_code(pcs[i]); ++i) {
    const Addr slot = stack_pointers[i] - sizeof(Addr);
    if (!VG_(am_is_valid_for_client)(slot, sizeof(Addr), VKI_PROT_READ)) break;
    result.slots[result.depth] = (const Addr*)slot;
    result.calls[result.depth++] = pcs[i];
  }
  result.number = intern(&result);
  return result;
}

static UInt look_up(Addr stack_pointer, const Addr* first_slot) {
  const ULong key = stack_pointer ^ (*first_slot << 20);
  const ULong index = (key * 0x9e3779b97f4a7c15ULL) >> (64 - kCacheSetBits);
  CacheSet* set = &sets[index];
  for (UInt way = 0; way < kCacheWays; ++way) {
    const Unwinding* cached = &unwindings[index][way];
    if (set->stack_pointers[way] == stack_pointer && cached->slots[0] == first_slot &&
        still_holds(cached)) {
      return cached->number;
    }
  }
  const Unwinding fresh = unwind(first_slot);
  if (fresh.depth > 0) {
    const UInt victim = set->next_victim++ % kCacheWays;
    set->stack_pointers[victim] = stack_pointer;
    unwindings[index][victim] = fresh;
  }
  return fresh.number;
}

UInt call_stacks_current(Addr stack_pointer) {
  return look_up(stack_pointer, (const Addr*)stack_pointer);
}

UInt call_stacks_here(void) {
  const ThreadId thread = VG_(get_running_tid)();
  annotation_end = VG_(get_IP)(thread);
  return look_up(VG_(get_SP)(thread), &annotation_end);
}

void call_stacks_forget(void) {
  if (known == NULL) return;
  VG_(deleteDedupPA)(known);
  known = NULL;
  forgotten_count = defined_count;
  VG_(memset)(sets, 0, sizeof sets);
}
