// SPDX-License-Identifier: GPL-2.0-or-later
// Compares Valgrind's list of files with those that were reported.
#include "modules.h"

#include "allocator_symbols.h"
#include "call_stacks.h"
#include "regions.h"
#include "ring.h"
#include "stacks.h"

typedef struct {
  Addr code_start;
  SizeT code_bytes;
} Module;

static XArray* modules;

static Bool is_reported(Addr code_start) {
  for (Word i = 0; i < VG_(sizeXA)(modules); ++i) {
    if (((const Module*)VG_(indexXA)(modules, i))->code_start == code_start) return True;
  }
  return False;
}

/// Valgrind also lists the tool itself, and files whose mapping is not complete.
static Bool belongs_to_program(const Module* module) {
  const NSegment* segment = VG_(am_find_nsegment)(module->code_start);
  return module->code_bytes > 0 && segment != NULL && segment->kind == SkFileC;
}

static void report_load(const DebugInfo* info, const Module* module) {
  ULong words[2 + VKI_PATH_MAX / sizeof(ULong)] = {module->code_start,
                                                   VG_(DebugInfo_get_text_bias)(info)};
  HChar* path = (HChar*)&words[2];
  VG_(strncpy)(path, VG_(DebugInfo_get_filename)(info), VKI_PATH_MAX - 1);
  ring_define(kControlModuleLoad, words, (UInt)(2 + VG_(strlen)(path) / sizeof(ULong) + 1));
}

void modules_find_new(void) {
  for (const DebugInfo* info = NULL; (info = VG_(next_DebugInfo)(info)) != NULL;) {
    const Module module = {VG_(DebugInfo_get_text_avma)(info), VG_(DebugInfo_get_text_size)(info)};
    if (!belongs_to_program(&module) || is_reported(module.code_start)) continue;
    VG_(addToXA)(modules, &module);
    report_load(info, &module);
    allocator_symbols_add(info);
    regions_add_module(info);
  }
}

void modules_on_unmap(Addr start, SizeT size_bytes) {
  stacks_forget(start, size_bytes);
  for (Word i = VG_(sizeXA)(modules) - 1; i >= 0; --i) {
    const Module* module = VG_(indexXA)(modules, i);
    if (module->code_start - start >= size_bytes) continue;
    RING_DEFINE(kControlModuleUnload, module->code_start);
    allocator_symbols_remove(module->code_start, module->code_bytes);
    regions_remove_module(module->code_start, module->code_bytes);
    call_stacks_forget();
    VG_(removeIndexXA)(modules, i);
  }
}

void modules_init(void) {
  modules = VG_(newXA)(VG_(malloc), "refprof.modules", VG_(free), sizeof(Module));
}
