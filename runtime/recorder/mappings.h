// SPDX-License-Identifier: GPL-2.0-or-later
// Which pages the program has mapped, in a table that translated code reads without a branch. A
// word counts as an address only if it lies in such a page; any other may be the user's data.
#pragma once

#include "core.h"

enum {
  kMappingAddressBits = 47,
  kMappingSpanBits = 30,
  kMappingPageBits = 12,
  kMappingSpanPages = 1 << (kMappingSpanBits - kMappingPageBits),
};

/// Each span of addresses has a row with a byte for each page, which is 1 if that is mapped. These
/// are the rows' distances from `mappings_empty_row`, so that a table of zeros maps nothing.
extern PtrdiffT mappings_rows[1 << (kMappingAddressBits - kMappingSpanBits)];
extern UChar mappings_empty_row[kMappingSpanPages];

/// Follows the program's mappings, and tells `modules` of them.
void mappings_track(void);
/// For the main stack, which grows without a system call.
void mappings_add(Addr start, SizeT size_bytes);
Bool mappings_hold(Addr address);
