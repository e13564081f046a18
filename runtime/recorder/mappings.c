// SPDX-License-Identifier: GPL-2.0-or-later
// Updates the table of pages at each mmap, mprotect, munmap and brk.
#include "mappings.h"

#include "modules.h"

PtrdiffT mappings_rows[1 << (kMappingAddressBits - kMappingSpanBits)];
UChar mappings_empty_row[kMappingSpanPages];
/// Spans that are mapped as a whole share this row, so a huge mapping costs no memory.
static UChar full_row[kMappingSpanPages];

static UChar* row_of(UWord span) {
  return (UChar*)((Addr)mappings_empty_row + mappings_rows[span]);
}

static Bool is_shared(const UChar* row) { return row == mappings_empty_row || row == full_row; }

static void mark_in_span(UWord span, UWord first_page, UWord page_count, Bool is_mapped) {
  UChar* row = row_of(span);
  UChar* uniform = is_mapped ? full_row : mappings_empty_row;
  if (row == uniform) return;
  if (page_count == kMappingSpanPages) {
    if (!is_shared(row)) VG_(free)(row);
    row = uniform;
  } else {
    if (is_shared(row)) {
      row = VG_(memcpy)(VG_(malloc)("refprof.mappings", sizeof full_row), row, sizeof full_row);
    }
    VG_(memset)(row + first_page, is_mapped, page_count);
  }
  mappings_rows[span] = (PtrdiffT)((Addr)row - (Addr)mappings_empty_row);
}

/// Marks every page that the range touches.
static void mark(Addr start, SizeT size_bytes, Bool is_mapped) {
  const UWord limit = 1UL << (kMappingAddressBits - kMappingPageBits);
  const UWord end = VG_MIN(VG_PGROUNDUP(start + size_bytes) >> kMappingPageBits, limit);
  for (UWord page = start >> kMappingPageBits; page < end;) {
    const UWord first = page % kMappingSpanPages;
    const UWord count = VG_MIN(end - page, kMappingSpanPages - first);
    mark_in_span(page / kMappingSpanPages, first, count, is_mapped);
    page += count;
  }
}

/// A range that is only reserved holds nothing to point at.
static void on_protect(Addr start, SizeT size_bytes, Bool readable, Bool writable,
                       Bool executable) {
  mark(start, size_bytes, readable || writable || executable);
}

/// `symbols_handle` is set for the mapping at which Valgrind has read a file's symbols.
static void on_map(Addr start, SizeT size_bytes, Bool readable, Bool writable, Bool executable,
                   ULong symbols_handle) {
  on_protect(start, size_bytes, readable, writable, executable);
  if (symbols_handle != 0) modules_find_new();
}

static void on_unmap(Addr start, SizeT size_bytes) {
  mark(start, size_bytes, False);
  modules_on_unmap(start, size_bytes);
}

static void on_remap(Addr from, Addr to, SizeT size_bytes) {
  mark(to, size_bytes, mappings_hold(from));
}

static void on_heap_growth(Addr start, SizeT size_bytes, ThreadId thread) {
  (void)thread;
  mark(start, size_bytes, True);
}

static void on_heap_trim(Addr start, SizeT size_bytes) {
  const Addr first_free_page = VG_PGROUNDUP(start);
  if (first_free_page < start + size_bytes) {
    mark(first_free_page, start + size_bytes - first_free_page, False);
  }
}

void mappings_track(void) {
  VG_(memset)(full_row, True, sizeof full_row);
  VG_(track_new_mem_startup)(on_map);
  VG_(track_new_mem_mmap)(on_map);
  VG_(track_change_mem_mprotect)(on_protect);
  VG_(track_copy_mem_remap)(on_remap);
  VG_(track_die_mem_munmap)(on_unmap);
  VG_(track_new_mem_brk)(on_heap_growth);
  VG_(track_die_mem_brk)(on_heap_trim);
}

void mappings_add(Addr start, SizeT size_bytes) { mark(start, size_bytes, True); }

Bool mappings_hold(Addr address) {
  return address >> kMappingAddressBits == 0 &&
         row_of(address >> kMappingSpanBits)[(address >> kMappingPageBits) % kMappingSpanPages];
}
