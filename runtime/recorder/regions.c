// SPDX-License-Identifier: GPL-2.0-or-later
// Tracks entries to and returns from the functions of --start-at, --stop-at and --inside.
#include "regions.h"

#include "options.h"
#include "ring.h"
#include "symbols.h"

typedef struct {
  Addr address;
  enum RegionRole role;
} Trigger;

Addr regions_watched_stack_pointer = ~0UL;

static XArray* triggers;
static Bool started;
/// By ThreadId: the stack pointer of its outermost call of the kInside function, or 0.
static Addr* calls;
static Addr* running;
/// What the reader was last told, or -1.
static Int reported = -1;

static void update(void) {
  regions_watched_stack_pointer = *running != 0 ? *running : ~0UL;
  const Bool counts = started && (region_functions[kInside] == NULL || *running != 0);
  if (counts != reported) RING_WRITE(kControlRegion, counts);
  reported = counts;
}

void regions_init(void) {
  triggers = VG_(newXA)(VG_(malloc), "refprof.triggers", VG_(free), sizeof(Trigger));
  running = calls = VG_(calloc)("refprof.regions", VG_N_THREADS, sizeof *calls);
  started = region_functions[kStartAt] == NULL;
  if (!obey_region_annotations) update();
}

static void check_symbol(const HChar* name, Addr address, const DebugInfo* module) {
  (void)module;
  for (enum RegionRole role = 0; role < kRegionRoleCount; ++role) {
    if (region_functions[role] == NULL || !symbols_match(name, region_functions[role])) continue;
    VG_(addToXA)(triggers, &(Trigger){address, role});
    ring->flags |= kRingFoundFunction << role;
  }
}

void regions_add_module(const DebugInfo* module) {
  if (!obey_region_annotations) symbols_for_each_function(module, check_symbol);
}

void regions_remove_module(Addr start, SizeT size_bytes) {
  for (Word i = VG_(sizeXA)(triggers) - 1; i >= 0; --i) {
    const Trigger* trigger = VG_(indexXA)(triggers, i);
    if (trigger->address - start < size_bytes) VG_(removeIndexXA)(triggers, i);
  }
}

UWord regions_roles_at(Addr address) {
  UWord roles = 0;
  for (Word i = 0; i < VG_(sizeXA)(triggers); ++i) {
    const Trigger* trigger = VG_(indexXA)(triggers, i);
    if (trigger->address == address) roles |= 1UL << trigger->role;
  }
  return roles;
}

void regions_on_entry(UWord roles, Addr stack_pointer) {
  ring->flags |= kRingEnteredFunction * roles;
  if (roles & 1 << kInside && *running == 0) *running = stack_pointer;
  // A function that has both roles takes them in turn.
  if (roles & 1 << (started ? kStopAt : kStartAt)) started = !started;
  update();
}

void regions_on_return(void) {
  *running = 0;
  update();
}

void regions_set_started(Bool is_started) {
  started = is_started;
  update();
}

void regions_switch_thread(ThreadId thread) {
  running = &calls[thread];
  if (region_functions[kInside] != NULL) update();
}

void regions_forget_thread(ThreadId thread) { calls[thread] = 0; }

void regions_report_inherited(void) {
  if (reported >= 0) RING_WRITE(kControlRegion, reported);
}
