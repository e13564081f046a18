// SPDX-License-Identifier: GPL-2.0-or-later
// Ordered sets of address ranges that do not overlap. Any address in a range finds it.
#pragma once

#include "core.h"

typedef struct {
  Addr start;
  Addr end;
} Range;

static inline Word ranges_compare(const void* key, const void* element) {
  const Addr address = *(const Addr*)key;
  const Range* range = element;
  return address < range->start ? -1 : address >= range->end;
}

static inline OSet* ranges_create(void) {
  return VG_(OSetGen_Create)(0, ranges_compare, VG_(malloc), "refprof.ranges", VG_(free));
}

static inline const Range* ranges_at(const OSet* ranges, Addr address) {
  return VG_(OSetGen_Lookup)(ranges, &address);
}

/// The first that ends after the address, or NULL.
static inline const Range* ranges_from(OSet* ranges, Addr address) {
  VG_(OSetGen_ResetIterAt)(ranges, &address);
  return VG_(OSetGen_Next)(ranges);
}

static inline void ranges_remove(OSet* ranges, Addr address) {
  Range* range = VG_(OSetGen_Remove)(ranges, &address);
  if (range != NULL) VG_(OSetGen_FreeNode)(ranges, range);
}

/// Adds a range, and removes those that it overlaps.
static inline void ranges_add(OSet* ranges, Range range) {
  for (const Range* old; (old = ranges_from(ranges, range.start)) && old->start < range.end;) {
    ranges_remove(ranges, old->start);
  }
  Range* node = VG_(OSetGen_AllocNode)(ranges, sizeof *node);
  *node = range;
  VG_(OSetGen_Insert)(ranges, node);
}
