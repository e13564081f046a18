// SPDX-License-Identifier: GPL-2.0-or-later
// Links the blocks of each heap in a circular list.
#include "heaps.h"

/// The blocks of a heap form a ring, together with a link whose key is the heap's address plus 1,
/// where no block begins.
typedef struct HeapLink {
  VgHashNode node;
  struct HeapLink* previous;
  struct HeapLink* next;
} HeapLink;

static VgHashTable* links;

static HeapLink* add_link(UWord key) {
  HeapLink* link = VG_(malloc)("refprof.heap_link", sizeof *link);
  *link = (HeapLink){.node.key = key, .previous = link, .next = link};
  VG_(HT_add_node)(links, link);
  return link;
}

void heaps_init(void) { links = VG_(HT_construct)("refprof.heaps"); }

void heaps_add(Addr heap, Addr block) {
  HeapLink* head = VG_(HT_lookup)(links, heap + 1);
  if (head == NULL) head = add_link(heap + 1);
  HeapLink* link = add_link(block);
  link->previous = head->previous;
  link->next = head;
  head->previous = head->previous->next = link;
}

void heaps_remove(Addr block) {
  HeapLink* link = VG_(HT_count_nodes)(links) > 0 ? VG_(HT_remove)(links, block) : NULL;
  if (link == NULL) return;
  link->previous->next = link->next;
  link->next->previous = link->previous;
  VG_(free)(link);
}

Addr heaps_take_block(Addr heap) {
  const HeapLink* head = VG_(HT_lookup)(links, heap + 1);
  if (head == NULL) return 0;
  const UWord key = head->next->node.key;
  heaps_remove(key);
  return key != heap + 1 ? key : 0;
}
