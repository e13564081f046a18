// SPDX-License-Identifier: GPL-2.0-or-later
// Searches each module's symbols, and keeps a table of allocator functions by address.
#include "allocator_symbols.h"

#include "ring.h"
#include "symbols.h"

static const HChar* const kSanitizerFunctions[kSanitizerCount] = {REFPROF_SANITIZER_FUNCTIONS};

typedef struct {
  VgHashNode node;
  AllocatorFunction function;
} EntryPoint;

static VgHashTable* entry_points;
static AllocatorModule searched_module;

static void survey(const HChar* name, Addr address, const DebugInfo* module) {
  (void)address, (void)module;
  allocator_names_survey(name, &searched_module);
  for (UInt i = 0; i < kSanitizerCount && name[0] == '_'; ++i) {
    if (VG_(strcmp)(name, kSanitizerFunctions[i]) == 0) ring->flags |= kRingFoundSanitizer << i;
  }
}

static void check_for_allocator(const HChar* name, Addr address, const DebugInfo* module) {
  (void)module;
  const AllocatorFunction function = allocator_function_named(name, &searched_module);
  if (function.action == kNotAllocator) return;
  EntryPoint* entry = VG_(HT_lookup)(entry_points, address);
  if (entry == NULL) {
    entry = VG_(malloc)("refprof.entry_point", sizeof *entry);
    *entry = (EntryPoint){.node.key = address, .function = function};
    VG_(HT_add_node)(entry_points, entry);
  }
  // Of several names for one function, the standard one counts.
  if (entry->function.is_private && !function.is_private) entry->function = function;
  ring->flags |= kRingFoundAllocator;
}

void allocator_symbols_add(const DebugInfo* module) {
  if (entry_points == NULL) entry_points = VG_(HT_construct)("refprof.entry_points");
  searched_module = (AllocatorModule){
      .is_executable = VG_(strcmp)(VG_(DebugInfo_get_soname)(module), "NONE") == 0};
  symbols_for_each_function(module, survey);
  symbols_for_each_function(module, check_for_allocator);
}

void allocator_symbols_remove(Addr start, SizeT size_bytes) {
  VG_(HT_ResetIter)(entry_points);
  for (EntryPoint* entry; (entry = VG_(HT_Next)(entry_points)) != NULL;) {
    if (entry->node.key - start >= size_bytes) continue;
    VG_(HT_remove_at_Iter)(entry_points);
    VG_(free)(entry);
  }
}

const AllocatorFunction* allocator_function_at(Addr address) {
  const EntryPoint* entry = entry_points ? VG_(HT_lookup)(entry_points, address) : NULL;
  return entry ? &entry->function : NULL;
}
