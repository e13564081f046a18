// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps live heap blocks by address, and repeats them for a forked child.
#include "blocks.h"

#include "options.h"
#include "ranges.h"
#include "ring.h"
#include "stacks.h"

enum { kSmallestStackBytes = 2048 };

typedef struct {
  VgHashNode node;
  SizeT size_bytes;
  UInt call_stack;
} HeapBlock;

static VgHashTable* blocks;
static OSet* large_blocks;

void blocks_init(void) {
  blocks = VG_(HT_construct)("refprof.blocks");
  large_blocks = ranges_create();
}

void blocks_add(Addr start, SizeT size_bytes, UInt call_stack) {
  if (size_bytes >= kSmallestStackBytes) {
    ranges_add(large_blocks, (Range){start, start + size_bytes});
  } else if (!follow_children) {
    return;
  }
  HeapBlock* block = VG_(malloc)("refprof.block", sizeof *block);
  *block = (HeapBlock){.node.key = start, .size_bytes = size_bytes, .call_stack = call_stack};
  VG_(HT_add_node)(blocks, block);
}

void blocks_remove(Addr start) {
  HeapBlock* block = VG_(HT_remove)(blocks, start);
  if (block == NULL) return;
  if (block->size_bytes >= kSmallestStackBytes) {
    ranges_remove(large_blocks, start);
    stacks_forget(start, block->size_bytes);
  }
  VG_(free)(block);
}

Addr blocks_large_one_at(Addr address) {
  const Range* block = ranges_at(large_blocks, address);
  return block != NULL ? block->start : 0;
}

void blocks_report_inherited(void) {
  VG_(HT_ResetIter)(blocks);
  for (const HeapBlock* block; (block = VG_(HT_Next)(blocks)) != NULL;) {
    RING_WRITE(kControlAllocation, block->node.key, block->size_bytes,
               block->call_stack | (ULong)kBlockInherited << kBlockFlagShift);
  }
}
