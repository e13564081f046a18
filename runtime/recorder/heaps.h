// SPDX-License-Identifier: GPL-2.0-or-later
// The blocks of mimalloc's separate heaps, which `mi_heap_destroy` frees all at once.
#pragma once

#include "core.h"

void heaps_init(void);
void heaps_add(Addr heap, Addr block);
/// It may be a block of no heap.
void heaps_remove(Addr block);
/// Removes a block of the heap and returns it; 0 if there is none.
Addr heaps_take_block(Addr heap);
